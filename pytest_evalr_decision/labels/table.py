"""Rows as every file format gives them, and finding the header among them."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

HEADER_SEARCH = 100
"""How many rows from the top the header is looked for in."""


class Table(NamedTuple):
    """A header, and the rows under it with the line that each starts on."""

    line: int
    names: Sequence[str]
    rows: Sequence[tuple[int, list[Any]]]
    above: Sequence[tuple[int, list[str]]] = ()
    """The rows above the header, such as a title."""
    delimiter: str | None = None
    """What separates the cells of a text file, with the space after it if it always has one."""
    more: bool = False
    """Whether the file holds anything beside the table: other sheets, or cells under no column."""


class Retyped(str):
    """A cell that a spreadsheet holds as a date, a formatted number or an error, so that what was typed is lost."""

    __slots__ = ()


def folded(name: str) -> str:
    """A name without its letter case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_\-\ufeff\u200b]+", "", unicodedata.normalize("NFKC", name[:300])).casefold()


def header_score(cells: Sequence[str], known: Collection[str]) -> tuple[int, int]:
    """How much a row looks like the header: by the folded names that it has, then by its width."""
    names = {folded(cell) for cell in cells} - {""}
    return sum(name in known for name in names), len(names)


def header_index(rows: Sequence[Sequence[str]], known: Collection[str]) -> int:
    """The row that is most like the header. When none names a known column, the first with several cells."""
    scores = [header_score(cells, known) for cells in rows]
    ranks = [(found, min(width, 2)) for found, width in scores]
    return ranks.index(max(ranks))
