"""The two thresholds of each field: where a yes begins, and how sure an answer has to be."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self, TypeAlias

from ..common.errors import InvalidUse
from ..common.text import listed, suggestion
from .fields import VerdictField

DEFAULT_BOOLEAN_THRESHOLD = 0.5
"""pydantic-ai's threshold for a yes, when none is set."""

FOLDS = 5
"""Into how many parts the labels fall when figures are cross-fitted."""

PerField: TypeAlias = float | Mapping[str, float | None]
"""One number for every field, or a number by field name."""


class Thresholds(NamedTuple):
    """A judge's thresholds, by field. A field that has no bar is never unsure."""

    yes: dict[str, float]
    bars: dict[str, float]

    @classmethod
    def of(cls, fields: Sequence[VerdictField], yes: PerField | None, bars: PerField | None) -> Self:
        """From `boolean_threshold=` and `min_confidence=`, checked."""
        yes_names = [field.name for field in fields if takes_yes_threshold(field)]
        given = by_field("boolean_threshold", yes, yes_names, exclusive=True)
        return cls(
            dict.fromkeys(yes_names, DEFAULT_BOOLEAN_THRESHOLD) | given,
            by_field("min_confidence", bars, [field.name for field in fields if takes_bar(field)]),
        )


def is_sure(probability: float | None, bar: float | None) -> bool:
    """Whether a probability meets its bar. With no bar anything does, and with one it takes a probability."""
    return bar is None or (probability is not None and probability >= bar)


def unsure_fields(confidence: Mapping[str, float], bars: Mapping[str, float]) -> tuple[str, ...]:
    return tuple([name for name, probability in confidence.items() if not is_sure(probability, bars.get(name))])


def takes_yes_threshold(field: VerdictField) -> bool:
    return field.kind in ("yes_no", "options")


def takes_bar(field: VerdictField) -> bool:
    return field.kind not in ("number", "text", "other")


def share(what: str, value: object, *, exclusive: bool = False) -> float:
    """The value, once it is known to be a number from 0 to 1."""
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise InvalidUse(f"{what} must be a number from 0 to 1, not {value!r}.")
    if exclusive and value in (0, 1):
        raise InvalidUse(f"{what} must be strictly between 0 and 1, not {value!r}.")
    return float(value)


def by_field(what: str, given: PerField | None, names: Iterable[str], *, exclusive: bool = False) -> dict[str, float]:
    """A number or a mapping, as a checked number for each of the named fields that it covers."""
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        return dict.fromkeys(names, share(what, given, exclusive=exclusive))
    known = list(names)
    for name in given:
        if name not in known:
            raise InvalidUse(f"{what} names `{name}`, but applies only to: {listed(known)}.{suggestion(name, known)}")
    return {
        name: share(f"{what} of `{name}`", given[name], exclusive=exclusive)
        for name in known
        if given.get(name) is not None
    }


def collapsed(numbers: Mapping[str, float], names: Iterable[str]) -> float | dict[str, float] | None:
    """One number where every named field has the same, else the mapping."""
    distinct = {numbers.get(name) for name in names}
    return dict(numbers) if len(distinct) > 1 else next(iter(distinct), None)
