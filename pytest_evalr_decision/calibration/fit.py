"""Choose the thresholds that keep the most rows while agreement reaches a target."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv  # type: ignore[import-untyped, unused-ignore]


@dataclass(frozen=True)
class Rule:
    target: float
    assurance: float | None
    min_coverage: float
    grid: tuple[float, ...]
    refine: bool


class Fit(NamedTuple):
    yes_threshold: float | None
    bar: float | None


class Shortfall(NamedTuple):
    rows: int
    agreement: float
    coverage: float
    reachable_target: float | None
    reachable_coverage: float | None
    rows_needed: int | None


def fit_yes_no(
    p_yes: Sequence[float], labels: Sequence[bool], rule: Rule, *, yes_threshold: float, bar: float | None
) -> Fit | Shortfall:
    return fit_options([[p] for p in p_yes], [[y] for y in labels], rule, yes_threshold=yes_threshold, bar=bar)


def fit_options(
    p_yes: Sequence[Sequence[float]],
    labels: Sequence[Sequence[bool]],
    rule: Rule,
    *,
    yes_threshold: float,
    bar: float | None,
) -> Fit | Shortfall:
    p, y = np.array(p_yes), np.array(labels)
    t = min(rule.grid, key=lambda t: (-((p >= t) == y).all(1).sum(), abs(t - yes_threshold)))
    confidence = np.where(p >= t, p, (1 - p).round(12)).prod(1).round(12)
    found = fit_bar(confidence.tolist(), ((p >= t) == y).all(1).tolist(), rule, bar=bar)
    return Fit(t, found.bar) if isinstance(found, Fit) else found


def fit_bar(confidence: Sequence[float], correct: Sequence[bool], rule: Rule, *, bar: float | None) -> Fit | Shortfall:
    bars = np.array([0.0, *rule.grid])
    keeps = np.array(confidence)[:, None] >= bars
    kept, right = keeps.sum(0), keeps[np.array(correct)].sum(0)
    seen = right / np.maximum(kept, 1)
    bound = seen if rule.assurance is None else np.nan_to_num(betaincinv(right, kept - right + 1, 1 - rule.assurance))
    enough = kept / len(correct) >= rule.min_coverage
    passing = np.flatnonzero(enough & (bound >= rule.target))
    if len(passing):
        return Fit(None, float(bars[min(passing, key=lambda i: (-kept[i], abs(bars[i] - (bar or 0))))]) or None)
    best = np.argmax(seen * enough)
    reachable = int(bound[enough].max() * 100) / 100
    return Shortfall(len(correct), float(seen[best]), int(kept[best]) / len(correct), reachable or None, None, None)
