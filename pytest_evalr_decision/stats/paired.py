"""Whether a run is really worse than its baseline: an exact paired test, row by row."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping
from itertools import accumulate
from typing import NamedTuple

FALSE_ALARM_RATE = 0.05


class Comparison(NamedTuple):
    """How a run differs from its baseline. Every list is sorted."""

    shared: int
    """Rows that have a field on both sides. With none, nothing was tested, and `regressed` is false."""
    broken: list[str]
    """Rows with a field that was right and no longer is."""
    fixed: list[str]
    """Rows with a field that became right, and none that broke."""
    added: list[str]
    removed: list[str]
    p_value: float
    """The chance of so bad a result in any field, or in all together, when the runs differ only by chance."""
    regressed: bool
    regressed_fields: list[str]
    """The fields that regressed by themselves or, when none did, those that together make up the regression."""


def compare(before: Mapping[str, Mapping[str, bool]], after: Mapping[str, Mapping[str, bool]]) -> Comparison:
    """Compare two runs, each a mapping of row id to field to whether the answer was right and sure.

    Each field gets a one-sided sign test of its own, so that no other field can hide it. One more test, on each
    row's net change, catches damage that is spread thinly over the fields.
    """
    shared = {row for row in before.keys() & after.keys() if before[row].keys() & after[row].keys()}
    losses: Counter[str] = Counter()
    gains: Counter[str] = Counter()
    broken: list[str] = []
    fixed: list[str] = []
    was_right = worse = better = 0
    for row in shared:
        old, new = before[row], after[row]
        right = [field for field in old if old[field] and field in new]
        lost = [field for field in right if not new[field]]
        gained = [field for field in old if not old[field] and new.get(field)]
        was_right += bool(right)
        if lost or gained:
            (broken if lost else fixed).append(row)
            losses.update(lost)
            gains.update(gained)
            worse += len(lost) > len(gained)
            better += len(lost) < len(gained)

    changed = sorted(losses.keys() | gains.keys())
    tests = [(losses[field], gains[field]) for field in changed]
    if len(changed) > 1:
        tests.append((worse, better))
    p_values = _sign_tests(tests)
    p_value = min(p_values, default=1.0)
    regressed = p_value <= FALSE_ALARM_RATE or 0 < was_right == len(broken)
    fields = [field for field, p in zip(changed, p_values, strict=False) if p <= FALSE_ALARM_RATE]
    if regressed and not fields:
        fields = [field for field in changed if losses[field] > gains[field]] or sorted(losses)
    return Comparison(
        shared=len(shared),
        broken=sorted(broken),
        fixed=sorted(fixed),
        added=sorted(after.keys() - shared),
        removed=sorted(before.keys() - shared),
        p_value=p_value,
        regressed=regressed,
        regressed_fields=fields,
    )


def _sign_tests(tests: list[tuple[int, int]]) -> list[float]:
    """Each (losses, gains) pair's p-value, corrected for there being several.

    The correction is Bonferroni's for discrete tests: it adds up each test's real chance of a p-value as small, so
    a field with too few changes ever to raise an alarm takes no power from the others.
    """
    tails = [_tails(losses + gains) for losses, gains in tests]
    corrected = []
    for (_, gains), own in zip(tests, tails, strict=True):
        observed = own[gains] * (1 + 1e-9)  # Equal chances may differ in their last digits.
        chance = sum(tail[bisect_right(tail, observed) - 1] for tail in tails if tail[0] <= observed)
        corrected.append(min(chance, 1.0))
    return corrected


def _tails(tosses: int) -> list[float]:
    """The chance of at most 0, 1, ... heads from a fair coin."""
    scale = math.lgamma(tosses + 1) - tosses * math.log(2)
    chances = (math.exp(scale - math.lgamma(k + 1) - math.lgamma(tosses - k + 1)) for k in range(tosses + 1))
    return list(accumulate(chances))
