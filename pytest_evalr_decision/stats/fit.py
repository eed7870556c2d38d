"""Choose the thresholds that keep the most rows while agreement on them reaches a target, on new data too.

An answer is yes when its probability is at or above the yes threshold, and a row is kept when the probability of its
answer is at or above the bar. docs/calibration.md explains the rule, and benchmarks/calibration.py measures it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from ..schema.thresholds import FOLDS
from . import candidates
from .bounds import Counts, Floats, Mask, Numbers, lower_bound, most_missed
from .candidates import Candidates, Search

_WIDENING = 0.75
"""The share of the risk at which a fit is widened. It is under 1 because the widest of many tries is a lucky one."""
_RANKED = 3.25
"""The multiple of the risk at which the safest candidate is accepted from a judge whose confidence ranks its rows."""
_NEAR = 4.25
"""The same, once the rows all but rule out half as many errors again as the target allows. That takes hundreds."""
_RANKING_Z = 2.5
"""By how many standard errors the kept rows must beat the rest to show that."""


@dataclass(frozen=True)
class Rule:
    """What a fit must reach, and where it may look."""

    target: float
    assurance: float | None
    """The share of fits that should reach the target on new data. With `None`, the fitting rows are enough."""
    min_coverage: float
    max_missed: float | None
    """For each label of a yes-or-no field, the greatest share of its rows that may be surely judged the other way."""
    grid: tuple[float, ...]
    refine: bool
    """Whether the uncalibrated thresholds and values between grid points are candidates too."""

    @property
    def risk(self) -> float | None:
        return None if self.assurance is None else 1 - self.assurance


class Fit(NamedTuple):
    """A field's thresholds. `None` is no yes threshold, for a choice or a rating, or no bar."""

    yes_threshold: float | None
    bar: float | None


class Answers(NamedTuple):
    """A judge's answers to one field, with the labels. A `choice` is any field that has a bar alone."""

    kind: Literal["yes_no", "options", "choice"]
    probabilities: Floats
    """Of yes for each row, or for each option of each row. For a choice, of the answer given."""
    labels: Mask
    """In the same shape. For a choice, whether the answer is right."""
    uncalibrated: Fit
    """The judge's own thresholds, which win ties."""


class Evidence(NamedTuple):
    """The highest target that each candidate of a pool vouches for."""

    widening: Floats
    """As the widest of all that pass."""
    supported: Floats
    """As the safest of the pool."""


def fit(answers: Answers, rule: Rule, *, times: float = 1) -> Fit | None:
    """The thresholds, if any meet the rule. With `times`, as if there were that many times the rows, all alike."""
    if not len(answers.labels) or min(may_miss := allowed_misses(answers, rule, times)) < 0:
        return None
    return _choose(answers, candidates_of(answers, rule, may_miss), rule, times)


def cross_fit(answers: Answers, folds: Sequence[int], rule: Rule) -> list[Fit]:
    """For each fold, the thresholds fitted without its rows. Where none meet the rule, those that come nearest."""
    fits = []
    for fold in range(FOLDS):
        others = np.not_equal(folds, fold)
        rest = answers._replace(probabilities=answers.probabilities[others], labels=answers.labels[others])
        found = None
        if others.any():
            table = candidates_of(rest, rule, [max(most, 0) for most in allowed_misses(rest, rule)])
            found = _choose(rest, table, rule, 1) or _choose(rest, table, rule, 1, nearest=True)
        fits.append(found or answers.uncalibrated)
    return fits


