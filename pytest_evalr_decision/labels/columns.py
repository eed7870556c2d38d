"""Which column holds what.

Every column has a full name: `input.reply`, `verdict.polite`, `example.id`. A file may leave the first part out
wherever that is unambiguous.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from pydantic import BaseModel

from ..common.text import listed
from ..inputs.formatting import input_model
from ..schema.structure import verdict_fields
from .escaping import continuations
from .faults import Faults, cited
from .load_options import Meanings, Renamed, checked_columns, checked_meanings
from .table import folded

UNTYPED = ("input", "conversation")
"""The input fields of a judge that has no input model."""

NOTE = "example.note"
"""Where the labelling page puts a person's note. It is not read."""

_FULL_ONLY = ("reference", "trace_id", "metadata", "escaped")
_SYNONYMS = {"input.input": "text", "input.conversation": "messages"}
_MISSPELT = 0.75


class Layout(NamedTuple):
    """The position of each field's column in a header."""

    line: int
    names: Sequence[str]
    inputs: dict[str, int]
    labels: dict[str, list[int]]
    """A column for each person."""
    example: dict[str, int]
    continued: list[tuple[int, int]]
    found: dict[str, int]
    """Every column that is read, by full name."""
    spare: list[int]
    absent: list[str]
    """The full names of the fields that might have a column, and have none."""

    def label_columns(self) -> Iterator[tuple[str, int]]:
        return ((name, at) for name, places in self.labels.items() for at in places)


def column_names(inputs: Iterable[str], labels: Iterable[str]) -> dict[str, str]:
    """The name that each column is written under, by its full name."""
    inputs, labels = list(inputs), list(labels)
    own = {name: f"example.{name}" if name in inputs + labels else name for name in ("id", "picked")}
    both = set(inputs) & set(labels)
    return (
        {"example.id": own["id"]}
        | {f"input.{name}": f"input.{name}" if name in both else name for name in inputs}
        | {f"verdict.{name}": f"verdict.{name}" if name in both else name for name in labels}
        | {"example.picked": own["picked"]}
        | {f"example.{name}": f"example.{name}" for name in _FULL_ONLY}
    )


