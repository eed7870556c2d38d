"""From a path to its bytes, its text and its table, and from a table to bytes."""

import codecs
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from .delimited import read_delimited, write_delimited
from .escaping import spread
from .faults import Faults
from .table import Table
from .workbook import read_workbook, write_workbook

MAX_BYTES = 256 * 2**20
TABLES = (".csv", ".tsv", ".xlsx")
JSON = (".json", ".jsonl", ".ndjson")

_DELIMITER = {".csv": ",", ".tsv": "\t"}
_ENCODINGS = ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp932", "gb18030", "cp949")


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


def decode(data: bytes, faults: Faults) -> str:
    if b"\0" not in data[:4] and not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        try:
            return data.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            # Read as Windows-1252, the lines that are UTF-8 would be garbled without a word.
            if any(not line.isascii() and "\ufffd" not in line for line in data.decode(errors="replace").split("\n")):
                line = data.count(b"\n", 0, error.start) + 1
                raise faults.refusal(f"line {line} is not UTF-8, though others are. Type that line again.") from None
    import chardet

    try:
        return data.decode(
            chardet.detect(data, include_encodings=_ENCODINGS, prefer_superset=True)["encoding"] or "utf-8"
        )
    except UnicodeDecodeError:
        raise faults.refusal(
            "it is not text in UTF-8, UTF-16 or Windows-1252. Check its extension, or save it again as UTF-8."
        ) from None


def read_table(data: bytes, suffix: str, known: Collection[str], faults: Faults) -> Table:
    """The table in a file. `known` has the folded names by which its header is recognised."""
    if suffix != ".xlsx":
        return read_delimited(decode(data, faults), _DELIMITER[suffix], known, faults)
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
