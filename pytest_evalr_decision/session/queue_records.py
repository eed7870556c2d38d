"""The records that only the label queue reads."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter, ValidationError

from ..inputs.plain_data import plain_input
from ..inputs.redaction import changed_data
from ..schema.structure import structure
from .judgement_records import judge_record

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from ..common.records import FieldWording, QueueRecord
    from ..judges.judge import Judge
    from ..schema.fields import VerdictField


def queue_record(judge: Judge[Any], hide: Callable[[str], str], tied: Iterable[Any] = ()) -> QueueRecord:
    """All that the judge is told, so that a person can be told the same. `hide` is applied to its text."""
    first = judge.first
    inputs = getattr(first.input_type, "model_fields", {})
    questionnaire = getattr(first, "questionnaire", None)
    wording = {
        "title": structure(first.verdict_type).title,
        "about": structure(first.verdict_type).doc,
        "instructions": questionnaire and questionnaire.instructions,
        "inputs": [info.description for info in inputs.values()],
        "fields": [_field_wording(field) for field in first.fields],
    }
    return {
        "kind": "queue",
        "judge": first.name,
        "setup": judge_record(judge, None),
        "wording": changed_data(wording, hide),
        "tied": [changed_data(plain_input(input), hide) for input in tied],
    }


def _field_wording(field: VerdictField) -> FieldWording:
    words = {option: word for word, option in field.labels.items()}
    return {
        "question": field.question,
        "context": list(field.context),
        "meanings": list(field.options.values()),
        "none": words.get(None),
        "lower": field.lower,
        "upper": field.upper,
        "whole": field.kind == "number" and _takes_no_fraction(field),
    }


def _takes_no_fraction(field: VerdictField) -> bool:
    try:
        TypeAdapter(field.annotation).validate_python(0.5)
    except ValidationError as error:
        return error.errors()[0]["type"].startswith("int_")
    return False
