"""The reports' words for gates and calibrations. They hold users' text as it is: each report escapes it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..common.people import people_phrase
from ..common.text import counted, misses
from .wording import number, percent, threshold

if TYPE_CHECKING:
    from ..common.records import CalibrationRecord, Condition, FieldResult, FittedField, GateRecord, Part
    from .result import RunResult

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


def gate_outcome(gate: GateRecord, result: RunResult) -> str:
    """`passed`, `failed`, or `xfailed` in a test that was marked to fail."""
    expected = result.tests is not None and gate.get("test") in result.tests.xfailed
    return "passed" if gate["passed"] else "xfailed" if expected else "failed"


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
