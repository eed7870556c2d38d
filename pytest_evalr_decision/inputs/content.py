"""What there is to judge in an input: text, a conversation, or named fields."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from pydantic import BaseModel

from ..common.errors import InvalidInput
from .arrays import is_row
from .conversation import Conversation, conversation_entries
from .plain_data import plain_input
from .refusals import is_plain
from .rendered import RenderedInput, Section, conversation_lines, value_text
from .replies import IDS_OF_A_CALL
from .transcripts import load_conversation, with_conversations

_REPLIES = (("assistant", "content"), ("model", "parts"))


class InputField(NamedTuple):
    name: str
    description: str | None
    value: str | list[str]


@lru_cache(maxsize=256)
def descriptions(input_type: type[BaseModel]) -> dict[str, str | None]:
    described = {name: info.description for name, info in input_type.model_fields.items() if not info.exclude}
    return described | {name: info.description for name, info in input_type.model_computed_fields.items()}


def content_of(input: Any) -> tuple[str | Conversation | list[InputField], str | None]:
    """The input as text, a conversation or fields; and `RenderedInput.verbatim`. An empty one has no fields."""
    if type(input) is str and is_plain(input):
        return input, None
    if type(input) is dict and "type" not in input and all(type(k) is str and is_plain(v) for k, v in input.items()):
        return _named_content(input, input)  # The usual case, and much quicker. A `type` may mark a file.
    data = plain_input(input, judged=True)
    if isinstance(input, str):
        return data, None
    if isinstance(data, Conversation):
        return [] if _says_nothing(data) else data, None
    if input is None or (isinstance(input, list | tuple) and not input):
        return [], None
    if isinstance(input, list | tuple) and not all(map(is_plain, data)):
        return [] if _says_nothing(conversation := load_conversation(data)) else conversation, None
    if not (isinstance(input, BaseModel | Mapping) or is_dataclass(input) or is_row(input)):
        raise InvalidInput(
            "A judge reads a string, a mapping, a Pydantic model or a list of messages, "
            f"not {type(input).__name__}. To judge several inputs, use judge.batch()."
        )
    return _named_content(input, data if isinstance(data, dict) else {"root": data})


def _named_content(input: Any, data: dict[str, Any]) -> tuple[Conversation | list[InputField], str | None]:
    if _says_nothing(data) or all(map(_says_nothing, data.values())):
        return [], None
    described = descriptions(type(input)) if isinstance(input, BaseModel) else {}

    def fields(values: dict[str, Any]) -> list[InputField]:
        return [InputField(name, described.get(name), _value(held)) for name, held in values.items()]

    plain = all(map(is_plain, data.values())) and data.keys().isdisjoint(IDS_OF_A_CALL)
    if plain or (read := with_conversations(data)) == data:
        return fields(data), None
    if all(map(_says_nothing, [read] if isinstance(read, Conversation) else read.values())):
        return [], None
    return read if isinstance(read, Conversation) else fields(read), joined(fields(data), body).text


def is_blank(value: Any) -> bool:
    """Whether it would be refused as an input's only field, for having nothing to judge."""
    if isinstance(value, str):
        return not value.strip()
    with suppress(InvalidInput):
        return not content_of({"": value})[0]
    return False


def _says_nothing(held: Any) -> bool:
    """A client returns a message with no content when its model was cut short or filtered."""
    if isinstance(held, Conversation):
        return all(_says_nothing(said) for speaker, said in conversation_entries(held) if speaker != "other")
    if isinstance(held, dict) and any(held.get("role") == role and body in held for role, body in _REPLIES):
        return all(_says_nothing(part) for name, part in held.items() if name != "role")
    return not held.strip() if isinstance(held, str) else held in (None, [], {})


def _value(held: Any) -> str | list[str]:
    if isinstance(held, Conversation):
        return conversation_lines(held)
    return [value_text(item) for item in held] if isinstance(held, list) else value_text(held)


def body(value: str | list[str]) -> str:
    """A list has one item a line."""
    return value if isinstance(value, str) else "\n".join(value)


def joined(fields: list[InputField], text_of: Callable[[str | list[str]], str]) -> RenderedInput:
    return RenderedInput.of_sections(
        [Section(name, description, text_of(value)) for name, description, value in fields]
    )
