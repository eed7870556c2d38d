"""Rows of a CSV file that were merged, split or shifted, which the file's syntax alone does not show."""

import re
from collections.abc import Mapping, Sequence

from ..common.text import counted
from .columns import Layout
from .values import LabelReader


class RowShapes:
    """Checks the rows under one header."""

    def __init__(self, layout: Layout, readers: Mapping[str, LabelReader], delimiter: str) -> None:
        self._width = len(layout.names)
        self._last_read = max(layout.found.values(), default=0)
        self._labels = {at: readers[name] for name, at in layout.label_columns() if readers[name].field.scale}
        self._inputs = list(layout.inputs.values())
        self._before_unnamed = [at for at in self._inputs if at + 1 < self._width and not layout.names[at + 1].strip()]
        self._fields = [*self._inputs, *self._labels]
        # A delimiter that ends a cell, and is no comma in a sentence.
        self._split = re.compile(re.escape(delimiter.strip(" ")) + ("(?! )" if len(delimiter) == 1 else " ?")).split

    def miscounted(self, cells: Sequence[str], widest: int) -> str | None:
        """Why the row's cells cannot be matched with the columns. `widest` is the most cells that any row has."""
        if len(cells) == self._width:
            if not self._ends_midway(cells, self._before_unnamed):
                return None
            return "An input goes on in a column that has no name. Put it in double quotes, or name that column."
        count = f"The row has {counted(len(cells), 'cell')}, and the header {self._width}."
        if len(cells) < self._width:
            # Someone who leaves out a row's empty notes does not end it with an empty cell.
            trimmed = len(cells) > self._last_read and (cells[-1] or len(cells) == widest)
            # A footer reaches no input or label. It could be the rest of an input only if that ends the row before.
            footer = len(cells) <= min(self._fields, default=0) and max(self._fields, default=0) not in self._inputs
            cure = "Give it a cell for each column, empty if need be. Put a cell with a line break in double quotes."
            return None if trimmed or footer else f"{count} {cure}"
        if any(map(str.strip, cells[self._width :])) or self._ends_midway(cells, self._inputs):
            return f"{count} Put a cell that has the delimiter in it in double quotes, or give the last column a name."
        return None

    def swallowing(self, cells: Sequence[str]) -> tuple[int, int] | None:
        """The column whose quotes, opened by mistake, took in the next rows; and how many lines in they open."""
        for at, cell in enumerate(cells):
            if "\n" in cell and self._holds_rows(cells, at):
                return at, sum(before.count("\n") for before in cells[:at])
        return None

    def halves(self, rows: Sequence[Sequence[str]]) -> list[int]:
        """The rows that go on in the next, as `Dear Sam,` does in `Sorry, no`, though each has a cell for every column.

        What shows it is that no other row has a cell that starts with a space.
        """
        spaced = {at for at, cells in enumerate(rows) if any(cell.startswith(" ") for cell in cells)}
        starts = sorted({start for at in spaced for start in (at - 1, at) if 0 <= start < len(rows) - 1})
        found = [at for at in starts if self._goes_on(rows[at], rows[at + 1])]
        return found if spaced <= {at + half for at in found for half in (0, 1)} else []

    def _goes_on(self, first: Sequence[str], second: Sequence[str]) -> bool:
        """Whether the first ends in a comma where its label belongs, and all commas near the break are a sentence's."""
        if not len(first) == len(second) == self._width or first[-1] or list(self._labels) != [self._width - 1]:
            return False
        prose = ([*first[at + 1 : -1], *second[1 : at + 1]] for at in self._inputs)
        return any(cells and all(cell.startswith(" ") for cell in cells) for cells in prose)

    def is_row(self, cells: Sequence[str]) -> bool:
        """Whether these cells, found above the header, have an input and a label where the rows under it do."""
        filled = {at: cell for at, cell in enumerate(cells) if cell.strip()}
        labelled = any(reader.is_label(filled[at]) for at, reader in self._labels.items() if at in filled)
        return labelled and any(at in filled for at in self._inputs)

    def _ends_midway(self, cells: Sequence[str], inputs: Sequence[int]) -> bool:
        """Whether one of these inputs goes on in the next cell, as in `Sorry, no` or `1,000`."""
        joints = (f"{cells[at][-1:]},{cells[at + 1][:4]}" for at in inputs)
        return any(re.match(r"\S, +\S|\d,\d{3}(?!\d)", joint) for joint in joints)

    def _holds_rows(self, cells: Sequence[str], at: int) -> bool:
        """Whether each line of the cell would be a row but for the quotes, with labels where labels belong."""
        lines = [self._split(line) for line in cells[at].split("\n") if line]
        if len(lines) < 2:
            return False
        after = self._width - at - 1
        if any(len(line) <= after for line in lines[:-1]) or any(len(line) <= at for line in lines[1:]):
            return False
        inside = [
            (reader, line[column if column < at else column - self._width], cells[column])
            for column, reader in self._labels.items()
            for line in (lines[1:] if column < at else lines[:-1] if column > at else ())
        ]
        found = [reader.is_label(cell) and _written_alike(cell, own) for reader, cell, own in inside if cell.strip()]
        return 2 * sum(found) >= len(found) if found else after > 1 and not any(lines[0][-2:])


def _written_alike(cell: str, label: str) -> bool:
    """A number in a text is no label where labels are words, and neither is the end of `1,000`."""
    return not cell.isdigit() or (len(cell) < 3 and not label.strip().isalpha())
