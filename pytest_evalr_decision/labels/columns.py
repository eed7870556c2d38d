"""Which column holds what.

Every column has a full name: `input.reply`, `verdict.polite`, `example.id`. A file may leave the first part out
wherever that is unambiguous.
"""

from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from pydantic import BaseModel

from ..common.errors import InvalidLabels
from ..common.text import listed, suggestion
from ..inputs.formatting import input_model
from ..schema.structure import verdict_fields
from .escaping import continuations
from .faults import Faults, cited
from .table import folded

UNTYPED = ("input", "conversation")
"""The input fields of a judge that has no input model."""

_FULL_ONLY = ("reference", "trace_id", "metadata", "escaped")
_SYNONYMS = {"input.input": "text", "input.conversation": "messages"}
_MISSPELT = 0.75


class Layout(NamedTuple):
    """The position of each field's column in a header."""

    names: Sequence[str]
    inputs: dict[str, int]
    labels: dict[str, int]
    example: dict[str, int]
    continued: list[tuple[int, int]]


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
    """The columns that labels of these types may have."""

    def __init__(self, input_type: type | None, verdict_type: type[BaseModel], renamed: Mapping[str, str]) -> None:
        self.input_type, self.verdict_type = input_type, verdict_type
        self.model = input_model(input_type)
        self.fields = verdict_fields(verdict_type)
        self.names = column_names(self.model.model_fields if self.model else UNTYPED, self.fields)
        by_name = {name: full for full, name in self.names.items()} | {full: full for full in self.names}
        for name in renamed.keys() - by_name.keys():
            fields = [name for name in self.names.values() if not name.startswith("example.")]
            raise InvalidLabels(
                f"columns= maps a field to its column, and {cited(name)} is not a field ({listed(fields)})."
                + suggestion(name, fields)
            )
        self.renamed = {by_name[name]: str(column) for name, column in renamed.items()}
        self.names |= self.renamed
        others = {} if self.model else dict(_SYNONYMS)
        for part, model in (("input", self.model), ("verdict", verdict_type)):
            for name, info in model.model_fields.items() if model else ():
                if isinstance(info.validation_alias, str) and f"{part}.{name}" in self.names:
                    others[f"{part}.{name}"] = info.validation_alias
        self._spellings = [
            self.renamed,
            {full: full for full in self.names},
            self.names,
            {full: other for full, other in others.items() if full not in self.renamed},
        ]
        self.known = {folded(name) for spelling in self._spellings for name in spelling.values()}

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
            else:
                faults.add(
                    line,
                    f"It is not clear which column is the input: the columns are {_listed(names)}. Name it `input`, "
                    "or give inputs= (input_type= in Dataset.load) a model with a field for each input column.",
                )
        needed = (
            [f"input.{n}" for n, info in self.model.model_fields.items() if info.is_required()] if self.model else []
        )
        missing = [full for full in dict.fromkeys([*needed, *(() if sparse else self.renamed)]) if full not in found]
        for full in missing:
            if full not in misspelt:
                faults.add(line, self.missing(full, names))
        inputs, labels, example = (
            {full.partition(".")[2]: found[full] for full in self.names if full in found and full.startswith(part)}
            for part in ("input.", "verdict.", "example.")
        )
        if not (sparse or labels or any(full.startswith("verdict.") for full in [*misspelt, *missing])):
            faults.add(
                line,
                f"No column holds labels: the columns are {_listed(names)}. Add one for a field of "
                f"{self.verdict_type.__name__} ({listed(self.fields)}), or name it with columns=.",
            )
        return Layout(names, {} if missing else inputs, labels, example, continued)

    def missing(self, full: str, names: Iterable[str]) -> str:
        return (
            f"There is no column {cited(self.names[full])}: the columns are {_listed(names)}. Add it, or name the "
            f"one that holds it with columns={{{full.partition('.')[2]!r}: ...}}."
        )

    def _matched(self, names: Sequence[str], line: int, faults: Faults) -> dict[str, int]:
        found: dict[str, int] = {}
        taken: set[int] = set()
        keys = [folded(name) for name in names]
        for spelling in self._spellings:
            for exact in (True, False):
                for full, name in spelling.items():
                    wanted, among = (name, names) if exact else (folded(name), keys)
                    places = [at for at, other in enumerate(among) if other == wanted and at not in taken]
                    if places and full not in found:
                        found[full] = places[0]
                        taken.add(places[0])
        matched = {keys[at] for at in taken}
        for at, key in enumerate(keys):
            if key in matched and at not in taken:
                faults.add(line, "There are two columns of this name. Remove or rename one.", names[at])
        return found

    def _report_misspelt(self, spare: dict[int, str], found: dict[str, int], line: int, faults: Faults) -> set[str]:
        """Refuse the spare columns that look like a field that has none, and take them out of `spare`."""
        absent = {full: name for full, name in self.names.items() if full not in found}
        absent = {full: name for full, name in absent.items() if not full.startswith("example.")}
        if not self.model and {"input.input", "input.conversation"} & found.keys():
            absent = {full: name for full, name in absent.items() if not full.startswith("input.")}
        misspelt = set()
        for at, name in list(spare.items()):
            if folded(name) in self.known:
                continue
            likeness, full = max(((_likeness(name, wanted), full) for full, wanted in absent.items()), default=(0, ""))
            if likeness >= _MISSPELT:
                wanted = absent[full]
                faults.add(
                    line,
                    f"Did you mean {wanted!r}? Rename it. If it is something else, add an empty column {wanted!r}.",
                    name,
                )
                misspelt.add(full)
            elif name.startswith("verdict."):
                faults.add(line, f"{self.verdict_type.__name__} has no such field ({listed(self.fields)}).", name)
            else:
                continue
            del spare[at]
        return misspelt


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
