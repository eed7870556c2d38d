"""xlsx, through openpyxl. It is slow to import, so only the functions that need it do."""

import datetime
import io
import re
import warnings
import zipfile
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from .faults import Faults, cited
from .table import HEADER_SEARCH, Retyped, Table, header_index, header_score

_CONTROL_CHARACTER = re.compile(r"_x(00[01][0-9A-Fa-f]|005F)_")
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_NO_DATE = datetime.datetime(1980, 1, 1)
_MAX_CHOICES_TEXT = 255
_MAX_COLUMNS = 1024


class _Sheet(NamedTuple):
    title: str
    score: int
    table: Table


def read_workbook(data: bytes, max_bytes: int, known: Collection[str], faults: Faults) -> Table:
    """The table on the visible sheet whose header has the most known columns."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            size = sum(entry.file_size for entry in archive.infolist())
        with warnings.catch_warnings(action="ignore"):  # openpyxl warns of what it would not save again.
            sheets = _sheets(data, known) if size <= max_bytes else None
    except Exception:  # openpyxl has no error of its own for a damaged file, and raises a dozen others.
        raise faults.refusal(
            "it is not an xlsx workbook, or it is damaged or has a password. Open it and save it again."
        ) from None
    if sheets is None:
        raise faults.refusal(
            f"it unpacks to {size / 2**20:,.0f} MB, and the limit is {max_bytes // 2**20} MB. Keep a sample of it."
        )
    best = max(sheets, key=lambda sheet: (sheet.score, bool(sheet.table.rows)), default=None)
    if best is None:
        return Table(1, [], [])
    for sheet in (sheet for sheet in sheets if sheet is not best and sheet.score > 1 and sheet.table.rows):
        if sheet.score == best.score:
            raise faults.refusal(
                f"the sheets {cited(best.title)} and {cited(sheet.title)} both hold labels. Put the rows on one "
                "sheet, or hide the one that is not meant."
            )
        faults.note(
            f"only the sheet {cited(best.title)} is read. Move the rows of {cited(sheet.title)} there, or hide it."
        )
    return best.table._replace(more=best.table.more or len(sheets) > 1)


def write_workbook(names: Sequence[str], rows: Sequence[Sequence[str]], choices: Mapping[str, Sequence[str]]) -> bytes:
    """A workbook in which every cell is text. The same rows give the same bytes."""
    from openpyxl import Workbook, styles, utils  # type: ignore[import-untyped]
    from openpyxl.cell import WriteOnlyCell  # type: ignore[import-untyped]
    from openpyxl.worksheet.datavalidation import DataValidation  # type: ignore[import-untyped]
    from openpyxl.writer.excel import ExcelWriter  # type: ignore[import-untyped]

    def text_cell(text: str, **style: Any) -> Any:
        cell = WriteOnlyCell(sheet, text)
        cell.data_type = "s"
        for name, value in style.items():
            setattr(cell, name, value)
        return cell

    book = Workbook(write_only=True)
    book.properties.created = book.properties.modified = _NO_DATE
    sheet = book.create_sheet("labels")
    sheet.freeze_panes = "A2"
    for at, name in enumerate(names):
        letter = utils.get_column_letter(at + 1)
        sheet.column_dimensions[letter].width = min(70, 4 + max(len(row[at]) for row in [names, *rows]))
        words = choices.get(name, ())
        if rows and 0 < len(",".join(words)) <= _MAX_CHOICES_TEXT and all(re.fullmatch(r"[\w -]+", w) for w in words):
            cells = f"{letter}2:{letter}{len(rows) + 1}"
            sheet.data_validations.append(DataValidation("list", formula1=f'"{",".join(words)}"', sqref=cells))
    bold, wrapped = styles.Font(bold=True), styles.Alignment(wrap_text=True, vertical="top")
    sheet.append([text_cell(name, font=bold) for name in names])
    for row in rows:
        sheet.append([text_cell(text, alignment=wrapped) if text else None for text in row])
    stamped, plain = io.BytesIO(), io.BytesIO()
    ExcelWriter(book, zipfile.ZipFile(stamped, "w")).save()
    with zipfile.ZipFile(stamped) as source, zipfile.ZipFile(plain, "w") as archive:
        for name in source.namelist():
            archive.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
    return plain.getvalue()


def _sheets(data: bytes, known: Collection[str]) -> list[_Sheet]:
    written = _cells(data, computed=False)
    has_formulas = any(cell.data_type == "f" for rows in written.values() for row in rows.values() for cell in row)
    computed = _cells(data, computed=True) if has_formulas else written
    merged, sheets = _merged_ranges(data), []
    for title, lines in written.items():
        texts = {line: list(map(_text, row, computed[title][line])) for line, row in lines.items()}
        if rows := [(line, cells) for line, cells in texts.items() if any(cells)]:
            at = header_index([cells for _, cells in rows[:HEADER_SEARCH]], known)
            line, names = rows[at]
            # A cell beside the table cannot have shifted the others, as one in a CSV file may have.
            body = [(number, cells[: len(names)]) for number, cells in rows[at + 1 :]]
            _fill_down(body, [cells for cells in merged[title] if cells[1] > line], len(names))
            more = any(any(cells[len(names) :]) for _, cells in rows)
            sheets.append(_Sheet(title, header_score(names, known)[0], Table(line, names, body, rows[:at], more=more)))
    return sheets


def _merged_ranges(data: bytes) -> dict[str, list[tuple[int, int, int, int]]]:
    """Each sheet's merged cells, as left, top, right and bottom. openpyxl skips them when it streams a sheet."""
    from openpyxl.reader.excel import ExcelReader  # type: ignore[import-untyped]
    from openpyxl.utils import range_boundaries  # type: ignore[import-untyped]

    reader = ExcelReader(io.BytesIO(data), read_only=True, keep_links=False)
    reader.read_manifest()
    reader.read_workbook()
    return {
        sheet.name: [range_boundaries(cells.decode()) for cells in _MERGED.findall(reader.archive.read(part.target))]
        for sheet, part in reader.parser.find_sheets()
    }


