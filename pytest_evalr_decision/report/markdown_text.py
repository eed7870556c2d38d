"""Markdown's tables, and users' text as code."""

import re
from collections.abc import Iterable, Sequence

from ..common.text import excerpt, printable


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table. A head that ends in a colon is of a column of numbers."""
    rules = ["---:" if head.endswith(":") else "---" for head in heads]
    lines = [[head.rstrip(":") for head in heads], rules, *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def code(text: str, length: int = 100) -> str:
    line = excerpt(text, length)
    fence, pad = _fence(line, 1), " " if "`" in line else ""
    return f"{fence}{pad}{line}{pad}{fence}" if line else ""


def fenced(text: str, length: int = 2500) -> str:
    text = printable(text.strip("\n"))
    if len(text) > length:
        text = f"{text[:length]}\n[... {len(text) - length:,} characters not shown]"
    fence = _fence(text, 3)
    return f"{fence}text\n{text}\n{fence}"


def _fence(text: str, least: int) -> str:
    """More backticks than the text has in a row."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
