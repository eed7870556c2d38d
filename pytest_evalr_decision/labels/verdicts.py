"""Verdict instances that hold only some of their fields, as people's labels do."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, TypeVar

from pydantic import BaseModel, TypeAdapter
from pydantic_core import to_jsonable_python

from ..common.unvalidated import unvalidated
from ..schema.fields import VerdictField
from ..schema.structure import Group, structure

ModelT = TypeVar("ModelT", bound=BaseModel)


def given_values(verdict: BaseModel) -> dict[str, Any]:
    """What was set on a verdict by dotted name, labels in plain form. `None` and defaults are left out."""
    return _given(structure(type(verdict)), verdict)


def partial_verdict(verdict_type: type[ModelT], values: Mapping[str, Any]) -> ModelT:
    """A verdict that holds these values, and `None` for every label that is not among them."""
    verdict: ModelT = _partial(verdict_type, structure(verdict_type), values)
    return verdict


def verdict_data(verdict_type: type[BaseModel], values: Mapping[str, Any]) -> dict[str, Any]:
    """The values as nested JSON data, with `null` for what is not labelled."""
    return _data(structure(verdict_type), values)


def _field_data(field: VerdictField, value: Any) -> Any:
    """One given value as JSON data. The label `None` is spelt out, since `null` means not labelled."""
    if field.kind == "options":
        return {option: option in value for option in field.options} if field.keyed else list(value)
    if field.kind in ("text", "other"):
        return to_jsonable_python(value, by_alias=False)
    if value is None:
        return next(word for word, option in field.labels.items() if option is None)
    return value


@lru_cache(maxsize=1024)
def adapter(field: VerdictField) -> TypeAdapter[Any]:
    """Validates one field by itself."""
    return TypeAdapter(field.annotation)


def _given(group: Group, instance: Any) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, (_, node) in group.members.items():
        if isinstance(instance, BaseModel) and name not in instance.model_fields_set:
            continue
        held = instance.get(name) if isinstance(instance, dict) else getattr(instance, name, None)
        if held is not None:
            values |= _given(node, held) if isinstance(node, Group) else {node.name: node.plain(held)}
    return values


def _partial(cls: Any, group: Group, values: Mapping[str, Any]) -> Any:
    """An instance of a verdict type, or of a model, dataclass or typed dict nested in one."""
    held, given = {}, set()
    for name, (info, node) in group.members.items():
        if isinstance(node, Group):
            held[name] = _partial(info.annotation, node, values)
            if node.fields.keys() & values.keys():
                given.add(name)
        elif node.name in values:
            held[name] = _holder(node)(values[node.name])
            given.add(name)
        else:
            held[name] = node.default if node.kind == "text" and node.has_default else None
    if issubclass(cls, dict):
        return {name: value for name, value in held.items() if name in given}
    if issubclass(cls, BaseModel):
        return unvalidated(cls, held, given)
    instance = object.__new__(cls)
    for name, value in held.items():
        object.__setattr__(instance, name, value)
    return instance


@lru_cache(maxsize=1024)
def _holder(field: VerdictField) -> Callable[[Any], Any]:
    """From a plain value to what a verdict holds for it."""
    if field.kind not in ("choice", "rubric", "options"):
        return lambda value: value
    held = {option: option for option in field.options}
    if field.asked or field.kind != "options":
        held |= field.held_options()
    if field.kind != "options":
        return held.__getitem__
    if field.keyed:
        return lambda chosen: {held[option]: option in chosen for option in held}
    try:
        container = type(adapter(field).validate_python([], strict=False))
    except ValueError:  # The field must not be empty.
        container = list
    return lambda chosen: container(held[option] for option in chosen)


def _data(group: Group, values: Mapping[str, Any]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for name, (_, node) in group.members.items():
        if isinstance(node, Group):
            data[name] = _data(node, values)
        else:
            data[name] = _field_data(node, values[node.name]) if node.name in values else None
    return data
