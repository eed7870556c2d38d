"""The label queue: judged outputs in a file that a person fills in and `labels=` reads back."""

import glob
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..common.errors import InvalidLabels, InvalidUse
from ..common.files import replace_file
from ..common.records import Record
from ..common.text import digest, listed, printable
from .escaping import continuations, escape, rejoin, unescape
from .faults import Faults
from .formats import TABLES, decode, read_bytes, read_table, write_table
from .identity import QUEUE_ID, canonical, fingerprint
from .json_text import json_lines, json_rows
from .page import MARKER, labelling_page
from .picking import Form, Queue, pick

SUFFIXES = (*TABLES, ".jsonl", ".html")


def check_queue_path(path: Path) -> None:
    """Make sure that a queue can be written there, and that no one's work would be lost.

    Raises:
        InvalidUse: The extension is unknown, the place cannot be written, or the file or one of its per-judge siblings
            is anything but a queue that nobody has filled in.
    """
    if path.suffix.lower() not in SUFFIXES:
        raise _refusal(path, f"its extension is not one of {listed(SUFFIXES)}. Use one of those.")
    try:
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise _refusal(path, f"{folder} is not a folder that can be written to. Name another place.")
        siblings = path.parent.glob(f"{glob.escape(path.stem)}.*{path.suffix}")
        for file in (path, *sorted(siblings)):
            if file.exists():
                _check_unfilled(file)
    except OSError as error:
        raise _refusal(path, f"{error.strerror}. Name another place.") from None


def write_queue(path: Path, records: Sequence[Record], project: str = "") -> list[tuple[Path, int]]:
    """Write the judged outputs that have no label, one file for each judge. A page needs the project's name.

    Returns:
        The files written, each with its number of rows. A judge with nothing to label gets no file, but the queue
        that it had before is emptied.

    Raises:
        InvalidUse: As `check_queue_path`, and then nothing is written.
    """
    queues = pick(records)
    files = []
    for queue, suffix in zip(queues, _suffixes([queue.form for queue in queues]), strict=True):
        file = path.with_name(f"{path.stem}{suffix}{path.suffix}")
        if queue.outputs or os.path.lexists(file):
            files.append((file, len(queue.outputs), _content(path.suffix.lower(), queue, project, suffix)))
    check_queue_path(path)
    for file, _, content in files:
        try:
            replace_file(file, content)
        except OSError as error:
            raise _refusal(file, f"{error.strerror}. Close it if it is open, or name another place.") from None
    return [(file, rows) for file, rows, _ in files]


def _suffixes(forms: list[Form]) -> list[str]:
    """What each judge's file has before its extension."""
    if len(forms) == 1:
        return [""]
    names = [re.sub(r"[^\w+-]+", "-", form.judge)[:40] for form in forms]
    counts = Counter(name.casefold() for name in names)
    marks = [
        f"-{digest(canonical(form), 6)}" * (counts[name.casefold()] > 1)
        for form, name in zip(forms, names, strict=True)
    ]
    return [f".{name}{mark}" for name, mark in zip(names, marks, strict=True)]


def _content(extension: str, queue: Queue, project: str, suffix: str) -> bytes:
    form, outputs, names = queue.form, queue.outputs, queue.form.columns
    filled = [name for name in form.inputs if any(name in output.cells for output in outputs)]
    labels = [names[f"verdict.{name}"] for name in form.options]
    header = [names["example.id"], *(names[f"input.{name}"] for name in filled), *labels, names["example.picked"]]
    rows = [
        dict(
            zip(header, [output.id, *map(output.cells.get, filled), *[None] * len(labels), output.picked], strict=True)
        )
        for output in outputs
    ]
    if extension == ".html":
        return labelling_page(queue, rows, project, suffix)
    if extension == ".jsonl":
        return json_lines(rows)
    choices = {label: _choices(form, name) for label, name in zip(labels, form.options, strict=True)}
    return write_table(
        extension, header, [{name: escape(value) for name, value in row.items()} for row in rows], choices
    )


def _choices(form: Form, name: str) -> list[str]:
    if form.kinds[name] == "yes_no":
        return ["yes", "no"]
    single = form.kinds[name] in ("choice", "rubric")
    return ["none" if option is None else str(option) for option in form.options[name] if single]


def _check_unfilled(path: Path) -> None:
    """A row's id is the hash of its filled cells, so whatever a person has added shows, in any column."""
    faults = Faults(str(path), path.name)
    try:
        rows = list(_rows(path, faults))
        faults.check()
    except InvalidLabels:
        rows = [(1, {})]
    for line, row in rows:
        id = row.pop("example.id" if "example.id" in row else "id", None)
        row.pop("example.picked" if "example.picked" in row else "picked", None)
        queued = QUEUE_ID.fullmatch(str(id))
        if not queued:
            raise _refusal(path, "it exists, is not a label queue and may hold labels. Name another file, or move it.")
        if queued[2] != fingerprint({name.removeprefix("input."): value for name, value in row.items()}):
            raise _refusal(
                path,
                f"it holds someone's labels or edits ({faults.place(line)}), which would be lost. Add its rows to "
                "your labels and delete it, or name another file.",
            )


def _rows(path: Path, faults: Faults) -> Iterator[tuple[int, dict[str, Any]]]:
    """Everything that the file holds, as rows."""
    data, suffix = read_bytes(path, faults), path.suffix.lower()
    if suffix == ".html":  # A page keeps its labels in the browser, and saves them as another file.
        if data.strip() and MARKER.encode() not in data[:500]:
            raise faults.refusal("it is another page.")
    elif suffix == ".jsonl":
        for line, row in json_rows(decode(data, faults), (), faults):
            yield line, row if isinstance(row, dict) else {}
    elif data.strip():
        table = read_table(data, suffix, ("id", "picked", "example.id", "example.picked"), faults)
        names = list(table.names)
        if table.line > 1 or table.more or not {"picked", "example.picked"} & set(names):
            raise faults.refusal("it is not as the queue wrote it.")
        continued = continuations(names)
        for line, cells in table.rows:
            cells += [""] * (len(names) - len(cells))
            rejoin(cells, continued)
            named = [*names, *map(str, range(len(names), len(cells)))]
            if row := {name: unescape(cell) for name, cell in zip(named, cells, strict=True) if cell}:
                yield line, row


def _refusal(path: Path, reason: str) -> InvalidUse:
    return InvalidUse(printable(f"The label queue cannot be written to {path}: {reason}"))
