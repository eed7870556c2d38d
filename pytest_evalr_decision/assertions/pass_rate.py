"""`assert_pass_rate`: the gate on the application."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic

from pydantic import BaseModel

from ..common.errors import InvalidUse
from ..common.records import FieldCheck, Outcome
from ..common.text import counted, excerpt, figure, listed
from ..gates.gate import Gate
from ..inputs.pydantic_ai_messages import is_conversation
from ..judges.judge import run_blocking
from ..schema.answers import VerdictT
from ..schema.structure import verdict_fields
from ..schema.thresholds import share
from ..schema.verdict import Evaluator, Verdict
from .baseline import compare_with_baseline, require_snapshot
from .checks import Expectations, check_fields, expectations
from .explain import finding
from .reporting import close_gate, log_checks, shown_ids

if TYPE_CHECKING:
    from syrupy.assertion import SnapshotAssertion

_CASES_SHOWN = 12


@dataclass(frozen=True, repr=False)
class PassRate(Generic[VerdictT]):
    """What `assert_pass_rate` found, by case id. The id of an output in a sequence is its index, as a string."""

    rate: float
    outcomes: dict[str, Outcome]
    verdicts: dict[str, Verdict[VerdictT]]

    def __repr__(self) -> str:
        return f"<PassRate {self.rate:.3f} of {counted(len(self.outcomes), 'case')}>"


def assert_pass_rate(
    judge: Evaluator[Any, VerdictT],
    outputs: Mapping[Any, Any] | Iterable[Any],
    expected: Mapping[Any, Any] | BaseModel | Sequence[Any],
    *,
    at_least: float | None = None,
    baseline: "SnapshotAssertion | None" = None,
) -> PassRate[VerdictT]:
    """Fail unless enough of the outputs would pass `assert_verdict`. Unsure is not a pass; an error fails the test.

    Args:
        judge: The judge.
        outputs: What to judge: a mapping by case id, or a sequence.
        expected: What `assert_verdict` would take, for all cases; or one for each, shaped like `outputs`.
        at_least: The share that must pass.
        baseline: syrupy's `snapshot` fixture, to fail on a real regression from the stored results.
    """
    __tracebackhide__ = True
    gate = Gate(judge, "pass rate")
    require_snapshot(baseline)
    if at_least is None and baseline is None:
        raise InvalidUse("assert_pass_rate needs at_least= or baseline=. With neither it could not fail.")
    floor = None if at_least is None else share("at_least", at_least)
    cases = _cases(outputs)
    wanted = _expected_by_case(judge.verdict_type, list(cases), expected)
    shown = shown_ids(cases, stored=baseline is not None)

    results = dict(zip(cases, run_blocking(gate.judge.run(list(cases.values()), blocking=True)), strict=True))
    gate.record["rows"] = len(cases)
    if not gate.require_judged("case", [(shown[case], each.error) for case, each in results.items() if each.error]):
        close_gate(gate, "The pass rate is unknown.")

    verdicts = {case: result.result() for case, result in results.items()}
    checks = {case: check_fields(verdict, wanted[case], {}) for case, verdict in verdicts.items()}
    outcomes = {case: log_checks(verdicts[case], found, "case", shown[case]) for case, found in checks.items()}
    counts = Counter(outcomes.values())
    rate = counts["passed"] / len(cases)
    low = floor is not None and not gate.require("pass rate", floor, rate)["passed"]
    if floor is None:
        gate.require("pass rate", 0.0, rate)
    if gate.judge.fallback_name is not None:
        gate.record["hand_off_rate"] = sum(verdict.hand_off is not None for verdict in verdicts.values()) / len(cases)
    if baseline is not None:
        passed = {case: {check["name"]: check["outcome"] == "passed" for check in checks[case]} for case in cases}
        compare_with_baseline(gate, baseline, passed, {})
    if not gate.record["passed"]:
        broken = set(gate.record["baseline"]["broken"] if gate.record["baseline"] else ())
        failing = [case for case in cases if outcomes[case] != "passed" and (low or shown[case] in broken)]
        failing.sort(key=lambda case: (shown[case] not in broken, outcomes[case] != "wrong"))
        for case in failing[:_CASES_SHOWN]:
            gate.lines += _case_report(shown[case], verdicts[case], checks[case])
        gate.lines += (
            [f"and also: {listed(map(shown.get, failing[_CASES_SHOWN:]), 50)}"] if failing[_CASES_SHOWN:] else []
        )
        gate.lines += ["Fix the application, then run `pytest --evalr-record`."] if failing else []
    tally = f"{counts['passed']:,} of {len(cases):,} passed, {counts['wrong']:,} wrong, {counts['unsure']:,} unsure"
    below = f" is below the required {figure(floor)}" if low else ""
    close_gate(gate, f"Pass rate {figure(rate, floor or 0)}{below}: {tally}.")
    return PassRate(rate, outcomes, verdicts)


def _cases(outputs: Mapping[Any, Any] | Iterable[Any]) -> dict[str, Any]:
    single = isinstance(outputs, str | bytes | BaseModel) or is_conversation(outputs)
    if single or isinstance(outputs, set | frozenset) or not isinstance(outputs, Iterable):
        raise InvalidUse(f"The outputs must be a mapping by case id or a sequence, not {type(outputs).__name__}.")
    pairs = list(outputs.items() if isinstance(outputs, Mapping) else enumerate(outputs))
    cases = {str(case): output for case, output in pairs}
    if not cases:
        raise InvalidUse("There are no outputs, so there is no pass rate. Check what produces them.")
    if len(cases) < len(pairs):
        raise InvalidUse("Two case ids are the same once they are strings. Make them distinct.")
    return cases


def _expected_by_case(verdict_type: type[BaseModel], cases: list[str], expected: Any) -> dict[str, Expectations]:
    if isinstance(expected, list | tuple):
        if len(expected) != len(cases):
            raise InvalidUse(f"There are {counted(len(cases), 'output')}, but {counted(len(expected), 'expectation')}.")
        expected = dict(zip(cases, expected, strict=True))
    elif isinstance(expected, Mapping) and _is_by_case(verdict_type, cases, expected):
        expected = {str(case): each for case, each in expected.items()}
        if unmatched := sorted(expected.keys() ^ set(cases)):
            raise InvalidUse(f"These cases have an output or an expectation, but not both: {listed(unmatched)}.")
    else:
        return dict.fromkeys(cases, expectations(verdict_type, expected, {}))
    return {case: expectations(verdict_type, expected[case], {}) for case in cases}


def _is_by_case(verdict_type: type[BaseModel], cases: list[str], expected: Mapping[Any, Any]) -> bool:
    names = {str(name) for name in expected}
    each_whole = all(isinstance(each, Mapping | BaseModel) for each in expected.values())
    fields = verdict_fields(verdict_type).keys() | verdict_type.model_fields.keys()
    return each_whole and (names == set(cases) or not names <= fields)


def _case_report(case: str, verdict: Verdict[Any], checks: Sequence[FieldCheck]) -> list[str]:
    lines = [f"{excerpt(case, 200)}:", f"  | {verdict.input.excerpt if verdict.input else ''}"]
    lines += [f"  {c['outcome']:7}{c['name']}: {finding(verdict, c)}" for c in checks if c["outcome"] != "passed"]
    return lines + [f"  {line}" for line in verdict.written_reasons()]
