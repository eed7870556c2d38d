"""The gate on the judge itself: whether it agrees with people's labels."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..calibration.measure import (
    Cell,
    Measurement,
    agreement_of,
    cells_of,
    labelled_fields,
    measurement_of,
    metrics_of,
    overall,
)
from ..calibration.rows import Row, judge_rows
from ..common.defaults import DEFAULT_MIN_CONFIDENCE
from ..common.errors import InvalidUse
from ..common.people import people_phrase
from ..common.records import Condition, FieldCheck
from ..common.text import counted
from ..judges.judge import AnswerSource, Judge, run_blocking
from ..labels.dataset import Dataset
from ..schema.fields import VerdictField
from ..schema.thresholds import PerField, by_field, share
from ..stats.requirements import Demand, Measured, requirements
from .agreement_records import checks_of, field_result, parts_of
from .agreement_sample import Sample, sample_of
from .agreement_text import field_report, next_step, parts_report
from .gate import Gate
from .people import people_result


class Requirements(NamedTuple):
    """`assert_agreement`'s arguments, and the `target` of the fields that `at_least` leaves out."""

    target: float
    at_least: PerField | None
    min_coverage: float
    max_missed: float | None
    min_kappa: float | None = None


class AgreementResult(NamedTuple):
    headline: str
    """What to say first, should the gate fail."""
    measurement: Measurement[Any]
    rows: list[Row]
    sealed: set[str]
    """The ids of those whose disagreements must not be shown."""
    checks: dict[str, list[FieldCheck]] | None = None
    """Each row's fields against their labels, by id. `None` unless all were judged and the details were asked for."""
    listed: Sequence[tuple[Row, list[FieldCheck]]] = ()
    """The checks that a report may show."""


def measure_agreement(
    gate: Gate,
    dataset: Dataset[Any, Any],
    required: Requirements,
    source: AnswerSource | None,
    sealed_inputs: frozenset[str],
    *,
    detailed: bool,
) -> AgreementResult:
    """Judge the rows that fairly measure the gate's judge, and fill in the gate."""
    judge = gate.judge
    if not (fields := labelled_fields(judge, dataset)):
        raise InvalidUse(
            f"No row of {dataset.name} labels a field that {judge.name} is asked, so nothing can be gated."
        )
    demands = _demands(fields, required)
    sample = sample_of(judge, dataset)
    sealed = {example.id for key in sealed_inputs for example in dataset.by_input.get(key, ())}
    rows = run_blocking(judge_rows(judge, sample.measured, blocking=True, source=source))
    cells = {field.name: cells_of(field, rows, DEFAULT_MIN_CONFIDENCE) for field in fields}
    measured = {field.name: _measured(judge, sample, field, rows, cells[field.name]) for field in fields}
    agreement = overall([each.figures for each in measured.values()], len(rows))
    measurement = measurement_of(judge, sample.measured, rows, agreement)
    gate.record.update({"rows": len(rows), "held_out": sample.fitting is not None})
    if sample.folds:
        gate.record["scored"] = "cross-fitted" if judge.fallback_name is None else "as fitted"
    what = f"{counted(len(rows), 'held-out row' if gate.record['held_out'] else 'row')} of {dataset.name}"
    fair = dataset.fair_sample().labelled()
    if copies := len(fair) - len(fair.by_input):
        what += f" (an input counts once, which leaves out {counted(copies, 'row')})"
    if not gate.require_judged("row", [(row.example.place, row.error) for row in rows if row.error]):
        return AgreementResult(f"{judge.name} could not be measured on {what}.", measurement, rows, sealed)

    conditions, fitting = _conditions(measured, demands), []
    if sample.fitting and (sealed or sample.format_1) and not all(each["passed"] for each in conditions):
        # Only the first judge's answers to the fitting rows are sure to be recorded.
        fitting = run_blocking(judge_rows(judge.first, sample.fitting, blocking=True, source=source))
    if sample.format_1 and fitting:
        pooled = agreement_of(fields, fitting, DEFAULT_MIN_CONFIDENCE).fields
        measured = {name: each._replace(fitting=pooled[name]) for name, each in measured.items()}
        conditions = _conditions(measured, demands)
    gate.record["conditions"] += conditions
    gate.record["passed"] &= all(each["passed"] for each in conditions)

    open_rows = [row for row in (*rows, *fitting) if row.example.id not in sealed] if sealed else rows
    open_cells = (
        {field.name: cells_of(field, open_rows, DEFAULT_MIN_CONFIDENCE) for field in fields} if sealed else cells
    )
    for field in fields:
        name, plotted = field.name, detailed and not sealed
        figures, own = measured[name].figures, [each for each in conditions if each["field"] == name]
        result = field_result(field, figures, demands[name].at_least, cells[name], detailed=plotted)
        if people := people_result(field, dataset):
            result["people"] = people
        gate.record["fields"].append(result)
        lines = field_report(field, measured[name], demands[name], own, open_cells[name], sealed=bool(sealed))
        gate.lines += lines + ([f"  {people_phrase(result)}"] if lines and people else [])
    if judge.fallback_name is not None:
        gate.record.update({"parts": parts_of(fields, rows), "hand_off_rate": measurement.hand_off_rate})
        gate.lines += [] if gate.record["passed"] else parts_report(gate.record)
    gate.lines += next_step(conditions, relabelled=not sample.as_fitted and bool(sample.folds or sample.fitting))

    headline = f"{judge.name} fails the agreement gate on {what}."
    if not detailed:
        return AgreementResult(headline, measurement, rows, sealed)
    checks = checks_of(fields, cells, demands)
    shown_checks = checks_of(fields, open_cells, demands) if sealed else checks
    listed = [(row, shown_checks[row.example.id]) for row in open_rows if row.example.id in shown_checks]
    return AgreementResult(headline, measurement, rows, sealed, checks, listed)