def _fill_down(rows: list[tuple[int, list[str]]], merged: list[tuple[int, int, int, int]], width: int) -> None:
    """A cell that is merged over several rows, such as the question of three replies, belongs to each."""
    lines = [line for line, _ in rows]
    for left, top, _, bottom in merged:
        under = [cells for _, cells in rows[bisect_left(lines, top) : bisect_right(lines, bottom)]]
        for cells in under if left <= width and under and lines[bisect_left(lines, top)] == top else ():
            cells += [""] * (width - len(cells))
            cells[left - 1] = under[0][left - 1]


def _cells(data: bytes, *, computed: bool) -> dict[str, dict[int, Sequence[Any]]]:
    """Each visible sheet's rows by number, with formulas or with their results."""
    import openpyxl

    sheets = {}
    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=computed, keep_links=False)
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            sheet.reset_dimensions()  # Some programs state the wrong size.
            sheets[sheet.title] = {line: row[:_MAX_COLUMNS] for line, row in enumerate(sheet.rows, 1) if row}
    book.close()
    return sheets


def _text(cell: Any, result: Any) -> str:
    """What a cell shows. A formula that was never computed is text that a program wrote carelessly."""
    if cell.data_type == "f" and (result.value is not None or result.data_type != "n"):
        if result.data_type == "e":
            return Retyped(result.value)
        cell = result
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return _CONTROL_CHARACTER.sub(lambda found: chr(int(found[1], 16)), value).replace("\r\n", "\n")
    if isinstance(value, bool):
        return str(value).upper()
    if not isinstance(value, int | float):
        return Retyped(str(value).removesuffix(" 00:00:00"))
    if "%" in cell.number_format:
        return Retyped(f"{value * 100:.15g}%")
    text = str(value).removesuffix(".0")
    return text if cell.number_format in ("General", "@", "0") else Retyped(text)
