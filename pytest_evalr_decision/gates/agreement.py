"""The gate on the judge itself: whether it agrees with people's labels."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..calibration.measure import Cell, Measurement, agreement_of, cells_of, labelled_fields, measurement_of
from ..calibration.rows import Row, judge_rows
from ..common.errors import InvalidUse
from ..common.records import FieldCheck, FieldResult, Part
from ..common.text import counted
from ..judges.judge import AnswerSource, Judge, run_blocking
from ..labels.dataset import Dataset
from ..schema.fields import VerdictField, record_value, shown
from ..schema.thresholds import DEFAULT_MIN_CONFIDENCE, PerField, by_field, share
from ..stats.metrics import FieldMetrics
from .agreement_text import field_report, parts_report
from .gate import Gate

NEXT_STEP = "Fix any wrong labels or the questions, then run `pytest --evalr-record --evalr-calibrate`."


class Requirements(NamedTuple):
    """`assert_agreement`'s arguments, and the `target` of the fields that `at_least` leaves out."""

    target: float
    at_least: PerField | None
    min_coverage: float
    min_kappa: float | None = None


class AgreementResult(NamedTuple):
    headline: str
    """What to say first, should the gate fail."""
    measurement: Measurement[Any]
    rows: list[Row]
    checks: dict[str, list[FieldCheck]] | None
    """Each row's fields against their labels, by id. `None` unless all were judged and the details were asked for."""


def measure_agreement(
    gate: Gate, dataset: Dataset[Any, Any], required: Requirements, source: AnswerSource | None, *, detailed: bool
) -> AgreementResult:
    """Judge the rows that fairly measure the gate's judge, and fill in the gate."""
    judge, held_out = gate.judge, gate.judge.first.training is not None
    share("min_coverage", required.min_coverage)
    if required.min_kappa is not None and not -1 <= required.min_kappa <= 1:
        raise InvalidUse(f"min_kappa must be from -1 to 1, not {required.min_kappa!r}.")
    if not (fields := labelled_fields(judge, dataset)):
        raise InvalidUse(
            f"No row of {dataset.name} labels a field that {judge.name} is asked, so nothing can be gated."
        )
    names = [field.name for field in fields]
    targets = dict.fromkeys(names, required.target) | by_field("at_least", required.at_least, names)

    dataset = _fair_rows(judge, dataset)
    rows = run_blocking(judge_rows(judge, dataset, blocking=True, source=source))
    measurement = measurement_of(judge, dataset, rows, fields, DEFAULT_MIN_CONFIDENCE)
    gate.record.update({"rows": len(rows), "held_out": held_out})
    what = f"{counted(len(rows), 'held-out row' if held_out else 'row')} of {dataset.name}"
    if not gate.require_judged("row", [(row.example.place, row.error) for row in rows if row.error]):
        return AgreementResult(f"{judge.name} could not be measured on {what}.", measurement, rows, None)

    cells = {field.name: cells_of(field, rows, DEFAULT_MIN_CONFIDENCE) for field in fields}
    for field in fields:
        name, metrics = field.name, measurement.fields[field.name]
        conditions = [
            gate.require("agreement", targets[name], metrics.agreement, name),
            gate.require("coverage", required.min_coverage, metrics.coverage, name),
            gate.require("commonest label", metrics.commonest_agreement or 0.0, metrics.agreement, name, strictly=True),
        ]
        if required.min_kappa is not None and field.kind != "number":
            conditions.append(gate.require("kappa", required.min_kappa, metrics.kappa, name))
        gate.record["fields"].append(_result(field, metrics, targets[name], cells[name], detailed=detailed))
        gate.lines += field_report(field, metrics, conditions, cells[name])
    if judge.fallback_name is not None:
        gate.record.update({"parts": _parts(fields, rows), "hand_off_rate": measurement.hand_off_rate})
        gate.lines += [] if gate.record["passed"] else parts_report(gate.record)
    gate.lines += [] if gate.record["passed"] else [NEXT_STEP]
    checks = _checks(fields, cells, targets) if detailed else None
    return AgreementResult(f"{judge.name} fails the agreement gate on {what}.", measurement, rows, checks)


def _fair_rows(judge: Judge[Any], dataset: Dataset[Any, Any]) -> Dataset[Any, Any]:
    # Holding out everything leaves aside just the rows that the label queue picked as unsure.
    fair = dataset.split(1)[1].filter(lambda example: example.input_key not in judge.first.fitted_inputs).labelled()
    if not fair:
        raise InvalidUse(
            f"No row of {dataset.name} can measure {judge.name}: each was fitted on, or was picked for being unsure. "
            "Label more outputs."
        )
    return fair


def _result(
    field: VerdictField, metrics: FieldMetrics, target: float, cells: Sequence[Cell], *, detailed: bool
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
