"""Our own description of what a verdict type asks, in the shape of the Decisions protocol.

Recordings are found by this description and not by what pydantic-ai sends, so replay does not import pydantic-ai and
its upgrades void nothing. For the same reason, changing what is written here voids every user's recordings.
"""

from typing import Any

from pydantic import BaseModel

from ..common.errors import UnsupportedField
from .fields import VerdictField
from .ready_made import ready_made
from .structure import structure

Questions = dict[str, dict[str, Any]]


def asked_fields(verdict_type: type[BaseModel]) -> tuple[VerdictField, ...]:
    """The fields that a decision model fills.

    Raises:
        UnsupportedField: One that it cannot fill has no default.
    """
    tree = structure(verdict_type)
    if unfillable := tree.unfillable():
        names = ", ".join(f"`{field.name}`" for field in unfillable)
        raise UnsupportedField(
            f"The judge cannot be asked {names} of {verdict_type.__name__}: it picks among answers, and writes none. "
            "Give the field a default, which a language model can fill as the fallback= or as a LanguageJudge. Or make "
            "it a bool, a Literal or Enum of 2 to 255 options, a bounded int, a rubric, a float with ge=0 and le=, a "
            "list of options, or a model of these."
        )
    return tuple(field for field in tree.leaves() if field.asked)


def describe_questions(verdict_type: type[BaseModel], instructions: str | None) -> Questions:
    """One question for each field, or for each option of a field that holds several."""
    goal, made = structure(verdict_type).doc, ready_made(verdict_type)
    questions: Questions = {}
    for field in asked_fields(verdict_type):
        parts = {"context": list(field.context), "question": field.question, "goal": goal, "background": instructions}
        parts["method"] = made.method if made else None
        wording: dict[str, Any] = {"field": field.name} | {label: part for label, part in parts.items() if part}
        if field.kind == "options":
            for option, meaning in field.options.items():
                about = {"option": f"{option}: {meaning}" if meaning else option}
                questions[f"{field.name}.{option}"] = {"type": "noul", "instructions": wording | about}
        else:
            question_type, criteria = _criteria(field)
            question = {"type": question_type, "instructions": wording if len(wording) > 1 else field.name}
            questions[field.name] = question | ({"criteria": criteria} if criteria else {})
    return questions


def describe_whole_verdict(verdict_type: type[BaseModel], instructions: str | None) -> Questions:
    """The one question of whatever fills every field at once, such as a language model."""
    tree = structure(verdict_type)
    fields = {
        name: [field.kind, field.question, field.context, list(field.options.items()), field.lower, field.upper]
        for name, field in tree.fields.items()
    }
    asked = {"goal": tree.doc, "background": instructions, "fields": fields}
    return {"verdict": {"type": "verdict", "instructions": asked}}


def _criteria(field: VerdictField) -> tuple[str, Any]:
    if field.kind == "choice":
        return "choice", {label: field.options[option] for label, option in field.labels.items()}
    if field.kind == "rubric":
        return "score", list(field.options.values())
    return "noul", {str(yes).lower(): field.options[yes] for yes in (True, False) if field.options.get(yes)}
