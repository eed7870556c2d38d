"""The phrases that every report shares. They hold users' text as it is: each report escapes it in its own way."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..common.findings import finding
from ..common.passages import gist
from ..common.people import people_phrase
from ..common.text import counted, misses
from .checks import is_close
from .result import OUTCOMES, SUSPECTS

if TYPE_CHECKING:
    from collections.abc import Mapping

    from ..common.records import (
        CalibrationRecord,
        CheckRecord,
        Condition,
        FieldResult,
        FittedField,
        GateRecord,
        MovedRecord,
        Part,
    )
    from .result import FailedTest, Judgement, JudgeResult, RunResult

_NAMES = {
    "commonest label": "agreement against the commonest label",
    "agreement bound": "lower bound on agreement",
    "missed no": "share let through",
    "missed no bound": "upper bound on the share let through",
    "missed yes": "share rejected",
    "missed yes bound": "upper bound on the share rejected",
}
ROUTINE = ("judged", "commonest label", "sure rows", *(name for name in _NAMES if name.startswith("missed")))
"""The conditions of a gate that a short report mentions only when they fail."""


def percent(share: float | None, digits: int = 1) -> str:
    """`92.3%`, `90%`, or `n/a`."""
    return "n/a" if share is None else f"{round(100 * share, digits):g}%"


def number(value: float | None, digits: int = 2) -> str:
    """`0.70`, or `n/a`."""
    return "n/a" if value is None else f"{value:.{digits}f}"


def threshold(value: float | None) -> str:
    """A threshold with all its digits: `0.70`, `0.9985`."""
    return number(value) if value is None or round(value, 2) == value else f"{value:.6g}"


def money(dollars: float) -> str:
    """`$1.20`, or two significant digits of less."""
    digits = next((digits for digits in range(2, 9) if dollars >= 10 ** (1 - digits)), 2 if dollars == 0 else 9)
    return f"${dollars:,.{digits}f}"


def headline(result: RunResult) -> str:
    """The result of the whole run, in a word."""
    if result.exit_status == 0:
        return "Passed"
    return {1: "Failed", 2: "Interrupted", 5: "No tests ran"}.get(result.exit_status, "Error")


def test_counts(result: RunResult) -> str:
    """`6 tests failed, 9 passed, 1 xfailed.`, in pytest's words."""
    if result.tests is None:
        return ""
    counts = dict(result.tests.counts)
    failed, passed, errors = counts.pop("failed"), counts.pop("passed"), counts.pop("error")
    first = f"{counted(failed, 'test')} failed, {passed:,} passed" if failed else f"{counted(passed, 'test')} passed"
    others = [counted(errors, "error")] * bool(errors) + [f"{n:,} {name}" for name, n in counts.items() if n]
    return ", ".join([first, *others]) + "."


def by_evidence(result: RunResult) -> list[tuple[str, str, list[FailedTest]]]:
    """The failed tests in groups, each with what it points to and why."""
    groups: dict[tuple[str, str], list[FailedTest]] = {}
    for test in result.tests.failed if result.tests else ():
        groups.setdefault((test.points_to, test.reason), []).append(test)
    ranked = sorted(groups, key=lambda group: (list(SUSPECTS).index(group[0]), group[1]))
    return [(SUSPECTS[suspect], reason, groups[suspect, reason]) for suspect, reason in ranked]


def pointing(count: int, suspect: str) -> str:
    """`4 failed tests point to the application`."""
    return f"{counted(count, 'failed test')} {'points' if count == 1 else 'point'} to {suspect}"


def gate_outcome(gate: GateRecord, result: RunResult) -> str:
    """`passed`, `failed`, or `xfailed` in a test that was marked to fail."""
    expected = result.tests is not None and gate.get("test") in result.tests.xfailed
    return "passed" if gate["passed"] else "xfailed" if expected else "failed"


