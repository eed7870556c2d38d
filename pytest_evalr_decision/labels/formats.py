"""From a path to its bytes, its text and its table, and from a table to bytes."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import chardet

from .delimited import read_delimited, write_delimited
from .escaping import spread
from .faults import Faults
from .table import Table
from .workbook import read_workbook, write_workbook

MAX_BYTES = 256 * 2**20
TABLES = (".csv", ".tsv", ".xlsx")
JSON = (".json", ".jsonl", ".ndjson")

_DELIMITER = {".csv": ",", ".tsv": "\t"}
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_ENCODINGS = (*_UNICODE, "cp1250", "cp1251", "cp1252", "cp932", "gb18030", "cp949", "mac-roman")


def read_bytes(path: Path, faults: Faults) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise faults.refusal("it is not a regular file.")
        if (size := path.stat().st_size) > MAX_BYTES:
            raise faults.refusal(
                f"the file has {size / 2**20:,.0f} MB, and the limit is {MAX_BYTES // 2**20} MB. Keep a sample of it."
            )
        return path.read_bytes()
    except OSError as error:
        raise faults.refusal(f"{error.strerror}.") from None


def decode(data: bytes, faults: Faults, encoding: str | None = None) -> str:
    """The file's text, in the encoding given or else the one that chardet finds."""
    name = encoding or chardet.detect(data, max_bytes=MAX_BYTES, include_encodings=_ENCODINGS)["encoding"] or "utf-8"
    if not (encoding or name.lower() in _UNICODE):
        faults.note(
            f"it is not UTF-8, and was read as {name}, a guess. Save it as UTF-8, or give Dataset.load encoding=."
        )
    try:
        return data.decode(name)
    except LookupError:
        raise faults.refusal(f"Python knows no text encoding {name!r}. Give encoding= one such as 'cp1252'.") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise faults.refusal(
            f"line {line} is not text in {name.upper()}. Check the file's extension, save it again as UTF-8, or give "
            "Dataset.load its encoding=."
        ) from None


def read_table(data: bytes, suffix: str, known: Collection[str], faults: Faults, encoding: str | None = None) -> Table:
    """The table in a file. `known` has the folded names by which its header is recognised."""
    if suffix != ".xlsx":
        return read_delimited(decode(data, faults, encoding), _DELIMITER[suffix], known, faults)
    return read_workbook(data, MAX_BYTES, known, faults)


def write_table(
    suffix: str, names: Sequence[str], rows: Sequence[dict[str, str]], choices: Mapping[str, Sequence[str]]
) -> bytes:
    """A file of escaped cells. A workbook offers the `choices` of a column in a drop-down list."""
    rows = [spread(row) for row in rows]
    names = list(dict.fromkeys([*names, *(name for row in rows for name in row)]))
    cells = [[row.get(name, "") for name in names] for row in rows]
    if suffix != ".xlsx":
        return write_delimited(names, cells, _DELIMITER[suffix])
    return write_workbook(names, cells, choices)
