"""A comparison in the terminal."""

import re
from collections.abc import Iterator, Sequence

from ...common.text import counted, excerpt
from ..comparison_records import GateComparison, MovedCase
from ..result import RunResult
from . import phrases
from .headline import headline, run_change
from .text_changes import Span, marked

_STYLES = {
    "worse": "red",
    "broken": "red",
    "better": "green",
    "fixed": "green",
    "gone": "yellow",
    "not paired": "yellow",
}

_Line = tuple[str, int, str | None]


def comparison_lines(result: RunResult, most: int, *, quiet: bool) -> Iterator[_Line]:
    """Each line's text, depth and colour. `most` is how many cases a gate may show."""
    if (found := result.comparison) is None:
        return
    yield f"{headline(result)}. Compared with {found['base']}:", 0, _STYLES.get(run_change(result) or "", "bold")
    if overview := phrases.overview(result):
        yield overview, 1, None
    gates = [gate for gate in found["gates"] if not quiet or gate["change"] != "no change"]
    for gate in gates[: 10 * most]:
        status = phrases.status(gate)
        yield f"{status}: {gate['kind']} of {phrases.subject(gate)}", 1, _STYLES.get(status)
        yield phrases.tally(gate), 2, None
        if not quiet:
            yield from _details(gate, most)
    yield from _rest(len(gates) - 10 * most, "more gate", 1)


def _details(gate: GateComparison, most: int) -> Iterator[_Line]:
    for name, value in phrases.facts(gate, 2 * most):
        yield f"{name}: {value}", 2, None
    rows = list(phrases.rows(gate))
    for name, cases, before, after, change in rows[: 15 * most]:
        of = f" of {cases}" if cases else ""
        yield f"{name}: {before} -> {after}{of}{', ' * bool(change)}{change}", 2, _STYLES.get(change)
    yield from _rest(len(rows) - 15 * most, "more rate", 2)
    for move in gate["moves"][:most]:
        yield from _move(move, 100 * min(most, 20), labelled=gate["kind"] == "agreement")
    yield from _rest(gate["moved"] - len(gate["moves"][:most]), "more moved " + phrases.NOUNS[gate["kind"]], 2)


def _move(move: MovedCase, length: int, *, labelled: bool) -> Iterator[_Line]:
    findings = "; ".join(excerpt(each, 200) for each in phrases.findings(move, labelled=labelled)[:5])
    yield f"{move['change']} {excerpt(move['case'], 200)}: {findings}", 2, _STYLES.get(move["change"])
    for part in move["parts"][:10]:
        name = f"{excerpt(part['name'], 30)}: " if part["name"] else ""
        if part["before"] == part["after"]:
            yield f"  {name}{excerpt(part['after'], length // 2)}", 3, None
        else:
            before, after = marked(part["before"], part["after"], length)
            yield f"- {name}{_marked(before, '[-', '-]')}", 3, "red"
            yield f"+ {name}{_marked(after, '{+', '+}')}", 3, "green"


def _marked(spans: Sequence[Span], start: str, end: str) -> str:
    """As `git diff --word-diff` marks it, on one line."""
    pieces = (
        f"{start}{text.rstrip()}{end}{text[len(text.rstrip()) :]}" if changed and text.strip() else text
        for text, changed in spans
    )
    return re.sub(r"\s+", " ", "".join(pieces)).strip()


def _rest(count: int, noun: str, depth: int) -> Iterator[_Line]:
    if count > 0:
        yield f"and {counted(count, noun)}", depth, None