def overview(result: RunResult) -> str:
    """The run's checks and gates in a sentence or two."""
    if not result.judges:
        return "No judge was used."
    totals = {name: sum(judge.outcomes[name] for judge in result.judges) for name in OUTCOMES}
    gates = [gate["passed"] for judge in result.judges for gate in judge.gates]
    unmade = sum(judge.not_judged for judge in result.judges)
    sentences = []
    if checks := sum(totals.values()):
        others = "".join(f", {totals[name]:,} {name}" for name in ("wrong", "unsure") if totals[name])
        sentences.append(f"{totals['passed']:,} of {counted(checks, 'check')} passed{others}.")
    if gates:
        sentences.append(f"{sum(gates):,} of {counted(len(gates), 'gate')} passed.")
    if unmade:
        sentences.append(f"{counted(unmade, 'judgement')} could not be made.")
    return " ".join(sentences) or "No verdict was held against an expected value or a label."


def sources(judge: JudgeResult) -> str:
    """`40 replayed, 2 recorded`."""
    return ", ".join(f"{count:,} {source}" for source, count in judge.sources.items() if count) or "no judgements"


def outcomes(judge: JudgeResult) -> str:
    """`40 passed, 1 wrong, 0 unsure`."""
    return ", ".join(f"{count:,} {outcome}" for outcome, count in judge.outcomes.items())


def recordings(counts: Mapping[str, int], preposition: str) -> str:
    """`3 unused recordings in 2 cassettes`."""
    return f"{counted(sum(counts.values()), 'unused recording')} {preposition} {counted(len(counts), 'cassette')}"


def models(judge: JudgeResult) -> str:
    """The models that answered, or else those that would have been asked."""
    names = judge.models or sorted({setup["model"] for setup in judge.setups})
    return ", ".join([*names, *(f"fallback {name}" for name in judge.fallback_models)])


def cost(judge: JudgeResult) -> str:
    """What this run paid for the judge."""
    if judge.cost is not None:
        return money(judge.cost)
    return "unknown" if judge.sources["recorded"] or judge.sources["live"] else "$0"


def gate_rows(gate: GateRecord) -> str:
    """`62 held-out rows`."""
    if gate["gate"] == "pass rate":
        samples = gate["rate"]["samples"] if "rate" in gate else gate["rows"]
        return counted(samples, "output") + f" of {counted(gate['rows'], 'case')}" * (samples > gate["rows"])
    rows = counted(gate["rows"], "held-out row" if gate["held_out"] else "labelled row")
    return f"{rows} ({gate['scored']})" if "scored" in gate else rows


def calibration_rows(fit: CalibrationRecord) -> str:
    """What a fit's figures are of."""
    return f"on {counted(fit['held_out_rows'], 'held-out row')}" if fit["held_out_rows"] else "cross-fitted"


def field_misses(field: FieldResult) -> str:
    return misses(field["metrics"].get("missed", ()))


def field_interval(field: FieldResult) -> str:
    interval = field["metrics"]["interval"]
    return f"95% interval of agreement {percent(interval[0])} to {percent(interval[1])}" if interval else ""


def field_summary(field: FieldResult) -> str:
    """What a gate's field gets wrong, the interval of its agreement, and how the people agree."""
    return "; ".join(filter(None, [field_misses(field), field_interval(field), people_phrase(field)]))


def fitted_misses(field: FittedField) -> str:
    return misses(field.get("missed", ()))


def gate_location(gate: GateRecord) -> str:
    """The test or the option that a gate belongs to."""
    return "--evalr-min-agreement" if gate["gate"] == "minimum agreement" else gate.get("test", "outside a test")


def figures(condition: Condition) -> tuple[str, str]:
    """The actual and the required figure, with enough digits to tell them apart."""
    actual, required = condition["actual"], condition["required"]
    if "rows" in condition["name"]:
        return f"{actual:,}", f"{required:,}"
    show, least = (number, 2) if condition["name"] == "kappa" else (percent, 1)
    digits = next((d for d in range(least, 5) if show(actual, d) != show(required, d)), least)
    above = "over " if condition["name"] == "commonest label" else "at most " if "missed" in condition["name"] else ""
    return show(actual, digits), above + show(required, digits)


def condition_name(condition: Condition) -> str:
    return _NAMES.get(condition["name"], condition["name"])


