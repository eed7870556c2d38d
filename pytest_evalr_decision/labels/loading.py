"""From a path to examples."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

from ..common.text import listed, suggestion
from .columns import Columns
from .evalr_folder import find_revision
from .example import Example
from .faults import Faults
from .formats import JSON, TABLES, decode, read_bytes, read_table
from .json_text import json_rows
from .rows import RowReader


class Loaded(NamedTuple):
    name: str
    description: str
    path: Path
    examples: list[Example[Any, Any]]


def load(path: Path, input_type: type | None, verdict_type: type[BaseModel], renamed: Mapping[str, str]) -> Loaded:
    """Read a labels file or an evalr dataset."""
    columns = Columns(input_type, verdict_type, renamed)
    if not os.path.exists(path):  # noqa: PTH110 - Unlike `Path.exists`, it does not raise for an impossible name.
        nearby = [other.name for other in path.parent.iterdir()] if os.access(path.parent, os.R_OK | os.X_OK) else []
        raise Faults(str(path)).refusal(f"there is no such file.{suggestion(path.name, nearby) or ' Check the path.'}")
    revision = find_revision(path)
    file = revision.file if revision else path
    faults = Faults(str(file), file.name)
    if file.suffix.lower() not in (*TABLES, *JSON):
        raise faults.refusal(f"its extension is not one of {listed([*TABLES, *JSON])}. Save it as one of those.")
    examples = examples_in(read_bytes(file, faults), file.suffix.lower(), columns, faults)
    if not examples:
        raise faults.refusal("it has no rows. Add a header, and under it a labelled row for each example.")
    queued = all("picked" in example.metadata for example in examples)
    if not (queued or any(example.labels for example in examples)):
        labels = [columns.names[f"verdict.{name}"] for name, field in columns.fields.items() if field.scale]
        raise faults.refusal(f"no row is labelled. Fill in at least one of {listed(labels)}.")
    if revision:
        folder = file.parent.resolve()
        return Loaded(folder.name, revision.description, folder, examples)
    return Loaded(path.stem, "", path.resolve(), examples)


def examples_in(data: bytes, suffix: str, columns: Columns, faults: Faults) -> list[Example[Any, Any]]:
    """The examples in a file's content."""
    reader = RowReader(columns, faults)
    if suffix in JSON:
        reader.read_objects(json_rows(decode(data, faults), columns.known, faults))
    elif any((table := read_table(data, suffix, columns.known, faults)).names):
        reader.read_table(table)
    return reader.examples()


def examples_of_records(
    name: str, records: Iterable[Mapping[str, Any]], input_type: type | None, verdict_type: type[BaseModel]
) -> list[Example[Any, Any]]:
    reader = RowReader(Columns(input_type, verdict_type, {}), Faults(f"the records of {name!r}", "record"))
    reader.read_objects(enumerate(records, 1))
    return reader.examples(placed=False)
