"""The thresholds that a fit can choose from, and what each does to the fitting rows."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from .bounds import Counts, Floats, Mask
from .platt import recalibrated

_DIGITS = 12
"""Confidences are rounded to this many decimals."""
_STEPS = 100
"""The search between grid points moves by about one row in this many."""
_EVERY_ROW = -1
SET_ASIDE = 0.8
"""A fit that is sure of one answer only must be unsure of this share of the rows labelled otherwise."""


class Search(NamedTuple):
    """Where to look for thresholds."""

    grid: tuple[float, ...]
    refine: bool
    yes_threshold: float
    bar: float
    cautious: bool
    """Whether to follow one path from the surest rows down. The best of every pair flatters the fitting rows."""


class Candidates(NamedTuple):
    """Parallel arrays, with an entry for each pair of a yes threshold and a bar (0 for none)."""

    rows: int
    yes_threshold: Floats
    bar: Floats
    kept: Counts
    right: Counts
    subset: Counts
    """Equal for candidates that keep the same rows."""
    pools: tuple[Counts, ...]
    """The candidates to try, by index. A later pool is used only when no earlier one reaches the target."""
    useful: tuple[Counts, ...]
    """Each pool before it was narrowed to one path."""
    capped: Mask
    """Whether it misses no more rows of either label than it may. No pool holds one that does."""


def for_bar(confidence: Floats, correct: Mask, search: Search) -> Candidates:
    """The candidates for a field whose answers no threshold changes."""
    bars = _bars(confidence, search)
    kept, right = _at_least(confidence, bars), _at_least(confidence[correct], bars)
    unused = np.full(len(bars), search.yes_threshold)
    pools = (np.flatnonzero(kept),)
    return Candidates(len(confidence), unused, bars, kept, right, kept, pools, pools, np.full(len(bars), True))


def for_yes_no(p_yes: Floats, labels: Mask, search: Search, may_miss: list[int]) -> Candidates:
    """The candidates for a yes-or-no field. Each says no to the lowest rows, and yes to the highest.

    `may_miss` is how many rows labelled no, and how many labelled yes, may be surely judged the other way.
    """
    order = np.lexsort((labels, p_yes))
    p, y, n = p_yes[order], labels[order], len(labels)
    p_no = (1 - p).round(_DIGITS)
    yeses = np.append(0, np.cumsum(y))
    varied = 0 < yeses[n] < n

    thresholds = np.array([_usual_threshold(search)])
    if varied:
        thresholds = _cuts(p, search, search.yes_threshold)
        if search.refine:
            thresholds = np.union1d(thresholds, _best_cuts(p[~y], p[y], p))
    bars = _bars(np.append(p, p_no), search)
    if varied and search.refine:
        # The last cuts that the cap allows, which may lie between the steps of the search.
        last_yes, last_no = _above(p, p[~y], may_miss[0]), _above(p_no, p_no[y], may_miss[1])
        thresholds = np.union1d(thresholds, np.append(last_yes, (1 - last_no).round(_DIGITS)))
        bars = np.union1d(bars, np.append(last_yes, last_no))
    first_yes = np.searchsorted(p, thresholds)[:, None]
    low = np.minimum(first_yes, _at_least(p_no, bars)).ravel()
    high = np.maximum(first_yes, np.searchsorted(p, bars)).ravel()
    threshold, bar = np.repeat(thresholds, len(bars)), np.tile(bars, len(thresholds))

    kept = low + n - high
    right = (low - yeses[low]) + (yeses[n] - yeses[high])
    kept_yes = yeses[low] + yeses[n] - yeses[high]
    capped = (n - high - (yeses[n] - yeses[high]) <= may_miss[0]) & (yeses[low] <= may_miss[1])
    kept_labels = [(kept_yes, yeses[n]), (kept - kept_yes, n - yeses[n])]
    pools = useful = tuple(pool[capped[pool]] for pool in _useful(n, kept, right, kept_labels))
    if search.cautious:
        chance, leans = recalibrated(p, y)
        expected = np.append(0, np.cumsum(chance))
        errors = expected[low] + (n - high) - (expected[n] - expected[high])
        as_it_was = (threshold == _usual_threshold(search)) & (bar == 0)
        paths = []
        for pool in pools:
            # A band that is off centre by a single row moves the yes threshold to its edge, so it takes evidence.
            centred = pool[threshold[pool] == 0.5]
            allowed = centred if not leans and (kept[centred] == n).any() else pool
            paths.append(np.union1d(_path(allowed, kept, errors), pool[as_it_was[pool]]))
        pools = tuple(paths)
    subset = np.where(low == high, _EVERY_ROW, low * n + high)
    return Candidates(n, threshold, bar, kept, right, subset, pools, useful, capped)


def for_options(p_yes: Floats, labels: Mask, search: Search) -> Candidates:
    """The candidates for a list field, whose options share one yes threshold."""
    p, y = p_yes.T.copy(), labels.T.copy()
    n = p.shape[1]
    p_no = (1 - p).round(_DIGITS)
    # A row is right under the thresholds that are above its floor, up to its ceiling.
    floor, ceiling = np.where(y, -1, p).max(axis=0, initial=-1), np.where(y, p, 2).min(axis=0, initial=2)
    counts = Counter(map(tuple, labels.tolist()))
    commonest = sorted(counts, key=lambda label: (-counts[label], label))[:2]
    has_label = [(y == np.array(label, dtype=bool)[:, None]).all(axis=0) for label in commonest]

    chance, leans = recalibrated(p.ravel(), y.ravel()) if search.cautious and p.size else (p, True)
    chance = chance.reshape(p.shape)
    usual = _usual_threshold(search)
    cuts = [usual, *(_option_thresholds(floor, ceiling, search) if leans and len(counts) > 1 else [])]

    columns = []
    for cut in np.unique(cuts):
        yes = p >= cut
        confidence = np.where(yes, p, p_no).prod(axis=0).round(_DIGITS)
        surest = np.argsort(-confidence)
        bars = _bars(confidence, search)
        count = _at_least(confidence, bars)
        tallies = ((floor < cut) & (cut <= ceiling), 1 - np.where(yes, chance, 1 - chance).prod(axis=0), *has_label)
        totals = (np.append(0, np.cumsum(tally[surest]))[count] for tally in tallies)
        columns.append((np.full(len(bars), cut), bars, count, *totals))
    threshold, bar, kept, right, errors, *kept_labels = (np.concatenate(part) for part in zip(*columns, strict=True))

    pools = useful = _useful(
        n, kept, right, [(k, counts[label]) for k, label in zip(kept_labels, commonest, strict=True)]
    )
    if search.cautious and leans:
        as_it_was = (threshold == usual) & (bar == 0)
        pools = tuple(np.union1d(_path(pool, kept, errors), pool[as_it_was[pool]]) for pool in pools)
    subset = np.where(kept == n, _EVERY_ROW, np.unique(threshold, return_inverse=True)[1] * n + kept)
    return Candidates(n, threshold, bar, kept, right, subset, pools, useful, np.full(len(bar), True))


def _option_thresholds(floor: Floats, ceiling: Floats, search: Search) -> list[float]:
    """The yes thresholds to try on a list field. Each takes a pass over the rows, so refining adds only a few."""
    if not search.refine:
        return list(search.grid)
    possible = floor < ceiling
    floor, ceiling = floor[possible], ceiling[possible]
    return [*search.grid, 0.01, 0.02, 0.98, 0.99, *_best_cuts(floor, ceiling, np.append(floor, ceiling).clip(0, 1))]


def _usual_threshold(search: Search) -> float:
    """The uncalibrated yes threshold, or the nearest that a user's own grid allows."""
    if search.refine:
        return search.yes_threshold
    return min(search.grid, key=lambda cut: (round(abs(cut - search.yes_threshold), _DIGITS), cut))


