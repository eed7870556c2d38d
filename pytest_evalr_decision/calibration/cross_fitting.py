"""Scoring each fitted row by thresholds that were fitted without it.

The rows fall into folds by the hash of their input, so identical inputs share one, and added rows move no other.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from ..labels.dataset import Dataset
from ..schema.answers import probability_of
from ..schema.fields import VerdictField
from ..schema.thresholds import FOLDS, is_sure
from .measure import Cell


def folds_of(dataset: Dataset[Any, Any], fitted: frozenset[str] | None = None) -> dict[str, int]:
    """The fold of each example by its id: of all, or of those with these inputs."""
    return {
        example.id: int(key, 16) % FOLDS
        for key, twins in dataset.by_input.items()
        if fitted is None or key in fitted
        for example in twins
    }


def cross_fitted(
    field: VerdictField, cells: Sequence[Cell], folds: Mapping[str, int], thresholds: Sequence[Sequence[float | None]]
) -> list[Cell]:
    """The cells under their fold's yes threshold and bar. One that is in no fold stays as it is."""
    return [
        cell if (fold := folds.get(cell.row.example.id)) is None else _under(field, cell, *thresholds[fold])
        for cell in cells
    ]


def _under(field: VerdictField, cell: Cell, yes_threshold: float | None, bar: float | None) -> Cell:
    answer, confidence = cell.answer, cell.confidence
    if yes_threshold is not None and cell.row.verdict is not None:
        given = cell.row.verdict.probabilities[field.name]
        if field.kind == "yes_no":
            answer = given[True] >= yes_threshold
        else:
            answer = tuple(option for option, yes in given.items() if yes >= yes_threshold)
        confidence = probability_of(field, given, answer)
    return Cell(cell.row, cell.label, answer, confidence, bar, is_sure(confidence, bar))
