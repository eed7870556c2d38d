"""Each judgement joined with the checks that were made of it, worst first."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, TypedDict
from weakref import WeakKeyDictionary

from .run import is_close, margin

if TYPE_CHECKING:
    from ..common.records import Answer, CheckRecord, JudgementRecord
    from .run import JudgeSummary, Run

STATUSES = {
    "wrong": "The answer is not what the test expects.",
    "failed": "The model was asked and gave no usable answer.",
    "missing": "There is no recording.",
    "unsure": "The answer is under its bar.",
    "disagrees": "A labelled row: the judge is sure, and the label differs.",
    "abstains": "A labelled row: the answer is under its bar.",
    "close": "Passed, but close to the bar.",
    "passed": "The answer is what the test expects.",
    "agrees": "A labelled row: the judge is sure, and the label is the same.",
    "unchecked": "Not held against an expected value or a label.",
}
"""What can be said of a judgement, worst first."""

_RANKS = {status: rank for rank, status in enumerate(STATUSES)}
_AGAINST_LABEL = {"wrong": "disagrees", "unsure": "abstains", "passed": "agrees"}


class Call(TypedDict):
    """What one model said, or why it said nothing."""

    source: str
    model: str | None
    fallback: bool
    cost: float | None
    cause: str | None
    answers: list[Answer]


class Judgement(TypedDict):
    judge: str
    key: str
    status: str
    labelled: bool
    tests: list[str]
    text: str | None
    calls: list[Call]
    checks: list[CheckRecord]
    """Worst first."""


_joined: WeakKeyDictionary[Run, list[Judgement]] = WeakKeyDictionary()


def judgements(run: Run) -> list[Judgement]:
    """The run's distinct judgements, worst first. They are joined once for all of a run's reports."""
    if run not in _joined:
        ranked = [pair for judge in run.judges for pair in _of_judge(judge)]
        ranked.sort(key=lambda pair: pair[0])
        _joined[run] = [judgement for _, judgement in ranked]
    return _joined[run]


def _of_judge(judge: JudgeSummary) -> list[tuple[tuple[int, float, str, str], Judgement]]:
    by_key: dict[str, tuple[list[JudgementRecord], list[CheckRecord]]] = {}
    for record in judge.judgements:
        by_key.setdefault(record["key"], ([], []))[0].append(record)
    gate_tests = {gate.get("test") for gate in judge.gates if gate["gate"] == "agreement"}
    for check in judge.checks:
        if check["by"] == "label" and check.get("test") not in gate_tests:
            # The run's own gate is measured in whichever test first needs the judge, which is no fact about the row.
            check = check.copy()
            check.pop("test", None)
        by_key.setdefault(check["key"], ([], []))[1].append(check)

    ranked = []
    for key, (records, checks) in by_key.items():
        if len(records) > 1:
            records.sort(key=_record_order)
        if len(checks) > 1:
            checks = _distinct_checks(checks)
        calls = _calls(records)
        status, severity = _grade(checks[0]) if checks else ("unchecked", _least_confidence(calls))
        for call in calls:
            if _RANKS.get(call["source"], len(_RANKS)) < _RANKS[status]:
                status, severity = call["source"], 0.0

        # Which test first asks for a labelled row depends on how tests fall to workers, so only checks name its tests.
        tests = {check["test"] for check in checks if "test" in check}
        labelled, text = False, None
        for record in records:
            if record.get("labelled"):
                labelled = True
            elif "test" in record:
                tests.add(record["test"])
            if text is None:
                text = record.get("text")
        judgement: Judgement = {
            "judge": judge.name,
            "key": key,
            "status": status,
            "labelled": labelled,
            "tests": sorted(tests),
            "text": text,
            "calls": calls,
            "checks": checks,
        }
        ranked.append(((_RANKS[status], severity, judge.name, key), judgement))
    return ranked


def _record_order(record: JudgementRecord) -> tuple[object, ...]:
    answers = [(answer["bar"] or 0, answer["confidence"] or 0) for answer in record.get("answers", ())]
    source, model = record["source"], record.get("model") or ""
    return record.get("fallback", False), source == "replayed", source, model, record.get("cause", ""), answers


def _calls(records: list[JudgementRecord]) -> list[Call]:
    """The records that say different things. Replays come last, so an answer keeps the source that paid for it."""
    calls: list[Call] = []
    for record in records:
        new: Call = {
            "source": record["source"],
            "model": record.get("model"),
            "fallback": record.get("fallback", False),
            "cost": record.get("cost"),
            "cause": record.get("cause"),
            "answers": record.get("answers", []),
        }
        for call in calls:
            if _content(call) == _content(new):
                if new["cost"] is not None:
                    call["cost"] = (call["cost"] or 0) + new["cost"]
                break
        else:
            calls.append(new)
    return calls


def _content(call: Call) -> tuple[object, ...]:
    return call["fallback"], call["model"], call["cause"], call["answers"]


def _distinct_checks(checks: list[CheckRecord]) -> list[CheckRecord]:
    by_place: dict[tuple[str, str], list[CheckRecord]] = {}
    for check in checks:
        alike = by_place.setdefault((check.get("test", ""), check.get("case", "")), [])
        if check not in alike:
            alike.append(check)
    distinct = []
    for _, alike in sorted(by_place.items()):
        distinct += sorted(alike, key=repr) if len(alike) > 1 else alike
    # The run's own gate adds nothing to a row that a test's gate checked in the same way.
    of_tests = [
        (check.get("case"), check["fields"]) for check in distinct if check["by"] == "label" and "test" in check
    ]
    distinct = [check for check in distinct if "test" in check or (check.get("case"), check["fields"]) not in of_tests]
    return sorted(distinct, key=lambda check: (_RANKS[(grade := _grade(check))[0]], grade[1]))


def _grade(check: CheckRecord) -> tuple[str, float]:
    """The check's status, and a number that is lower the worse it is among those of that status."""
    outcome, fields = check["outcome"], check["fields"]
    status = _AGAINST_LABEL[outcome] if check["by"] == "label" else outcome
    if outcome != "wrong":
        if status == "passed" and any(map(is_close, fields)):
            status = "close"
        return status, min(map(margin, fields), default=math.inf)
    chances = [f["probability"] for f in fields if f["outcome"] == "wrong" and f["probability"] is not None]
    # A labelled row's probability is of the judge's own answer; any other is of the expected one.
    return status, -max(chances, default=0.0) if status == "disagrees" else min(chances, default=1.0)


def _least_confidence(calls: list[Call]) -> float:
    return min((a["confidence"] for call in calls for a in call["answers"] if a["confidence"] is not None), default=1.0)
