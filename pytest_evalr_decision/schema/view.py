"""A verdict type as a decision model sees it."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, WrapValidator, create_model

from .field_kinds import lists_its_options
from .fields import VerdictField
from .questions import asked_fields
from .structure import Group, Member, structure, verdict_fields


@dataclass(frozen=True)
class DecisionView:
    """A verdict type as a decision model sees it."""

    model: type[BaseModel]
    """The output type that the model fills, named `{Verdict}Decision`."""
    decided: tuple[str, ...]
    """The verdict fields that the view has, in order."""
    left_out: tuple[str, ...]
    """The verdict fields that it leaves out, which keep their defaults."""


@lru_cache(maxsize=256)
def decision_view(verdict_type: type[BaseModel]) -> DecisionView:
    """Derive the fields of a verdict type that a decision model can fill.

    Raises:
        UnsupportedField: A field that the view leaves out has no default.
    """
    decided = tuple(field.name for field in asked_fields(verdict_type))
    return DecisionView(
        model=_model(f"{verdict_type.__name__}Decision", structure(verdict_type)),
        decided=decided,
        left_out=tuple(name for name in verdict_fields(verdict_type) if name not in decided),
    )


def _model(name: str, group: Group) -> type[BaseModel]:
    fields: dict[str, Any] = {}
    for field_name, member in group.members.items():
        info, node = member
        if isinstance(node, Group):
            if any(field.asked for field in node.leaves()):
                fields[field_name] = (_model(node.title, node), Field(description=info.description))
        elif node.asked:
            fields[field_name] = _leaf(member, node)
    return create_model(name, __doc__=group.doc, __config__={"protected_namespaces": ()}, **fields)


def _leaf(member: Member, field: VerdictField) -> tuple[Any, Any]:
    """The field without its aliases and validators, which belong to the finished verdict."""
    info = member.info
    annotation: Any = info.annotation
    metadata = [
        item for item in info.metadata if not isinstance(item, AfterValidator | BeforeValidator | WrapValidator)
    ]
    if field.kind == "choice" and not lists_its_options(field):
        annotation, metadata = Literal[tuple(option for option in field.options if option is not None)], []
        if None in field.options:
            annotation |= None
    # Bounds are what marks a rubric; without them pydantic-ai 3 will ask described levels as a plain choice.
    bounds = {"minimum": min(field.options), "maximum": max(field.options)} if field.kind == "rubric" else None
    return (
        Annotated[annotation, *metadata] if metadata else annotation,
        Field(info.default, description=info.description, json_schema_extra=bounds),
    )
