"""The cases that moved most, each with the output that shows it best."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Literal, NamedTuple

from ...common.findings import needed
from ...common.records import FieldCheck
from ...stats.paired import Comparison
from ...stats.scores import worst
from ..comparison_records import CaseSide, MovedCase, TextPart
from .cases import JudgedCase, Output

_MOST = 40
_MOST_THE_OTHER_WAY = 10
_LEAST_SHIFT = 0.1
"""A case that passes as it did has moved if a probability has by this much."""


class Move(NamedTuple):
    """Sorts the worst first."""

    step: int
    """-1 if it broke, and 1 if it was fixed."""
    credit: float
    shift: float
    name: str


def moves_of(found: Comparison, pairs: Sequence[tuple[JudgedCase, JudgedCase]], *, labelled: bool) -> list[Move]:
    """The shared cases that moved."""
    steps = dict.fromkeys(found.broken, -1) | dict.fromkeys(found.fixed, 1)
    moves = []
    for old, new in pairs:
        # A labelled row's probability is of the judge's own answer, so more is not better.
        move = Move(steps.get(new.name, 0), found.moves[new.name], 0.0 if labelled else _shift(old, new), new.name)
        if move.step or move.credit or abs(move.shift) >= _LEAST_SHIFT or _expects_another_answer(old, new):
            moves.append(move)
    return sorted(moves)


def largest(moves: Sequence[Move], *, gains_first: bool) -> list[Move]:
    """The largest that went the way of the whole, and then a few that went the other way."""
    losses = [move for move in moves if move[:3] <= (0, 0, 0)]
    gains = sorted(moves[len(losses) :], key=lambda move: (-move.step, -move.credit, -move.shift, move.name))
    first, second = (gains, losses) if gains_first else (losses, gains)
    kept = first[:_MOST] + second[: max(_MOST_THE_OTHER_WAY, _MOST - len(first))]
    return sorted(kept, key=lambda move: not move.step)


def moved_case(move: Move, old: JudgedCase, new: JudgedCase) -> MovedCase:
    """A loss shows the best sample that was beside the worst that is, and a gain the reverse."""
    lost = move[:3] <= (0, 0, 0)
    was, now = _sample(old, lowest=not lost), _sample(new, lowest=lost)
    change: Literal["broken", "fixed", "moved"] = "broken" if move.step < 0 else "fixed" if move.step else "moved"
    return {
        "case": move.name,
        "tags": list(new.case.tags),
        "change": change,
        "before": _side(old, was),
        "after": _side(new, now),
        "parts": list(_parts(was, now)),
    }


def outputs_differ(old: JudgedCase, new: JudgedCase) -> bool:
    was, now = ([output for output in case.outputs if output.judgement] for case in (old, new))
    if all(output.sections for output in (*was, *now)):
        return {tuple(o.sections.values()) for o in was} != {tuple(o.sections.values()) for o in now}
    return {output.text for output in was} != {output.text for output in now}


def is_redefined(old: JudgedCase, new: JudgedCase) -> bool:
    """Whether a new output passes where its test now expects another answer, or has lowered a threshold to below it."""
    was = {field["name"]: field for output in old.outputs for field in output.fields}
    fields = (field for output in new.outputs for field in output.fields if field["name"] in was)
    return any(_passes_anew(was[now["name"]], now) for now in fields) and outputs_differ(old, new)


def _passes_anew(was: FieldCheck, now: FieldCheck) -> bool:
    below = now["probability"] is not None and now["probability"] < (needed(was) or 0)
    return now["outcome"] == "passed" and (below or was["expected"] != now["expected"])


def _probabilities(case: JudgedCase) -> dict[str, float]:
    found: dict[str, list[float]] = {}
    for field in (field for output in case.outputs for field in output.fields):
        if field["probability"] is not None:
            found.setdefault(field["name"], []).append(field["probability"])
    return {name: fmean(each) for name, each in found.items()}


def _shift(old: JudgedCase, new: JudgedCase) -> float:
    was, now = _probabilities(old), _probabilities(new)
    shifts = [round(now[name] - was[name], 6) for name in now if name in was]
    return max(shifts, key=abs, default=0.0)


def _expects_another_answer(old: JudgedCase, new: JudgedCase) -> bool:
    """A test that now expects another answer, as an updated snapshot does, passes in both runs."""
    was = {field["name"]: field["expected"] for field in old.outputs[0].fields}
    return any(was.get(field["name"], field["expected"]) != field["expected"] for field in new.outputs[0].fields)


def _sample(case: JudgedCase, *, lowest: bool) -> Output:
    scores = worst(case.case.scores.values())
    return case.outputs[scores.index(min(scores) if lowest else max(scores))]


def _side(case: JudgedCase, shown: Output) -> CaseSide:
    return {"passed": sum(case.case.passes), "samples": case.case.samples, "fields": list(shown.fields)}


def _parts(was: Output, now: Output) -> Iterator[TextPart]:
    if all(output.sections or not output.text for output in (was, now)):
        for name in now.sections | was.sections:
            yield {"name": name, "before": was.sections.get(name, ""), "after": now.sections.get(name, "")}
    else:
        yield {"name": "", "before": was.text, "after": now.text}
