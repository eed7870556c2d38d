"""Each judgement joined with the checks that were made of it, worst first."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from .checks import is_close, margin
from .result import STATUSES, Call, Judgement, Section

if TYPE_CHECKING:
    from ..common.records import CheckRecord, GateRecord, JudgementRecord

_RANKS = {status: rank for rank, status in enumerate(STATUSES)}
AGAINST_LABEL = {"wrong": "disagrees", "unsure": "abstains", "passed": "agrees"}


class JoinedJudgements(Sequence[Judgement]):
    """A run's distinct judgements, worst first. They are joined when first read, which the terminal never does."""

    def __init__(self, records: list[JudgementRecord], checks: list[CheckRecord], gates: list[GateRecord]) -> None:
        self._records, self._checks, self._gates = records, checks, gates

    @cached_property
    def _joined(self) -> list[Judgement]:
        records: defaultdict[tuple[str, str], list[JudgementRecord]] = defaultdict(list)
        checks: defaultdict[tuple[str, str], list[CheckRecord]] = defaultdict(list)
        for record in self._records:
            records[record["judge"], record["key"]].append(record)
        gate_tests = {(gate["judge"], gate.get("test")) for gate in self._gates if gate["gate"] == "agreement"}
        for check in self._checks:
            if check["by"] == "label" and (check["judge"], check.get("test")) not in gate_tests:
                # The run's own gate is measured in whichever test first needs the judge: no fact about the row.
                check = check.copy()
                check.pop("test", None)
            checks[check["judge"], check["key"]].append(check)
        unmeasured: defaultdict[str, set[str]] = defaultdict(set)
        for gate in self._gates:
            if gate["gate"] == "agreement" and "test" in gate and not gate["fields"]:
                unmeasured[gate["judge"]].add(gate["test"])
        names = dict.fromkeys([*records, *checks])
        graded = [_judgement(*name, records[name], checks[name], unmeasured[name[0]]) for name in names]
        return [judgement for _, judgement in sorted(graded)]

    def __getitem__(self, index: Any) -> Any:
        return self._joined[index]

    def __iter__(self) -> Iterator[Judgement]:
        return iter(self._joined)

    def __len__(self) -> int:
        return len(self._joined)

    def __eq__(self, other: object) -> bool:
        return self._joined == other


class _Grade(NamedTuple):
    """Sorts the worst first."""

    rank: int
    severity: float
    """Lower is worse, among those of one status."""
    status: str


def _grade(status: str, severity: float) -> _Grade:
    return _Grade(_RANKS[status], severity, status)


def _judgement(
    judge: str, key: str, records: list[JudgementRecord], checks: list[CheckRecord], unmeasured: set[str]
) -> tuple[_Grade, Judgement]:
    """`unmeasured` has the tests whose gate could not judge all of this judge's labelled rows."""
    calls = _calls(records)
    checks = _distinct_checks(checks) if len(checks) > 1 else checks
    grade = _check_grade(checks[0]) if checks else _grade("unchecked", _least_confidence(calls))
    if unmade := [_grade(call.source, 0.0) for call in calls if call.source in STATUSES]:
        grade = min(grade, *unmade)
    # Which test first asks for a labelled row depends on how tests fall to workers, so only checks name its tests.
    tests = {check["test"] for check in checks if "test" in check}
    labelled, texts = False, []
    rows: set[tuple[str, ...]] = set()
    for record in records:
        if record.get("labelled"):
            labelled = True
        elif "test" in record:
            tests.add(record["test"])
        if "text" in record:
            texts.append((record["text"], record.get("sections", []), record.get("turns", [])))
        rows.update(map(tuple, record.get("rows", ())))
    if labelled and unmade:
        tests |= unmeasured
    # Plain text and an input with fields may render alike, and then they are one judgement.
    text, sections, turns = max(texts) if texts else (None, [], [])
    return grade, Judgement(
        judge=judge,
        key=key,
        status=grade.status,
        labelled=labelled,
        tests=sorted(tests),
        text=text,
        sections=list(map(Section._make, sections)),
        calls=calls,
        checks=checks,
        turns=list(map(Section._make, turns)),
        rows=list(map(list, sorted(rows))),
    )


def statuses(judgement: Judgement) -> set[str]:
    """All that happened to it, in any field of any check, and not only the worst."""
    found = {judgement.status, *(call.source for call in judgement.calls if call.source in STATUSES)}
    for check in judgement.checks:
        outcomes = {field["outcome"] for field in check["fields"]} - {"passed"} or {"passed"}
        if check["by"] == "label":
            found.update([AGAINST_LABEL[outcome] for outcome in outcomes])
        else:
            found.update(outcomes, ["close"] * (check["outcome"] == "passed" and any(map(is_close, check["fields"]))))
    return found


def _calls(records: list[JudgementRecord]) -> list[Call]:
    """The records that say different things. Replays come last, so an answer keeps the source that paid for it."""
    calls: list[Call] = []
    for record in sorted(records, key=_record_order) if len(records) > 1 else records:
        new = Call(
            source=record["source"],
            version=record.get("version"),
            model=record.get("model"),
            fallback=record.get("fallback", False),
            cost=record.get("cost"),
            cause=record.get("cause"),
            answers=record.get("answers", []),
            recorded_cost=record.get("recorded_cost"),
        )
        for at, call in enumerate(calls):
            if new._replace(source=call.source, cost=call.cost, recorded_cost=call.recorded_cost) == call:
                if new.cost is not None:
                    calls[at] = call._replace(cost=(call.cost or 0) + new.cost)
                break
        else:
            calls.append(new)
    return calls


def _record_order(record: JudgementRecord) -> tuple[object, ...]:
    answers = [(answer["bar"] or 0, answer["confidence"] or 0) for answer in record.get("answers", ())]
    source, model = record["source"], record.get("model") or ""
    cause, version = record.get("cause", ""), record.get("version", "")
    return record.get("fallback", False), source == "replayed", source, model, cause, answers, version


def _distinct_checks(checks: list[CheckRecord]) -> list[CheckRecord]:
    """Worst first, and then by test and case."""
    distinct = {(check.get("test", ""), check.get("case", ""), repr(check)): check for check in checks}
    # The run's own gate adds nothing to a row that a test's gate checked in the same way.
    of_tests = [(check.get("case"), check["fields"]) for check in checks if check["by"] == "label" and "test" in check]
    kept = (
        check
        for _, check in sorted(distinct.items())
        if "test" in check or check["by"] != "label" or (check.get("case"), check["fields"]) not in of_tests
    )
    return sorted(kept, key=_check_grade)


def _check_grade(check: CheckRecord) -> _Grade:
    outcome, fields = check["outcome"], check["fields"]
    status = AGAINST_LABEL[outcome] if check["by"] == "label" else outcome
    if outcome != "wrong":
        if status == "passed" and any(map(is_close, fields)):
            status = "close"
        return _grade(status, min(map(margin, fields), default=math.inf))
    chances = [f["probability"] for f in fields if f["outcome"] == "wrong" and f["probability"] is not None]
    # A labelled row's probability is of the judge's own answer; any other is of the expected one.
    return _grade(status, -max(chances, default=0.0) if status == "disagrees" else min(chances, default=1.0))


def _least_confidence(calls: list[Call]) -> float:
    return min((a["confidence"] for call in calls for a in call.answers if a["confidence"] is not None), default=1.0)
