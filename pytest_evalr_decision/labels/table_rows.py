"""The rows of a table as values: checked against the header, with what `save` or the queue escaped undone."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from .columns import Layout
from .escaping import rejoin, unescape
from .faults import Faults
from .identity import QUEUE_ID
from .inputs import ModelReader
from .row_shapes import RowShapes
from .table import Table
from .values import LabelReader

_SWALLOWING = (
    "A quote opens here and is not closed in this row, so the next rows would be read as part of the cell. Close it, "
    'and write each quote inside a cell twice (""). If the cell does hold such lines, use .jsonl or .xlsx.'
)
_HALVED = (
    "This row has no label, and seems to go on in the next line. Put a cell with a line break in double quotes. If "
    "they are two rows, label this one, or use .jsonl or .xlsx."
)


class TableRow(NamedTuple):
    line: int
    cells: list[Any]
    """`None` for an empty one."""
    saved: bool = False


def table_rows(
    table: Table, layout: Layout, model: ModelReader | None, readers: Mapping[str, LabelReader], faults: Faults
) -> list[TableRow]:
    """The rows that are whole. The others are faults."""
    shapes = RowShapes(layout, readers, table.delimiter or ",")
    for line, cells in table.above:
        if shapes.is_row(cells):
            faults.add(line, f"This row is above the header, at line {table.line}. Move the header to the top.")
    id_at, escaped_at = layout.example.get("id"), layout.example.get("escaped")
    widest = max((len(cells) for _, cells in table.rows), default=0)
    as_json = _json_columns(layout, model, readers)
    rows: list[TableRow] = []
    as_typed: list[list[Any]] = []
    for line, cells in table.rows:
        if not any(map(str.strip, cells)) or _repeats_header(cells, table.names):
            continue
        if table.delimiter and (problem := shapes.miscounted(cells, widest)):
            faults.add(line, problem)
            continue
        cells += [""] * (len(table.names) - len(cells))
        saved = escaped_at is not None and cells[escaped_at] == "yes"
        if saved or (id_at is not None and QUEUE_ID.fullmatch(cells[id_at].strip())):
            rejoin(cells, layout.continued)
            rows.append(TableRow(line, [unescape(c, text=at not in as_json) for at, c in enumerate(cells)], saved))
        elif table.delimiter and (opened := shapes.swallowing(cells)):
            faults.add(line + opened[1], _SWALLOWING, table.names[opened[0]])
        else:
            as_typed.append([cell or None for cell in cells])
            rows.append(TableRow(line, as_typed[-1]))
    for at in shapes.halves([cells for _, cells in table.rows]) if table.delimiter == "," and as_typed else ():
        faults.add(table.rows[at][0], _HALVED)
    for name, at in layout.inputs.items():
        if model and name in model.list_fields:
            filled = [row for row in as_typed if row[at]]
            for row, held in zip(filled, model.lists_in(name, [row[at] for row in filled]), strict=True):
                row[at] = held
    return rows


def _repeats_header(cells: Sequence[str], names: Sequence[str]) -> bool:
    """As when one file is pasted under another, perhaps with its byte order mark."""
    return [cells[0].removeprefix("\ufeff"), *cells[1:]] == names


def _json_columns(layout: Layout, model: ModelReader | None, readers: Mapping[str, LabelReader]) -> set[int]:
    texts = model.text_fields if model else ()
    return (
        {at for name, at in layout.inputs.items() if name not in texts}
        | {at for name, at in layout.example.items() if name in ("reference", "metadata")}
        | {at for name, at in layout.label_columns() if readers[name].field.kind == "other"}
    )