def _useful(n: int, kept: Counts, right: Counts, labels: list[tuple[Counts, int]]) -> tuple[Counts, ...]:
    """The candidates that beat the commonest label, then those that at least are unsure of the other labels.

    With a rare label, always giving the other one reaches most targets, and would pass every output for ever after.
    `labels` has, for each common label, its number among the kept rows and among all rows.
    """
    if any(total == n for _, total in labels):
        return (np.flatnonzero(kept),)
    beats = right > np.max([count for count, _ in labels], axis=0)
    screens = np.any([(n - total - (kept - count)) / (n - total) >= SET_ASIDE for count, total in labels], axis=0)
    return np.flatnonzero(beats), np.flatnonzero(screens & ~beats & (right > 0))


def _path(pool: Counts, kept: Counts, errors: Floats) -> Counts:
    """The candidates of a pool that no other surpasses by keeping as many rows at a lower expected error rate."""
    rate = errors[pool] / kept[pool]
    lowest = np.full(kept.max() + 1, np.inf)
    np.minimum.at(lowest, kept[pool], rate)
    lowest = np.minimum.accumulate(lowest[::-1])[::-1]
    path: Counts = pool[rate <= lowest[kept[pool]] + 1e-12]
    return path


def _at_least(values: Floats, cuts: Floats) -> Counts:
    """How many values are at or above each cut."""
    return len(values) - np.searchsorted(np.sort(values), cuts)


def _bars(confidence: Floats, search: Search) -> Floats:
    return np.union1d([0.0], _cuts(confidence, search, search.bar))


def _cuts(values: Floats, search: Search, uncalibrated: float) -> Floats:
    """The grid and, when refining, short decimals that part the values wherever they crowd."""
    if not search.refine:
        return np.unique(search.grid)
    distinct = np.unique(values)
    if len(distinct) > _STEPS + 1:
        distinct = np.unique(np.sort(values)[np.linspace(0, len(values) - 1, _STEPS + 1).astype(int)])
    return np.union1d([uncalibrated, *search.grid], _between(distinct[:-1], distinct[1:]))


def _best_cuts(below: Floats, above: Floats, values: Floats) -> Floats:
    """The lowest and highest cut in the values that put the most of `below` below it and of `above` at or above it."""
    distinct = np.unique(values)
    score = _at_least(above, distinct[1:]) - _at_least(below, distinct[1:])
    best = np.flatnonzero(score == score.max())[[0, -1]] if len(score) else np.arange(0)
    return _between(distinct[best], distinct[best + 1])


def _above(values: Floats, wrong: Floats, most: int) -> Floats:
    """The lowest cut in the values that leaves at most this many of the wrong ones at or above it, if it takes one."""
    limit = np.sort(wrong)[::-1][most : most + 1]
    return _between(limit, np.array([values[values > each].min(initial=1) for each in limit]))


def _between(low: Floats, high: Floats) -> Floats:
    """The shortest decimal under 1 that is above each low and at most its high, where there is one."""
    scale = 10.0 ** np.arange(1, _DIGITS + 1)[:, None]
    nearest = np.rint((low + high) / 2 * scale)
    decimals = (nearest + (nearest / scale <= low)) / scale
    fits = (low < decimals) & (decimals <= high) & (decimals < 1)
    shortest: Floats = decimals[fits.argmax(axis=0), np.arange(len(low))][fits.any(axis=0)]
    return shortest
