"""An input as JSON data that is the same in every process."""

import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_jsonable_python

from ..common.errors import InvalidInput
from .conversation import Conversation, conversation_of, is_conversation

MAX_DEPTH = 64


def plain_input(input: Any) -> Any:
    """The input's data, with its sets sorted and its messages rendered."""
    if isinstance(input, str | Conversation):
        return input
    if is_conversation(input):
        return conversation_of(input)
    if isinstance(input, BaseModel):
        return _model_data(input, MAX_DEPTH)
    return _data(input, MAX_DEPTH)


def _model_data(model: BaseModel, depth: int) -> Any:
    # pydantic would write a set in hash order, and messages with their timestamps.
    unstable = {
        name: _data(held, depth - 1)
        for name, held in model.__dict__.items()
        if type(held) is not str and _unstable(held, depth)
    }
    try:
        data = model.model_dump(mode="json", by_alias=False)
    except ValueError as error:
        raise InvalidInput(f"The input cannot be rendered: {error}. Give the judge a formatter=.") from None
    return {name: unstable.get(name, held) for name, held in data.items()} if unstable else data


def _unstable(value: Any, depth: int) -> bool:
    if not depth:
        raise InvalidInput(f"The input is nested more than {MAX_DEPTH} levels deep, or holds itself. Flatten it.")
    if isinstance(value, set | frozenset) or is_conversation(value):
        return True
    inner = value.__dict__ if isinstance(value, BaseModel) else _fields_of(value)
    items = inner.values() if isinstance(inner, Mapping) else inner if isinstance(inner, list | tuple) else ()
    return any(_unstable(item, depth - 1) for item in items)


def _fields_of(value: Any) -> Any:
    return {field.name: getattr(value, field.name) for field in fields(value)} if is_dataclass(value) else value


def _data(value: Any, depth: int) -> Any:
    if not _unstable(value, depth):
        try:
            return to_jsonable_python(dict(value) if isinstance(value, Mapping) else value, by_alias=False)
        except (PydanticSerializationError, ValueError) as error:
            raise InvalidInput(f"The input cannot be rendered: {error}. Give the judge a formatter=.") from None
    if is_conversation(value):
        return conversation_of(value)
    if isinstance(value, BaseModel):
        return _model_data(value, depth)
    if isinstance(value := _fields_of(value), Mapping):
        return {str(key): _data(item, depth - 1) for key, item in value.items()}
    items = [_data(item, depth - 1) for item in value]
    return (
        sorted(items, key=lambda item: json.dumps(item, ensure_ascii=False))
        if isinstance(value, set | frozenset)
        else items
    )
