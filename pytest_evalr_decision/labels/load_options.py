"""Checking the `columns=` and `values=` that `Dataset.load` is given."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from ..common.errors import InvalidLabels
from ..common.text import listed, suggestion
from .faults import cited

Renamed: TypeAlias = Mapping[str, str | Sequence[str] | None]
Meanings: TypeAlias = Mapping[str, Mapping[Any, Any]]


def checked_columns(renamed: Renamed, names: Mapping[str, str]) -> tuple[dict[str, str], set[str]]:
    """The columns by full name, where a second person's is `verdict.polite#1`; and the names that have none."""
    by_name = {name: full for full, name in names.items()} | {full: full for full in names}
    columns, left_out = {}, set()
    for name, given in renamed.items():
        if name not in by_name:
            raise _no_field("columns= maps a field to its column", name, [n for n in by_name if by_name[n] != n])
        full = by_name[name]
        if given is None:
            left_out.add(full)
        elif not isinstance(given, list | tuple):
            columns[full] = str(given)
        elif full.startswith("verdict.") and 0 < len(given) == len(set(given)):
            columns |= {f"{full}#{at}" if at else full: str(column) for at, column in enumerate(given)}
        else:
            raise InvalidLabels(
                f"columns= gives {cited(name)} the list {cited(given)}. A list is for a field of the verdict type, and "
                "names each person's column once."
            )
    return columns, left_out


def checked_meanings(meanings: Meanings, fields: Iterable[str]) -> Meanings:
    for name, cells in meanings.items():
        if name not in fields or not isinstance(cells, Mapping):
            what = "values= maps a field to what its cells mean, as in {'polite': {'good': True, 'bad': False}}"
            raise InvalidLabels(f"{what}.") if name in fields else _no_field(what, name, list(fields))
    return meanings


def _no_field(what: str, name: str, fields: Sequence[str]) -> InvalidLabels:
    return InvalidLabels(f"{what}, and {cited(name)} is not a field ({listed(fields)}).{suggestion(name, fields)}")
