"""Comparing two runs: every gate, and each judge's assertions."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import cast

from ...common.errors import InvalidUse
from ...common.garbage import rarely_collecting
from ...common.rate_records import Change, GroupChange
from ...common.text import counted, listed, printable
from ...stats.paired import Comparison, compare
from ...stats.sign_flip import Family, p_values
from ..comparison_records import Figure, GateComparison, RunComparison
from ..result import RunResult
from .cases import JudgedGate, RunCases
from .headline import overall_change
from .matching import Match, matches
from .moves import is_redefined, largest, moved_case, moves_of, outputs_differ

_WORST_FIRST = ("worse", "better", None, "no change")
_JOINT_FALSE_ALARM_RATE = 0.01
"""Of the test of all the pass rates together, which comes on top of each gate's own."""


@rarely_collecting()
def compare_runs(base: RunResult, run: RunResult, name: str) -> RunComparison:
    """This run beside an earlier one, whose report is called `name`.

    Raises:
        InvalidUse: They share nothing.
    """
    compared = [_compared(match) for match in matches(RunCases(base), RunCases(run))]
    gates = [gate for gate, _ in compared]
    if not any(gate["change"] or gate["figures"] for gate in gates):
        raise InvalidUse(printable(f"--evalr-compare: {name} shares nothing with this run. {_why_not(base, run)}"))
    gates.sort(key=lambda gate: _WORST_FIRST.index(gate["change"]))
    change = overall_change([gate["change"] for gate in gates])
    rates = [moves for gate, moves in compared if gate["kind"] == "pass rate" and moves]
    joint_loss = _joint_loss(rates) if change != "worse" and len(rates) > 1 else None
    return {
        "base": name,
        "change": "worse" if joint_loss else change,
        "joint_loss": joint_loss,
        "unmade": _unmade(base),
        "gates": gates,
    }


def _joint_loss(gates: Sequence[Mapping[str, float]]) -> float | None:
    """The p-value of a real loss in the gates together. Cases of one name may be one case, so they count as one."""
    moves: Counter[str] = Counter()
    for gate in gates:
        moves.update({name: round(1000 * move) for name, move in gate.items()})
    p_value = p_values([{"all": moves[name]} for name in sorted(moves)], [Family(["all"])]).get("all", 1.0)
    return p_value if p_value <= _JOINT_FALSE_ALARM_RATE else None


def _unmade(result: RunResult) -> int:
    return sum(judge.not_judged for judge in result.judges)


def _why_not(base: RunResult, run: RunResult) -> str:
    if _unmade(run):
        return f"This run could not make {counted(_unmade(run), 'judgement')}. Put that right first."
    if not run.judgements:
        return "This run judged nothing. If a test failed before it reached its judge, put that right first."
    if _unmade(base):
        return f"Its run could not make {counted(_unmade(base), 'judgement')}. Write it again from a run that can."
    theirs, ours = (
        listed(sorted({test for each in result.judgements for test in each.tests}), 3) or "no test"
        for result in (base, run)
    )
    return (
        f"No case, labelled row or assertion is in both: it judged in {theirs}, and this run in {ours}. "
        "Name the JSON report of another run of the same tests."
    )


def _compared(match: Match) -> tuple[GateComparison, Mapping[str, float]]:
    """With how far each shared case moved."""
    latest = match.after or match.before
    assert latest is not None
    old, new = ({each.name: each for each in gate.cases} if gate else {} for gate in match)
    before, after = ({name: each.case for name, each in side.items()} for side in (old, new))
    found = compare(before, after)
    change, p_value = found.change, None
    groups = [cast(GroupChange, group._asdict()) for group in found.groups]
    if latest.kind == "assertions":
        change, groups = _strictly(found, groups)
    elif groups:
        rose = change == "better" or (change != "worse" and groups[0]["after"] > groups[0]["before"])
        p_value = compare(after, before).p_value if rose else found.p_value

    pairs = [(old[name], new[name]) for name in found.moves]
    moves = moves_of(found, pairs, labelled=latest.kind == "agreement")
    shown = largest(moves, gains_first=change == "better")
    return {
        "kind": latest.kind,
        "before": match.before.side if match.before else None,
        "after": match.after.side if match.after else None,
        "change": change if groups else None,
        "p_value": p_value,
        "groups": groups,
        "figures": list(_figures(match.before, match.after, shares_rows=bool(groups))),
        "broken": len(found.broken),
        "fixed": len(found.fixed),
        "added": found.added,
        "removed": found.removed,
        "lost_fields": sorted({field for was, now in pairs for field in was.case.scores.keys() - now.case.scores}),
        "changed_outputs": sum(outputs_differ(was, now) for was, now in pairs),
        "redefined": sorted(now.name for was, now in pairs if is_redefined(was, now)),
        "moved": len(moves),
        "moves": [moved_case(move, old[move.name], new[move.name]) for move in shown],
    }, found.moves


def _strictly(found: Comparison, groups: Sequence[GroupChange]) -> tuple[Change, list[GroupChange]]:
    """One assertion that breaks fails its test, so chance is no excuse."""
    change: Change = "worse" if found.broken else "better" if found.fixed else "no change"
    strict = []
    for group in groups:
        step = group["after"] - group["before"]
        own: Change = "worse" if step < 0 else "better" if step > 0 else "no change"
        strict.append(group | {"change": change if group["kind"] == "overall" else own})
    return change, strict


def _figures(before: JudgedGate | None, after: JudgedGate | None, *, shares_rows: bool) -> Iterator[Figure]:
    """Sealed rows are in no report, so a gate on those has only its figures."""
    if before and before.record and after and after.record and (shares_rows or not (before.cases and after.cases)):
        was, now = ({f["name"]: f["metrics"] for f in gate["fields"]} for gate in (before.record, after.record))
        if shares_rows and len(was) == len(now) == 1:
            was = dict(zip(now, was.values(), strict=True))
        for field in filter(was.__contains__, now):
            for name in ("agreement", "coverage"):
                yield {"field": field, "name": name, "before": was[field][name], "after": now[field][name]}
