"""What a fit must reach."""

from collections.abc import Sequence

from pydantic import JsonValue

from ..common.errors import InvalidUse
from ..schema.thresholds import share

DEFAULT_GRID = tuple(round(i / 20, 2) for i in range(1, 20))
"""Candidate thresholds: 0.05 to 0.95 in steps of 0.05."""
DEFAULT_MAX_MISSED = 0.3


class CalibrationGoal:
    """Fits each labelled field's yes threshold and bar, to keep the most rows while agreeing with people on them.

    Args:
        target_agreement: The agreement that the evaluator should reach on the rows that it is sure of.
        assurance: The share of fits that should reach the target on new data too. With `None`, reaching it on the
            fitting rows is enough.
        min_coverage: The least share of rows that it must be sure of.
        max_missed: For each answer of a yes-or-no field, the greatest share of the rows so labelled that may be surely
            judged the other way. `None` turns it off.
        holdout: The share of a labels file that the plugin seals as a test set: the fit does not use it, the gates
            measure it, and its rows are not shown.
        grid: Candidate thresholds, each strictly between 0 and 1. With the default, values between them and
            nearer to 0 and 1 are tried too.
        max_concurrency: How many examples `optimize` asks about at once.

    Raises:
        ValueError: A setting is out of range.
    """

    def __init__(
        self,
        *,
        target_agreement: float = 0.9,
        assurance: float | None = 0.9,
        min_coverage: float = 0.5,
        max_missed: float | None = DEFAULT_MAX_MISSED,
        holdout: float = 0.0,
        grid: Sequence[float] = DEFAULT_GRID,
        max_concurrency: int = 4,
    ) -> None:
        self.target_agreement = share("target_agreement", target_agreement)
        self.assurance = None if assurance is None else share("assurance", assurance, exclusive=True)
        self.min_coverage = share("min_coverage", min_coverage)
        self.max_missed = None if max_missed is None else share("max_missed", max_missed, exclusive=True)
        self.holdout = share("holdout", holdout)
        if self.holdout == 1:
            raise InvalidUse("holdout must be under 1, or no row is left to fit on.")
        self.grid = tuple(sorted({share("Each threshold of the grid", step, exclusive=True) for step in grid}))
        if not self.grid:
            raise InvalidUse("The grid needs at least one threshold.")
        if max_concurrency < 1:
            raise InvalidUse(f"max_concurrency must be at least 1, not {max_concurrency!r}.")
        self.max_concurrency = max_concurrency

    @property
    def settings(self) -> dict[str, JsonValue]:
        """The settings, as recorded on a calibrated evaluator."""
        return {
            "target_agreement": self.target_agreement,
            "assurance": self.assurance,
            "min_coverage": self.min_coverage,
            "max_missed": self.max_missed,
            "holdout": self.holdout,
            "grid": list(self.grid),
        }
