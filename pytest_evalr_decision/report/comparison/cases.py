"""A run's gates and assertions, each as cases with their scores and what was judged."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ...common.passages import reply_index
from ...common.rate_records import CaseResult
from ...common.records import CheckRecord, FieldCheck, GateRecord
from ...stats.scores import Case, Score, recorded_case
from ..comparison_records import GateSide, Kind
from ..result import Judgement, RunResult


class Output(NamedTuple):
    """One sample of a case. An empty one was not judged."""

    judgement: Judgement | None
    fields: Sequence[FieldCheck]

    @property
    def text(self) -> str:
        return (self.judgement.text if self.judgement else None) or ""

    @property
    def sections(self) -> dict[str, str]:
        return {name: self.text[start:end] for name, start, end in self.judgement.sections} if self.judgement else {}


class JudgedCase(NamedTuple):
    """A case, a labelled row or an assertion."""

    name: str
    case: Case
    outputs: Sequence[Output]
    check: CheckRecord | None = None
    """If it was made from one."""

    @property
    def text(self) -> str | None:
        return self.outputs[0].text or None

    @property
    def values(self) -> tuple[str, ...] | None:
        """What was judged without its headings, which are the judge's own."""
        return tuple(self.outputs[0].sections.values()) or None

    @property
    def request(self) -> str | None:
        """What as a rule stays when the output changes: the first field beside the reply, or the user's first turn."""
        output = self.outputs[0]
        if output.judgement and output.judgement.turns:
            return next((output.text[start:end] for who, start, end in output.judgement.turns if who == "user"), None)
        fields = list(output.sections.items())
        return fields[0 if reply_index(fields) else 1][1] if len(fields) > 1 else None


class JudgedGate(NamedTuple):
    kind: Kind
    side: GateSide
    cases: Sequence[JudgedCase]
    record: GateRecord | None = None


class RunCases:
    """Reads them from a run's result. A report of the first release has only checks, and no gate lists its cases."""

    def __init__(self, result: RunResult) -> None:
        self._result = result
        self._judgements = {(judgement.judge, judgement.key): judgement for judgement in result.judgements}
        self._checks: defaultdict[tuple[str, str, str | None], list[CheckRecord]] = defaultdict(list)
        self._fields: dict[tuple[object, ...], FieldCheck] = {}
        self._labelled: defaultdict[str, list[Judgement]] = defaultdict(list)
        self._assertions = []
        for judgement in result.judgements:
            self._labelled[judgement.judge] += [judgement] * judgement.labelled
            for check in judgement.checks:
                by, test = check["by"], check.get("test")
                if by == "assertion":
                    self._assertions.append((judgement, check))
                    continue
                self._checks[judgement.judge, by, test].append(check | {"key": judgement.key})
                place = judgement.judge, judgement.key, test, check.get("case") if by == "case" else None
                self._fields |= {(*place, f["name"], f["probability"]): f for f in check["fields"]}

    def assertions(self) -> list[JudgedCase]:
        """In the order in which each test made them. Each is named by its test."""
        ordered = sorted(self._assertions, key=lambda each: (each[1].get("test", ""), each[1].get("number", 0)))
        return [_checked(c.get("test", "outside a test"), judgement, c) for judgement, c in ordered if c["fields"]]

    def gates(self) -> Iterator[JudgedGate]:
        for judge in self._result.judges:
            # The run's own gate adds nothing to a test's.
            has_own = any(gate["gate"] == "agreement" for gate in judge.gates)
            for gate in sorted(judge.gates, key=lambda gate: (gate.get("test", ""), gate.get("number", 0))):
                if not (has_own and gate["gate"] == "minimum agreement"):
                    yield self._gate(judge.name, gate)

    def _gate(self, judge: str, gate: GateRecord) -> JudgedGate:
        kind: Kind = "pass rate" if gate["gate"] == "pass rate" else "agreement"
        test = gate.get("test")
        if "cases" in gate:
            cases = [self._listed(judge, test, case, kind) for case in gate["cases"]]
        else:
            checks = self._checks[judge, "case" if kind == "pass rate" else "label", test]
            named = {check.get("case", ""): check for check in checks if check["fields"]}
            cases = [_checked(name, self._judgements[judge, c["key"]], c) for name, c in sorted(named.items())]
        judgements = judgements_of(cases) if cases or kind == "pass rate" else self._labelled[judge]
        side = gate_side(judge, judgements, gate["rows"], passed=gate["passed"], version=gate.get("version"))
        return JudgedGate(kind, side | {"test": test}, cases, gate)

    def _listed(self, judge: str, test: str | None, case: CaseResult, kind: Kind) -> JudgedCase:
        outputs = []
        for sample in case["samples"]:
            place = judge, sample["key"], test, case["case"] if kind == "pass rate" else None
            fields = (self._fields.get((*place, *field)) for field in sample["probabilities"].items())
            outputs.append(Output(self._judgements.get((judge, sample["key"] or "")), [f for f in fields if f]))
        return JudgedCase(case["case"], recorded_case(case), outputs)


def _checked(name: str, judgement: Judgement, check: CheckRecord) -> JudgedCase:
    scores: Mapping[str, list[Score]] = {field["name"]: [field["outcome"] == "passed"] for field in check["fields"]}
    return JudgedCase(name, Case(scores), [Output(judgement, check["fields"])], check)


def judgements_of(cases: Iterable[JudgedCase]) -> list[Judgement]:
    """The distinct ones."""
    judged = (output.judgement for case in cases for output in case.outputs)
    return list({(each.judge, each.key): each for each in judged if each}.values())


def gate_side(
    judge: str, judgements: Sequence[Judgement], cases: int, *, passed: bool, version: str | None = None
) -> GateSide:
    """Judges that share a name are told apart by their version."""
    calls = [c for each in judgements for c in each.calls if c.model and version in (None, c.version or version)]
    prices = [call.cost if call.recorded_cost is None else call.recorded_cost for call in calls]
    known = [price for price in prices if price is not None]
    return {
        "test": None,
        "judge": judge,
        "version": version,
        "models": sorted({f"{'fallback ' * call.fallback}{call.model}" for call in calls}),
        "passed": passed,
        "cases": cases,
        "judgements": len(calls),
        "cost": math.fsum(known) if known and len(known) == len(prices) else None,
    }
