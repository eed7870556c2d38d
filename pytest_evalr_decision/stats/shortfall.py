"""Why no thresholds meet a rule, and what would."""

from bisect import bisect_left
from dataclasses import dataclass, field, replace

import numpy as np

from .bounds import Floats, foreseeable, rows_to_show, upper_bound
from .fit import Answers, Rule, allowed_misses, candidates_of, fit, weigh

_MOST_MORE = 2000
"""An estimate of more labels than this, and than there are, rests on a margin too thin to trust."""
_RULED_OUT = 0.05
"""The risk at which the labels are taken to show that a target is out of reach."""


@dataclass(frozen=True)
class Shortfall:
    rows: int
    agreement: float = 0.0
    """The best seen on the fitting rows at the minimum coverage or more."""
    coverage: float = 0.0
    """The coverage that goes with `agreement`."""
    reachable: dict[str, float] = field(default_factory=dict)
    """For each of `target`, `min_coverage` and `max_missed`, the nearest hundredth at which the same fit succeeds."""
    lacking: dict[bool, int] = field(default_factory=dict)
    """How many more rows with each label it takes to tell how many of them are missed."""
    more_rows: int | None = None
    """About how many more rows like these would do, if these can tell and a practical number would."""
    ruled_out: bool = False
    """Whether the labels show that no thresholds reach the target, however many more there were."""
    beats_commonest: bool = True
    """False when, whatever the target, no thresholds do better than always giving the commonest label."""


def shortfall(answers: Answers, rule: Rule) -> Shortfall:
    """What to say of answers that `fit` refuses."""
    rows = len(answers.labels)
    if not rows:
        return Shortfall(0)
    uncapped = candidates_of(answers, rule, [rows, rows])
    coverage = uncapped.kept / rows
    enough = np.flatnonzero((coverage >= rule.min_coverage) & (coverage > 0))
    useful = np.intersect1d(np.concatenate(uncapped.pools), enough)
    shown = useful if len(useful) else enough
    agreement = uncapped.right[shown] / uncapped.kept[shown]
    most = min(max(_MOST_MORE, rows), foreseeable(rows) - rows + 1)
    more = bisect_left(range(most), True, lo=1, key=lambda more: bool(fit(answers, rule, times=1 + more / rows)))
    return Shortfall(
        rows=rows,
        agreement=float(agreement.max()),
        coverage=float(coverage[shown][agreement == agreement.max()].max()),
        reachable=_reachable(answers, rule),
        lacking=_lacking(answers, rule),
        more_rows=more if more < most else None,
        ruled_out=bool(upper_bound(uncapped.right[shown], uncapped.kept[shown], _RULED_OUT).max() < rule.target),
        beats_commonest=len(useful) > 0,
    )


def _lacking(answers: Answers, rule: Rule) -> dict[bool, int]:
    if answers.kind != "yes_no" or rule.max_missed is None:
        return {}
    needed = 1 if rule.risk is None else rows_to_show(1 - rule.max_missed, rule.risk)
    counts = {label: int((answers.labels == label).sum()) for label in (False, True)}
    return {label: needed - count for label, count in counts.items() if count < needed}


def _reachable(answers: Answers, rule: Rule) -> dict[str, float]:
    found = {}
    if min(may_miss := allowed_misses(answers, rule)) >= 0:
        table = candidates_of(answers, rule, may_miss)
        pool = np.concatenate(table.pools)
        supported, coverage = weigh(table, pool, rule.risk).supported, table.kept[pool] / table.rows
        found["target"] = _hundredths(supported[coverage >= rule.min_coverage])
        found["min_coverage"] = _hundredths(coverage[supported >= rule.target])
    if answers.kind == "yes_no" and rule.max_missed is not None:
        cap = bisect_left(
            range(100), True, lo=1, key=lambda cap: bool(fit(answers, replace(rule, max_missed=cap / 100)))
        )
        found["max_missed"] = cap / 100 if cap < 100 else 0.0
    return {setting: value for setting, value in found.items() if value}


def _hundredths(values: Floats) -> float:
    """The greatest value, rounded down to hundredths."""
    greatest = float(values.max(initial=0))
    nearest = round(greatest * 100)
    return (nearest - (nearest / 100 > greatest)) / 100
