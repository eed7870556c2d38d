"""JSON and JSON Lines, with the line that each row starts on."""

import ast
import json
import re
import warnings
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from ..common.text import one_line
from .faults import Faults, cited
from .table import folded

_encode = json.JSONEncoder(ensure_ascii=False).encode
_GAP = re.compile(r"[\s,\ufeff]*")
_PYTHON_STRING = re.compile(r"""('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")(\s+(?=['"]))?""")


def dumps(data: Any) -> str:
    """JSON on one line, whatever a reader takes for a line end."""
    return one_line(_encode(data))


def json_or_text(text: str) -> Any:
    """What the text says as JSON, or the text itself if it is not JSON."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def cell_data(text: str) -> Any:
    """What a cell says as JSON, or as Python prints a list or a dict, as pandas writes them. Else the text itself."""
    data = json_or_text(text)
    if data is not text or not text.lstrip().startswith(("[", "{")):
        return data
    # NumPy prints no commas, and Python would take the strings for one.
    source = _PYTHON_STRING.sub(lambda found: found[1] + "," * bool(found[2]), text.strip())
    try:
        with warnings.catch_warnings(action="ignore"):
            return json.loads(json.dumps(ast.literal_eval(source)))
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return text


def json_lines(rows: Iterable[Any]) -> bytes:
    return "".join([f"{dumps(row)}\n" for row in rows]).encode()


def json_array(rows: Iterable[Any]) -> bytes:
    return ("[" + ",".join([f"\n  {dumps(row)}" for row in rows]) + "\n]\n").encode()


def json_rows(text: str, known: Collection[str], faults: Faults) -> Iterator[tuple[int, Any]]:
    """The rows of JSON Lines, of an array, or of the one array in an object that wraps them."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    start = _after_gap(text, 0)
    if text.startswith("[", start):
        return _values(text, start + 1, "]", faults, alone=True)
    try:
        first, end = _decode(text, start)
    except (ValueError, RecursionError):
        has_a_row_on_a_line = re.search(r"^\{.*\S", text, re.MULTILINE)
        return _lines(text, faults) if has_a_row_on_a_line else _values(text, start, "", faults)
    if isinstance(first, dict) and _after_gap(text, end) == len(text):
        lists = [key for key, held in first.items() if isinstance(held, list) and held and isinstance(held[0], dict)]
        if len(lists) == 1 and folded(lists[0]) not in known:
            key = re.escape(_encode(lists[0]))
            if found := re.search(rf"{key}\s*:\s*\[", text):
                return _values(text, found.end(), "]", faults)
    return _values(text, start, "", faults) if "\n" in text[start:end] else _lines(text, faults)


def _lines(text: str, faults: Faults) -> Iterator[tuple[int, Any]]:
    for line, content in enumerate(text.split("\n"), 1):
        at = _after_gap(content, 0)
        while at < len(content):
            try:
                row, at = _decode(content, at)
            except (ValueError, RecursionError) as error:
                faults.add(line, _explained(error))
                break
            yield line, row
            at = _after_gap(content, at)


def _values(text: str, at: int, closing: str, faults: Faults, *, alone: bool = False) -> Iterator[tuple[int, Any]]:
    """The values up to the closing bracket. The first that is broken ends them, as the next cannot be found."""
    line, counted = 1, 0
    while text[(at := _after_gap(text, at)) : at + 1] != closing:
        line, counted = line + text.count("\n", counted, at), at
        try:
            row, at = _decode(text, at)
        except (ValueError, RecursionError) as error:
            faults.add(getattr(error, "lineno", line), _explained(error))
            return
        yield line, row
    if alone and (rest := _after_gap(text, at + 1)) < len(text):
        faults.add(text.count("\n", 0, rest) + 1, "More follows the end of the list. Move it inside the brackets.")


def _after_gap(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    assert gap
    return gap.end()


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data = dict(pairs)
    if len(data) < len(pairs):
        repeated = next(key for (key, _), kept in zip(pairs, [*data, None], strict=False) if key != kept)
        raise ValueError(f"the key {cited(repeated)} is given twice")
    return data


def _explained(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"This is not valid JSON ({error.msg.removesuffix(' at')} at character {error.colno}). Fix it."
    reason = "it is nested too deeply" if isinstance(error, RecursionError) else error
    return f"This is not valid JSON ({reason}). Fix it."


_decode = json.JSONDecoder(object_pairs_hook=_unique).raw_decode
