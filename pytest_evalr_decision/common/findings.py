"""How a check fared: its outcome, and the one line for each field in a test's failure and in every report."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .text import excerpt, figure

if TYPE_CHECKING:
    from collections.abc import Iterable

    from .records import FieldCheck, Outcome

CLAIMS_JUDGE = "assert_holds"
"""The name that every judgement of plain claims is reported under. That judge takes no labels."""

CHECK_FIELD = "check()"
"""What `check=` is called among the fields, none of which can have that name."""
_VALUE_LENGTH = 200


def overall_outcome(checks: Iterable[FieldCheck]) -> Outcome:
    """Wrong if any field is, else unsure if any is."""
    outcomes = {check["outcome"] for check in checks}
    return "wrong" if "wrong" in outcomes else "unsure" if "unsure" in outcomes else "passed"


def needed(check: FieldCheck) -> float | None:
    """The probability that passes: the field's threshold, or its yes threshold where that asks for more."""
    return check.get("needs", check["bar"])


def finding(check: FieldCheck, *, by_label: bool = False) -> str:
    """`expected True, got False; P(True) = 0.24, needs 0.68`."""
    if "finding" in check:
        return check["finding"]
    expected, actual = excerpt(check["expected"], _VALUE_LENGTH), excerpt(check["actual"], _VALUE_LENGTH)
    probability, unsure = check["probability"], check["outcome"] == "unsure"
    if by_label:
        if not unsure or probability is None:
            return against_label(expected, actual, probability) + ", but handed off" * unsure
        return f"labelled {expected}, but the judge is unsure; {odds(check, actual)}"
    said = actual + (f' ("{excerpt(check["meaning"], _VALUE_LENGTH)}")' if "meaning" in check else "")
    if probability is None:
        lacking = "" if check["bar"] is None else f"; it has no probability, and needs {figure(check['bar'])}"
        return f"expected {expected}, got {said}{lacking}"
    if not unsure:
        return f"expected {expected}, got {said}; {odds(check)}"
    guess = "" if actual in (expected, "True", "False") else f" (its best guess is {said})"
    return f"expected {expected}, but the judge is unsure{guess}; {odds(check)}"


def against_label(label: str, answer: str, confidence: float | None) -> str:
    """`labelled True, judged False with probability 0.97`."""
    sure = "" if confidence is None else f" with probability {confidence:.2f}"
    return f"labelled {label}, judged {answer}{sure}"


def odds(check: FieldCheck, value: str | None = None) -> str:
    """`P(True) = 0.72, needs 0.70`, of what was expected unless it is of another value."""
    probability, least = check["probability"], needed(check)
    said = f"P({value or excerpt(check['expected'], _VALUE_LENGTH)}) = {figure(probability, least or 0)}"
    if probability is None or least is None:
        return said
    if check["outcome"] == "passed" or probability < least:
        return f"{said}, needs {figure(least)}"
    # A rating is the level nearest to the mean, and a choice the likeliest option, whatever else is likely enough.
    return f"{said}, needs more than {figure(least)}" if probability == least else f"{said}, but it is not the answer"
