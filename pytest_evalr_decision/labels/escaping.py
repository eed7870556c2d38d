"""Writing values into cells so that a spreadsheet neither runs nor changes them, and reading them back.

Text that is at risk gets a leading apostrophe, and after it backslash escapes. Anything that is not text is JSON.
"""

import json
import re
from typing import Any

from .json_text import dumps

MAX_CELL = 32_767
"""The most UTF-16 units that a spreadsheet keeps in a cell."""

_PIECE = 16_000
_DIGITS_KEPT = 15
_LONG_NUMBER = "'\\#"
"""Marks a number that a spreadsheet would round. No text starts so, since its backslashes are doubled."""
_CONTINUED = re.compile(r"(.+) \(part (\d+)\)")
# Control characters but tab and newline, what XML or UTF-8 cannot hold, and what xlsx takes for its own escapes.
_FRAGILE = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]|(?<=x[0-9A-Fa-f]{4})_"
_HAS_FRAGILE = re.compile(_FRAGILE).search
_STARTS_A_FORMULA = re.compile(r"[\s=+\-@'\uff1d\uff0b\uff0d\uff20]|#[A-Z]").match
_IN_DATES = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}|[ap]m|[aeptz]"
_IS_RETYPED = re.compile(rf"(?:true|false)\s*|(?=.*\d)(?:[\W\d]|(?:{_IN_DATES})(?![a-z]))+", re.I).fullmatch
_NOT_JSON = object()


def escape(value: Any) -> str:
    """The cell for a JSON value. `None` is an empty one."""
    if value is None:
        return ""
    if isinstance(value, int | float) and sum(map(str.isdigit, repr(value))) > _DIGITS_KEPT:
        return f"{_LONG_NUMBER}{value!r}"
    if not isinstance(value, str):
        return re.sub(_FRAGILE, _spelt, dumps(value))
    if not value or _STARTS_A_FORMULA(value) or _HAS_FRAGILE(value) or _would_be_retyped(value):
        return "'" + re.sub(_FRAGILE, _spelt, value.replace("\\", "\\\\"))
    return value


def unescape(cell: str, *, text: bool = False) -> Any:
    """The value of a cell that `escape` wrote. With `text`, it is known not to be JSON."""
    if not cell:
        return None
    if cell.startswith(_LONG_NUMBER):
        return unescape(cell.removeprefix(_LONG_NUMBER).lstrip("'"), text=text)
    if cell[0] == "'":
        return re.sub(r"\\(?:u([0-9a-f]{4})|\\)", lambda found: chr(int(found[1] or "5c", 16)), cell[1:])
    value = _NOT_JSON if text else _parsed(cell)
    return cell if value is _NOT_JSON else value


def spread(row: dict[str, str]) -> dict[str, str]:
    """The row with each cell that is too long for a spreadsheet continued in columns of its own."""
    pieces = {}
    for name, cell in row.items():
        if len(cell) > _PIECE and len(cell.encode("utf-16-le")) > 2 * MAX_CELL:
            pieces[name] = cell[:_PIECE]
            for part, start in enumerate(range(_PIECE, len(cell), _PIECE), 2):
                pieces[f"{name} (part {part})"] = "'" + cell[start : start + _PIECE]
    return row | pieces


def continuations(names: list[str]) -> list[tuple[int, int]]:
    """Each column that continues another, with that other, in the order in which to join them."""
    index = {name: at for at, name in enumerate(names)}
    parts = [(found, at) for at, name in enumerate(names) if (found := _CONTINUED.fullmatch(name[:300]))]
    return [(at, index[found[1]]) for found, at in sorted(parts, key=lambda p: int(p[0][2])) if found[1] in index]


def rejoin(cells: list[str], continued: list[tuple[int, int]]) -> None:
    """Undo `spread`, in place."""
    for part, first in continued:
        cells[first] += cells[part].removeprefix("'")
        cells[part] = ""


def _would_be_retyped(text: str) -> bool:
    return bool(len(text) <= 60 and _IS_RETYPED(text)) or _parsed(text) is not _NOT_JSON


def _parsed(cell: str) -> Any:
    if cell[0].isalpha() and len(cell) > 20:
        return _NOT_JSON
    try:
        return json.loads(cell.lower() if cell in ("TRUE", "FALSE") else cell)
    except (ValueError, RecursionError):
        return _NOT_JSON


def _spelt(found: re.Match[str]) -> str:
    return f"\\u{ord(found[0]):04x}"
