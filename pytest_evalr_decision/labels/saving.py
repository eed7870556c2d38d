"""Writing a dataset so that it loads back equal."""

import re
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ..common.errors import InvalidLabels
from ..common.files import replace_file
from ..common.text import listed, printable
from .columns import Columns
from .escaping import escape, spread
from .evalr_folder import MANIFEST, manifest_bytes
from .faults import Faults, cited
from .formats import JSON, MAX_BYTES, TABLES, write_table
from .identity import QUEUE_ID, canonical, input_cells, version_of
from .json_text import json_array, json_lines
from .loading import examples_in

Record = dict[str, Any]


def save(
    path: Path, records: list[Record], input_type: type | None, verdict_type: type[BaseModel], description: str
) -> None:
    """Write the records to a file, or to a folder as its latest revision."""
    columns = Columns(input_type, verdict_type)
    is_folder = path.is_dir() or not path.suffix
    suffix = ".jsonl" if is_folder else path.suffix.lower()
    if suffix in TABLES:
        data = _table(records, suffix, columns)
    elif suffix in JSON:
        data = json_array(records) if suffix == ".json" else json_lines(records)
    else:
        raise _refusal(path, f"its extension is not one of {listed([*TABLES, *JSON])}. Use one, or none for a folder.")
    _check_loads_back(path, data, suffix, records, columns)
    try:
        if is_folder:
            version = version_of(records)
            replace_file(path / f"{version}.jsonl", data)
            replace_file(path / MANIFEST, manifest_bytes(version, description))
        else:
            replace_file(path, data)
    except OSError as error:
        raise _refusal(path, f"{error.strerror}.") from None


def _table(records: list[Record], suffix: str, columns: Columns) -> bytes:
    rows = [_row(record, columns) for record in records]
    used = {"example.id", *(full for row in rows for full, cell in row.items() if cell)}
    used |= {f"verdict.{name}" for name, field in columns.fields.items() if field.scale}
    if columns.model:
        used |= {full for row in rows[:1] for full in row if full.startswith("input.")}
    names = {full: name for full, name in columns.names.items() if full in used}
    cells = [{name: row.get(full, "") for full, name in names.items()} for row in rows]
    return write_table(suffix, list(names.values()), cells, {})


def _row(record: Record, columns: Columns) -> dict[str, str]:
    """A record's cells by full column name. The row is marked as escaped only if it must be read that way."""
    inputs = record["input"] if columns.model else input_cells(record["input"])
    values = {f"input.{name}": value for name, value in inputs.items()}
    for name, field in columns.fields.items():
        value = field.attribute(record["verdict"])
        values[f"verdict.{name}"] = (
            ("yes" if value else "no") if field.kind == "yes_no" and value is not None else value
        )
    values |= {f"example.{name}": record[name] for name in ("id", "reference", "trace_id")}
    values["example.metadata"] = record["metadata"] or None
    row = {full: escape(value) for full, value in values.items()}
    if re.fullmatch(r"0|[1-9]\d{0,9}", record["id"]):  # A spreadsheet makes it a number, which reads back the same.
        row["example.id"] = record["id"]
    others = [value for full, value in values.items() if not full.startswith("verdict.")]
    all_text = all(value is None or isinstance(value, str) for value in others)
    texts = [value for value in others if isinstance(value, str)]
    cells_stand = not any(cell.startswith("'") for cell in row.values())
    id_stands = record["id"] == record["id"].strip() and not QUEUE_ID.fullmatch(record["id"])
    has_input = any(isinstance(value, str) and value.strip() for value in inputs.values())
    # Lines with delimiters in them might be taken for rows, and text in brackets for a list.
    reads_as_one = not any(cell[:1] == "[" or ("\n" in cell and re.search(r"[,\t](?!\s)", cell)) for cell in texts)
    if not (cells_stand and all_text and id_stands and has_input and reads_as_one and spread(row) == row):
        row["example.escaped"] = "yes"
    return row


def _check_loads_back(path: Path, data: bytes, suffix: str, records: list[Record], columns: Columns) -> None:
    """An input type may dump less than it needs, or change what it is given, and no file can fix that."""
    if len(data) > MAX_BYTES:
        raise _refusal(path, f"it would be over the limit of {MAX_BYTES // 2**20} MB. Save a sample of it.")
    try:
        examples = examples_in(data, suffix, columns, Faults(str(path), path.name), "utf-8") if records else []
    except InvalidLabels as error:
        raise _refusal(path, f"it would not load again. {error}") from None
    loaded = {example.id: example.record() for example in examples}
    for record in records:
        if canonical(loaded.get(record["id"])) != canonical(record):
            other = "save it as .jsonl, or " if suffix in TABLES else ""
            raise _refusal(
                path,
                f"example {cited(record['id'])} would not load back the same. To keep it, {other}give it types that "
                "accept what they dump unchanged.",
            )


def _refusal(path: Path, reason: str) -> InvalidLabels:
    return InvalidLabels(printable(f"The dataset cannot be saved to {path}: {reason}"))
