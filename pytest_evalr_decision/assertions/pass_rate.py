"""`assert_pass_rate`: the gate on the application."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Generic

from pydantic import BaseModel

from ..common.active import active_session
from ..common.errors import InvalidUse
from ..common.findings import CHECK_FIELD
from ..common.garbage import rarely_collecting
from ..common.rate_records import RateResult
from ..common.records import Outcome
from ..common.text import counted, excerpt, figure, listed, printable
from ..gates.gate import Gate
from ..report.rate_wording import rate_facts
from ..schema.answers import VerdictT
from ..schema.thresholds import share
from ..schema.verdict import Evaluator, Verdict
from ..stats import rates, scores
from ..stats.paired import Comparison, compare
from .baseline import hold_to_baseline, require_snapshot
from .cases import Samples, by_id, expected_by_case, tags_by_case
from .checks import Expectations
from .judged_cases import JudgedSample, case_result, judge_cases, scored
from .reporting import close_gate, shown_ids
from .stored_baseline import Baseline
from .true_rate import true_rate

if TYPE_CHECKING:
    from syrupy.assertion import SnapshotAssertion

_CASES_SHOWN = 12
_WORST_FIRST = ("wrong", "unsure", "passed")

_Judged = Mapping[str, Sequence[JudgedSample]]


@dataclass(frozen=True, repr=False)
class PassRate(Generic[VerdictT]):
    """What `assert_pass_rate` found, by case id. The id of an output in a sequence is its index, as a string."""

    rate: float
    """The mean over the cases of the share of their samples that passed."""
    outcomes: dict[str, Outcome]
    """Of each case's worst sample."""
    verdicts: dict[str, Verdict[VerdictT]]
    """Of each case's worst sample that was judged. An empty output is not."""
    passes: dict[str, list[bool]]
    """Whether each sample passed."""
    interval: tuple[float, float]
    """The rate's 95% interval."""
    by_field: dict[str, float]
    """The rate of each expected field, worst first."""
    by_tag: dict[str, float]
    """The rate of each tag's cases, worst first."""
    detectable_drop: float
    """The smallest drop from a baseline that these cases would show four times in five."""
    corrected: rates.Estimate | None
    """The `rate` and `interval` once the judge's errors are taken out. It takes labels."""

    @property
    def flaky(self) -> list[str]:
        """The cases of which some samples passed and some did not."""
        return [case for case, passes in self.passes.items() if any(passes) and not all(passes)]

    def pass_all(self, k: int) -> float:
        """The chance that a case passes `k` times out of `k`."""
        fewest = min(map(len, self.passes.values()))
        if type(k) is not int or not 1 <= k <= fewest:
            raise InvalidUse(f"pass_all takes a number from 1 to {fewest}, the fewest samples of any case, not {k!r}.")
        return rates.pass_all(list(self.passes.values()), k)

    def __repr__(self) -> str:
        return f"<PassRate {self.rate:.3f} of {counted(len(self.outcomes), 'case')}>"


def assert_pass_rate(
    judge: Evaluator[Any, VerdictT],
    outputs: Mapping[Any, Any] | Iterable[Any],
    expected: Mapping[Any, Any] | BaseModel | Sequence[Any],
    *,
    at_least: float | None = None,
    baseline: "SnapshotAssertion | None" = None,
    tags: Mapping[Any, Any] | None = None,
    check: Callable[[Any], object] | None = None,
) -> PassRate[VerdictT]:
    """Fail unless enough of the outputs would pass `assert_verdict`. Unsure is not a pass; an error fails the test.

    Args:
        judge: The judge.
        outputs: What to judge: a mapping by case id, or a sequence. A case has one output, or `Samples`.
        expected: What `assert_verdict` would take, for all cases; or one for each, shaped like `outputs`.
        at_least: The share that must pass.
        baseline: syrupy's `snapshot` fixture, to fail on a real change from the stored results.
        tags: A tag or several for each case id. Each tag has its own rate, and is held to the baseline by itself.
        check: A function of an output that must also be true for it to pass.
    """
    __tracebackhide__ = True
    gate = Gate(judge, "pass rate")
    require_snapshot(baseline)
    if at_least is None and baseline is None:
        raise InvalidUse("assert_pass_rate needs at_least= or baseline=. With neither it could not fail.")
    if check is not None and not callable(check):
        raise InvalidUse(f"check= takes a function of an output, not {type(check).__name__}.")
    floor = 0.0 if at_least is None else share("at_least", at_least)
    given = {
        str(case): each if isinstance(each, Samples) else [each] for case, each in by_id("outputs", outputs).items()
    }
    wanted, tagged = expected_by_case(judge.verdict_type, list(given), expected), tags_by_case(list(given), tags)
    with rarely_collecting():
        return _hold_to_rate(gate, given, wanted, tagged, floor, baseline, check)


