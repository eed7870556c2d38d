"""From a path to examples."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

from ..common.errors import InvalidUse
from ..common.garbage import rarely_collecting
from ..common.text import listed, suggestion
from .columns import Columns
from .evalr_folder import find_revision
from .example import Example
from .faults import Faults
from .formats import JSON, TABLES, decode, read_bytes, read_table
from .joining import joined
from .json_text import json_rows
from .rows import RowReader


class Loaded(NamedTuple):
    name: str
    description: str
    paths: tuple[Path, ...]
    examples: list[Example[Any, Any]]
    notes: list[str]


@rarely_collecting()
def load(paths: Sequence[Path], columns: Columns, encoding: str | None) -> Loaded:
    """Read labels files or evalr datasets, and join their rows. The first gives its name to the whole."""
    names = [path.name for path in paths]
    files = [_load(path, columns, encoding, full_name=names.count(path.name) > 1) for path in paths]
    found = tuple(path for file in files for path in file.paths)
    # A browser numbers a file that is saved again, and both copies would count as people.
    if not 0 < len(found) == len({re.sub(r" ?\(\d+\)(?=\.\w+$)", "", str(path)) for path in found}):
        raise InvalidUse(
            f"A list of labels files names each person's file once, and this is [{listed(paths)}]. Keep the newest "
            "copy of each, under a name of its own."
        )
    if len(files) == 1:
        return files[0]
    examples = joined([file.examples for file in files], columns.verdict_type)
    return files[0]._replace(paths=found, examples=examples, notes=[note for file in files for note in file.notes])


def _load(path: Path, columns: Columns, encoding: str | None, *, full_name: bool) -> Loaded:
    if not os.path.exists(path):  # noqa: PTH110 - Unlike `Path.exists`, it does not raise for an impossible name.
        nearby = [other.name for other in path.parent.iterdir()] if os.access(path.parent, os.R_OK | os.X_OK) else []
        raise Faults(str(path)).refusal(f"there is no such file.{suggestion(path.name, nearby) or ' Check the path.'}")
    revision = find_revision(path)
    file = revision.file if revision else path
    faults = Faults(str(file), f"{file.parent.name}/{file.name}" if full_name else file.name)
    if file.suffix.lower() not in (*TABLES, *JSON):
        raise faults.refusal(f"its extension is not one of {listed([*TABLES, *JSON])}. Save it as one of those.")
    examples = examples_in(read_bytes(file, faults), file.suffix.lower(), columns, faults, encoding)
    if not examples:
        raise faults.refusal("it has no rows. Add a header, and under it a labelled row for each example.")
    queued = all("picked" in example.metadata for example in examples)
    if not (queued or any(example.labels or example.ties for example in examples)):
        labels = [columns.names[f"verdict.{name}"] for name, field in columns.fields.items() if field.scale]
        raise faults.refusal(
            f"no row is labelled. Fill in at least one of {listed(labels)}, or name their columns with columns=."
        )
    if revision:
        folder = file.parent.resolve()
        return Loaded(folder.name, revision.description, (folder,), examples, faults.notes)
    return Loaded(path.stem, "", (path.resolve(),), examples, faults.notes)


def examples_in(
    data: bytes, suffix: str, columns: Columns, faults: Faults, encoding: str | None
) -> list[Example[Any, Any]]:
    """The examples in a file's content."""
    reader = RowReader(columns, faults)
    if suffix in JSON:
        reader.read_objects(json_rows(decode(data, faults, encoding), columns.known, faults))
    elif any((table := read_table(data, suffix, columns.known, faults, encoding)).names):
        reader.read_table(table)
    return reader.examples()


def examples_of_records(
    name: str, records: Iterable[Mapping[str, Any]], input_type: type | None, verdict_type: type[BaseModel]
) -> list[Example[Any, Any]]:
    reader = RowReader(Columns(input_type, verdict_type), Faults(f"the records of {name!r}", "record"))
    reader.read_objects(enumerate(records, 1))
    return reader.examples(placed=False)
