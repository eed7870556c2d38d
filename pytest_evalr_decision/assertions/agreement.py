"""`assert_agreement`: the gate on the judge itself."""

import dataclasses
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from ..calibration.measure import (
    Cell,
    Measurement,
    Row,
    agreement_of,
    cells_of,
    judge_rows,
    labelled_fields,
    measurement_of,
)
from ..calibration.settings import ThresholdCalibration
from ..common.errors import InvalidUse
from ..common.records import FieldCheck, FieldResult, GateRecord, Part
from ..common.text import counted, excerpt
from ..judges.base import Judge
from ..judges.decision import DecisionEvaluator
from ..judges.fallback import Fallback, first_judge
from ..judges.logged import record_value
from ..judges.steps import run
from ..labels.dataset import Dataset
from ..schema.answers import VerdictT
from ..schema.fields import VerdictField, shown
from ..schema.thresholds import DEFAULT_MIN_CONFIDENCE, PerField, by_field, share
from ..schema.verdict import Evaluator
from .agreement_text import field_report, parts_report
from .checks import log_checks
from .gates import Gate

if TYPE_CHECKING:
    from syrupy.assertion import SnapshotAssertion

    from ..stats.metrics import FieldMetrics

Labels = str | os.PathLike[str] | Dataset[Any, Any]


def assert_agreement(
    judge: Evaluator[VerdictT],
    labels: Labels | None = None,
    *,
    at_least: PerField | None = None,
    min_coverage: float = 0.5,
    min_kappa: float | None = None,
    baseline: "SnapshotAssertion | None" = None,
) -> Measurement[VerdictT]:
    """Fail unless the judge agrees with people on every labelled field, and every row was judged.

    A calibrated judge is measured only on rows that its thresholds were not fitted on.

    Args:
        judge: The judge.
        labels: A labels file or a dataset; by default the judge's own.
        at_least: The agreement required on the rows where it is sure; by default the calibration's target.
        min_coverage: The share of rows that it must be sure of.
        min_kappa: The Cohen's kappa required, if any.
        baseline: syrupy's `snapshot` fixture, to fail also on a real regression from the stored results.
    """
    __tracebackhide__ = True
    record, measurement = agreement_gate(judge, labels, at_least, min_coverage, min_kappa, baseline, "agreement")
    if not record["passed"]:
        raise AssertionError(record["message"])
    return measurement


class _Sample(NamedTuple):
    judge: Judge[Any]
    dataset: Dataset[Any, Any]
    fields: list[VerdictField]
    target: float
    held_out: bool


def agreement_gate(
    judge: Evaluator[VerdictT],
    labels: Labels | None,
    at_least: PerField | None,
    min_coverage: float,
    min_kappa: float | None,
    baseline: "SnapshotAssertion | None",
    kind: Literal["agreement", "minimum agreement"],
) -> tuple[GateRecord, Measurement[VerdictT]]:
    gate = Gate(judge, kind, baseline)
    share("min_coverage", min_coverage)
    if min_kappa is not None and not -1 <= min_kappa <= 1:
        raise InvalidUse(f"min_kappa must be from -1 to 1, not {min_kappa!r}.")
    sample = _sample(gate.judge, labels)
    names = [field.name for field in sample.fields]
    targets = dict.fromkeys(names, sample.target) | by_field("at_least", at_least, names)

    rows = run(judge_rows(sample.judge, sample.dataset))
    measurement = measurement_of(sample.judge, sample.dataset, rows, sample.fields, DEFAULT_MIN_CONFIDENCE)
    gate.record.update({"rows": len(rows), "held_out": sample.held_out})
    what = f"{counted(len(rows), 'held-out row' if sample.held_out else 'row')} of {sample.dataset.name}"
    if not gate.require_judged("row", [(row.example.place, row.error) for row in rows if row.error]):
        return gate.close(f"{gate.judge.name} could not be measured on {what}."), measurement

    cells = {field.name: cells_of(field, rows, DEFAULT_MIN_CONFIDENCE) for field in sample.fields}
    log = sample.judge._source.log
    detailed = bool(log and log.detailed)
    for field in sample.fields:
        name, metrics = field.name, measurement.fields[field.name]
        conditions = [
            gate.require("agreement", targets[name], metrics.agreement, name),
            gate.require("coverage", min_coverage, metrics.coverage, name),
            gate.require("commonest label", metrics.commonest_agreement or 0.0, metrics.agreement, name, strictly=True),
        ]
        if min_kappa is not None and field.kind != "number":
            conditions.append(gate.require("kappa", min_kappa, metrics.kappa, name))
        gate.record["fields"].append(_result(field, metrics, targets[name], cells[name], detailed=detailed))
        gate.lines += field_report(field, metrics, conditions, cells[name])
    if isinstance(sample.judge, Fallback):
        gate.record.update({"parts": _parts(sample.fields, rows), "hand_off_rate": measurement.hand_off_rate})
        gate.lines += [] if gate.record["passed"] else parts_report(gate.record)
    checks = _checks(sample.fields, cells, targets) if detailed or baseline is not None else {}
    for row in rows if detailed else ():
        if row.verdict is not None and row.example.id in checks:
            log_checks(row.verdict, checks[row.example.id], "label", row.example.place)
    if baseline is not None:
        results = {row.example.id: {name: False for name in row.labels if name in cells} for row in rows}
        for row_id, found in checks.items():
            results[row_id] |= {check["name"]: check["outcome"] == "passed" for check in found}
        gate.compare_with_baseline(results, {row.example.id: _row_name(row) for row in rows})
    if not all(condition["passed"] for condition in gate.record["conditions"]):
        gate.lines.append("Fix any wrong labels or the questions, then run `pytest --evalr-record --evalr-calibrate`.")
    return gate.close(f"{gate.judge.name} fails the agreement gate on {what}."), measurement


