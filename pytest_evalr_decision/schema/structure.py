"""A verdict type as a tree of nested models and leaf fields."""

import dataclasses
import inspect
import typing
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from ..common.errors import UnsupportedField
from .field_kinds import leaf
from .fields import VerdictField

MAX_NESTING = 16


class Member(NamedTuple):
    """A field of a model: a leaf, or a nested model."""

    info: FieldInfo
    node: "VerdictField | Group"


class Group(NamedTuple):
    """A verdict type, or a model nested in one."""

    title: str
    doc: str | None
    members: dict[str, Member]
    fields: dict[str, VerdictField]
    """Every leaf below it, by name."""

    def leaves(self) -> Iterable[VerdictField]:
        return self.fields.values()

    def unfillable(self) -> list[VerdictField]:
        """The leaves that a decision model cannot fill and that no default covers."""
        found: list[VerdictField] = []
        for info, node in self.members.values():
            if info.is_required():
                found += node.unfillable() if isinstance(node, Group) else [] if node.asked else [node]
        return found


def structure(verdict_type: type[BaseModel]) -> Group:
    """The tree of a verdict type."""
    if not isinstance(verdict_type, type):
        raise UnsupportedField(f"A verdict type is a Pydantic model class, not {verdict_type!r}.")
    return _structure(verdict_type)


@lru_cache(maxsize=256)
def _structure(verdict_type: Any) -> Group:
    if not issubclass(verdict_type, BaseModel) or verdict_type.__pydantic_root_model__:
        raise UnsupportedField(f"A verdict type is a Pydantic model class with named fields, not {verdict_type!r}.")
    verdict_type.model_rebuild()
    return _group(verdict_type, verdict_type.model_fields, (), (), (verdict_type,))


def verdict_fields(verdict_type: type[BaseModel]) -> dict[str, VerdictField]:
    """Every leaf of a verdict type in order, by its dotted Python name."""
    return structure(verdict_type).fields


def _group(
    cls: Any, infos: dict[str, FieldInfo], path: tuple[str, ...], context: tuple[str, ...], inside: tuple[Any, ...]
) -> Group:
    if len(path) > MAX_NESTING:
        raise UnsupportedField(f"`{'.'.join(path)}` is nested more than {MAX_NESTING} models deep: flatten the type.")
    title = getattr(cls, "model_config", {}).get("title") or cls.__name__
    doc = _doc(cls)
    if path and doc:
        context = (*context, f"{title}: {doc}")
    members: dict[str, Member] = {}
    fields: dict[str, VerdictField] = {}
    for name, info in infos.items():
        here = (*path, name)
        nested = None if info.annotation in inside else _infos(info.annotation)
        if nested:
            repeats = info.description == _doc(info.annotation)
            described = (f"{'.'.join(here)}: {info.description}",) if info.description and not repeats else ()
            group = _group(info.annotation, nested, here, context + described, (*inside, info.annotation))
            if not info.is_required() and group.unfillable():
                for field in group.leaves():
                    field.asked = False
            members[name] = Member(info, group)
            fields |= group.fields
        else:
            field = leaf(here, info, context)
            members[name], fields[field.name] = Member(info, field), field
    return Group(title, doc, members, fields)


def _doc(cls: Any) -> str | None:
    doc = inspect.cleandoc(cls.__doc__ or "")
    # `dataclass` writes the signature in place of a missing docstring.
    return None if not doc or (doc.startswith(f"{cls.__name__}(") and dataclasses.is_dataclass(cls)) else doc


def _infos(cls: Any) -> dict[str, FieldInfo] | None:
    """The fields of a model, a dataclass or a typed dict."""
    if not isinstance(cls, type) or getattr(cls, "__pydantic_root_model__", False):
        return None
    if hasattr(cls, "__pydantic_fields__"):
        return dict(cls.__pydantic_fields__)
    if dataclasses.is_dataclass(cls):
        hints: dict[str, Any] = typing.get_type_hints(cls, include_extras=True)
        return {f.name: FieldInfo.from_annotated_attribute(hints[f.name], f) for f in dataclasses.fields(cls)}
    if hasattr(cls, "__required_keys__"):
        hints = typing.get_type_hints(cls, include_extras=True)
        return {name: FieldInfo.from_annotation(hint) for name, hint in hints.items()}
    return None
