"""Calibrating a decision evaluator: judge the labelled rows once, fit each field, and measure on the rest."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, Generic, NamedTuple

from ..common.errors import CalibrationError, EvalrError, InvalidUse
from ..common.text import counted, listed
from ..judges.decision import DecisionEvaluator
from ..judges.judge import AnswerSource
from ..labels.dataset import Dataset
from ..schema.answers import VerdictT
from ..schema.fields import VerdictField
from ..schema.thresholds import DEFAULT_BOOLEAN_THRESHOLD, takes_bar
from ..schema.training import DatasetRef, Training
from ..stats.fit import Fit, Rule, Shortfall, fit_bar, fit_options, fit_yes_no
from .goal import DEFAULT_GRID, CalibrationGoal
from .measure import agreement_of, cells_of, labelled_fields
from .rows import Row, failures, judge_rows


class Calibrated(NamedTuple, Generic[VerdictT]):
    evaluator: DecisionEvaluator[Any, VerdictT]
    model: str | None
    """The model that answered."""


async def calibrate(
    settings: CalibrationGoal,
    evaluator: DecisionEvaluator[Any, VerdictT],
    train: Dataset[Any, VerdictT],
    validate: Dataset[Any, VerdictT],
    *,
    blocking: bool,
    source: AnswerSource | None = None,
    limit: int | None = None,
) -> Calibrated[VerdictT]:
    if not hasattr(evaluator, "calibrated"):
        raise InvalidUse(f"Only a DecisionEvaluator has thresholds, not {evaluator!r}. Give a Fallback's `primary`.")
    train, validate = train.labelled(), validate.labelled()
    fields = labelled_fields(evaluator, train)
    if not (fields and validate):
        raise InvalidUse(f"Calibrating {evaluator.name} needs labelled examples both to fit on and to validate on.")
    if shared := sorted(example.id for example in validate if example.id in train):
        raise InvalidUse(f"The training and validation sets overlap: {listed(shared)}. Use dataset.split().")

    fitting = await judge_rows(evaluator, train, blocking=blocking, source=source, limit=limit)
    before = await judge_rows(evaluator, validate, blocking=blocking, source=source, limit=limit)
    model = _answering_model(evaluator, [*fitting, *before])

    rule = Rule(
        settings.target_agreement,
        settings.assurance,
        settings.min_coverage,
        settings.grid,
        settings.grid == DEFAULT_GRID,
    )
    results = {field.name: _fit(evaluator, field, fitting, rule) for field in fields if takes_bar(field)}
    if shortfalls := {name: result for name, result in results.items() if isinstance(result, Shortfall)}:
        raise CalibrationError(
            _refusal(evaluator.name, settings, shortfalls, len(train) / (len(train) + len(validate)))
        )
    fits = {name: result for name, result in results.items() if isinstance(result, Fit)}
    old_bars = evaluator.thresholds.bars
    yes_at = evaluator.thresholds.yes | {name: fit.yes_threshold for name, fit in fits.items() if fit.yes_threshold}
    # A judge that had a bar and needs none gets 0, or the default would come back in its place.
    bars = old_bars | {name: fit.bar or 0.0 for name, fit in fits.items() if fit.bar or name in old_bars}
    fitted = evaluator.with_thresholds(yes_at, bars)

    after = [row.reread_by(fitted) for row in before]
    was, now = agreement_of(fields, before), agreement_of(fields, after)
    by_field = {
        name: {
            "boolean_threshold": yes_at.get(name),
            "min_confidence": bars.get(name),
            "agreement_before": was.fields[name].agreement,
            "agreement_after": now.fields[name].agreement,
            "coverage_before": was.fields[name].coverage,
            "coverage_after": now.fields[name].coverage,
        }
        for name in now.fields
    }
    summary: dict[str, Any] = {
        "boolean_threshold": fitted.boolean_threshold,
        "min_confidence": fitted.min_confidence,
        "coverage_before": was.coverage,
        "coverage_after": now.coverage,
        "fields": by_field,
    }
    training = Training(
        optimizer="thresholds",
        settings=settings.settings,
        base_version=evaluator.version,
        train=DatasetRef(name=train.name, version=train.version, size=len(train)),
        validation=DatasetRef(name=validate.name, version=validate.version, size=len(validate)),
        score_before=was.score,
        score_after=now.score,
        results=summary,
    )
    return Calibrated(fitted.replace(training=training, fitted_inputs=frozenset(train.by_input)), model)


def _answering_model(evaluator: DecisionEvaluator[Any], rows: Sequence[Row]) -> str | None:
    """The one model that answered every row."""
    if errors := [(row.example.place, row.error) for row in rows if row.error]:
        if not isinstance(errors[0][1], EvalrError):
            raise errors[0][1]
        head = f"Cannot calibrate {evaluator.name}: {len(errors):,} of {counted(len(rows), 'labelled row')} not judged."
        raise CalibrationError("\n".join([head, *failures(errors)]))
    models = Counter(row.verdict.model for row in rows if row.verdict is not None)
    if len(models) > 1:
        mix = " and ".join(f"{model} ({counted(count, 'row')})" for model, count in sorted(models.items(), key=str))
        raise CalibrationError(
            f"Cannot calibrate {evaluator.name}: its answers come from more than one model version, {mix}. "
            "Run `pytest --evalr-rerecord --evalr-calibrate`, and pin the version with model=."
        )
    return next(iter(models), None)


def _fit(evaluator: DecisionEvaluator[Any], field: VerdictField, rows: Sequence[Row], rule: Rule) -> Fit | Shortfall:
    name, cells = field.name, cells_of(field, rows)
    bar, yes_at = evaluator.thresholds.bars.get(name), evaluator.thresholds.yes.get(name, DEFAULT_BOOLEAN_THRESHOLD)
    given = [cell.row.verdict.probabilities[name] for cell in cells if cell.row.verdict is not None]
    if field.kind == "yes_no":
        labels = [cell.label for cell in cells]
        return fit_yes_no([each[True] for each in given], labels, rule, yes_threshold=yes_at, bar=bar)
    if field.kind == "options":
        chosen = [[option in cell.label for option in field.options] for cell in cells]
        return fit_options([list(each.values()) for each in given], chosen, rule, yes_threshold=yes_at, bar=bar)
    correct = [cell.answer == cell.label for cell in cells]
    return fit_bar([cell.confidence or 0.0 for cell in cells], correct, rule, bar=bar)


def _refusal(judge: str, settings: CalibrationGoal, shortfalls: dict[str, Shortfall], fitted_share: float) -> str:
    assured = "" if settings.assurance is None else f", with assurance {settings.assurance:g}"
    lines = [
        f"No thresholds make {judge} agree with the labels on {settings.target_agreement:g} of the rows that it is "
        f"sure of, at a coverage of {settings.min_coverage:g} or more{assured}. Nothing was written."
    ]
    for name, short in shortfalls.items():
        lines.append(
            f"  {name}: the best on {counted(short.rows, 'fitting row')} is agreement {short.agreement:.3f} at "
            f"coverage {short.coverage:.2f}."
        )
        reachable = [
            f"{setting}={value:g}"
            for setting, value in (
                ("target_agreement", short.reachable_target),
                ("min_coverage", short.reachable_coverage),
            )
            if value
        ]
        if reachable:
            lines.append(f"    Reachable now: ThresholdCalibration({') or ('.join(reachable)}).")
        if not short.beats_commonest:
            lines.append("    It does no better than always giving the commonest label. Label more of the rarer ones.")
        if short.rows_needed is not None:
            more = max(math.ceil((short.rows_needed - short.rows) / fitted_share), 1)
            lines.append(f"    More labels would help: about {more:,} more, if they are like these.")
        elif short.beats_commonest:
            lines.append("    More labels would not help. Check the labels, reword the question or try another model.")
    return "\n".join([*lines, "Then run `pytest --evalr-record --evalr-calibrate`."])