class Columns:
    """The columns that labels of these types may have.

    Args:
        input_type: Its fields are the input columns.
        verdict_type: Its fields are the label columns.
        renamed: The user's `columns=`.
        meanings: The user's `values=`.
        several: The files are several, so a renamed column may have its own name in some.
    """

    def __init__(
        self,
        input_type: type | None,
        verdict_type: type[BaseModel],
        renamed: Renamed | None = None,
        meanings: Meanings | None = None,
        *,
        several: bool = False,
    ) -> None:
        self.input_type, self.verdict_type = input_type, verdict_type
        self.model = input_model(input_type)
        self.fields = verdict_fields(verdict_type)
        self.names = column_names(self.model.model_fields if self.model else UNTYPED, self.fields)
        self.meanings = checked_meanings(meanings or {}, self.fields)
        own = dict(self.names)
        self.renamed, self.left_out = checked_columns(renamed or {}, own)
        self.names |= {full: name for full, name in self.renamed.items() if full in own}
        self._several = several
        others = {} if self.model else dict(_SYNONYMS)
        for part, model in (("input", self.model), ("verdict", verdict_type)):
            for name, info in model.model_fields.items() if model else ():
                if isinstance(info.validation_alias, str) and f"{part}.{name}" in self.names:
                    others[f"{part}.{name}"] = info.validation_alias
        spellings = [
            self.renamed,
            {full: full for full in own},
            own if several else self.names,
            {full: other for full, other in others.items() if full not in self.renamed},
        ]
        self.known = {folded(name) for spelling in spellings for name in spelling.values()} | {NOTE}
        self.known |= {folded(path.partition(".")[0]) for path in self.renamed.values()}
        # A column of ids is found even if it is left out, since a queue's ids say how to read their rows.
        unwanted = self.left_out - {"example.id"}
        self._spellings = [{full: name for full, name in each.items() if full not in unwanted} for each in spellings]

    def layout(self, names: Sequence[str], line: int, faults: Faults, *, sparse: bool) -> Layout:
        """Where the fields are in a header. It has no inputs if one of them is missing.

        `sparse` is for the keys of one JSON object, which need not have any label.
        """
        found = self._matched(names, line, faults)
        continued = continuations(list(names))
        used = {*found.values(), *(part for part, _ in continued)}
        spare = {at: name for at, name in enumerate(names) if at not in used and name.strip()}
        misspelt = self._report_misspelt(spare, found, line, faults)
        if not self.model and not {"input.input", "input.conversation"} & (found.keys() | misspelt):
            others = [at for at in spare if folded(names[at]) not in self.known]
            if len(others) == 1 and "input.input" not in self.renamed:
                found["input.input"] = others[0]
                del spare[others[0]]
            else:
                faults.add(
                    line,
                    f"It is not clear which column is the input: the columns are {_listed(names)}. Name it `input`, "
                    "or give inputs= (input_type= in Dataset.load) a model with a field for each input column.",
                )
        needed = (
            [f"input.{n}" for n, info in self.model.model_fields.items() if info.is_required()] if self.model else []
        )
        missing = [*dict.fromkeys([*(n for n in needed if n not in found), *(() if sparse else self.unfound(found))])]
        for full in missing:
            if full not in misspelt:
                faults.add(line, self.missing(full, names))
        inputs, example = (
            {full.partition(".")[2]: found[full] for full in self.names if full in found and full.startswith(part)}
            for part in ("input.", "example.")
        )
        labels: dict[str, list[int]] = {}
        for full in dict.fromkeys([*self.names, *self.renamed]):
            if full in found and full.startswith("verdict."):
                labels.setdefault(_field(full), []).append(found[full])
        if not (sparse or labels or any(full.startswith("verdict.") for full in [*misspelt, *missing])):
            faults.add(
                line,
                f"No column holds labels: the columns are {_listed(names)}. Add one for a field of "
                f"{self.verdict_type.__name__} ({listed(self.fields)}), or name it with columns=.",
            )
        spare = {at: name for at, name in spare.items() if name != NOTE and not (misspelt or missing)}
        absent = [*self._absent(found)]
        return Layout(line, names, {} if missing else inputs, labels, example, continued, found, [*spare], absent)

    def unfound(self, found: Mapping[str, int]) -> list[str]:
        """What `columns=` names, and is not among these. Of several files, each need only have some."""
        return [] if self._several else [full for full in self.renamed if full not in found]

    def did_you_mean(self, field: str, column: str, *, again: bool) -> str:
        """`again` is for a column that is not the first to look like the field."""
        people = " (or a list, with a column for each person)" if again and field in self.fields else ""
        return (
            f"Did you mean {field!r}? Rename it, or give Dataset.load columns={{{field!r}: {cited(column)}}}{people}. "
            f"If it is something else, add an empty column {field!r}."
        )

    def missing(self, full: str, names: Iterable[str]) -> str:
        column = (self.names | self.renamed)[full]
        return (
            f"There is no column {cited(column)}: the columns are {_listed(names)}. Add it, or name the "
            f"one that holds it with columns={{{_field(full)!r}: ...}}."
        )

    def _matched(self, names: Sequence[str], line: int, faults: Faults) -> dict[str, int]:
        found: dict[str, int] = {}
        taken: set[int] = set()
        keys = [folded(name) for name in names]
        for spelling in self._spellings:
            shared = spelling is self._spellings[0]  # `columns=` may name one column for two fields.
            for exact in (True, False):
                for full, name in spelling.items():
                    wanted, among = (name, names) if exact else (folded(name), keys)
                    places = [at for at, other in enumerate(among) if other == wanted and (shared or at not in taken)]
                    if places and full not in found:
                        found[full] = places[0]
                        taken.add(places[0])
        matched = {keys[at] for at in taken}
        for at, key in enumerate(keys):
            if key in matched and at not in taken:
                faults.add(line, "There are two columns of this name. Remove or rename one.", names[at])
        return found

    def _absent(self, found: Mapping[str, int]) -> dict[str, str]:
        has_input = not self.model and bool({"input.input", "input.conversation"} & found.keys())
        parts = ("verdict.",) if has_input else ("input.", "verdict.")
        settled = found.keys() | self.left_out
        return {full: name for full, name in self.names.items() if full.startswith(parts) and full not in settled}

    def _report_misspelt(self, spare: dict[int, str], found: dict[str, int], line: int, faults: Faults) -> set[str]:
        """Refuse the spare columns that look like a field that has none, and take them out of `spare`."""
        absent, misspelt = self._absent(found), set()
        for at, name in list(spare.items()):
            if folded(name) in self.known:
                continue
            likeness, full = max(((_likeness(name, wanted), full) for full, wanted in absent.items()), default=(0, ""))
            if likeness >= _MISSPELT:
                faults.add(line, self.did_you_mean(_field(full), name, again=full in misspelt), name)
                misspelt.add(full)
            elif name.startswith("verdict."):
                faults.add(line, f"{self.verdict_type.__name__} has no such field ({listed(self.fields)}).", name)
            else:
                continue
            del spare[at]
        return misspelt


def _field(full: str) -> str:
    return full.partition(".")[2].partition("#")[0]


def is_misspelling(name: str, wanted: str) -> bool:
    return _likeness(name, wanted) >= _MISSPELT


def _likeness(name: str, wanted: str) -> float:
    """From 0 to 1. Parts of a dotted name that both have would make any two look alike, so they are left out."""
    first, second = folded(name).split("."), folded(wanted).split(".")
    if len(first) > len(second) and first[0] in ("input", "verdict"):
        del first[0]
    while len(first) > 1 and len(second) > 1 and first[0] == second[0]:
        del first[0], second[0]
    if first == second[-1:]:  # A nested field without the names around it.
        return 1.0
    return SequenceMatcher(None, ".".join(first), ".".join(second)).ratio()


def _listed(names: Iterable[str]) -> str:
    return listed(cited(name) for name in names if name.strip()) or "none"
