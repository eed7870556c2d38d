"""A change of style: new wording moves all of a judge's probabilities a little, and says nothing of quality."""

from collections.abc import Sequence
from statistics import median

from .scores import Case, Score, expit, has_probabilities, logit

_LARGEST = 0.75
"""In log odds. What all outputs move by beyond this is a real change."""
_NOISE = 3.0
"""A case that moves further has itself changed."""
_SATURATED = 4.5
"""Beyond these log odds, scores are too coarse to show a small move."""
_FEWEST = 20


def common_shifts(shared: Sequence[tuple[Case, Case]]) -> dict[str, float]:
    """For each field, the median move in log odds of the cases that are judged as they were before."""
    moves: dict[str, list[tuple[float, float]]] = {}
    for old, new in shared:
        for field, scores in new.scores.items():
            if has_probabilities([*old.scores[field], *scores]):
                was, now = median(map(logit, old.scores[field])), median(map(logit, scores))
                moves.setdefault(field, []).append((now - was, abs(now + was) / 2))
    return {field: _shift(each) for field, each in moves.items()}


def _shift(moves: Sequence[tuple[float, float]]) -> float:
    """From each case's move, and how far from even odds the middle of that move is."""
    shift = 0.0
    for _ in range(2):  # Which cases stayed depends on the shift.
        stayed = [
            move
            for move, middle in moves
            if middle < _SATURATED and abs(move - shift) < min(max(2 * middle, _LARGEST), _NOISE)
        ]
        if len(stayed) < max(_FEWEST, len(moves) / 3):
            return 0.0
        shift = min(max(median(stayed), -_LARGEST), _LARGEST)
    return shift


def levelled(old: Sequence[Score], new: Sequence[Score], shift: float) -> tuple[Sequence[Score], Sequence[Score]]:
    """One case's scores with the shift taken out, half from each side."""
    if not shift or old == new or not has_probabilities([*old, *new]):
        return old, new
    return [expit(logit(each) + shift / 2) for each in old], [expit(logit(each) - shift / 2) for each in new]
