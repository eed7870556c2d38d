"""An evaluator's agreement with people's labels.

Agreement has one meaning everywhere: the share of exact matches on the rows where the evaluator is sure. Rows that it
is unsure of, hands off or fails on lower its coverage instead.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, NamedTuple

from ..common.errors import InvalidUse
from ..judges.judge import Judge
from ..judges.language import as_judge
from ..labels.dataset import Dataset
from ..schema.answers import VerdictT
from ..schema.fields import VerdictField
from ..schema.thresholds import is_sure
from ..schema.verdict import Evaluator, Verdict
from .rows import Row, cause_of, judge_rows

if TYPE_CHECKING:
    from ..stats.metrics import FieldMetrics


class Cell(NamedTuple):
    """One answered field of one row."""

    row: Row
    label: Any
    answer: Any
    confidence: float | None
    bar: float | None
    sure: bool


@dataclass(frozen=True)
class Agreement:
    """Agreement over all the labelled fields."""

    n: int
    score: float | None
    """The mean of the fields' agreement."""
    coverage: float | None
    """The mean of the fields' coverage."""
    fields: dict[str, FieldMetrics]


@dataclass(frozen=True)
class EvaluatorStats:
    """Latency in seconds and cost in US dollars, for one version of one evaluator."""

    evaluator: str
    version: str
    n: int
    mean_latency: float
    p50_latency: float
    p95_latency: float
    total_cost: float | None
    mean_cost: float | None


@dataclass(frozen=True, repr=False)
class Measurement(Generic[VerdictT]):
    """How an evaluator did on a dataset."""

    evaluator: str
    version: str
    dataset: str
    verdicts: dict[str, Verdict[VerdictT]]
    """By example id, unsure ones included."""
    errors: dict[str, str]
    """By example id. Those rows have no verdict."""
    agreement: Agreement
    hand_off_rate: float
    _measured: Dataset[Any, VerdictT]

    @property
    def dataset_version(self) -> str:
        return self._measured.version

    @property
    def fields(self) -> dict[str, FieldMetrics]:
        """Each labelled field's figures."""
        return self.agreement.fields

    @property
    def calibration(self) -> dict[str, FieldMetrics]:
        """The figures of the fields that have a Brier score and a calibration error."""
        return {name: metrics for name, metrics in self.fields.items() if metrics.brier_score is not None}

    @property
    def stats(self) -> list[EvaluatorStats]:
        by_evaluator = defaultdict(list)
        for verdict in self.verdicts.values():
            by_evaluator[verdict.evaluator, verdict.version].append(verdict)
        return [_stats(*names, verdicts) for names, verdicts in sorted(by_evaluator.items())]

    def __repr__(self) -> str:
        score, coverage = self.agreement.score, self.agreement.coverage
        return f"<Measurement of {self.evaluator}: {score=}, {coverage=}, {len(self.errors)} errors>"


async def measure(
    evaluator: Evaluator[Any, VerdictT], dataset: Dataset[Any, VerdictT], *, max_concurrency: int = 4
) -> Measurement[VerdictT]:
    """Judge the labelled examples and compare. An example that fails is listed in `errors`, and has no verdict."""
    if max_concurrency < 1:
        raise InvalidUse(f"max_concurrency must be at least 1, not {max_concurrency!r}.")
    judge = as_judge(evaluator)
    rows = await judge_rows(judge, dataset, blocking=False, limit=max_concurrency)
    return measurement_of(judge, dataset, rows, agreement_of(labelled_fields(judge, dataset), rows))


def labelled_fields(judge: Judge[Any], dataset: Dataset[Any, Any]) -> list[VerdictField]:
    """The fields that have a label somewhere and that the judge is asked."""
    if not issubclass(dataset.verdict_type, judge.verdict_type):
        raise InvalidUse(
            f"The labels {dataset.name!r} are of {dataset.verdict_type.__name__}, but {judge.name} gives "
            f"{judge.verdict_type.__name__}. Load them with that verdict_type=."
        )
    wanted = {field.name: field for field in judge.fields}
    unseen = set(wanted)
    for example in dataset:
        unseen -= example.labels.keys()
        if not unseen:
            break
    return [field for name, field in wanted.items() if name not in unseen]


def cells_of(field: VerdictField, rows: Iterable[Row], default_bar: float | None = None) -> list[Cell]:
    """The field in each row that has both a label and an answer for it."""
    name, cells = field.name, []
    for row in rows:
        if (verdict := row.verdict) is not None and name in row.labels and name in (judged := verdict.judged):
            confidence, bar = verdict.confidence.get(name), verdict.bar(name, default_bar)
            cells.append(Cell(row, row.labels[name], judged[name], confidence, bar, is_sure(confidence, bar)))
    return cells


def metrics_of(field: VerdictField, rows: Sequence[Row], cells: Sequence[Cell]) -> FieldMetrics:
    from ..stats.metrics import field_metrics

    _, labels, answers, confidences, _, sure = zip(*cells, strict=True) if cells else ((),) * 6
    return field_metrics(
        field.name,
        field.scale or "categorical",
        labels,
        answers,
        confidences,
        sure,
        missing=sum(field.name in row.labels for row in rows) - len(cells),
        span=None if field.lower is None or field.upper is None else field.upper - field.lower,
    )


def agreement_of(fields: Iterable[VerdictField], rows: Sequence[Row], default_bar: float | None = None) -> Agreement:
    return overall([metrics_of(field, rows, cells_of(field, rows, default_bar)) for field in fields], len(rows))


def overall(fields: Sequence[FieldMetrics], rows: int) -> Agreement:
    score, coverage = _mean([each.agreement for each in fields]), _mean([each.coverage for each in fields])
    return Agreement(rows, score, coverage, {each.field: each for each in fields})


def measurement_of(
    judge: Judge[Any, VerdictT], dataset: Dataset[Any, VerdictT], rows: Sequence[Row], agreement: Agreement
) -> Measurement[VerdictT]:
    handed_off = sum(row.error is None if row.verdict is None else row.verdict.hand_off is not None for row in rows)
    return Measurement(
        evaluator=judge.name,
        version=judge.version,
        dataset=dataset.name,
        verdicts={row.example.id: row.verdict for row in rows if row.verdict is not None},
        errors={row.example.id: f"{type(row.error).__name__}: {cause_of(row.error)}" for row in rows if row.error},
        agreement=agreement,
        hand_off_rate=handed_off / len(rows) if rows else 0.0,
        _measured=dataset,
    )


def _mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return math.fsum(known) / len(known) if known else None


def _stats(evaluator: str, version: str, verdicts: list[Verdict[Any]]) -> EvaluatorStats:
    latencies = sorted(verdict.latency for verdict in verdicts)
    costs = [verdict.cost for verdict in verdicts if verdict.cost is not None]
    p50, p95 = (latencies[math.ceil(percent * len(latencies) / 100) - 1] for percent in (50, 95))
    mean = math.fsum(latencies) / len(latencies)
    return EvaluatorStats(
        evaluator, version, len(verdicts), mean, p50, p95, math.fsum(costs) if costs else None, _mean(costs)
    )
