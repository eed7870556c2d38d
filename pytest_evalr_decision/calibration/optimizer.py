"""Calibrating a decision evaluator: judge the labelled rows once, fit each field, and measure the fit."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Generic, NamedTuple

import numpy as np

from ..common.errors import CalibrationError, EvalrError, InvalidUse
from ..common.text import counted, listed
from ..judges.decision import DecisionEvaluator
from ..judges.judge import AnswerSource
from ..labels.dataset import Dataset
from ..schema.answers import VerdictT
from ..schema.fields import VerdictField
from ..schema.thresholds import takes_bar
from ..schema.training import DatasetRef, Training
from ..stats.fit import Answers, Fit, Rule, cross_fit, fit
from ..stats.shortfall import shortfall
from .cross_fitting import cross_fitted, folds_of
from .goal import DEFAULT_GRID, CalibrationGoal
from .measure import Agreement, Cell, agreement_of, cells_of, labelled_fields, metrics_of, overall
from .refusal import refusal
from .rows import Row, failures, judge_rows


class Calibrated(NamedTuple, Generic[VerdictT]):
    evaluator: DecisionEvaluator[Any, VerdictT]
    model: str | None
    """The model that answered."""
    figures: Agreement
    """Under the new thresholds: on the validation rows or, where there are none, cross-fitted."""
    fitted_rows: int


async def calibrate(
    goal: CalibrationGoal,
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
    fair, held_out = train.evidence(), validate.evidence()
    if not (fields := labelled_fields(evaluator, fair)):
        raise InvalidUse(
            f"Calibrating {evaluator.name} needs labelled examples to fit on, not picked for being unsure."
        )
    if shared := sorted(example.id for example in validate if example.id in train):
        raise InvalidUse(f"The training and validation sets overlap: {listed(shared)}. Use dataset.split().")

    fitting = await judge_rows(evaluator, fair, blocking=blocking, source=source, limit=limit)
    before = await judge_rows(evaluator, held_out, blocking=blocking, source=source, limit=limit)
    model = _answering_model(evaluator, [*fitting, *before])

    rule = rule_of(goal)
    cells = {field.name: cells_of(field, fitting) for field in fields}
    answers = {field.name: _answers(evaluator, field, cells[field.name]) for field in fields if takes_bar(field)}
    fits = {name: found for name, given in answers.items() if (found := fit(given, rule))}
    if shortfalls := {name: shortfall(given, rule) for name, given in answers.items() if name not in fits}:
        raise CalibrationError(refusal(evaluator.name, goal, shortfalls, len(fair) / (len(fair) + len(held_out))))
    old_bars = evaluator.thresholds.bars
    yes_at = evaluator.thresholds.yes | {name: each.yes_threshold for name, each in fits.items() if each.yes_threshold}
    # A judge that had a bar and needs none gets 0, or the default would come back in its place.
    bars = old_bars | {name: each.bar or 0.0 for name, each in fits.items() if each.bar or name in old_bars}
    fitted = evaluator.with_thresholds(yes_at, bars)

    by_fold: dict[str, list[Fit]] = {}
    if validate:
        was, now = agreement_of(fields, before), agreement_of(fields, [row.reread_by(fitted) for row in before])
    else:
        was = overall([metrics_of(field, fitting, cells[field.name]) for field in fields], len(fitting))
        folds = folds_of(fair)
        for field in filter(takes_bar, fields):
            name = field.name
            by_fold[name] = cross_fit(answers[name], [folds[cell.row.example.id] for cell in cells[name]], rule)
            cells[name] = cross_fitted(field, cells[name], folds, by_fold[name])
        now = overall([metrics_of(field, fitting, cells[field.name]) for field in fields], len(fitting))
    by_field = {
        name: {
            "boolean_threshold": yes_at.get(name),
            "min_confidence": bars.get(name),
            "agreement_before": was.fields[name].agreement,
            "agreement_after": now.fields[name].agreement,
            "coverage_before": was.fields[name].coverage,
            "coverage_after": now.fields[name].coverage,
        }
        | ({"folds": [list(each) for each in by_fold[name]]} if name in by_fold else {})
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
        settings=goal.settings,
        base_version=evaluator.version,
        train=DatasetRef(name=train.name, version=train.version, size=len(train)),
        validation=DatasetRef(name=validate.name, version=validate.version, size=len(validate)),
        score_before=was.score,
        score_after=now.score,
        results=summary,
    )
    return Calibrated(fitted.replace(training=training, fitted_inputs=frozenset(train.by_input)), model, now, len(fair))


def rule_of(goal: CalibrationGoal) -> Rule:
    refine = goal.grid == DEFAULT_GRID
    return Rule(goal.target_agreement, goal.assurance, goal.min_coverage, goal.max_missed, goal.grid, refine)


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


def _answers(evaluator: DecisionEvaluator[Any], field: VerdictField, cells: Sequence[Cell]) -> Answers:
    own = Fit(evaluator.thresholds.yes.get(field.name), evaluator.thresholds.bars.get(field.name))
    given = [cell.row.verdict.probabilities[field.name] for cell in cells if cell.row.verdict is not None]
    if field.kind == "yes_no":
        labels = [cell.label for cell in cells]
        return Answers("yes_no", np.array([each[True] for each in given], float), np.array(labels, bool), own)
    if field.kind == "options":
        chosen = [[option in cell.label for option in field.options] for cell in cells]
        return Answers("options", np.array([list(each.values()) for each in given], float), np.array(chosen, bool), own)
    correct = [cell.answer == cell.label for cell in cells]
    return Answers("choice", np.array([cell.confidence or 0.0 for cell in cells]), np.array(correct, bool), own)
