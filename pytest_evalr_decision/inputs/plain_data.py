"""An input as JSON data that is whole, and the same in every process."""

import json
from base64 import urlsafe_b64encode
from collections import deque
from collections.abc import Mapping, MappingView
from dataclasses import fields, is_dataclass
from functools import lru_cache
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from ..common.errors import InvalidInput
from .arrays import is_array_value, plain_array
from .conversation import Conversation
from .pydantic_ai_messages import conversation_of, is_conversation
from .refusals import MAX_DEPTH, Place, fault_in, is_plain, refusal

_SIGNATURES = ("thought_signature", "thoughtSignature", "redactedContent")
"""Where Gemini's and Bedrock's messages have bytes that are no file."""


class _Unwritable(InvalidInput):
    """pydantic cannot write the value by itself, though it may as a field whose type says how."""


def plain_input(input: Any, *, judged: bool = False, within: Place = ()) -> Any:
    """The input's data, with its sets sorted and pydantic-ai's messages rendered.

    Raises:
        InvalidInput: Some of it has no data or, if it is to be `judged`, would not be read as what it is.
    """
    try:
        return _Writer(judged).data(input, within)
    except _Unwritable as error:
        raise InvalidInput(str(error)) from None


def is_root_model(value: object) -> bool:
    """`isinstance` would take importing `RootModel`, which builds a model."""
    return bool(getattr(type(value), "__pydantic_root_model__", False))


class _Writer:
    """pydantic would leave out a subclass's fields, and write a set in an order that varies from run to run."""

    def __init__(self, judged: bool) -> None:
        self._judged = judged
        self._rewritten = 0
        """How many values so far pydantic could not be trusted with."""

    def data(self, value: Any, place: Place) -> Any:
        if is_plain(value):
            return value
        if len(place) >= MAX_DEPTH:
            raise InvalidInput(f"The input is nested more than {MAX_DEPTH} levels deep, or holds itself. Flatten it.")
        if isinstance(value, bytes) and place and place[-1] in _SIGNATURES and fault_in(value):
            self._rewritten += 1
            return urlsafe_b64encode(value).decode()
        if self._judged and (fault := fault_in(value)):
            raise InvalidInput(refusal(place, fault))
        if isinstance(value, Mapping) and not isinstance(value, Conversation):
            self._rewritten += not isinstance(value, dict)
            return self._mapping(value, place)
        if isinstance(value, list | tuple | deque | MappingView | range) and not is_conversation(value):
            self._rewritten += not isinstance(value, list | tuple)
            return [self.data(item, (*place, index)) for index, item in enumerate(value)]  # type: ignore[arg-type]
        if (data := self._rewrite(value, place)) is not NotImplemented:
            self._rewritten += 1
            return data
        if is_dataclass(value) and not isinstance(value, type):
            self._rewritten += any(map(is_dataclass, type(value).__mro__[1:]))
            return self._mapping({field.name: getattr(value, field.name) for field in fields(value)}, place)
        try:
            return to_jsonable_python(value, by_alias=False)
        except (TypeError, ValueError):
            fault = f"is a {type(value).__name__}, which has no text to judge"
            raise _Unwritable(refusal(place, f"{fault}. Make it plain data, or give the judge a formatter=")) from None

    def _rewrite(self, value: Any, place: Place) -> Any:
        if isinstance(value, Conversation):
            return value
        if is_conversation(value):
            return conversation_of(value, lambda part, *names: self.data(part, (*place, *names)))
        if hasattr(type(value), "__pydantic_fields__") and hasattr(value, "__pydantic_serializer__"):
            return self._model(value, place)
        if isinstance(value, set | frozenset):
            items = [self.data(item, (*place, index)) for index, item in enumerate(value)]
            return sorted(items, key=lambda item: json.dumps(item, sort_keys=True))
        return self.data(plain_array(value), place) if is_array_value(value) else NotImplemented

    def _mapping(self, mapping: Mapping[Any, Any], place: Place) -> dict[str, Any]:
        if all(type(name) is str for name in mapping):
            names = list(mapping)
        elif _holds_set(mapping, MAX_DEPTH):
            names = list(map(str, mapping))
        else:
            keys = [self.data(key, (*place, "keys")) if not isinstance(key, tuple) else key for key in mapping]
            names = [next(iter(to_jsonable_python({key: None}, fallback=str))) for key in keys]
        if len(set(names)) < len(names):
            raise InvalidInput(refusal(place, "has keys that are the same as text, such as 1 and '1'. Name them apart"))
        data = {}
        for name, (key, held) in zip(names, mapping.items(), strict=True):
            # A model keeps a field typed `Iterable`, as in the SDKs' messages, as an iterator that is read only once.
            if type(held).__name__ == "ValidatorIterator" and isinstance(mapping, dict) and (items := list(held)):
                held = mapping[key] = items
                self._rewritten += 1
            data[name] = self.data(held, (*place, name))
        return data

    def _model(self, model: Any, place: Place) -> Any:
        names, serialized = _fields_of(model.__class__)
        extra = getattr(model, "__pydantic_extra__", None) or {}
        members = {name: getattr(model, name, None) for name in names} | extra
        own, unwritable = {}, None
        for name, held in members.items():
            if is_plain(held) or (name in serialized and not _holds_set(held, MAX_DEPTH)):
                continue
            before = self._rewritten
            try:
                data = self.data(held, (*place, name))
            except _Unwritable as error:
                unwritable = unwritable or error
                continue
            if self._rewritten > before:
                own[name] = data
        if own and is_root_model(model):
            return own["root"]
        try:
            data = model.__pydantic_serializer__.to_python(
                model, mode="json", by_alias=False, exclude=set(own) - serialized or None, warnings=False
            )
        except (TypeError, ValueError) as error:
            fault = f"cannot be rendered: {error}. Give the judge a formatter="
            raise unwritable or InvalidInput(refusal(place, fault)) from None
        if not (own and isinstance(data, dict)):
            return data
        data = data | {name: held for name, held in own.items() if name in data or name not in serialized}
        return data if serialized >= set(names) else {name: data[name] for name in members if name in data}


@lru_cache(maxsize=256)
def _fields_of(model: Any) -> tuple[list[str], set[str]]:
    """A Pydantic model's or dataclass's fields, and those of them whose author said how they are written."""
    decorators = model.__pydantic_decorators__
    shown = {name: info for name, info in model.__pydantic_fields__.items() if not info.exclude}
    names = [*shown, *decorators.computed_fields]
    serialized = {name for each in decorators.field_serializers.values() for name in each.info.fields}
    if "*" in serialized or decorators.model_serializers:
        return names, set(names)
    for name, info in shown.items():
        if info.exclude_if or "Serializer(" in repr((info.annotation, info.metadata)):
            serialized.add(name)
    return names, serialized


def _holds_set(value: Any, depth: int) -> bool:
    if isinstance(value, set | frozenset):
        return True
    held = vars(value) if isinstance(value, BaseModel) else value
    items = held.values() if isinstance(held, Mapping) else held if isinstance(held, list | tuple) else ()
    return depth > 0 and any(_holds_set(item, depth - 1) for item in items)