def _sample(judge: Judge[Any], labels: Labels | None) -> _Sample:
    """The rows that fairly measure the judge, and the judge as it is recorded on them."""
    first = first_judge(judge)
    training = first.training if isinstance(first, DecisionEvaluator) else None
    target: Any = training.settings.get("target_agreement") if training else None
    if (study := judge._study) is not None:
        source, dataset = study.rows(labels)
        judge, target = judge._through(source), study.target
    elif labels is None:
        raise InvalidUse(f"{judge.name} has no labels. Give it some: assert_agreement(judge, labels=...).")
    elif isinstance(labels, Dataset):
        dataset = labels
    else:
        dataset = Dataset.load(labels, input_type=judge.input_type, verdict_type=judge.verdict_type)
    fields = labelled_fields(judge, dataset)
    if not fields:
        raise InvalidUse(
            f"No row of {dataset.name} labels a field that {judge.name} is asked, so nothing can be gated."
        )
    fitted = first._fitted_inputs() if isinstance(first, DecisionEvaluator) else frozenset()
    # Holding out everything leaves aside just the rows that the label queue picked as unsure.
    fair = dataset.split(1)[1].filter(lambda example: example.input_key not in fitted).labelled()
    if not fair:
        raise InvalidUse(
            f"No row of {dataset.name} can measure {judge.name}: each was fitted on, or was picked for being unsure. "
            "Label more outputs."
        )
    target = ThresholdCalibration().target_agreement if target is None else target
    return _Sample(judge, fair, fields, target, held_out=training is not None)


def _result(
    field: VerdictField, metrics: "FieldMetrics", target: float, cells: Sequence[Cell], *, detailed: bool
) -> FieldResult:
    figures = {each.name: record_value(getattr(metrics, each.name)) for each in dataclasses.fields(metrics)}
    figures["confusion"] = [[*map(record_value, pair), count] for pair, count in metrics.confusion.items()]
    bar = next((cell.bar for cell in cells if cell.bar is not None), None)
    result: FieldResult = {"name": field.name, "metrics": figures, "target": target, "bar": bar}
    if detailed:
        result["rows"] = [[record_value(c.label), record_value(c.answer), c.confidence, _yes(field, c)] for c in cells]
    return result


def _yes(field: VerdictField, cell: Cell) -> float | None:
    given = cell.row.verdict.probabilities if cell.row.verdict is not None and field.kind == "yes_no" else {}
    return given.get(field.name, {}).get(True)


def _parts(fields: list[VerdictField], rows: Sequence[Row]) -> list[Part]:
    """What each evaluator did with the rows that it had the last word on."""
    parts: list[Part] = []
    for handed_off in (False, True):
        own = [row for row in rows if row.verdict is not None and (row.verdict.hand_off is not None) == handed_off]
        found = agreement_of(fields, own, DEFAULT_MIN_CONFIDENCE).fields
        agreement = {name: metrics.agreement for name, metrics in found.items()}
        parts.append({"name": "fallback" if handed_off else "decision model", "rows": len(own), "agreement": agreement})
    return parts


def _checks(
    fields: list[VerdictField], cells: dict[str, list[Cell]], targets: dict[str, float]
) -> dict[str, list[FieldCheck]]:
    """Each row's fields against their labels. A number is right when it is as close as the target asks on average."""
    checks: dict[str, list[FieldCheck]] = {}
    for field in fields:
        slack = (1 - targets[field.name]) * ((field.upper or 0) - (field.lower or 0))
        for cell in cells[field.name]:
            near = field.kind == "number" and cell.answer is not None and abs(cell.answer - cell.label) <= slack
            checks.setdefault(cell.row.example.id, []).append(
                {
                    "name": field.name,
                    "expected": shown(cell.label),
                    "actual": shown(cell.answer),
                    "probability": cell.confidence,
                    "bar": cell.bar,
                    "outcome": "unsure"
                    if not cell.sure
                    else "passed"
                    if near or cell.answer == cell.label
                    else "wrong",
                }
            )
    return checks


def _row_name(row: Row) -> str:
    example = row.example
    return excerpt(example.id if example.place == example.id else f"{example.id} ({example.place})", 200)
