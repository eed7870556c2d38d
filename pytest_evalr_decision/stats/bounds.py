"""Exact (Clopper-Pearson) bounds on a share. `risk` is the chance that the true share lies beyond the bound."""

import math
from bisect import bisect_left
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv  # type: ignore[import-untyped, unused-ignore]

Floats = NDArray[np.float64]
Counts = NDArray[np.intp]
Mask = NDArray[np.bool_]
Numbers = float | NDArray[np.number[Any]]


def lower_bound(count: Numbers, rows: Numbers, risk: Numbers) -> Floats:
    return np.where(np.greater(count, 0), betaincinv(count, rows - count + 1, risk), 0.0)


def upper_bound(count: Numbers, rows: Numbers, risk: Numbers) -> Floats:
    return 1 - lower_bound(rows - count, rows, risk)


def rows_to_show(share: float, risk: float) -> int:
    """How many rows, all of them right, show that at least this share is. The share must be under 1."""
    return max(math.ceil(math.log(risk) / math.log(share)), 1) if share else 1


def foreseeable(rows: int) -> int:
    """The most rows that an estimate from these may name. Past it, the margin that it rests on is mostly chance."""
    return 4 * rows


def most_missed(rows: int, max_missed: float, risk: float | None) -> int:
    """The most of these rows that may be missed and still show `max_missed`, or -1 when they are too few to.

    With no `risk`, the share seen is enough.
    """

    def too_many(missed: int) -> bool:
        return bool((missed / rows if risk is None else upper_bound(missed, rows, risk)) > max_missed)

    return bisect_left(range(rows), True, key=too_many) - 1


def rows_to_cap(share: float, cap: float, risk: float, most: int) -> int | None:
    """How many rows, with this share of them missed, show that at most `cap` is. `None` if it takes `most` or more."""
    rows = bisect_left(range(most), True, lo=1, key=lambda rows: bool(upper_bound(share * rows, rows, risk) <= cap))
    return rows if rows < most else None
