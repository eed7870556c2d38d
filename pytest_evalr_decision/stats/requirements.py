"""What the agreement gate requires of one field. See docs/calibration.md and benchmarks/calibration.py.

What a fit has shown by its bound is not asked for again: the rows need only bear it out. Anything more takes a bound.
"""

from typing import NamedTuple

from .bounds import rows_to_show, upper_bound
from .candidates import SET_ASIDE
from .fit import Rule, shown_agreement
from .metrics import FieldMetrics

_RISK = 0.1
"""The risk of a gate's bounds, unless the calibration's is lower."""
_ALL = 0.999
"""No number of rows shows an agreement of 1, so it takes as many as this does."""
_OTHERS = 7
"""The fewest rows with other labels that can excuse a judge that is sure of the commonest alone."""
_FIGURES = {"missed no", "missed yes", "agreement", "coverage", "commonest label"}
"""The requirements on a figure as it was seen, which the rows of a fit flatter."""


class Demand(NamedTuple):
    at_least: float
    min_coverage: float
    max_missed: float | None
    min_kappa: float | None = None


class Measured(NamedTuple):
    """One field's figures, and how they stand to its fit."""

    figures: FieldMetrics
    """With no row scored by thresholds that were fitted on it, where that can be done."""
    rule: Rule | None = None
    """What its thresholds were fitted to meet, if they were."""
    in_use: FieldMetrics | None = None
    """Under the thresholds in use, when they were fitted on some of these rows."""
    fitting: FieldMetrics | None = None
    """On fitting rows that are not among these, but count towards how much evidence there is."""
    as_fitted: bool = True
    """False if the labels are not the fit's, so that it has shown nothing of them."""

    @property
    def risk(self) -> float:
        """That of the gate's bounds."""
        return min(_RISK, (self.rule and self.rule.risk) or _RISK)

    @property
    def decisive(self) -> FieldMetrics:
        """What the gate goes by. A fit with no bound has shown nothing about new data, so the figures have to."""
        return self.in_use if self.in_use and self.rule and self.rule.risk else self.figures


class Requirement(NamedTuple):
    name: str
    required: float
    actual: float | None
    passed: bool
    by_fit: bool = False
    """The fit has shown it, although `actual`, the cross-fitted figure, falls short."""


def requirements(measured: Measured, demand: Demand) -> list[Requirement]:
    """Everything that the field must meet. A figure that is undefined meets nothing."""
    figures, decisive = measured.figures, measured.decisive
    found = _requirements(decisive, demand, measured, flattered=decisive is measured.in_use)
    if decisive is not figures:
        shown = _requirements(figures, demand, measured, flattered=False)
        met = {each.name: each._replace(passed=True, by_fit=not each.passed) for each in shown}
        found = [met.get(each.name, each) if each.passed and each.name in _FIGURES else each for each in found]
    return found if demand.min_kappa is None else [*found, _at_least("kappa", demand.min_kappa, figures.kappa)]


def _requirements(metrics: FieldMetrics, demand: Demand, measured: Measured, *, flattered: bool) -> list[Requirement]:
    rule, fitting, risk = measured.rule, measured.fitting, measured.risk
    rule = rule if rule and rule.risk and measured.as_fitted else None
    vouched = rule is not None and demand.at_least <= rule.target
    found = [] if demand.max_missed is None else _missed(metrics, fitting, demand.max_missed, rule, risk)
    if flattered and not vouched and metrics.agreement is not None:
        bound = shown_agreement(metrics.agreement * metrics.sure, metrics.sure, metrics.n, risk)
        found.append(_at_least("agreement bound", demand.at_least, float(bound)))
    else:
        found.append(_at_least("agreement", demand.at_least, metrics.agreement))
    sure = metrics.sure + (fitting.sure if fitting and vouched else 0)
    return [
        *found,
        _at_least("coverage", demand.min_coverage, metrics.coverage),
        _at_least("sure rows", rows_to_show(demand.at_least if demand.at_least < 1 else _ALL, risk), sure),
        _tells_labels_apart(metrics),
    ]


def _tells_labels_apart(metrics: FieldMetrics) -> Requirement:
    """By beating the commonest label or else, as in a fit, by being unsure of the rows with other labels."""
    commonest, (unsure, others) = metrics.commonest_agreement or 0.0, metrics.others_unsure
    beats = round((metrics.agreement or 0) - commonest, 12) > 0
    if not beats and metrics.sure and others >= _OTHERS and unsure / others >= SET_ASIDE:
        return _at_least("other labels unsure", SET_ASIDE, unsure / others)
    return Requirement("commonest label", commonest, metrics.agreement, beats)


def _missed(
    metrics: FieldMetrics, fitting: FieldMetrics | None, most: float, rule: Rule | None, risk: float
) -> list[Requirement]:
    found = []
    for label, (missed, rows) in metrics.missed.items():
        word, seen = "yes" if label else "no", missed / rows if rows else 0.0
        if fitting:
            missed, rows = missed + fitting.missed[label][0], rows + fitting.missed[label][1]
        if seen > most or (rule and rule.max_missed is not None and rule.max_missed <= most):
            found.append(Requirement(f"missed {word}", most, seen, seen <= most))
        elif rows < (needed := rows_to_show(1 - most, risk)):
            found.append(_at_least(f"rows labelled {word}", needed, rows))
        else:
            bound = float(upper_bound(missed, rows, risk))
            found.append(Requirement(f"missed {word} bound", most, bound, bound <= most))
    return found


def _at_least(name: str, required: float, actual: float | None) -> Requirement:
    return Requirement(name, required, actual, actual is not None and round(actual - required, 12) >= 0)
