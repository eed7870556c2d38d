"""How well a judge agrees with people on one field."""

import math
import statistics
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from .bounds import lower_bound, upper_bound

_TAIL = 0.025
_BINS = 10
_MOST_ROWS = 2000


@dataclass(frozen=True)
class FieldMetrics:
    """One field's figures, on the sure rows unless noted. A figure is `None` if undefined or not of this kind."""

    field: str
    n: int
    """Labelled rows, answered or not."""
    sure: int
    missing: int
    """Labelled rows with no prediction."""
    coverage: float | None
    """The share of the labelled rows that are sure."""
    agreement: float | None
    """The share of exact matches; for a number, the mean closeness to its label."""
    interval: tuple[float, float] | None
    """The exact binomial 95% interval of `agreement`. For a number, closeness counts as part of a match."""
    commonest: Hashable
    """The commonest label; for a number, the median."""
    commonest_agreement: float | None
    """What always answering `commonest` would score."""
    others_unsure: tuple[int, int]
    """Of the answered rows whose label is not `commonest`: how many are unsure, of how many."""
    kappa: float | None
    true_positive_rate: float | None
    true_negative_rate: float | None
    missed: dict[bool, tuple[int, int]]
    """For each label of a yes-or-no field: how many answered rows with it are surely judged otherwise, of how many."""
    within_one: float | None
    mean_absolute_error: float | None
    spearman: float | None
    brier_score: float | None
    """On every answered row that has a confidence, sure or not."""
    expected_calibration_error: float | None
    """On the same rows as `brier_score`, in ten equal bins."""
    confusion: dict[tuple[Hashable, Hashable], int]
    """The number of rows for each (label, answer)."""

    @property
    def accuracy(self) -> float | None:
        """Another name for `agreement`."""
        return self.agreement

    @property
    def score(self) -> float | None:
        """Another name for `agreement`."""
        return self.agreement


def field_metrics(
    field: str,
    scale: Literal["binary", "categorical", "ordinal", "numeric"],
    labels: Sequence[Hashable],
    answers: Sequence[Hashable],
    confidences: Sequence[float | None],
    sure: Sequence[bool],
    *,
    missing: int = 0,
    span: float | None = None,
) -> FieldMetrics:
    """Measure one field. The sequences hold the answered rows; `span` is the width of a number's range."""
    rows = list(zip(labels, answers, confidences, sure, strict=True))
    pairs = [(label, answer) for label, answer, _, is_sure in rows if is_sure]
    confusion = Counter(pairs)
    label_counts = Counter(label for label, _ in pairs)
    n = len(rows) + missing

    commonest: Hashable
    if scale == "numeric":
        values = [label for label, _ in pairs if isinstance(label, int | float)]
        commonest = statistics.median(values) if values else None
        agreement = _mean([_closeness(label, answer, span) for label, answer in pairs])
        commonest_agreement = _mean([_closeness(label, commonest, span) for label, _ in pairs])
    else:
        commonest = min(label_counts, key=lambda label: (-label_counts[label], repr(label)), default=None)
        agreement = _mean([label == answer for label, answer in pairs])
        commonest_agreement = _share(label_counts[commonest], len(pairs))

    numbers = [
        (label, answer)
        for label, answer in (pairs if scale in ("ordinal", "numeric") else ())
        if isinstance(label, int | float) and isinstance(answer, int | float)
    ]
    distances = [abs(label - answer) for label, answer in numbers]
    claims = [(confidence, label == answer) for label, answer, confidence, _ in rows if confidence is not None]
    others = [not is_sure for label, _, _, is_sure in rows if label != commonest]
    return FieldMetrics(
        field=field,
        n=n,
        sure=len(pairs),
        missing=missing,
        coverage=_share(len(pairs), n),
        agreement=agreement,
        interval=None if agreement is None else _interval(agreement, len(pairs)),
        commonest=commonest,
        commonest_agreement=commonest_agreement,
        others_unsure=(sum(others), len(others)),
        kappa=None if scale == "numeric" else _kappa(pairs),
        true_positive_rate=_share(confusion[True, True], label_counts[True]) if scale == "binary" else None,
        true_negative_rate=_share(confusion[False, False], label_counts[False]) if scale == "binary" else None,
        missed={
            label: (confusion[label, not label], labels.count(label)) for label in (False, True) if scale == "binary"
        },
        within_one=_share(sum(d <= 1 for d in distances), len(pairs)) if scale == "ordinal" else None,
        mean_absolute_error=_mean(distances),
        spearman=_spearman(numbers),
        brier_score=_mean([(confidence - right) ** 2 for confidence, right in claims]),
        expected_calibration_error=_calibration_error(claims),
        confusion=dict(confusion),
    )


def rows_to_tell(agreement: float, target: float) -> int | None:
    """About how many sure rows at this agreement would put the target outside the interval, if under 2,000."""

    def tells(rows: int) -> bool:
        low, high = _interval(agreement, rows)
        return not low <= target <= high

    rows = bisect_left(range(_MOST_ROWS), True, lo=1, key=tells)
    return rows if rows < _MOST_ROWS else None


def _interval(agreement: float, rows: int) -> tuple[float, float]:
    right = agreement * rows
    return float(lower_bound(right, rows, _TAIL)), float(upper_bound(right, rows, _TAIL))


def _share(part: float, whole: int) -> float | None:
    return part / whole if whole else None


def _mean(values: Sequence[float]) -> float | None:
    return _share(math.fsum(values), len(values))


def _closeness(label: Hashable, answer: Hashable, span: float | None) -> float:
    if not (isinstance(label, int | float) and isinstance(answer, int | float)):
        return float(label == answer)
    distance = abs(label - answer)
    return max(0.0, 1 - distance / span) if span else 1 / (1 + distance)


def _kappa(pairs: list[tuple[Hashable, Hashable]]) -> float | None:
    """Cohen's kappa, unweighted."""
    answers = Counter(answer for _, answer in pairs)
    by_chance = sum(answers[label] for label, _ in pairs)
    observed = len(pairs) * sum(label == answer for label, answer in pairs)
    return _share(observed - by_chance, len(pairs) ** 2 - by_chance)


def _spearman(pairs: Sequence[tuple[float, float]]) -> float | None:
    labels = _centred_ranks([label for label, _ in pairs])
    answers = _centred_ranks([answer for _, answer in pairs])
    spread = math.sqrt((labels @ labels) * (answers @ answers))
    return float(labels @ answers) / spread if spread else None


def _centred_ranks(values: list[float]) -> NDArray[np.float64]:
    """Ranks less their mean, with ties averaged."""
    _, group, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: NDArray[np.float64] = np.cumsum(counts) - (counts + len(values)) / 2
    return ranks[group]


def _calibration_error(claims: list[tuple[float, bool]]) -> float | None:
    gaps: list[list[float]] = [[] for _ in range(_BINS)]
    for confidence, right in claims:
        gaps[min(int(confidence * _BINS), _BINS - 1)].append(confidence - right)
    return _share(sum(abs(math.fsum(gap)) for gap in gaps), len(claims))
