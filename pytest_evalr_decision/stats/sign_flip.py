"""A paired permutation test of several overlapping groups of cases at once.

If two runs differ only by chance, each case's change could as well have gone the other way. So the changes are flipped
at random many times, and a group's real loss is ranked among its flipped ones. Every group sees the same flips, which
makes the correction for their number exact however they overlap (Westfall and Young's minimum p-value).
"""

import random
import sys
from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple, TypeVar

GroupT = TypeVar("GroupT", bound=Hashable)

_EXHAUSTIVE = 12
"""Up to this many changed cases, every way to flip them is tried. Beyond it, as many ways are drawn."""


class Family(NamedTuple):
    """Groups that share one allowance of false alarms. Twice the `handicap` is half the allowance."""

    groups: Sequence[Hashable]
    handicap: int = 1


def p_values(changes: Sequence[Mapping[GroupT, int]], families: Sequence[Family]) -> dict[Hashable, float]:
    """For each group that changed, the chance of so unlikely a loss in any group.

    Args:
        changes: For each case, its change in each group that it belongs to. A loss is negative.
        families: Every group, in its family.
    """
    gains = _flipped_gains([moved for case in changes if (moved := {g: d for g, d in case.items() if d})])
    # Rank each group's sum, then the best rank in each family, then the best among the families.
    own: dict[Hashable, int] = {}
    by_family = []
    for family in families:
        ranks = {group: _ranks(gains[group]) for group in family.groups if group in gains}
        if best := list(map(min, zip(*ranks.values(), strict=True))):
            by_family.append([family.handicap * rank for rank in _ranks(best)])
            best.sort()
            own |= {group: family.handicap * bisect_right(best, found[0]) for group, found in ranks.items()}
    best = sorted(map(min, zip(*by_family, strict=True)))
    return {group: bisect_right(best, rank) / len(best) for group, rank in own.items()}


def _flipped_gains(changes: Sequence[Mapping[GroupT, int]]) -> dict[Hashable, Sequence[int]]:
    """Each group's sum of gains under each way to flip the cases. The first way flips none.

    One long integer holds a sum for every way, 32 bits each. That is as quick as NumPy, which a replay does not load.
    """
    ways = 2 ** min(len(changes), _EXHAUSTIVE)
    ones = _packed([1] * ways)
    sums: Counter[Hashable] = Counter()
    for case, flipped in zip(changes, _flips(len(changes), ways), strict=True):
        for group, change in case.items():
            sums[group] += abs(change) * (flipped if change < 0 else flipped ^ ones)
    return {group: array("I", total.to_bytes(4 * ways, sys.byteorder)) for group, total in sums.items()}


def _flips(cases: int, ways: int) -> Iterator[int]:
    if cases <= _EXHAUSTIVE:
        return (_packed([way >> case & 1 for way in range(ways)]) for case in range(cases))
    chance, all_but_first = random.Random(0), _packed([0] + [1] * (ways - 1))
    return (chance.getrandbits(32 * ways) & all_but_first for _ in range(cases))


def _packed(numbers: list[int]) -> int:
    return int.from_bytes(array("I", numbers), sys.byteorder)


def _ranks(values: Sequence[int]) -> list[int]:
    """For each value, how many are as small."""
    counts = Counter(values)
    ordered = sorted(counts)
    rank_of = dict(zip(ordered, accumulate(counts[value] for value in ordered), strict=True))
    return list(map(rank_of.__getitem__, values))
