"""Verdict instances that hold only some of their fields, as people's labels do."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, TypeVar

from pydantic import BaseModel, TypeAdapter
from pydantic_core import to_jsonable_python

from ..core.fields import VerdictField
from ..core.structure import Group, structure

ModelT = TypeVar("ModelT", bound=BaseModel)


def assemble(cls: type[ModelT], held: dict[str, Any], given: set[str], private: dict[str, Any] | None) -> ModelT:
    """An instance made as unpickling makes one: unlike `model_construct`, it runs no hook and reads no alias."""
    instance = cls.__new__(cls)
    instance.__setstate__({"__dict__": held, "__pydantic_fields_set__": given, "__pydantic_private__": private})
    return instance


def given_values(verdict: BaseModel) -> dict[str, Any]:
    """What was set on a verdict by dotted name, labels in plain form. `None` and defaults are left out."""
    return _given(structure(type(verdict)), verdict)


def partial_verdict(verdict_type: type[ModelT], values: Mapping[str, Any]) -> ModelT:
    """A verdict that holds these values, and `None` for every label that is not among them."""
    verdict: ModelT = _partial(verdict_type, structure(verdict_type), values)[0]
    return verdict


def verdict_data(verdict_type: type[BaseModel], values: Mapping[str, Any]) -> dict[str, Any]:
    """The values as nested JSON data, with `null` for what is not labelled."""
    return _data(structure(verdict_type), values)


def field_data(field: VerdictField, value: Any) -> Any:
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


def _partial(cls: Any, group: Group, values: Mapping[str, Any]) -> tuple[Any, bool]:
    held: dict[str, Any] = {}
    given = set()
    for name, (info, node) in group.members.items():
        if isinstance(node, Group):
            held[name], labelled = _partial(info.annotation, node, values)
        elif labelled := node.name in values:
            held[name] = _held(node, values[node.name])
        else:
            held[name] = node.default if node.kind == "text" and node.has_default else None
        if labelled:
            given.add(name)
    if hasattr(cls, "__pydantic_fields_set__"):
        return assemble(cls, held, given, None), bool(given)
    if issubclass(cls, dict):
        return {name: value for name, value in held.items() if name in given}, bool(given)
    instance = object.__new__(cls)
    for name, value in held.items():
        object.__setattr__(instance, name, value)
    return instance, bool(given)


def _held(field: VerdictField, value: Any) -> Any:
    if field.kind in ("choice", "rubric"):
        return _held_options(field).get(value, value)
    if field.kind != "options":
        return value
    options = _held_options(field)
    if field.keyed:
        return {options.get(option, option): option in value for option in field.options}
    return _container(field)(options.get(option, option) for option in value)


@lru_cache(maxsize=1024)
def _held_options(field: VerdictField) -> dict[Any, Any]:
    return dict(field.held_options()) if field.asked or field.kind != "options" else {}


@lru_cache(maxsize=1024)
def _container(field: VerdictField) -> Any:
    try:
        return type(adapter(field).validate_python([], strict=False))
    except ValueError:  # The field must not be empty.
        return list


def _data(group: Group, values: Mapping[str, Any]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for name, (_, node) in group.members.items():
        if isinstance(node, Group):
            data[name] = _data(node, values)
        else:
            data[name] = field_data(node, values[node.name]) if node.name in values else None
    return data
