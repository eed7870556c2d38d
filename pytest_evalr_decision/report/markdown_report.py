"""The Markdown report, for a pull-request comment or a step summary.

Users' text only ever appears as code, where GitHub makes no links, mentions, references or HTML of it.
"""

from collections.abc import Iterable, Iterator

from ..common.records import GateRecord
from ..common.text import counted
from . import gate_wording, rate_wording, wording
from .checks import location
from .comparison import markdown as compared
from .comparison import phrases
from .comparison.headline import headline
from .gate_wording import fitted_misses, fitted_thresholds, gate_outcome
from .markdown_text import code, fenced, table
from .result import OUTCOMES, Judgement, RunResult

# GitHub takes 65,536 characters in a comment. Each section has its own share of that, in bytes, so that no section
# crowds out another, and the shares leave room for the headings and for what a CI job adds.
_SHARES = {"tests": 5_000, "judges": 5_000, "messages": 6_000, "calibration": 4_000, "moved": 5_000}
_WITHOUT_A_COMPARISON = {"gates": 22_000, "worst": 14_000}
_WITH_A_COMPARISON = {"gates": 9_000, "worst": 5_000, "rates": 10_000, "moves": 12_000}
_MOST_CASES = 15
_MOST_ROWS = 30
_MOST_TESTS = 5
_WORST = ("wrong", "unsure", "disagrees", "close")


def render(result: RunResult) -> str:
    shares = _SHARES | (_WITH_A_COMPARISON if result.comparison else _WITHOUT_A_COMPARISON)
    blocks = [f"## evalr: {headline(result).lower()}"]
    blocks += filter(
        None, [phrases.overview(result), f"{wording.test_counts(result)} {wording.overview(result)}".strip()]
    )
    if result.partial:
        blocks.append(f"> **Partial run:** {code(result.partial, 300)}")
    if found := result.comparison:
        blocks += _section(f"Compared with {code(found['base'])}", compared.rates(found), shares["rates"])
        blocks += _section("What moved most", compared.moves(found), shares["moves"])
    blocks += _section("Failed tests", _failed_tests(result), shares["tests"])
    blocks += _section("Judges", _judges(result), shares["judges"])
    blocks += _section(None, _messages(result), shares["messages"])
    gates = sorted((gate for judge in result.judges for gate in judge.gates), key=lambda gate: gate["passed"])
    blocks += _section(
        "Gates",
        (block for gate in gates for block in _gate(gate, gate_outcome(gate, result))),
        shares["gates"],
    )
    blocks += _section("Worst cases", _worst(result), shares["worst"])
    blocks += _section("Calibration", _calibrations(result), shares["calibration"])
    blocks += _section("What moved", _moved(result), shares["moved"])
    return "\n\n".join(blocks) + "\n"


def _section(title: str | None, blocks: Iterable[str], room: int) -> list[str]:
    """As many of the blocks as fit. A table may be cut between its rows."""
    kept = []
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


def _failed_tests(result: RunResult) -> Iterator[str]:
    for suspect, reason, tests in wording.by_evidence(result):
        yield f"**{wording.pointing(len(tests), suspect)}.** {code(reason, 400)}".strip()
        lines = [f"- {code(test.test, 200)}: {code(test.message, 160)}" for test in tests[:_MOST_TESTS]]
        yield "\n".join(lines + [f"- and {len(tests) - _MOST_TESTS:,} more"] * (len(tests) > _MOST_TESTS))


def _judges(result: RunResult) -> Iterator[str]:
    rows = [
        [
            code(judge.name),
            code(wording.models(judge)),
            wording.sources(judge),
            *(f"{judge.outcomes[outcome]:,}" for outcome in OUTCOMES),
            wording.cost(judge),
        ]
        for judge in result.judges
    ]
    if rows:
        yield table(["Judge", "Model", "Judgements", "Passed:", "Wrong:", "Unsure:", "Cost:"], rows)


def _messages(result: RunResult) -> Iterator[str]:
    for text, fails_run in result.notes:
        if fails_run:
            yield f"**Failed:**\n{fenced(text)}"
    for source, cause, count in result.causes:
        yield f"**{wording.cause_phrase(source, count)}:**\n{fenced(cause)}"
    for text, fails_run in result.notes:
        if not fails_run:
            yield f"Note:\n{fenced(text)}"
    if result.unused:
        yield f"{wording.recordings(result.unused, 'in')}. To delete: `pytest --evalr-prune`"
    if result.pruned:
        yield f"Pruned {wording.recordings(result.pruned, 'from')}."


