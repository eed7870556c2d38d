"""Verdict instances that hold only some of their fields, as people's labels do."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, TypeVar

from pydantic import BaseModel, TypeAdapter
from pydantic_core import to_jsonable_python

from ..schema.fields import VerdictField
from ..schema.structure import Group, structure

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
    verdict: ModelT = _builder(verdict_type).build(values)[0]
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


class _Builder:
    """Makes partial instances of a verdict type or of a type nested in one."""

    def __init__(self, cls: Any, group: Group) -> None:
        self._cls = cls
        self._is_model = issubclass(cls, BaseModel)
        self._blank: dict[str, Any] = dict.fromkeys(group.members)
        self._leaves: list[tuple[str, str, Callable[[Any], Any] | None]] = []
        self._nested: list[tuple[str, _Builder]] = []
        for name, (info, node) in group.members.items():
            if isinstance(node, Group):
                self._nested.append((name, _Builder(info.annotation, node)))
            else:
                self._leaves.append((name, node.name, _holder(node)))
                if node.kind == "text" and node.has_default:
                    self._blank[name] = node.default

    def build(self, values: Mapping[str, Any]) -> tuple[Any, set[str]]:
        """The instance, and the names of its fields that were given."""
        held = {name: hold(values[key]) if hold else values[key] for name, key, hold in self._leaves if key in values}
        given = set(held)
        for name, builder in self._nested:
            held[name], inner = builder.build(values)
            if inner:
                given.add(name)
        if self._is_model:
            return assemble(self._cls, self._blank | held, given, None), given
        if issubclass(self._cls, dict):
            return {name: value for name, value in held.items() if name in given}, given
        instance = object.__new__(self._cls)
        for name, value in (self._blank | held).items():
            object.__setattr__(instance, name, value)
        return instance, given


@lru_cache(maxsize=256)
def _builder(verdict_type: type[BaseModel]) -> _Builder:
    return _Builder(verdict_type, structure(verdict_type))


def _holder(field: VerdictField) -> Callable[[Any], Any] | None:
    """From a plain value to what a verdict holds for it, where the two differ."""
    if field.kind not in ("choice", "rubric", "options"):
        return None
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
            data[name] = field_data(node, values[node.name]) if node.name in values else None
    return data
