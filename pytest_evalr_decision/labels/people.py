"""Several people's labels of the same rows, joined by majority."""

import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from ..schema.fields import VerdictField

Votes = dict[str, tuple[Any, ...]]
"""What each person who labelled a field said, in the order of their files and columns."""

_TIE: Any = object()


def majorities(votes: Votes, fields: Mapping[str, VerdictField]) -> dict[str, Any]:
    """The label of each field on which the people do not tie."""
    labels = {name: said[0] if len(said) == 1 else _majority(fields[name], said) for name, said in votes.items()}
    return {name: label for name, label in labels.items() if label is not _TIE}


def _majority(field: VerdictField, said: Sequence[Any]) -> Any:
    if field.kind in ("text", "other"):
        return said[0]
    if field.kind == "number":  # No two people give the very same number.
        return (statistics.median_low if all(type(number) is int for number in said) else statistics.median)(said)
    if field.kind == "options":
        margins = {option: 2 * sum(option in chosen for chosen in said) - len(said) for option in field.options}
        return tuple(option for option, margin in margins.items() if margin > 0) if all(margins.values()) else _TIE
    (label, most), *others = Counter(said).most_common(2)
    return _TIE if others and others[0][1] == most else label
