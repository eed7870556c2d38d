"""CSV and TSV."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Sequence
from itertools import islice

from .faults import Faults
from .table import HEADER_SEARCH, Table, folded, header_index

_DELIMITERS = ",;\t|"


def read_delimited(text: str, usual: str, known: Collection[str], faults: Faults) -> Table:
    """The table in the text. `usual` is the delimiter that the file's extension stands for."""
    # Git and editors convert the line ends inside cells along with the rest, which must not change what is judged.
    text = text.removeprefix("\ufeff")
    text = text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")
    file = io.StringIO(text, newline="")
    top = list(islice(file, HEADER_SEARCH)) or [""]
    pieces = [re.split(f"([{_DELIMITERS}])", line[:20_000].replace('"', "")) for line in top]
    above = header_index([line[::2] for line in pieces], known)
    delimiter = _delimiter(pieces[above], known) or usual
    body = text[sum(map(len, top[:above])) :]
    spaced = _is_spaced(body, delimiter)
    # The limit is global to the process, so it is put back.
    limit = csv.field_size_limit(max(len(text), csv.field_size_limit()))
    try:
        rows, broken = _rows(body, above, delimiter, spaced, quoted=True)
        if broken and delimiter == "\t":  # Many programs write TSV with no quoting at all.
            bare, _ = _rows(body, above, delimiter, spaced, quoted=False)
            if len({len(cells) for _, cells in bare if cells}) == 1:
                rows, broken = bare, None
    finally:
        csv.field_size_limit(limit)
    for line, cells in rows:
        if len(cells) == 1 and re.match(r"<{7} |>{7} ", cells[0]):
            faults.add(line, "This is a merge conflict marker. Resolve the conflict.")
            cells.clear()
    if broken:
        faults.add(
            broken,
            "A quoted cell in this row is not closed properly, so the rest cannot be read. Put the whole cell in "
            'double quotes, and write each quote inside it twice ("").',
        )
    title, _ = _rows(text[: len(text) - len(body)], 0, delimiter, spaced, quoted=True)
    return Table(above + 1, rows[0][1] if rows else [], rows[1:], title, delimiter + " " * spaced)


def write_delimited(names: Sequence[str], rows: Iterable[Sequence[str]], delimiter: str) -> bytes:
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows([names, *rows])
    text = file.getvalue()
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")  # Excel needs the mark to know that it is UTF-8.


def _delimiter(header: list[str], known: Collection[str]) -> str | None:
    """Sniffed from the header alone, and from between its known columns if it can be: other text misleads."""
    found = [at for at in range(0, len(header), 2) if folded(header[at]) in known]
    sample = header[found[0] : found[-1] + 1] if len(found) > 1 else header
    try:
        return csv.Sniffer().sniff("".join(sample).replace("'", ""), _DELIMITERS).delimiter
    except csv.Error:
        return None


def _is_spaced(body: str, delimiter: str) -> bool:
    """Whether the file was typed with a space before every unquoted cell, in the rows as in the header."""
    unquoted = " ".join(body[:20_000].split('"')[::2])
    return f"{delimiter} " in body.partition("\n")[0] and not re.search(f"[{delimiter}][^ \n]", unquoted)


def _rows(
    text: str, above: int, delimiter: str, spaced: bool, *, quoted: bool
) -> tuple[list[tuple[int, list[str]]], int | None]:
    """The rows with their lines, and the line of the row at which reading had to stop."""
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=spaced,
        strict=True,
    )
    rows, line = [], above + 1
    try:
        for cells in reader:
            rows.append((line, cells))
            line = above + reader.line_num + 1
    except csv.Error:
        return rows, line
    return rows, None
