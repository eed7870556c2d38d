"""The rows that an agreement gate measures, and how they stand to the judge's fit."""

from collections.abc import Container
from typing import Any, NamedTuple

from ..calibration.cross_fitting import cross_fitted, folds_of
from ..calibration.goal import CalibrationGoal
from ..calibration.measure import Cell
from ..calibration.optimizer import rule_of
from ..common.errors import InvalidUse
from ..judges.judge import Judge
from ..labels.dataset import Dataset
from ..schema.fields import VerdictField
from ..schema.thresholds import takes_bar
from ..schema.training import Training
from ..stats.fit import Rule


class Sample(NamedTuple):
    measured: Dataset[Any, Any]
    fitting: Dataset[Any, Any] | None
    """The rest, when the thresholds were fitted with a holdout."""
    folds: dict[str, int]
    """By id, for the measured rows that the thresholds were fitted on."""
    rule: Rule | None
    fits: dict[str, Any]
    """What the fit recorded of each field that it fitted."""
    format_1: bool
    """Whether the fit is from when every fit had a holdout, which nobody sized for a gate."""
    as_fitted: bool = True
    """Whether these are the labels that the fit was made and measured on. It has shown nothing of any others."""

    def rule_for(self, field: VerdictField) -> Rule | None:
        return self.rule if field.name in self.fits and takes_bar(field) else None

    def cross_fitted(self, field: VerdictField, cells: list[Cell]) -> list[Cell]:
        by_fold = self.fits[field.name].get("folds")
        return cross_fitted(field, cells, self.folds, by_fold) if by_fold else cells


def sample_of(judge: Judge[Any], dataset: Dataset[Any, Any]) -> Sample:
    training, fitted = judge.first.training, judge.first.fitted_inputs
    measured, fitting = dataset.evidence(), None
    folds = folds_of(dataset, fitted) if fitted else {}
    if training and training.validation.size:
        measured, fitting = measured.filter(lambda e: e.id not in folds), measured.filter(lambda e: e.id in folds)
    if not measured:
        raise InvalidUse(
            f"No row of {dataset.name} can measure {judge.name}: each was fitted on, or was picked for being unsure. "
            "Label more outputs."
        )
    if not (training and fitted):
        return Sample(measured, fitting, {}, None, {}, format_1=False)
    settings: Any = {"max_missed": None, **training.settings}
    fits: Any = training.results["fields"]
    rule, format_1 = rule_of(CalibrationGoal(**settings)), "max_missed" not in training.settings
    as_fitted = format_1 or _are_the_fits(dataset.labelled(), folds, training)
    return Sample(measured, fitting, folds if fitting is None else {}, rule, fits, format_1, as_fitted)


def _are_the_fits(labels: Dataset[Any, Any], fitted: Container[str], training: Training) -> bool:
    """A gate may be given a fit's validation rows without its training rows."""
    train, rest = labels.filter(lambda e: e.id in fitted), labels.filter(lambda e: e.id not in fitted)
    return rest.version == training.validation.version and (not train or train.version == training.train.version)
