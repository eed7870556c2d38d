"""An input as the model reads it, with the fields that it was made of."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, Self, TypeAlias

from ..common.passages import field_shares, gist, last_turns
from ..common.text import quoted, shortened
from .conversation import conversation_entries
from .secret_names import name_of
from .secrets import map_text

State: TypeAlias = str | dict[str, Any]
"""What a model is sent: text, or a JSON object for a conversation."""

_dumps = json.JSONEncoder(ensure_ascii=False).encode


class Section(NamedTuple):
    """One field of an input."""

    name: str
    description: str | None
    text: str

    @property
    def heading(self) -> str:
        return f"## {self.name}: {self.description}" if self.description else f"## {self.name}"

    def changed(self, change: Callable[[str], str], under: str) -> "Section":
        """`change` sees the text under its heading or another name, which may be all that marks it as a password."""
        heading = f"{self.heading}\n" if under == self.name else f"## {under}\n"
        if (whole := change(heading + self.text)).startswith(heading):
            return self._replace(text=whole.removeprefix(heading))
        return Section(*map_text(list(self), change))


class RenderedInput(NamedTuple):
    """The state, and the sections that make it up. Plain text and conversations have none."""

    state: State
    sections: tuple[Section, ...] = ()
    shortened: bool = False
    verbatim: str | None = None
    """The text with its messages as JSON, ids and all, if it holds any. Format 1 has recordings of that."""

    @classmethod
    def of_sections(cls, sections: Iterable[Section], *, shortened: bool = False) -> Self:
        parts = tuple(sections)
        return cls("\n\n".join([f"{part.heading}\n{part.text}" for part in parts]), parts, shortened)

    @property
    def text(self) -> str:
        """The state as people read it."""
        return state_text(self.state)

    @property
    def excerpt(self) -> str:
        """The part that matters, on one line."""
        text = self.state if isinstance(self.state, str) else ""
        return gist(text, [(part.name, part.text) for part in self.sections], self.turns, 140)

    @property
    def turns(self) -> list[tuple[str, str]]:
        """A conversation's speakers, each with its text."""
        return [] if isinstance(self.state, str) else _turns(self.state)

    def quotation(self, length: int = 2000) -> list[str]:
        """The part that matters, as lines for a failure."""
        if self.sections:
            shares = field_shares([(part.name, part.text) for part in self.sections], length)
            parts = zip(self.sections, shares, strict=True)
            text = "\n\n".join([f"{part.heading}\n{shortened(part.text, share)}" for part, share in parts])
        elif isinstance(self.state, str):
            return quoted(self.state, length)
        else:
            text = "\n".join(last_turns(self.turns, length))
        return quoted(text, len(text))

    def turn_offsets(self) -> list[list[Any]]:
        """Each turn's speaker, and where what it says starts and ends in the text."""
        return _offsets([(speaker, f"{speaker}: ", said) for speaker, said in self.turns], "\n")

    def offsets(self) -> list[list[Any]]:
        """Each section's name, and where its value starts and ends in the text."""
        return _offsets([(part.name, f"{part.heading}\n", part.text) for part in self.sections], "\n\n")

    def with_text_changed(self, change: Callable[[str], str]) -> "RenderedInput":
        """The whole state, changed. The sections stay if the same change to each of them gives that state."""
        state = map_text(self.state, change)
        if state == self.state:
            return self
        texts = {part.name: part.text for part in self.sections}
        parts = [part.changed(change, name_of(part.name, texts)) for part in self.sections]
        by_section = self.of_sections(parts, shortened=self.shortened)
        return by_section if by_section.state == state else RenderedInput(state, (), self.shortened)


def state_text(state: State) -> str:
    return state if isinstance(state, str) else "\n".join(conversation_lines(state))


def conversation_lines(state: Mapping[str, Any]) -> list[str]:
    """A conversation, one entry to an item."""
    return [f"{speaker}: {said}" for speaker, said in _turns(state)]


def _turns(state: Mapping[str, Any]) -> list[tuple[str, str]]:
    return [(speaker, value_text(said)) for speaker, said in conversation_entries(state)]


def _offsets(parts: Iterable[tuple[str, str, str]], separator: str) -> list[list[Any]]:
    """Each part is a name, the heading that is written for it, and its text."""
    found, position = [], 0
    for name, heading, text in parts:
        start = position + len(heading)
        found.append([name, start, start + len(text)])
        position = start + len(text) + len(separator)
    return found


def value_text(value: Any) -> str:
    """A string as it is, and anything else as JSON."""
    return value if isinstance(value, str) else _dumps(value)
