"""From an input to the state that the model judges."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from pydantic import BaseModel

from ..common.errors import InvalidInput, InvalidUse
from ..common.text import compact_json
from .arrays import is_row, plain_array
from .coercion import coerced
from .content import body, content_of, descriptions, joined
from .plain_data import plain_input
from .refusals import fault_in_text, is_mock, refusal
from .rendered import RenderedInput, Section, State, conversation_lines

InputT = TypeVar("InputT")

Formatter: TypeAlias = Callable[[InputT], State]
"""Any function from an input to the text to judge."""

_SHORTENED = "[... shortened ...]"


class FormattedText(str):
    """What `InputFormatter` returns for text, so that a formatter which only calls it keeps the sections too."""

    rendered: RenderedInput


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
        rendered = self.render(input)
        if not isinstance(rendered.state, str):
            return rendered.state
        text = FormattedText(rendered.state)
        text.rendered = rendered
        return text

    def render(self, input: Any, /) -> RenderedInput:
        """The state with its sections."""
        content, verbatim = content_of(input)
        rendered = joined(content, body) if isinstance(content, list) else RenderedInput(content)
        text = rendered.state
        size = self.count_tokens(text if isinstance(text, str) else compact_json(text))
        if size <= self.max_tokens:
            return rendered if verbatim is None else rendered._replace(verbatim=verbatim)
        if not self.shorten:
            raise InvalidInput(
                f"The input is too long: about {size:,} tokens, and the limit is {self.max_tokens:,}. Judge a part "
                "of it, or leave its middle out with formatter=InputFormatter(shorten=True)."
            )
        if isinstance(content, list):
            longest = max(len(part.text) for part in rendered.sections)
            return self._shortened(longest, lambda cap: joined(content, lambda value: _capped(value, cap)))
        value = text if isinstance(text, str) else conversation_lines(text)
        return self._shortened(len(rendered.text), lambda cap: RenderedInput(_capped(value, cap)))

    def _shortened(self, longest: int, capped: Callable[[int], RenderedInput]) -> RenderedInput:
        """Cap every field at the largest length that fits, so that the largest are cut first and the small stay."""
        low, high, best = 0, longest, None
        while low <= high:
            cap = (low + high) // 2
            rendered = capped(cap)
            if self.count_tokens(rendered.text) <= self.max_tokens:
                best, low = rendered, cap + 1
            else:
                high = cap - 1
        if best is None:
            raise InvalidInput(f"The input's headings alone pass the limit of {self.max_tokens:,} tokens. Raise it.")
        return best._replace(shortened=True)


def input_model(input_type: object) -> type[BaseModel] | None:
    """The input type if it is a Pydantic model. Any other, such as `str` or a list of messages, has no fields."""
    return input_type if isinstance(input_type, type) and issubclass(input_type, BaseModel) else None


def render(input: Any, input_type: type[BaseModel] | None, formatter: Formatter[Any]) -> RenderedInput:
    """One input as the model reads it.

    Raises:
        InvalidInput: It is empty, too long or not of the judge's input type.
    """
    if input_type is not None and not isinstance(input, input_type):
        input = coerced(plain_array(input) if is_row(input) else input, input_type)
    rendered = formatter.render(input) if type(formatter) is InputFormatter else _rendered(formatter(input))
    state = rendered.state
    if not isinstance(state, str | dict):
        raise InvalidInput(f"The formatter returned {type(state).__name__}; it must return the text to judge.")
    if not (state.strip() if isinstance(state, str) else any(state.values())):
        raise InvalidInput("The input is empty, so there is nothing to judge. Check what the application returned.")
    text = state if isinstance(state, str) else compact_json(state)
    if fault := fault_in_text(text):
        raise InvalidInput(refusal((), fault))
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InvalidInput("The input is not valid Unicode: it holds a lone surrogate. Decode it properly.") from None
    return rendered


def _rendered(state: Any) -> RenderedInput:
    """What a formatter of the user's returned."""
    if isinstance(state, FormattedText):
        return state.rendered
    return RenderedInput(plain_input(state, judged=True) if isinstance(state, dict) or is_mock(state) else state)


def describe_rendering(input_type: type[BaseModel] | None, formatter: Formatter[Any]) -> list[Any]:
    """What decides how inputs are rendered, as far as it can be told without an input or a formatter's code."""
    described = descriptions(input_type) if input_type else {}
    headings = [Section(name, description, "").heading for name, description in described.items()]
    if type(formatter) is InputFormatter:
        return [headings, formatter.max_tokens if formatter.shorten else None]
    return [headings, "custom"]


def describe_code(formatter: Formatter[Any]) -> list[str]:
    """A formatter's name and the strings in its code. Bytecode would differ between versions of Python."""
    if type(formatter) is InputFormatter:
        return []
    constants = list(getattr(getattr(formatter, "__code__", None), "co_consts", ()))
    for constant in constants:
        constants += getattr(constant, "co_consts", ())
    words = {constant for constant in constants if isinstance(constant, str)}
    return [getattr(formatter, "__name__", type(formatter).__name__), *sorted(words)]


def _capped(value: str | list[str], cap: int) -> str:
    """About `cap` characters: a list keeps its first and latest items, and text its start and end."""
    text = body(value)
    if len(text) <= cap:
        return text
    if not isinstance(value, str) and len(value) > 2:
        first, room = len(value) - 1, cap - len(value[0]) - len(value[-1]) - 2
        while first > 2 and room > len(value[first - 1]):
            first -= 1
            room -= len(value[first]) + 1
        text = body([value[0], f"[... {first - 1} earlier items omitted ...]", *value[first:]])
        if room >= 0:
            return text
    # A word that the cut would split goes whole: half a key could no longer be told for one, and redacted.
    start, end = text[: cap - cap // 2], text[len(text) - cap // 2 :]
    return f"{_whole_words(start[::-1])[::-1]}{_SHORTENED}{_whole_words(end)}"


def _whole_words(text: str) -> str:
    return re.sub(r"^[!-~]{1,300}+(?=[^!-~])", "", text)