def _gate(gate: GateRecord, outcome: str) -> Iterator[str]:
    result = {"passed": "Passed", "failed": "FAILED", "xfailed": "Failed, as marked"}[outcome]
    yield (
        f"**{result}:** {gate['gate']} of {code(gate['judge'])} on {gate_wording.gate_rows(gate)}, "
        f"{code(gate_wording.gate_location(gate), 200)}"
    )
    if summaries := [(field["name"], text) for field in gate["fields"] if (text := gate_wording.field_summary(field))]:
        yield "\n".join(f"- {code(name)}: {text}" for name, text in summaries)
    rows = [
        [
            code(c["field"] or ""),
            gate_wording.condition_name(c),
            *gate_wording.figures(c),
            "shown by the fit" if c.get("by_fit") else "met" if c["passed"] else "**NOT MET**",
        ]
        for c in gate["conditions"]
        if not (c["passed"] and c["name"] in gate_wording.ROUTINE)
    ]
    if rows:
        yield table(["Field", "Measure", "Actual:", "Required:", "Result"], rows)

    facts = []
    for name, value in rate_wording.rate_facts(gate["rate"], _MOST_ROWS) if "rate" in gate else ():
        facts.append(f"{name.capitalize()}: {code(value, 1500)}")
    if gate["hand_off_rate"] is not None:
        facts.append(f"Handed off: {wording.percent(gate['hand_off_rate'])}")
    facts += [code(gate_wording.part_phrase(part), 400) for part in gate["parts"]]
    if baseline := gate["baseline"]:
        noun = rate_wording.case_noun(gate)
        facts.append(f"Baseline: {rate_wording.baseline_phrase(baseline, noun)}")
        groups = rate_wording.shown_groups(baseline.get("groups", ()), _MOST_ROWS)
        facts += [code(rate_wording.change_phrase(group, noun), 200) for group in groups]
        for name, cases in (("Broken", baseline["broken"]), ("Fixed", baseline["fixed"])):
            if cases:
                more = f" and {len(cases) - _MOST_ROWS:,} more" if len(cases) > _MOST_ROWS else ""
                facts.append(f"{name}: {', '.join(code(case, 60) for case in cases[:_MOST_ROWS])}{more}")
    if "detectable_drop" in gate:
        facts.append(rate_wording.detectable_phrase(gate["detectable_drop"]).capitalize())
    if facts:
        yield "\n".join(f"- {fact}" for fact in facts)
    if gate["message"]:
        yield f"<details><summary>Message</summary>\n\n{fenced(gate['message'])}\n\n</details>"


def _worst(result: RunResult) -> Iterator[str]:
    worst = [judgement for judgement in result.judgements if judgement.status in _WORST]
    if worst:
        yield table(["Result", "Finding", "Text", "Where"], map(_case, worst[:_MOST_CASES]))
    if len(worst) > _MOST_CASES:
        yield f"And {len(worst) - _MOST_CASES:,} more."


def _case(judgement: Judgement) -> list[str]:
    check = judgement.checks[0]
    findings = "; ".join(code(finding, 120) for finding in wording.findings(check)[:3])
    return [judgement.status, findings, code(wording.text_excerpt(judgement, 300), 450), code(location(check), 150)]


def _calibrations(result: RunResult) -> Iterator[str]:
    for judge in result.judges:
        for fit in judge.calibrations:
            yield (
                f"{code(judge.name)} on {counted(fit['fitted_rows'], 'row')}: {code(fit['path'], 200)} "
                f"{'changed' if fit['changed'] else 'is unchanged'}. "
                f"Before and after, {gate_wording.calibration_rows(fit)}:"
            )
            if missed := [(field["name"], text) for field in fit["fields"] if (text := fitted_misses(field))]:
                yield "\n".join(f"- {code(name)}: {text}" for name, text in missed)
            rows = [[code(f["name"]), fitted_thresholds(f), *gate_wording.changes(f, "→")] for f in fit["fields"]]
            yield table(["Field", "Thresholds", "Agreement", "Coverage"], rows)


def _moved(result: RunResult) -> Iterator[str]:
    for judge in result.judges:
        if judge.compared:
            yield f"{code(judge.name)}: {wording.movement(judge)}."
        for before, now in judge.new_models:
            yield f"**New model version:** {code(before)} → {code(now)}"
        if moves := judge.moved[:10]:
            yield table(["Change", "Text"], ([code(wording.move_phrase(m)), code(m["excerpt"])] for m in moves))