def allowed_misses(answers: Answers, rule: Rule, times: float = 1) -> list[int]:
    """How many rows labelled no, and yes, may be surely judged the other way: under 0 if too few are so labelled."""
    if answers.kind != "yes_no" or rule.max_missed is None:
        return [len(answers.labels)] * 2
    counts = np.bincount(answers.labels, minlength=2).tolist()
    return [int(most_missed(int(count * times + 1e-9), rule.max_missed, rule.risk) // times) for count in counts]


def candidates_of(answers: Answers, rule: Rule, may_miss: list[int]) -> Candidates:
    search = _search(answers, rule)
    if answers.kind == "yes_no":
        return candidates.for_yes_no(answers.probabilities, answers.labels, search, may_miss)
    listing = candidates.for_options if answers.kind == "options" else candidates.for_bar
    return listing(answers.probabilities, answers.labels, search)


def weigh(table: Candidates, pool: Counts, risk: float | None, times: float = 1) -> Evidence:
    if risk is None:
        seen = table.right[pool] / table.kept[pool]
        return Evidence(seen, seen)
    # Many candidates have the same counts, and a bound is slow to compute.
    counts, inverse = np.unique(table.kept[pool] * (table.rows + 1) + table.right[pool], return_inverse=True)
    kept, right = np.divmod(counts.astype(float), table.rows + 1)
    overall = table.right.max() / table.rows
    spread = np.sqrt(overall * (1 - overall) * (1 / kept - 1 / table.rows) / times)
    ranked = right / kept - overall > _RANKING_Z * spread

    kept, right, rows = times * kept, times * right, times * table.rows
    easier, easiest = (lower_bound(right, kept, max(risk, min(each * risk, 0.5))) for each in (_RANKED, _NEAR))
    at_worst = 1 - (1 - lower_bound(right, kept, risk / 10)) / 1.5
    easier = np.maximum(easier, np.minimum(easiest, at_worst))
    # However well it ranks, no judge is credited with more than a faultless one would have shown on so few rows.
    supported = np.where(ranked, np.minimum(easier, risk ** (1 / kept)), shown_agreement(right, kept, rows, risk))
    return Evidence(lower_bound(right, kept, _WIDENING * risk)[inverse], supported[inverse])


def shown_agreement(right: Numbers, kept: Numbers, rows: float, risk: float) -> Floats:
    """The agreement on new data that thresholds show on the rows that they were fitted on.

    The whole risk is for keeping every row, or stopping before the first error: few tries can pass that way.
    """
    return lower_bound(right, kept, np.where(np.equal(right, kept) | np.equal(kept, rows), risk, _WIDENING * risk))


def _search(answers: Answers, rule: Rule) -> Search:
    yes_threshold, bar = answers.uncalibrated
    return Search(rule.grid, rule.refine, yes_threshold or 0.0, bar or 0.0, cautious=rule.assurance is not None)


def _choose(answers: Answers, table: Candidates, rule: Rule, times: float, *, nearest: bool = False) -> Fit | None:
    for pool, useful in zip(table.pools, table.useful, strict=True):
        evidence = weigh(table, pool, rule.risk, times)
        enough = table.kept[pool] / table.rows >= rule.min_coverage
        if (wide := enough & (evidence.widening >= rule.target)).any():
            winners = pool[wide & (table.kept[pool] == table.kept[pool][wide].max())]
        elif (safe := enough & (nearest | (evidence.supported >= rule.target))).any():
            winners = pool[safe & (evidence.supported == evidence.supported[safe].max())]
        else:
            continue
        found = _plainest(table, winners, useful, rule, _search(answers, rule))
        return Fit(None, found.bar) if answers.kind == "choice" else found
    return None


def _plainest(table: Candidates, winners: Counts, useful: Counts, rule: Rule, search: Search) -> Fit:
    """Of all that keep a winner's rows: the best agreement, then on the grid, then nearest the uncalibrated.

    But a yes threshold that reaches the target on those rows is not moved for a better agreement, which may be no
    more than one wrong label.
    """
    winners = winners[table.right[winners] == table.right[winners].max()]
    same = np.flatnonzero(np.isin(table.subset, table.subset[winners]) & table.capped)
    unmoved = np.intersect1d(same[table.yes_threshold[same] == search.yes_threshold], useful)
    if len(unmoved) and (enough := weigh(table, unmoved, rule.risk).widening >= rule.target).any():
        same = unmoved[enough]
    threshold, bar = table.yes_threshold[same], table.bar[same]
    on_grid = np.isin(threshold, [search.yes_threshold, *search.grid]) & np.isin(bar, [0, search.bar, *search.grid])
    distance = (abs(threshold - search.yes_threshold) + abs(bar - search.bar)).round(12)
    best = np.lexsort((bar, threshold, distance, ~on_grid, -table.right[same]))[0]
    return Fit(float(threshold[best]), float(bar[best]) or None)
