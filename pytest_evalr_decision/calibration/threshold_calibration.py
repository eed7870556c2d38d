"""`ThresholdCalibration`. Building one costs nothing: only a fit imports NumPy and SciPy."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..common.errors import InvalidUse
from .goal import CalibrationGoal

if TYPE_CHECKING:
    from ..judges.decision import DecisionEvaluator
    from ..labels.dataset import Dataset
    from ..schema.answers import VerdictT


class ThresholdCalibration(CalibrationGoal):
    """A `CalibrationGoal`, whose arguments it takes, and the way to fit a judge to it."""

    async def optimize(
        self,
        evaluator: DecisionEvaluator[Any, VerdictT],
        /,
        *,
        train: Dataset[Any, VerdictT],
        validate: Dataset[Any, VerdictT],
    ) -> DecisionEvaluator[Any, VerdictT]:
        """Fit the thresholds on `train`, and measure before and after on `validate`, with one request an example.

        Examples that the model hands off whatever the thresholds are left out of the fitting.

        Raises:
            CalibrationError: No thresholds reach the target at the minimum coverage.
            ValueError: A set has no labels, or the two overlap.
        """
        from .optimizer import calibrate

        if not validate.labelled():
            raise InvalidUse(f"Calibrating {evaluator.name} needs labelled examples to validate on.")
        return (await calibrate(self, evaluator, train, validate, blocking=False, limit=self.max_concurrency)).evaluator
