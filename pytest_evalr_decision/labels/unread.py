"""Columns that are not read. Most are notes and the like, but some are a field's under another name."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from .columns import Columns, Layout
from .faults import Faults, cited
from .values import LabelReader

_SAMPLE = 50
_JUDGED = re.compile(
    r"(output|answer|response|repl(y|ie)|completion|generation|prediction|summary|translation|question|query|prompt"
    r"|request|context|passage|document|reference)s?\d*"
)
_REMARK = re.compile(
    r"note|comment|remark|reason|why|rationale|explanation|justification|critique|feedback|review|annotat|label"
    r"|description|metadata"
)
_SENTENCE = re.compile(r"(\s\S*[^\W\d][.!?]|[\u3002\uff01\uff1f])$")


class _Column(NamedTuple):
    line: int
    absent: Collection[str]
    """The full names of the fields that have no column beside it."""
    cells: list[Any]


class UnreadColumns:
    """Looks at what a file's other columns hold."""

    def __init__(self, columns: Columns, readers: Mapping[str, LabelReader], faults: Faults) -> None:
        self._columns, self._readers, self._faults = columns, readers, faults
        self._seen: dict[str, _Column] = {}

    def see(self, layout: Layout, cells: Sequence[Any]) -> None:
        for at in layout.spare:
            if cells[at] is not None and (not isinstance(cells[at], str) or cells[at].strip()):
                sample = self._seen.setdefault(layout.names[at], _Column(layout.line, layout.absent, [])).cells
                if len(sample) < _SAMPLE:
                    sample.append(cells[at])

    def check(self) -> None:
        """Refuse a column that is surely meant to be read, and tell of one that may be."""
        untyped = not (self._columns.model or any(full.startswith("input.") for full in self._columns.renamed))
        suggested: set[str] = set()
        for name, (line, absent, cells) in self._seen.items():
            fits = {full.partition(".")[2]: self._fits(full, cells) for full in absent}
            meant = [field for field in fits if _is_named(name, field, fits[field])]
            labels = [field for field in fits if fits[field] and f"verdict.{field}" in absent]
            if meant:
                likeliest = max(meant, key=len)
                self._faults.add(line, self._columns.did_you_mean(likeliest, name, again=likeliest in suggested), name)
                suggested.add(likeliest)
            elif untyped and _is_judged(name, cells):
                self._faults.add(
                    line,
                    "The judge would not read this column, since it has no input type. Give inputs= (input_type= in "
                    "Dataset.load) a model with a field for each input column. To judge one column alone, name it: "
                    "columns={'input': ...}.",
                    name,
                )
            elif field := self._also_labels(name, absent, cells):
                self._faults.note(
                    f"{cited(name)} is not read. If it holds another person's labels, give Dataset.load "
                    f"columns={{{field!r}: [{field!r}, {name!r}]}}; if not, columns={{{field!r}: {field!r}}}."
                )
            elif labels:
                self._faults.note(
                    f"`{labels[0]}` has no column, and {cited(name)} is not read. If it holds those labels, give "
                    f"Dataset.load columns={{{labels[0]!r}: {name!r}}}; if not, columns={{{labels[0]!r}: None}}."
                )

    def _also_labels(self, column: str, absent: Collection[str], cells: Sequence[Any]) -> str | None:
        """The field, with a column of its own name, of which this looks like a second: `polite_bo`, `polite.1`."""
        settled = {*absent, *self._columns.renamed, *self._columns.left_out}
        for field in self._readers:
            full = f"verdict.{field}"
            if full not in settled and self._fits(full, cells) and _is_named(column, field, fits=True):
                return field
        return None

    def _fits(self, full: str, cells: Sequence[Any]) -> bool:
        if full.startswith("input."):
            return _is_prose(cells)
        reader = self._readers[full.removeprefix("verdict.")]
        return bool(reader.field.scale) and 2 * sum(map(reader.is_label, cells)) > len(cells)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:300]).casefold())


def _is_named(column: str, field: str, fits: bool) -> bool:
    """`resolved (human)` is, whatever it holds. `human_resolved` is if its cells fit, which `resolved_at`'s do not."""
    wanted = _words(field.rpartition(".")[2])
    return _words(re.sub(r"\(.*?\)|\[.*?\]", "", column[:300])) == wanted or (fits and {*wanted} <= {*_words(column)})


def _is_judged(column: str, cells: Sequence[Any]) -> bool:
    """Whether it is named like a part of an exchange, or else holds prose and is not named like a remark."""
    words = _words(column) or [""]
    return bool(_JUDGED.fullmatch(words[-1])) or (_is_prose(cells) and not any(map(_REMARK.match, words)))


def _is_prose(cells: Sequence[Any]) -> bool:
    texts = [cell[:300].strip() for cell in cells if isinstance(cell, str)]
    return 2 * sum(text.count(" ") >= 5 or bool(_SENTENCE.search(text)) for text in texts) > len(cells)
