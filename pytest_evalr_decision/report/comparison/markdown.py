"""A comparison in the Markdown report."""

from collections.abc import Iterator, Sequence

from ...common.passages import gist, reply_index
from ...common.text import counted
from ..comparison_records import GateComparison, MovedCase, RunComparison
from ..markdown_text import code, table
from . import phrases
from .text_changes import Span, marked

_MOST_RATES = 60
_MOST_CASES = 10
_LENGTH = 400


def rates(found: RunComparison) -> Iterator[str]:
    """Every gate, before and after."""
    for gate in found["gates"]:
        yield f"**{phrases.status(gate).capitalize()}:** {_title(gate)}: {phrases.tally(gate)}."
        if facts := [f"- {name.capitalize()}: {code(value, 600)}" for name, value in phrases.facts(gate, 10)]:
            yield "\n".join(facts)
        rows = [
            [code(name), cases, before, after, f"**{change}**" if change else ""]
            for name, cases, before, after, change in phrases.rows(gate)
        ]
        if rows:
            heads = ["Rate", f"{phrases.NOUNS[gate['kind']].capitalize()}s:", "Before:", "After:", "Change"]
            yield table(heads, rows[:_MOST_RATES])
        if len(rows) > _MOST_RATES:
            yield f"And {counted(len(rows) - _MOST_RATES, 'more rate')}."


def moves(found: RunComparison) -> Iterator[str]:
    """The cases that moved most, with their outputs side by side."""
    gates = [gate for gate in found["gates"] if gate["moves"]]
    for gate in gates:
        shown, noun = gate["moves"][: max(_MOST_CASES // len(gates), 3)], phrases.NOUNS[gate["kind"]]
        if len(gates) > 1:
            yield f"In the {_title(gate)}:"
        rows = [_move(move, labelled=gate["kind"] == "agreement") for move in shown]
        yield table([noun.capitalize(), "Before", "After", "Verdict"], rows)
        if gate["moved"] > len(shown):
            yield f"And {counted(gate['moved'] - len(shown), f'more moved {noun}')}."


def _title(gate: GateComparison) -> str:
    return f"{gate['kind']} of {code(phrases.subject(gate), 200)}"


def _move(move: MovedCase, *, labelled: bool) -> list[str]:
    case = f"**{move['change']}** {code(move['case'], 150)}"
    findings = "; ".join(code(each, 120) for each in phrases.findings(move, labelled=labelled)[:4])
    fields = [(part["name"], part["after"]) for part in move["parts"]]
    changed = [part for part in move["parts"] if part["before"] != part["after"]]
    if not changed:
        return [case, code(gist("", fields, (), _LENGTH), 2 * _LENGTH), "the same", findings]
    reply = move["parts"][reply_index(fields)]
    shown = sorted(changed, key=lambda part: part is not reply)[:3]
    before, after = [], []
    for part in shown:
        name = f"{code(part['name'], 30)}: " * (len(shown) > 1)
        old, new = marked(part["before"], part["after"], _LENGTH // len(shown))
        before.append(name + _marked(old, "~~"))
        after.append(name + _marked(new, "**"))
    context = next((code(part["after"]) for part in move["parts"] if part["before"] == part["after"]), "")
    return [f"{case} {context}".strip(), " / ".join(before), " / ".join(after), findings]


def _marked(spans: Sequence[Span], mark: str) -> str:
    pieces = [(code(text, 2 * _LENGTH), changed) for text, changed in spans]
    return " ".join(f"{mark}{text}{mark}" if changed else text for text, changed in pieces if text)
