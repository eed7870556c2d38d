"""The Markdown report, for a pull-request comment or a step summary.

Users' text only ever appears as code, where GitHub makes no links, mentions, references or HTML of it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from ..common.records import GateRecord
from ..common.text import counted, excerpt, printable
from . import rate_wording, wording
from .checks import location
from .result import OUTCOMES, Judgement, RunResult

# GitHub takes 65,536 characters in a comment. Each section has its own share of that, in bytes, so that no section
# crowds out another, and the shares leave room for the headings and for what a CI job adds.
_SHARES = {"judges": 6_000, "messages": 7_000, "gates": 22_000, "calibration": 5_000, "moved": 5_000, "worst": 14_000}
_MOST_CASES = 15
_MOST_ROWS = 30
_WORST = ("wrong", "unsure", "disagrees", "close")


def render(result: RunResult) -> str:
    blocks = [f"## evalr: {wording.headline(result).lower()}", wording.overview(result)]
    if result.partial:
        blocks.append(f"> **Partial run:** {_code(result.partial, 300)}")
    blocks += _section(None, _judges(result), "judges")
    blocks += _section(None, _messages(result), "messages")
    gates = sorted((gate for judge in result.judges for gate in judge.gates), key=lambda gate: gate["passed"])
    blocks += _section("Gates", (block for gate in gates for block in _gate(gate)), "gates")
    blocks += _section("Worst cases", _worst(result), "worst")
    blocks += _section("Calibration", _calibrations(result), "calibration")
    blocks += _section("What moved", _moved(result), "moved")
    return "\n\n".join(blocks) + "\n"


def _section(title: str | None, blocks: Iterable[str], share: str) -> list[str]:
    """As many of the blocks as fit. A table may be cut between its rows."""
    kept, room = [], _SHARES[share]
    for block in blocks:
        if len(block.encode()) + 2 > room:
            rows = block.encode()[: max(room, 0)].split(b"\n")[:-1]
            if block.startswith("|") and len(rows) > 2:
                kept.append(b"\n".join(rows).decode())
            kept.append("_Shortened to fit a comment. The HTML and JSON reports have the rest._")
            break
        kept.append(block)
        room -= len(block.encode()) + 2
    return [f"### {title}", *kept] if title and kept else kept


def _judges(result: RunResult) -> Iterator[str]:
    rows = [
        [
            _code(judge.name),
            _code(wording.models(judge)),
            wording.sources(judge),
            *(f"{judge.outcomes[outcome]:,}" for outcome in OUTCOMES),
            wording.cost(judge),
        ]
        for judge in result.judges
    ]
    if rows:
        yield _table(["Judge", "Model", "Judgements", "Passed:", "Wrong:", "Unsure:", "Cost:"], rows)


def _messages(result: RunResult) -> Iterator[str]:
    for text, fails_run in result.notes:
        if fails_run:
            yield f"**Failed:**\n{_fenced(text)}"
    for source, cause, count in result.causes:
        yield f"**{wording.cause_phrase(source, count)}:**\n{_fenced(cause)}"
    for text, fails_run in result.notes:
        if not fails_run:
            yield f"Note:\n{_fenced(text)}"
    if result.unused:
        yield f"{wording.recordings(result.unused, 'in')}. To delete: `pytest --evalr-prune`"
    if result.pruned:
        yield f"Pruned {wording.recordings(result.pruned, 'from')}."


def _gate(gate: GateRecord) -> Iterator[str]:
    result = "Passed" if gate["passed"] else "FAILED"
    yield (
        f"**{result}:** {gate['gate']} of {_code(gate['judge'])} on {wording.gate_rows(gate)}, "
        f"{_code(wording.gate_location(gate), 200)}"
    )
    if summaries := [(field["name"], text) for field in gate["fields"] if (text := wording.field_summary(field))]:
        yield "\n".join(f"- {_code(name)}: {text}" for name, text in summaries)
    rows = [
        [
            _code(c["field"] or ""),
            wording.condition_name(c),
            *wording.figures(c),
            "shown by the fit" if c.get("by_fit") else "met" if c["passed"] else "**NOT MET**",
        ]
        for c in gate["conditions"]
        if not (c["passed"] and c["name"] in wording.ROUTINE)
    ]
    if rows:
        yield _table(["Field", "Measure", "Actual:", "Required:", "Result"], rows)

    facts = []
    for name, value in rate_wording.rate_facts(gate["rate"], _MOST_ROWS) if "rate" in gate else ():
        facts.append(f"{name.capitalize()}: {_code(value, 1500)}")
    if gate["hand_off_rate"] is not None:
        facts.append(f"Handed off: {wording.percent(gate['hand_off_rate'])}")
    facts += [_code(wording.part_phrase(part), 400) for part in gate["parts"]]
    if baseline := gate["baseline"]:
        noun = rate_wording.case_noun(gate)
        facts.append(f"Baseline: {rate_wording.baseline_phrase(baseline, noun)}")
        groups = rate_wording.shown_groups(baseline.get("groups", ()), _MOST_ROWS)
        facts += [_code(rate_wording.change_phrase(group, noun), 200) for group in groups]
        for name, cases in (("Broken", baseline["broken"]), ("Fixed", baseline["fixed"])):
            if cases:
                more = f" and {len(cases) - _MOST_ROWS:,} more" if len(cases) > _MOST_ROWS else ""
                facts.append(f"{name}: {', '.join(_code(case, 60) for case in cases[:_MOST_ROWS])}{more}")
    if "detectable_drop" in gate:
        facts.append(rate_wording.detectable_phrase(gate["detectable_drop"]).capitalize())
    if facts:
        yield "\n".join(f"- {fact}" for fact in facts)
    if gate["message"]:
        yield f"<details><summary>Message</summary>\n\n{_fenced(gate['message'])}\n\n</details>"


def _worst(result: RunResult) -> Iterator[str]:
    worst = [judgement for judgement in result.judgements if judgement.status in _WORST]
    if worst:
        yield _table(["Result", "Finding", "Text", "Where"], map(_case, worst[:_MOST_CASES]))
    if len(worst) > _MOST_CASES:
        yield f"And {len(worst) - _MOST_CASES:,} more."


def _case(judgement: Judgement) -> list[str]:
    check = judgement.checks[0]
    findings = "; ".join(_code(finding, 120) for finding in wording.findings(check)[:3])
    return [judgement.status, findings, _code(wording.text_excerpt(judgement, 300), 450), _code(location(check), 150)]


def _calibrations(result: RunResult) -> Iterator[str]:
    for judge in result.judges:
        for fit in judge.calibrations:
            yield (
                f"{_code(judge.name)} on {counted(fit['fitted_rows'], 'row')}: {_code(fit['path'], 200)} "
                f"{'changed' if fit['changed'] else 'is unchanged'}. "
                f"Before and after, {wording.calibration_rows(fit)}:"
            )
            if missed := [(field["name"], text) for field in fit["fields"] if (text := wording.fitted_misses(field))]:
                yield "\n".join(f"- {_code(name)}: {text}" for name, text in missed)
            rows = [[_code(f["name"]), wording.fitted_thresholds(f), *wording.changes(f, "→")] for f in fit["fields"]]
            yield _table(["Field", "Thresholds", "Agreement", "Coverage"], rows)


def _moved(result: RunResult) -> Iterator[str]:
    for judge in result.judges:
        if judge.compared:
            yield f"{_code(judge.name)}: {wording.movement(judge)}."
        for before, now in judge.new_models:
            yield f"**New model version:** {_code(before)} → {_code(now)}"
        if moves := judge.moved[:10]:
            yield _table(["Change", "Text"], ([_code(wording.move_phrase(m)), _code(m["excerpt"])] for m in moves))


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table. A head that ends in a colon is of a column of numbers."""
    rules = ["---:" if head.endswith(":") else "---" for head in heads]
    lines = [[head.rstrip(":") for head in heads], rules, *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def _code(text: str, length: int = 100) -> str:
    line = excerpt(text, length)
    fence, pad = _fence(line, 1), " " if "`" in line else ""
    return f"{fence}{pad}{line}{pad}{fence}" if line else ""


def _fenced(text: str, length: int = 2500) -> str:
    text = printable(text.strip("\n"))
    if len(text) > length:
        text = f"{text[:length]}\n[... {len(text) - length:,} characters not shown]"
    fence = _fence(text, 3)
    return f"{fence}text\n{text}\n{fence}"


def _fence(text: str, least: int) -> str:
    """More backticks than the text has in a row."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
