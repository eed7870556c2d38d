"""Choose the thresholds that keep the most rows while agreement on them reaches a target, on new data too.

An answer is yes when its probability is at or above the yes threshold, and a row is kept when the probability of its
answer is at or above the bar. docs/calibration.md explains the rule, and benchmarks/calibration.py measures it.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence, Sized
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv  # type: ignore[import-untyped, unused-ignore]

from . import candidates
from .candidates import Candidates, Counts, Floats, Search

_WIDENING = 0.6
"""The share of the risk at which a fit is widened. It is under 1 because the widest of many tries is a lucky one."""
_RANKED = 2.5
"""The multiple of the risk at which the safest candidate is accepted from a judge whose confidence ranks its rows."""
_RANKING_Z = 2.5
"""By how many standard errors the kept rows must beat the rest to show that."""
_MOST_ROWS = 10**7


@dataclass(frozen=True)
class Rule:
    """What a fit must reach, and where it may look."""

    target: float
    assurance: float | None
    """The share of fits that should reach the target on new data. With `None`, the fitting rows are enough."""
    min_coverage: float
    grid: tuple[float, ...]
    refine: bool
    """Whether the uncalibrated thresholds and values between grid points are candidates too."""


class Fit(NamedTuple):
    """A field's thresholds. `None` is no yes threshold, for a choice or a rating, or no bar."""

    yes_threshold: float | None
    bar: float | None


class Shortfall(NamedTuple):
    """Why no thresholds reach the target at the minimum coverage, and what would."""

    rows: int
    agreement: float
    """The best seen on the fitting rows at the minimum coverage or more."""
    coverage: float
    """The coverage that goes with `agreement`."""
    reachable_target: float | None
    """The highest target, in hundredths, at which the same fit succeeds."""
    reachable_coverage: float | None
    """The highest minimum coverage, in hundredths, at which the same fit succeeds."""
    rows_needed: int | None
    """About how many fitting rows like these would do, or `None` when more would not help."""
    beats_commonest: bool = True
    """False when, whatever the target, no thresholds do better than always giving the commonest label."""


_NO_ROWS = Shortfall(0, 0.0, 0.0, None, None, None)


def fit_yes_no(
    p_yes: Sequence[float], labels: Sequence[bool], rule: Rule, *, yes_threshold: float, bar: float | None
) -> Fit | Shortfall:
    """Fit a yes-or-no field. `yes_threshold` and `bar` are the judge's uncalibrated ones, which win ties."""
    if not _count(p_yes, labels):
        return _NO_ROWS
    search = _search(rule, yes_threshold, bar)
    return _fit(candidates.for_yes_no(p_yes, labels, search), rule, search)


def fit_options(
    p_yes: Sequence[Sequence[float]],
    labels: Sequence[Sequence[bool]],
    rule: Rule,
    *,
    yes_threshold: float,
    bar: float | None,
) -> Fit | Shortfall:
    """Fit a list field. A row is right when every option is, and its confidence is the product of theirs."""
    if not _count(p_yes, labels):
        return _NO_ROWS
    search = _search(rule, yes_threshold, bar)
    return _fit(candidates.for_options(p_yes, labels, search), rule, search)


def fit_bar(confidence: Sequence[float], correct: Sequence[bool], rule: Rule, *, bar: float | None) -> Fit | Shortfall:
    """Fit a choice or a rating, which has a bar and no yes threshold."""
    if not _count(confidence, correct):
        return _NO_ROWS
    search = _search(rule, 0.0, bar)
    found = _fit(candidates.for_bar(confidence, correct, search), rule, search)
    return Fit(None, found.bar) if isinstance(found, Fit) else found


class _Evidence(NamedTuple):
    """The highest target that each candidate of a pool vouches for."""

    pool: Counts
    widening: Floats
    """As the widest of all that pass."""
    supported: Floats
    """As the safest of the pool."""


def _count(answers: Sized, labels: Sized) -> int:
    if len(answers) != len(labels):
        raise ValueError(f"{len(answers)} answers do not match {len(labels)} labels")
    return len(labels)


def _search(rule: Rule, yes_threshold: float, bar: float | None) -> Search:
    return Search(rule.grid, rule.refine, yes_threshold, bar or 0.0, cautious=rule.assurance is not None)


def _fit(table: Candidates, rule: Rule, search: Search) -> Fit | Shortfall:
    tried = []
    for pool, useful in zip(table.pools, table.useful, strict=True):
        evidence = _weigh(table, pool, rule.assurance)
        enough = table.kept[pool] / table.rows >= rule.min_coverage
        if (wide := enough & (evidence.widening >= rule.target)).any():
            winners = pool[wide & (table.kept[pool] == table.kept[pool][wide].max())]
        elif (safe := enough & (evidence.supported >= rule.target)).any():
            winners = pool[safe & (evidence.supported == evidence.supported[safe].max())]
        else:
            tried.append(evidence)
            continue
        return _plainest(table, winners, useful, rule, search)
    return _shortfall(table, tried, rule)


