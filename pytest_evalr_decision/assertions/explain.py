"""The words of a failed verdict."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from ..common.records import FieldCheck
from ..common.text import excerpt, printable, quoted
from ..inputs.formatting import state_text
from ..schema.structure import verdict_fields
from ..schema.thresholds import DEFAULT_BOOLEAN_THRESHOLD
from ..schema.verdict import Verdict, grounds_of
from .checks import overall

_NEXT = {
    "wrong": (
        "Fix the application, then run `pytest --evalr-record` to judge its new output.\n"
        "If the judge is at fault, label this output and add `--evalr-calibrate`."
    ),
    "unsure": (
        "The judge is not sure enough to decide. Sharpen the question, or give the judge a fallback=,\n"
        "or label such outputs (`pytest --evalr-label-queue=queue.csv`) and run `pytest --evalr-calibrate`."
    ),
}


def figure(number: float | None, beside: float | None = None) -> str:
    """Two decimals, or as many as it takes to tell it from the number beside it."""
    if number is None:
        return "none"
    if beside is None:
        return f"{number:.2f}" if round(number, 2) == number else f"{number:.10g}"
    places = next((n for n in range(2, 13) if number == beside or round(number, n) != round(beside, n)), 12)
    return f"{number:.{places}f}"


def finding(verdict: Verdict[Any], check: FieldCheck, *, expects: bool = True) -> str:
    """One field's result on one line."""
    said = printable(f"expected {check['expected']}, " if expects else "") + f"got {excerpt(check['actual'], 200)}"
    probability, bar = check["probability"], check["bar"]
    if probability is None:
        return said if bar is None else f"{said}; it has no probability to meet the bar of {figure(bar)}"
    yes_at = grounds_of(verdict).yes_at.get(check["name"], DEFAULT_BOOLEAN_THRESHOLD)
    moved = "" if yes_at == DEFAULT_BOOLEAN_THRESHOLD else f", yes from {figure(yes_at)}"
    return f"{said}; P({printable(check['expected'])}) = {figure(probability, bar)}, bar {figure(bar)}{moved}"


def explanation(verdict: Verdict[Any], checks: Sequence[FieldCheck], *, expects: bool = True) -> str:
    """The whole failure. Without `expects`, the checks were only of whether the verdict is sure."""
    grounds, fields = grounds_of(verdict), verdict_fields(type(verdict.value))
    counts = Counter(check["outcome"] for check in checks)
    tally = " and ".join(f"{counts[outcome]} {outcome}" for outcome in ("wrong", "unsure") if counts[outcome])
    by = printable(verdict.evaluator + (f" on {verdict.model}" if verdict.model else ""))
    lines = [f"{tally} of {len(checks)} checked, judged by {by}"]
    if grounds.state is not None:
        lines += quoted(state_text(grounds.state))
    if verdict.shortened:
        lines.append("The input was shortened before it was judged.")
    if verdict.hand_off:
        lines.append(f"Handed off: {printable(verdict.hand_off)}")
    for check in checks:
        question = fields[check["name"]].question
        outcome = "ok" if check["outcome"] == "passed" else check["outcome"]
        lines.append(f"{outcome:7}{check['name']}" + (f": {excerpt(question, 300)}" if question else ""))
        lines.append(f"{'':7}{finding(verdict, check, expects=expects)}")
    lines += reasons(verdict)
    return "\n".join([*lines, _NEXT[overall(checks)]])


def reasons(verdict: Verdict[Any]) -> list[str]:
    """What a language model wrote in the verdict's text fields."""
    fields = verdict_fields(type(verdict.value))
    written = {name: text for name, text in grounds_of(verdict).plain.items() if fields[name].kind == "text" and text}
    return [f"{name}: {excerpt(str(text), 1000)}" for name, text in written.items()]
