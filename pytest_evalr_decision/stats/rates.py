"""A pass rate's 95% interval, and the rate once a judge's known errors are taken out. The case is the unit."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean
from typing import NamedTuple

_Z = NormalDist().inv_cdf(0.975)


class Estimate(NamedTuple):
    """A rate, and its 95% interval."""

    rate: float
    interval: tuple[float, float]


def estimate(cases: Sequence[Sequence[bool]]) -> Estimate:
    """The mean share of each case's samples that passed, with Wilson's interval."""
    rate, count = _rate_and_weight(cases)
    centre = (rate * count + _Z**2 / 2) / (count + _Z**2)
    half = _Z * math.sqrt(count * rate * (1 - rate) + _Z**2 / 4) / (count + _Z**2)
    return _within_range(rate, centre, half)


def pass_all(cases: Sequence[Sequence[bool]], k: int) -> float:
    """The chance that `k` samples of a case all pass, without bias."""
    return fmean(math.comb(sum(case), k) / math.comb(len(case), k) for case in cases)


def corrected(cases: Sequence[Sequence[bool | None]], good: Sequence[bool], bad: Sequence[bool]) -> Estimate | None:
    """Rogan and Gladen's estimate of the share of good outputs, with Lang and Reiczigel's interval.

    Args:
        cases: Whether the judge took each sample for good. `None` is a sample known to be bad without a judge.
        good: The same of the rows that people labelled good.
        bad: The same of those that they labelled bad.

    Returns:
        `None` unless the labels show that the judge tells good from bad.
    """
    if not good or not bad:
        return None
    hits, slips = ((sum(rows) + 1) / (len(rows) + 2) for rows in (good, bad))
    if hits <= slips or fmean(good) <= fmean(bad):
        return None
    judged, count = _rate_and_weight([[fmean(bad) if each is None else each for each in case] for case in cases])
    rate = (judged - fmean(bad)) / (fmean(good) - fmean(bad))

    judged, count = (judged * count + _Z**2 / 2) / (count + _Z**2), count + _Z**2
    share = (judged - slips) / (hits - slips)
    of_hits, of_slips = hits * (1 - hits) / (len(good) + 2), slips * (1 - slips) / (len(bad) + 2)
    centre = share + 2 * _Z**2 * (share * of_hits - (1 - share) * of_slips)
    variance = judged * (1 - judged) / count + share**2 * of_hits + (1 - share) ** 2 * of_slips
    return _within_range(rate, centre, _Z * math.sqrt(variance) / (hits - slips))


def _rate_and_weight(cases: Sequence[Sequence[float]]) -> tuple[float, float]:
    """The rate, and how many single outputs it is worth. Samples add to that only as far as they differ."""
    shares = [fmean(case) for case in cases]
    rate, count = fmean(shares), len(shares)
    if not (single := rate * (1 - rate)):
        return rate, count
    # Two imagined cases of the greatest spread keep a few cases that happen to be alike from looking certain.
    spread = (math.fsum((share - rate) ** 2 for share in shares) + 2 * single) / (count + 2)
    return rate, round(min(count * single / spread, sum(map(len, cases))), 9)


def _within_range(rate: float, centre: float, half: float) -> Estimate:
    rate, low, high = (min(max(each, 0.0), 1.0) for each in (rate, centre - half, centre + half))
    return Estimate(rate, (min(low, rate), max(high, rate)))