def _weigh(table: Candidates, pool: Counts, assurance: float | None) -> _Evidence:
    if assurance is None:
        seen = table.right[pool] / table.kept[pool]
        return _Evidence(pool, seen, seen)
    # Many candidates have the same counts, and a bound is slow to compute.
    counts, inverse = np.unique(table.kept[pool] * (table.rows + 1) + table.right[pool], return_inverse=True)
    kept, right = np.divmod(counts.astype(float), table.rows + 1)
    risk = 1 - assurance

    overall = table.right.max() / table.rows
    spread = np.sqrt(overall * (1 - overall) * (1 / kept - 1 / table.rows))
    ranked = right / kept - overall > _RANKING_Z * spread
    allowed = np.where(ranked, max(risk, min(_RANKED * risk, 0.5)), _plain_risk(right / kept, kept / table.rows, risk))
    supported = _lower_bound(right, kept, allowed)
    # However well it ranks, no judge is credited with more than a faultless one would have shown on so few rows.
    supported = np.minimum(supported, risk ** (1 / kept))
    return _Evidence(pool, _lower_bound(right, kept, _WIDENING * risk)[inverse], supported[inverse])


def _plain_risk(agreement: Floats, coverage: Floats, risk: float) -> Floats:
    """The whole risk for keeping every row, or stopping before the first error: few tries can pass that way."""
    return np.where((agreement == 1) | (coverage == 1), risk, _WIDENING * risk)


def _lower_bound(right: Floats, kept: Floats, risk: float | Floats) -> Floats:
    """The one-sided Clopper-Pearson bound on agreement."""
    return np.where(right > 0, betaincinv(right, kept - right + 1, risk), 0.0)


def _plainest(table: Candidates, winners: Counts, useful: Counts, rule: Rule, search: Search) -> Fit:
    """Of all that keep a winner's rows: the best agreement, then on the grid, then nearest the uncalibrated.

    But a yes threshold that reaches the target on those rows is not moved for a better agreement, which may be no
    more than one wrong label.
    """
    winners = winners[table.right[winners] == table.right[winners].max()]
    same = np.flatnonzero(np.isin(table.subset, table.subset[winners]))
    unmoved = np.intersect1d(same[table.yes_threshold[same] == search.yes_threshold], useful)
    if len(unmoved) and (enough := _weigh(table, unmoved, rule.assurance).widening >= rule.target).any():
        same = unmoved[enough]
    threshold, bar = table.yes_threshold[same], table.bar[same]
    on_grid = np.isin(threshold, [search.yes_threshold, *search.grid]) & np.isin(bar, [0, search.bar, *search.grid])
    distance = (abs(threshold - search.yes_threshold) + abs(bar - search.bar)).round(12)
    best = np.lexsort((bar, threshold, distance, ~on_grid, -table.right[same]))[0]
    return Fit(float(threshold[best]), float(bar[best]) or None)


def _shortfall(table: Candidates, tried: list[_Evidence], rule: Rule) -> Shortfall:
    pool = np.concatenate([evidence.pool for evidence in tried])
    supported = np.concatenate([evidence.supported for evidence in tried])
    coverage = table.kept / table.rows
    enough = coverage[pool] >= rule.min_coverage
    useful = pool[enough]
    shown = useful if len(useful) else np.flatnonzero((coverage >= rule.min_coverage) & (coverage > 0))
    agreement, its_coverage = _best(table.right[shown] / table.kept[shown], coverage[shown])
    return Shortfall(
        rows=table.rows,
        agreement=agreement,
        coverage=its_coverage,
        reachable_target=_hundredths(supported[enough]),
        reachable_coverage=_hundredths(coverage[pool][supported >= rule.target]),
        rows_needed=_rows_needed(table.right[useful] / table.kept[useful], coverage[useful], table.rows, rule),
        beats_commonest=len(useful) > 0,
    )


def _best(agreement: Floats, coverage: Floats) -> tuple[float, float]:
    return float(agreement.max()), float(coverage[agreement == agreement.max()].max())


def _hundredths(values: Floats) -> float | None:
    """The greatest value, rounded down to hundredths, unless that is nothing."""
    greatest = float(values.max(initial=0))
    nearest = round(greatest * 100)
    return (nearest - (nearest / 100 > greatest)) / 100 or None


def _rows_needed(agreement: Floats, coverage: Floats, rows: int, rule: Rule) -> int | None:
    """How many rows it would take for one of the candidates to pass, if their agreement and coverage held."""
    promising = agreement > rule.target
    if rule.assurance is None or not promising.any():
        return None
    best = np.argmax(np.where(promising, (agreement - rule.target) ** 2 * coverage, 0))
    risk = _plain_risk(agreement, coverage, 1 - rule.assurance)[best]

    def passes(total: int) -> bool:
        kept = np.array(float(math.floor(total * coverage[best])))
        return bool(_lower_bound(agreement[best] * kept, kept, risk) >= rule.target)

    needed = bisect_left(range(_MOST_ROWS), True, lo=min(rows + 1, _MOST_ROWS), key=passes)
    return needed if needed < _MOST_ROWS else None
