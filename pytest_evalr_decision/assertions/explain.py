"""The words of a failed verdict."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..common.findings import finding, overall_outcome
from ..common.text import excerpt, printable
from ..schema.structure import verdict_fields
from ..schema.verdict import Verdict

if TYPE_CHECKING:
    from ..common.records import FieldCheck

_NEXT = {
    "wrong": (
        "Fix the application, then run `pytest --evalr-record` to judge its new output.\n"
        "If the judge is at fault, reword the question, or label such outputs and run `pytest --evalr-calibrate`."
    ),
    "unsure": (
        "The judge is not sure enough to decide. Make the question more specific, give the judge a fallback=,\n"
        "or label such outputs (`pytest --evalr-label-queue=queue.html`) and run `pytest --evalr-calibrate`."
    ),
}


def explanation(
    verdict: Verdict[Any],
    checks: Sequence[FieldCheck],
    *,
    titles: Mapping[str, str] = {},
    next_steps: Mapping[str, str] = _NEXT,
) -> str:
    """The whole failure.

    Args:
        verdict: What the judge said.
        checks: How each field fared.
        titles: What to call a field, where that is not its name and question.
        next_steps: The advice for each outcome.
    """
    fields = verdict_fields(type(verdict.value))
    counts = Counter(check["outcome"] for check in checks)
    tally = " and ".join(f"{counts[outcome]} {outcome}" for outcome in ("wrong", "unsure") if counts[outcome])
    by = printable(verdict.evaluator + (f" on {verdict.model}" if verdict.model else ""))
    lines = [f"{tally} of {len(checks)} checked, judged by {by}"]
    if verdict.input is not None:
        lines += verdict.input.quotation()
    if verdict.shortened:
        lines.append("The input was shortened before it was judged.")
    if verdict.hand_off:
        lines.append(f"Handed off: {printable(verdict.hand_off)}")
    for check in checks:
        question = fields[check["name"]].question
        outcome = "ok" if check["outcome"] == "passed" else check["outcome"]
        title = titles.get(check["name"]) or check["name"] + (f": {excerpt(question, 300)}" if question else "")
        lines.append(f"{outcome:7}{title}")
        lines.append(f"{'':7}{finding(check)}")
    lines += verdict.written_reasons()
    return "\n".join([*lines, next_steps[overall_outcome(checks)]])