def _hold_to_rate(
    gate: Gate,
    given: Mapping[str, Sequence[Any]],
    wanted: Mapping[str, Expectations],
    tagged: Mapping[str, Sequence[str]],
    floor: float,
    baseline: "SnapshotAssertion | None",
    check: Callable[[Any], object] | None,
) -> PassRate[Any]:
    __tracebackhide__ = True
    ids = shown_ids(given, stored=baseline is not None)
    tag_names = shown_ids(sorted({tag for each in tagged.values() for tag in each}), stored=False)
    # From here on, cases and tags go by the names that may be shown.
    given, wanted = _renamed(given, ids), _renamed(wanted, ids)
    tagged = {ids[case]: [tag_names[tag] for tag in each] for case, each in tagged.items()}

    if (judged := judge_cases(gate, given, wanted, check)) is None:
        close_gate(gate, "The pass rate is unknown.")
    assert judged is not None
    cases = {name: scored(samples, tagged[name]) for name, samples in judged.items()}
    low = not gate.require("pass rate", floor, scores.pass_rate(cases.values()))
    verdicts = [sample.verdict for samples in judged.values() for sample in samples if sample.verdict is not None]
    if gate.judge.fallback_name is not None and verdicts:
        gate.record["hand_off_rate"] = sum(verdict.hand_off is not None for verdict in verdicts) / len(verdicts)
    comparison = None
    if baseline is not None:
        comparison = hold_to_baseline(gate, baseline, Baseline(cases, _judge_of(gate, verdicts)), ids, {})
    detectable = gate.record.get("detectable_drop") or compare(cases, cases).detectable_drop
    found = _found(judged, cases, detectable, true_rate(gate, judged, wanted))

    gate.record["rate"] = record = _record(found, cases)
    if (session := active_session()) and session.settings.keeps_cases:
        gate.record["cases"] = [case_result(name, cases[name], judged[name]) for name in sorted(cases)]
    if low:
        gate.lines[:0] = [printable(f"  {name}: {value}") for name, value in rate_facts(record, 30)]
    if low or (comparison and comparison.change == "worse" and not gate.record["passed"]):
        gate.lines += _failing_cases(judged, comparison, all_of_them=low)
    close_gate(gate, _headline(judged, found.rate, floor if low else None))
    own_ids, own_tags = ({shown: own for own, shown in names.items()} for names in (ids, tag_names))
    by_case = {name: _renamed(getattr(found, name), own_ids) for name in ("outcomes", "verdicts", "passes")}
    return replace(found, by_tag=_renamed(found.by_tag, own_tags), **by_case)


def _renamed(held: Mapping[str, Any], names: Mapping[str, str]) -> Any:
    return {names[name]: each for name, each in held.items()}


def _judge_of(gate: Gate, verdicts: Sequence[Verdict[Any]]) -> str | None:
    """The judge's version, and the newest model that answered for it."""
    models = sorted({verdict.model for verdict in verdicts if verdict.model and not verdict.hand_off})
    return " on ".join([gate.judge.version, *models[-1:]]) if verdicts else None


def _found(
    judged: _Judged, cases: Mapping[str, scores.Case], detectable_drop: float, corrected: rates.Estimate | None
) -> PassRate[Any]:
    passes = {name: case.passes for name, case in cases.items()}
    rate, interval = rates.estimate(list(passes.values()))
    ranked = {name: _worst_first(samples) for name, samples in judged.items()}
    verdicts = {
        name: [sample.verdict for sample in samples if sample.verdict is not None] for name, samples in ranked.items()
    }
    return PassRate(
        rate=rate,
        outcomes={name: samples[0].outcome for name, samples in ranked.items()},
        verdicts={name: each[0] for name, each in verdicts.items() if each},
        passes=passes,
        interval=interval,
        by_field={name: each for name, each in scores.rates_by_field(cases.values()).items() if name != CHECK_FIELD},
        by_tag=scores.rates_by_tag(cases.values()),
        detectable_drop=detectable_drop,
        corrected=corrected,
    )


def _worst_first(samples: Sequence[JudgedSample]) -> list[JudgedSample]:
    return sorted(samples, key=lambda sample: _WORST_FIRST.index(sample.outcome))


def _record(found: PassRate[Any], cases: Mapping[str, scores.Case]) -> RateResult:
    corrected = found.corrected
    return {
        "rate": found.rate,
        "interval": list(found.interval),
        "samples": sum(case.samples for case in cases.values()),
        "by_field": scores.rates_by_field(cases.values()),
        "by_tag": found.by_tag,
        "flaky": found.flaky,
        "corrected": None if corrected is None else {"rate": corrected.rate, "interval": list(corrected.interval)},
    }


def _headline(judged: _Judged, rate: float, missed: float | None) -> str:
    counts = Counter(sample.outcome for samples in judged.values() for sample in samples)
    total = f"{counts.total():,}" + (f" samples of {counted(len(judged), 'case')}" * (counts.total() > len(judged)))
    tally = f"{counts['passed']:,} of {total} passed, {counts['wrong']:,} wrong, {counts['unsure']:,} unsure"
    below = "" if missed is None else f" is below the required {figure(missed)}"
    return f"Pass rate {figure(rate, missed or 0)}{below}: {tally}."


def _failing_cases(judged: _Judged, comparison: Comparison | None, *, all_of_them: bool) -> list[str]:
    """The worst sample of the cases that did most to fail the gate."""
    moves, broken = (comparison.moves, set(comparison.broken)) if comparison else ({}, set())
    fell = {case: move for case, move in moves.items() if move < 0 or case in broken}
    worst = {case: _worst_first(samples)[0] for case, samples in judged.items()}
    failing = [case for case, sample in worst.items() if sample.outcome != "passed" and (all_of_them or case in fell)]
    failing.sort(key=lambda case: (fell.get(case, 2), worst[case].outcome != "wrong"))
    lines = []
    for case in failing[:_CASES_SHOWN]:
        passed, count = sum(sample.outcome == "passed" for sample in judged[case]), len(judged[case])
        lines += [f"{excerpt(case, 200)}:" + f" {passed} of {count} samples passed" * (count > 1), *worst[case].lines()]
    lines += [f"and also: {listed(failing[_CASES_SHOWN:], 50)}"] if failing[_CASES_SHOWN:] else []
    return lines + (["Fix the application, then run `pytest --evalr-record`."] if failing else [])
