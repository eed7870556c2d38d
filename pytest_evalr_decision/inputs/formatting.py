"""From an input to the state that the model judges."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, is_dataclass
from functools import lru_cache
from typing import Any, TypeAlias

from pydantic import BaseModel, ValidationError

from ..common.errors import InvalidInput, InvalidUse
from ..common.text import compact_json, excerpt, listed
from .conversation import Conversation, conversation_of, is_conversation
from .plain_data import plain_input

State: TypeAlias = str | dict[str, Any]
Formatter: TypeAlias = Callable[[Any], State]

_SHORTENED = "[... shortened ...]"
_dumps = json.JSONEncoder(ensure_ascii=False).encode


class Shortened(str):
    """Rendered text from which something was left out."""

    __slots__ = ()


def estimate_tokens(text: str) -> int:
    """UTF-8 bytes divided by three, rounded up."""
    return -(-len(text.encode("utf-8", "surrogatepass")) // 3)


@dataclass(frozen=True)
class InputFormatter:
    """Renders a Pydantic model, a mapping, a string or a conversation, within a budget.

    Each field becomes a `## name: description` heading over its value. A string is judged as it is.
    """

    max_tokens: int = 30_000
    count_tokens: Callable[[str], int] = estimate_tokens
    shorten: bool = False
    """Leave out the middle of the largest fields when the input is over budget, instead of refusing it."""

    def __post_init__(self) -> None:
        if self.max_tokens < 1:
            raise InvalidUse(f"max_tokens must be at least 1, not {self.max_tokens!r}.")

    def __call__(self, input: Any, /) -> Any:
        """The state: text, or a JSON object for a conversation."""
        state: State = conversation_of(input) if is_conversation(input) else input
        sections = None
        if not isinstance(state, (str, Conversation)):
            sections = _sections(input)
            state = _joined(sections)
        size = self.count_tokens(state if isinstance(state, str) else compact_json(state))
        if size <= self.max_tokens:
            return state
        if not self.shorten:
            raise InvalidInput(
                f"The input is too long: about {size:,} tokens, and the limit is {self.max_tokens:,}. Judge a part "
                "of it, or leave its middle out with formatter=InputFormatter(shorten=True)."
            )
        return self._shortened(sections or {"": state if isinstance(state, str) else _lines(state)})

    def _shortened(self, sections: dict[str, str | list[str]]) -> Shortened:
        """Cap every field at the largest length that fits, so that the largest are cut first and the small stay."""
        low, high = 0, max(len(_body(value)) for value in sections.values())
        best = None
        while low <= high:
            cap = (low + high) // 2
            text = _joined({heading: _capped(value, cap) for heading, value in sections.items()})
            if self.count_tokens(text) <= self.max_tokens:
                best, low = text, cap + 1
            else:
                high = cap - 1
        if best is None:
            raise InvalidInput(f"The input's headings alone pass the limit of {self.max_tokens:,} tokens. Raise it.")
        return Shortened(best)


def input_model(input_type: object) -> type[BaseModel] | None:
    """The input type if it is a Pydantic model. Any other, such as `str` or a list of messages, has no fields."""
    return input_type if isinstance(input_type, type) and issubclass(input_type, BaseModel) else None


def render(input: Any, input_type: type[BaseModel] | None, formatter: Formatter) -> State:
    """The state of one input.

    Raises:
        InvalidInput: It is empty, too long or not of the judge's input type.
    """
    if input_type is not None and not isinstance(input, input_type):
        input = _coerced(input, input_type)
    state = formatter(input)
    if not isinstance(state, str | dict):
        raise InvalidInput(f"The formatter returned {type(state).__name__}; it must return the text to judge.")
    if not (state.strip() if isinstance(state, str) else any(state.values())):
        raise InvalidInput("The input is empty, so there is nothing to judge. Check what the application returned.")
    try:
        (state if isinstance(state, str) else compact_json(state)).encode()
    except UnicodeEncodeError:
        raise InvalidInput("The input is not valid Unicode: it holds a lone surrogate. Decode it properly.") from None
    return state


def state_text(state: State) -> str:
    """The state as people read it."""
    return state if isinstance(state, str) else "\n".join(_lines(state))


def state_excerpt(state: State) -> str:
    """The start of each of the state's values, on one line."""
    blocks = state_text(state).split("\n\n## ", 4)[:4]
    if not blocks[0].startswith("## "):
        return excerpt(state_text(state), 100)
    return " / ".join(excerpt(block.partition("\n")[2], 120 // len(blocks)) for block in blocks)


def describe_rendering(input_type: type[BaseModel] | None, formatter: Formatter) -> list[Any]:
    """What decides how inputs are rendered, as far as it can be told without an input or a formatter's code."""
    headings = list(_headings(input_type).values()) if input_type else []
    if type(formatter) is InputFormatter:
        return [headings, formatter.max_tokens if formatter.shorten else None]
    return [headings, "custom"]


def describe_code(formatter: Formatter) -> list[str]:
    """A formatter's name and the strings in its code. Bytecode would differ between versions of Python."""
    if type(formatter) is InputFormatter:
        return []
    constants = list(getattr(getattr(formatter, "__code__", None), "co_consts", ()))
    for constant in constants:
        constants += getattr(constant, "co_consts", ())
    words = {constant for constant in constants if isinstance(constant, str)}
    return [getattr(formatter, "__name__", type(formatter).__name__), *sorted(words)]


def _coerced(input: Any, input_type: type[BaseModel]) -> Any:
    if isinstance(input, Mapping):
        try:
            return input_type.model_validate(input, by_name=True)
        except ValidationError as error:
            faults = listed(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
            raise InvalidInput(
                f"The mapping is not a valid {input_type.__name__} (the judge's inputs=): {faults}."
            ) from None
    raise InvalidInput(f"This judge reads {input_type.__name__} (its inputs=), and was given {type(input).__name__}.")


@lru_cache(maxsize=256)
def _headings(input_type: type[BaseModel]) -> dict[str, str]:
    described = {name: info.description for name, info in input_type.model_fields.items() if not info.exclude}
    described |= {name: info.description for name, info in input_type.model_computed_fields.items()}
    return {name: f"## {name}: {text}" if text else f"## {name}" for name, text in described.items()}


def _sections(input: Any) -> dict[str, str | list[str]]:
    """Each field's value by its heading. An input with nothing in any field has none."""
    if not (isinstance(input, BaseModel | Mapping) or is_dataclass(input)):
        if input is None or (isinstance(input, list | tuple) and not input):
            return {}
        raise InvalidInput(
            "A judge reads a Pydantic model, a string, a mapping or a list of pydantic-ai messages, "
            f"not {type(input).__name__}. To judge several inputs, use judge.batch()."
        )
    data = plain_input(input)
    if not isinstance(data, dict):
        data = {"root": data}
    if not any(held.strip() if isinstance(held, str) else held not in (None, [], {}) for held in data.values()):
        return {}
    headings = _headings(type(input)) if isinstance(input, BaseModel) else {}
    return {headings.get(name) or f"## {name}": _value(held) for name, held in data.items()}


def _value(held: Any) -> str | list[str]:
    if isinstance(held, Conversation):
        return _lines(held)
    return [_text(item) for item in held] if isinstance(held, list) else _text(held)


def _text(held: Any) -> str:
    return held if isinstance(held, str) else _dumps(held)


def _lines(state: Mapping[str, Any]) -> list[str]:
    """A conversation, one entry to an item."""
    entries: list[Any] = []
    for name, held in state.items():
        entries += held if name in ("history", "done") else [{"user" if name in ("text", "state") else name: held}]
    return [f"{speaker}: {_text(said)}" for entry in entries for speaker, said in entry.items()]


def _body(value: str | list[str]) -> str:
    return value if isinstance(value, str) else "\n".join(value)


def _joined(sections: Mapping[str, str | list[str]]) -> str:
    return "\n\n".join(
        [f"{heading}\n{_body(value)}" if heading else _body(value) for heading, value in sections.items()]
    )


def _capped(value: str | list[str], cap: int) -> str:
    """About `cap` characters: a list keeps its first and latest items, and text its start and end."""
    text = _body(value)
    if len(text) <= cap:
        return text
    if not isinstance(value, str) and len(value) > 2:
        first, room = len(value) - 1, cap - len(value[0]) - len(value[-1]) - 2
        while first > 2 and room > len(value[first - 1]):
            first -= 1
            room -= len(value[first]) + 1
        text = _body([value[0], f"[... {first - 1} earlier items omitted ...]", *value[first:]])
        if room >= 0:
            return text
    # A word that the cut would split goes whole: half a key could no longer be told for one, and redacted.
    start, end = text[: cap - cap // 2], text[len(text) - cap // 2 :]
    return f"{_whole_words(start[::-1])[::-1]}{_SHORTENED}{_whole_words(end)}"


def _whole_words(text: str) -> str:
    return re.sub(r"^[!-~]{1,300}+(?=[^!-~])", "", text)