def _demands(fields: Sequence[VerdictField], required: Requirements) -> dict[str, Demand]:
    target, at_least, min_coverage, max_missed, min_kappa = required
    share("min_coverage", min_coverage)
    if max_missed is not None:
        share("max_missed", max_missed, exclusive=True)
    if min_kappa is not None and not -1 <= min_kappa <= 1:
        raise InvalidUse(f"min_kappa must be from -1 to 1, not {min_kappa!r}.")
    targets = by_field("at_least", at_least, [field.name for field in fields])
    return {
        field.name: Demand(
            targets.get(field.name, target), min_coverage, max_missed, None if field.kind == "number" else min_kappa
        )
        for field in fields
    }


def _measured(
    judge: Judge[Any], sample: Sample, field: VerdictField, rows: Sequence[Row], cells: list[Cell]
) -> Measured:
    in_use, rule = metrics_of(field, rows, cells), sample.rule_for(field)
    if rule and judge.fallback_name is not None:
        rule = dataclasses.replace(rule, max_missed=None)  # The fit has not capped what the fallback misses.
    if rule and sample.folds and judge.fallback_name is None:
        return Measured(
            metrics_of(field, rows, sample.cross_fitted(field, cells)), rule, in_use, None, sample.as_fitted
        )
    # With a fallback, other thresholds would hand off other rows, whose answers nobody has recorded. And once the
    # labels have changed, rows that are held out now may have been fitted on.
    flattered = rule and (sample.folds or (sample.fitting and not sample.as_fitted))
    return Measured(in_use, rule, in_use if flattered else None, None, sample.as_fitted)


def _conditions(measured: Mapping[str, Measured], demands: Mapping[str, Demand]) -> list[Condition]:
    return [
        {"field": field, "name": name, "required": required, "actual": actual, "passed": passed, "by_fit": by_fit}
        for field, demand in demands.items()
        for name, required, actual, passed, by_fit in requirements(measured[field], demand)
    ]
