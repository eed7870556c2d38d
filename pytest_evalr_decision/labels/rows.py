"""From rows to examples."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ..common.errors import InvalidInput
from ..common.text import suggestion
from .columns import Columns, Layout
from .escaping import unescape
from .example import TRACE_ID, Example, read_example
from .faults import Fault, Faults, cited
from .identity import QUEUE_ID, canonical, fingerprint, input_cells, input_data, input_key
from .inputs import ModelReader, untyped_input
from .json_objects import RECORD_KEYS, ObjectFlattener
from .people import Votes, majorities
from .table import Table
from .table_rows import table_rows
from .unread import UnreadColumns
from .values import UNLABELLED, LabelReader
from .verdicts import verdict_data

_PICKED = ("random", "unsure")


class _Row(NamedTuple):
    line: int
    id: str
    input: Any
    input_key: str
    votes: Votes
    rest: dict[str, Any]


class RowReader:
    """Reads the rows of one file, and notes what is wrong with them."""

    def __init__(self, columns: Columns, faults: Faults) -> None:
        self._columns, self._faults = columns, faults
        self._model = ModelReader(columns.model) if columns.model else None
        self._readers = {name: LabelReader(f, columns.meanings.get(name, {})) for name, f in columns.fields.items()}
        self._unread = UnreadColumns(columns, self._readers, faults)
        self._lines: dict[str, int] = {}
        self._rows: list[_Row] = []

    def read_table(self, table: Table) -> None:
        """Read cells of text under a header."""
        layout = self._columns.layout(table.names, table.line, self._faults, sparse=False)
        for line, cells, saved in table_rows(table, layout, self._model, self._readers, self._faults):
            self._read(line, layout, cells, whole=saved)

    def read_objects(self, objects: Iterable[tuple[int, Any]]) -> None:
        """Read JSON objects, which are flat rows or records."""
        flattener = ObjectFlattener(self._columns, self._faults)
        layouts: dict[tuple[str, ...], Layout] = {}
        for line, row in objects:
            if not isinstance(row, Mapping):
                self._faults.add(line, f"A row must be an object with a key for each column, not {cited(row)}.")
            elif row:
                flat = flattener.flattened(line, row)
                if (names := tuple(flat)) not in layouts:
                    layouts[names] = self._columns.layout(names, line, self._faults, sparse=True)
                self._read(line, layouts[names], list(flat.values()), whole=row.keys() >= RECORD_KEYS)
        seen = dict.fromkeys(name for names in layouts for name in names)
        found = {full: at for layout in layouts.values() for full, at in layout.found.items()}
        for full in self._columns.unfound(found) if any(layout.inputs for layout in layouts.values()) else ():
            self._faults.add(1, self._columns.missing(full, seen))

    def examples(self, *, placed: bool = True) -> list[Example[Any, Any]]:
        """The examples of every row read.

        Raises:
            InvalidLabels: Some rows had faults.
        """
        self._unread.check()
        self._faults.check()
        ids, verdict_type, place = self._derived_ids(), self._columns.verdict_type, self._faults.place
        return [
            read_example(id or ids[at], input, key, verdict_type, votes, place(line) if placed else None, rest)
            for at, (line, id, input, key, votes, rest) in enumerate(self._rows)
        ]

    def _derived_ids(self) -> dict[int, str]:
        """An id for each row that has none. Identical inputs are numbered by their labels, not by their order."""
        twins: dict[str, list[int]] = {}
        for at, row in enumerate(self._rows):
            if not row.id:
                twins.setdefault(row.input_key, []).append(at)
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
        values = majorities(row.votes, self._columns.fields)
        return canonical([verdict_data(self._columns.verdict_type, values), row.rest])

    def _read(self, line: int, layout: Layout, cells: list[Any], *, whole: bool) -> None:
        """Read one row. It is `whole` if it says all there is to say, so that its id stands for nothing more."""
        votes: Votes = {}
        blank = True
        # `values=` is for what people wrote, not for the numbers and nulls that the labelling page saves.
        from_queue = "id" in layout.example and QUEUE_ID.fullmatch(str(cells[layout.example["id"]]))
        for name, at in layout.label_columns():
            try:
                value = self._readers[name].read(
                    cells[at], as_it_is=bool(from_queue) and not isinstance(cells[at], str)
                )
                if value is not UNLABELLED:
                    votes[name], blank = (*votes.get(name, ()), value), blank and cells[at] is None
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
        self._unread.see(layout, cells)
        try:
            input = self._model.read(given) if self._model else untyped_input(given, self._columns.input_type)
            key = input_key(input)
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
            self._rows.append(_Row(line, id, input, key, votes, rest))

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
        if "example.id" in self._columns.left_out and not QUEUE_ID.fullmatch(str(value).strip()):
            return ""
        if isinstance(value, list | dict | bool):
            raise Fault(f"An id is text or a number, not {cited(value)}.")
        id = str(int(value) if isinstance(value, float) and value.is_integer() else value)
        id = id if exact else id.strip()
        if id in self._lines:
            first = self._faults.place(self._lines[id])
            raise Fault(
                f"The id {cited(id)} is already used at {first}. Give each row its own. If this column is not the "
                'row\'s id, give Dataset.load columns={"id": None}.'
            )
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


def _metadata(value: Any) -> dict[str, Any]:
    data = unescape(value) if isinstance(value, str) else value
    if not isinstance(data, Mapping):
        raise Fault(f"Metadata is a JSON object, not {cited(value)}.")
    return dict(data)
