"""The people's agreement with each other in words, for a gate's message and for the reports."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .text import counted

if TYPE_CHECKING:
    from .records import FieldResult


def people_phrase(field: FieldResult) -> str:
    """Their kappa beside the judge's, or their agreement where there is no kappa. Nothing, if one person labelled."""
    if not (people := field.get("people")):
        return ""
    name = "agreement" if people["kappa"] is None else "kappa"
    theirs, judges = people["agreement"] if people["kappa"] is None else people["kappa"], field["metrics"][name]
    ties = f", {counted(people['ties'], 'tie')}" if people["ties"] else ""
    beside = "" if judges is None else f", the judge's {judges:.2f}"
    return f"people's {name} with each other {theirs:.2f} ({counted(people['rows'], 'row')}{ties}){beside}"