def needs(condition: Condition) -> str:
    """The words before a condition's required figure."""
    return "the fit shows" if condition.get("by_fit") else "needs"


def condition_phrase(condition: Condition) -> str:
    """`agreement 85% (needs 90%)`."""
    actual, required = figures(condition)
    if condition["name"] == "commonest label":
        beats = "beats" if condition["passed"] else "does not beat"
        return f"{beats} the commonest label ({required.removeprefix('over ')})"
    if condition["passed"] and condition["name"] == "pass rate" and not condition["required"]:
        return f"pass rate {actual}"
    fails = "" if condition["passed"] else "FAILS, "
    return f"{condition_name(condition)} {actual} ({fails}{needs(condition)} {required})"


def shortfall(condition: Condition) -> str:
    """A condition that is not met, as a sentence without its field: `agreement is 85% and needs 90%`."""
    name, (actual, required) = condition_name(condition), figures(condition)
    if condition["name"] == "commonest label":
        return f"agreement is {actual}, no better than always giving the commonest label"
    if condition["name"] == "judged":
        return f"only {actual} could be judged"
    return f"has {actual} {name} and needs {required}" if "rows" in name else f"{name} is {actual} and needs {required}"


def part_phrase(part: Part) -> str:
    """What the decision model or its fallback did by itself."""
    shares = ", ".join(f"{field} {percent(share)}" for field, share in part["agreement"].items())
    return f"{part['name']} on {counted(part['rows'], 'row')}" + (f": {shares}" if shares and part["rows"] else "")


def fitted_thresholds(field: FittedField) -> str:
    """`yes at 0.80 or more, no at 0.20 or less`, or `threshold 0.80`."""
    yes, least = field["yes_threshold"], field["bar"]
    if yes is not None and field.get("missed"):  # A list has a yes threshold too, but nothing missed.
        return yes_and_no(yes, least)
    pairs = (("yes threshold", yes), ("threshold", least))
    return ", ".join(f"{name} {threshold(value)}" for name, value in pairs if value is not None) or "no threshold"


def yes_and_no(yes_threshold: float, least: float | None) -> str:
    """What the two thresholds of a yes-or-no field come to, on its probability of yes."""
    no = round(1 - (least or 0), 12)
    below = f"at {threshold(no)} or less" if no < yes_threshold else f"under {threshold(yes_threshold)}"
    return f"yes at {threshold(max(yes_threshold, least or 0))} or more, no {below}"


def changes(field: FittedField, arrow: str) -> tuple[str, str]:
    """Agreement and coverage, each before and after a fit."""
    return (
        f"{percent(field['agreement_before'])} {arrow} {percent(field['agreement_after'])}",
        f"{percent(field['coverage_before'])} {arrow} {percent(field['coverage_after'])}",
    )


def findings(check: CheckRecord) -> list[str]:
    """A phrase for each field that did not pass or, if all did, for each that was close."""
    fields = [field for field in check["fields"] if field["outcome"] != "passed"]
    by_label = check["by"] == "label"
    return [f"{f['name']}: {finding(f, by_label=by_label)}" for f in fields or filter(is_close, check["fields"])]


def text_excerpt(judgement: Judgement, length: int) -> str:
    """The part of the judged text that matters, on one line."""
    return gist(*judgement.parts(), length, named=True)


def cause_phrase(source: str, count: int) -> str:
    """`3 judgements missing`."""
    return f"{counted(count, 'judgement')} {source}"


def movement(judge: JudgeResult) -> str:
    """What moved when the judge was asked again."""
    compared = counted(judge.compared, "answer")
    if not judge.moved:
        return f"nothing moved in {compared} asked again"
    return f"{len(judge.flipped):,} flipped and {len(judge.shifted):,} shifted of {compared} asked again"


def move_phrase(moved: MovedRecord) -> str:
    """`polite True -> False`, or `polite by 0.12`."""
    if moved["flipped"]:
        return ", ".join(f"{field} {before} -> {now}" for field, before, now in moved["flipped"])
    return f"{moved['shifted'] or 'a probability'} by {number(moved['shift'])}"
