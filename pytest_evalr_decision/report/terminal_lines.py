"""Lines for the terminal: printable, wrapped, and as many as the verbosity asks for."""

from __future__ import annotations

import re
import textwrap
from typing import TYPE_CHECKING, TypeVar

from ..common.text import printable

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

_T = TypeVar("_T")

# What must stay on one line: a quotation in backticks, a command, and a figure with its words.
_UNBROKEN = (
    r"`[^`]+`|\b(?:pytest|pip install)(?: +[-'\"]\S+)+"
    r"|\(needs [^)]+\)|\bcost \S+|\bcoverage \S+ -> \S+|(?<!\S)\d[\d,]* [a-z]+"
)


class Lines:
    def __init__(self, verbosity: int, width: int) -> None:
        self.lines: list[tuple[str, dict[str, bool]]] = []
        self.quiet = verbosity < 0
        self.verbose = verbosity > 0
        self.most = 3 if verbosity <= 0 else 20 if verbosity == 1 else 1000
        self.width = max(width, 20)

    def add(self, text: str, depth: int = 0, style: str | None = None) -> None:
        """Add one line, wrapped."""
        line = "  " * depth + printable(text).replace("\n", r"\n")
        self.lines.extend((piece, {style: True} if style else {}) for piece in _wrapped(line, self.width))

    def block(self, text: str, depth: int = 0, style: str | None = None) -> None:
        """Add text that has lines of its own."""
        for line in text.strip("\n").split("\n"):
            self.add(line, depth if line else 0, style)

    def first(self, items: Sequence[_T], depth: int) -> Iterator[_T]:
        """As many of the items as the verbosity allows, and then a line for the rest."""
        yield from items[: self.most]
        if len(items) > self.most:
            self.more(len(items) - self.most, depth)

    def more(self, count: int, depth: int) -> None:
        hint = "-vv lists more" if self.verbose else "-v lists more"
        self.add(f"and {count:,} more" + (f" ({hint})" if self.most < 1000 else ""), depth)


def _wrapped(line: str, width: int) -> list[str]:
    if len(line) <= width:
        return [line]
    glued = re.sub(_UNBROKEN, lambda match: match[0].replace(" ", "\0"), line)
    indent = " " * (len(line) - len(line.lstrip(" ")))
    wrapper = textwrap.TextWrapper(width, indent, f"{indent}    ", break_long_words=False, break_on_hyphens=False)
    pieces = wrapper.wrap(glued.lstrip(" "))
    return [piece.replace("\0", " ") for piece in pieces]
