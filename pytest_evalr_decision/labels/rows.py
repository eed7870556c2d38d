"""From rows to examples."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from ..common.errors import InvalidInput
from ..common.text import suggestion
from .columns import Columns, Layout, is_misspelling
from .escaping import rejoin, unescape
from .example import TRACE_ID, Example, read_example
from .faults import Fault, Faults, cited
from .identity import QUEUE_ID, canonical, fingerprint, input_cells, input_data, input_key
from .inputs import ModelReader, untyped_input
from .table import Table
from .values import UNLABELLED, LabelReader
from .verdicts import verdict_data

_RECORD_KEYS = frozenset({"id", "input", "verdict", "reference", "trace_id", "metadata"})
_PICKED = ("random", "unsure")


class _Row(NamedTuple):
    line: int
    id: str
    input: Any
    values: dict[str, Any]
    rest: dict[str, Any]


class RowReader:
    """Reads the rows of one file, and notes what is wrong with them."""

    def __init__(self, columns: Columns, faults: Faults) -> None:
        self._columns, self._faults = columns, faults
        self._model = ModelReader(columns.model) if columns.model else None
        self._readers = {name: LabelReader(field) for name, field in columns.fields.items()}
        self._groups = {".".join(f.path[:depth]) for f in columns.fields.values() for depth in range(1, len(f.path))}
        fields = [name for full, name in columns.names.items() if not full.startswith("example.")]
        self._own_names = {name.partition(".")[0] for name in fields}
        self._lines: dict[str, int] = {}
        self._rows: list[_Row] = []

    def read_table(self, table: Table) -> None:
        """Read cells of text under a header."""
        layout = self._columns.layout(table.names, table.line, self._faults, sparse=False)
        width = len(table.names)
        id_at, escaped_at = layout.example.get("id"), layout.example.get("escaped")
        for line, cells in table.rows:
            if len(cells) > width and any(cell.strip() for cell in cells[width:]):
                self._faults.add(
                    line,
                    f"The row has {len(cells)} cells, and the header {width}. Put a cell that has the delimiter in it "
                    "in double quotes, or give the last column a name.",
                )
            elif cells != table.names:  # The header is repeated when one file is pasted under another.
                cells += [""] * (width - len(cells))
                saved = escaped_at is not None and cells[escaped_at] == "yes"
                if saved or (id_at is not None and QUEUE_ID.fullmatch(cells[id_at].strip())):
                    self._read(line, layout, self._unescaped(layout, cells), whole=saved)
                else:
                    self._read(line, layout, [cell or None for cell in cells], whole=False)

    def read_objects(self, objects: Iterable[tuple[int, Any]]) -> None:
        """Read JSON objects, which are flat rows or records."""
        layouts: dict[tuple[str, ...], Layout] = {}
        for line, row in objects:
            if not isinstance(row, Mapping):
                self._faults.add(line, f"A row must be an object with a key for each column, not {cited(row)}.")
            elif row:
                flat = dict(self._flattened(line, row))
                if (names := tuple(flat)) not in layouts:
                    layouts[names] = self._columns.layout(names, line, self._faults, sparse=True)
                self._read(line, layouts[names], list(flat.values()), whole=row.keys() >= _RECORD_KEYS)
        seen = dict.fromkeys(name for names in layouts for name in names)
        found = {f"verdict.{name}" for layout in layouts.values() for name in layout.labels}
        for full in self._columns.renamed:
            if layouts and full.startswith("verdict.") and full not in found:
                self._faults.add(1, self._columns.missing(full, seen))

    def examples(self, *, placed: bool = True) -> list[Example[Any, Any]]:
        """The examples of every row read.

        Raises:
            InvalidLabels: Some rows had faults.
        """
        self._faults.check()
        ids, verdict_type, place = self._derived_ids(), self._columns.verdict_type, self._faults.place
        return [
            read_example(id or ids[at], input, verdict_type, values, place(line) if placed else None, rest)
            for at, (line, id, input, values, rest) in enumerate(self._rows)
        ]

    def _derived_ids(self) -> dict[int, str]:
        """An id for each row that has none. Identical inputs are numbered by their labels, not by their order."""
        twins: dict[str, list[int]] = {}
        for at, row in enumerate(self._rows):
            if not row.id:
                twins.setdefault(input_key(row.input), []).append(at)
        ids = {}
        for key, places in twins.items():
            if len(places) > 1:
                places.sort(key=lambda at: self._content(self._rows[at]))
            number = 1
            for at in places:
                while (id := key if number == 1 else f"{key}-{number}") in self._lines:
                    number += 1
                ids[at], number = id, number + 1
        return ids

    def _content(self, row: _Row) -> str:
        return canonical([verdict_data(self._columns.verdict_type, row.values), row.rest])

    def _unescaped(self, layout: Layout, cells: list[str]) -> list[Any]:
        rejoin(cells, layout.continued)
        texts = self._model.text_fields if self._model else ()
        typed = {at for name, at in layout.inputs.items() if name not in texts}
        typed |= {at for name, at in layout.example.items() if name in ("reference", "metadata")}
        typed |= {at for name, at in layout.labels.items() if self._columns.fields[name].kind == "other"}
        return [unescape(cell, text=at not in typed) for at, cell in enumerate(cells)]

    def _flattened(self, line: int, row: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
        """The object's values by column name."""
        whole = row.keys() >= _RECORD_KEYS
        is_record = "input" in row and (row.keys() <= _RECORD_KEYS or isinstance(row.get("verdict"), Mapping))
        for key, value in row.items():
            key, nested = str(key), isinstance(value, Mapping)
            structural = whole or key not in self._own_names or (nested and key in value)
            if key == "input" and structural and self._model and nested:
                yield from ((f"input.{name}", held) for name, held in value.items())
            elif key == "input" and whole:
                yield "input.input", value
            elif key == "verdict" and structural and (nested or value is None):
                yield from self._nested("verdict.", value or {})
            elif key in _RECORD_KEYS - {"input", "verdict"} and (whole or is_record) and structural:
                yield f"example.{key}", value
            elif key in self._groups and (nested or value is None):
                yield from self._nested(f"{key}.", value or {})
            elif key in self._own_names or not (meant := _meant(key, row) if "input" in row and nested else None):
                yield key, None if value == "" and key in self._readers else value
            else:
                self._faults.add(line, f"Did you mean {meant!r}? Rename it.", key)

    def _nested(self, prefix: str, data: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
        for key, value in data.items():
            name = f"{prefix}{key}"
            if name.removeprefix("verdict.") in self._groups and (value is None or isinstance(value, Mapping)):
                yield from self._nested(f"{name}.", value or {})
            else:
                yield name, value

    def _read(self, line: int, layout: Layout, cells: list[Any], *, whole: bool) -> None:
        """Read one row. It is `whole` if it says all there is to say, so that its id stands for nothing more."""
        values, blank = {}, True
        for name, at in layout.labels.items():
            try:
                if (value := self._readers[name].read(cells[at])) is not UNLABELLED:
                    values[name], blank = value, False
            except Fault as fault:
                self._faults.add(line, str(fault), layout.names[at])
                blank = False
        given = {name: cells[at] for name, at in layout.inputs.items()}
        if layout.inputs and not whole and all(map(_is_blank, given.values())):
            if not blank:
                self._faults.add(line, "The row has labels but no input. Fill the input in, or remove the row.")
            return
        id, rest = self._about(line, layout, cells) if layout.example else ("", {})
        if not layout.inputs:
            return
        try:
            input = self._model.read(given) if self._model else untyped_input(given, self._columns.input_type)
            if id and not whole and (queued := QUEUE_ID.fullmatch(id)):
                rest["metadata"] = {"picked": queued[1]} | rest.get("metadata", {})
                self._check_unaltered(queued, input, given)
        except* Fault as group:
            for problem in group.exceptions:
                column = layout.inputs.get(getattr(problem, "field", ""))
                self._faults.add(line, str(problem), None if column is None else layout.names[column])
        except* InvalidInput as group:
            self._faults.add(line, str(group.exceptions[0]))
        else:
            self._rows.append(_Row(line, id, input, values, rest))

    def _about(self, line: int, layout: Layout, cells: list[Any]) -> tuple[str, dict[str, Any]]:
        """The row's id, and its other attributes of `Example`."""
        id, rest = "", {}
        for name, at in layout.example.items():
            if (value := cells[at]) is None:
                continue
            try:
                if name == "id":
                    id = self._id(line, value, exact="metadata" in layout.example or "escaped" in layout.example)
                elif name == "picked" and (picked := str(value).strip().lower()) in _PICKED:
                    rest["metadata"] = {"picked": picked}
                elif name == "picked" and (near := suggestion(value, _PICKED)):
                    raise Fault(f"{cited(value)} is neither random nor unsure.{near}")
                elif name == "metadata":
                    rest[name] = rest.get(name, {}) | _metadata(value)
                elif name == "trace_id" and not re.fullmatch(TRACE_ID, str(value)):
                    raise Fault(f"{cited(value)} is not a trace id, which has 32 lowercase hex digits.")
                elif name in ("reference", "trace_id"):
                    rest[name] = value
            except Fault as fault:
                self._faults.add(line, str(fault), layout.names[at])
        return id, rest

    def _id(self, line: int, value: Any, *, exact: bool) -> str:
        if isinstance(value, list | dict | bool):
            raise Fault(f"An id is text or a number, not {cited(value)}.")
        id = str(int(value) if isinstance(value, float) and value.is_integer() else value)
        id = id if exact else id.strip()
        if id in self._lines:
            first = self._faults.place(self._lines[id])
            raise Fault(f"The id {cited(id)} is already used at {first}. Change it, or remove one of the rows.")
        if id:
            self._lines[id] = line
        return id

    def _check_unaltered(self, id: re.Match[str], input: Any, given: dict[str, Any]) -> None:
        data = input_data(input)
        cells = data if self._model else input_cells(data)
        # Fields that the type has gained since have no column, and neither may computed ones.
        now = fingerprint({name: value for name, value in cells.items() if name in given} or cells)
        if id[2] not in (now, fingerprint(cells)):
            raise Fault(
                "The input is no longer what the label queue wrote; a spreadsheet may have retyped, cut or re-encoded "
                f"it. Copy it from a fresh queue, or keep it as it is now by changing the id to {id[1]}-{now}."
            )


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _meant(key: str, row: Mapping[str, Any]) -> str | None:
    """The key of a record that this one is a misspelling of."""
    return next((other for other in ("verdict", "metadata") if other not in row and is_misspelling(key, other)), None)


def _metadata(value: Any) -> dict[str, Any]:
    data = unescape(value) if isinstance(value, str) else value
    if not isinstance(data, Mapping):
        raise Fault(f"Metadata is a JSON object, not {cited(value)}.")
    return dict(data)
