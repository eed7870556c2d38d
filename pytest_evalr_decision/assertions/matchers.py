"""Expectations that accept more than one value. Their confidence is the probability of all that they accept."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from ..common.errors import InvalidUse
from ..common.text import listed
from ..schema.answers import probability_of, round_probability
from ..schema.fields import VerdictField, shown


class Matcher(ABC):
    """What `at_least`, `at_most`, `one_of` and `contains` return."""

    @cached_property
    def text(self) -> str:
        return repr(self)

    @abstractmethod
    def bound_to(self, field: VerdictField) -> "Matcher":
        """The same matcher on the field's plain values.

        Raises:
            InvalidUse: It could never match this field.
        """

    @abstractmethod
    def accepts(self, value: Any) -> bool: ...

    def probability(self, field: VerdictField, distribution: Mapping[Any, float]) -> float:
        return round_probability(math.fsum(p for value, p in distribution.items() if self.accepts(value)))


class Exactly(Matcher):
    """A bare expected value."""

    def __init__(self, value: Any) -> None:
        self._value = value

    def bound_to(self, field: VerdictField) -> Matcher:
        approximate = field.kind == "number" and type(self._value).__name__.startswith("Approx")
        return self if approximate else Exactly(field.plain(self._value))

    def accepts(self, value: Any) -> bool:
        if isinstance(value, float) and isinstance(self._value, int | float):
            return math.isclose(value, self._value)
        return bool(value == self._value)

    def probability(self, field: VerdictField, distribution: Mapping[Any, float]) -> float:
        return probability_of(field, distribution, self._value)

    def __repr__(self) -> str:
        return shown(self._value)


class _Bound(Matcher):
    def __init__(self, name: str, sign: int, limit: float) -> None:
        limit = getattr(limit, "value", limit)
        if isinstance(limit, bool) or not isinstance(limit, int | float):
            raise InvalidUse(f"{name}() takes a number, not {limit!r}. For named options, use one_of().")
        self._name, self._sign, self._limit = name, sign, limit

    def bound_to(self, field: VerdictField) -> Matcher:
        if field.kind == "number":
            ends = [-math.inf if field.lower is None else field.lower, math.inf if field.upper is None else field.upper]
        else:
            ends = [option for option in field.options if type(option) is int]
        if not ends:
            raise InvalidUse(f"{self!r} needs a rating or a number, and `{field.name}` is neither. Use one_of().")
        if not any(map(self.accepts, ends)):
            raise InvalidUse(f"`{field.name}` can never be {self!r}: it runs from {min(ends):g} to {max(ends):g}.")
        return self

    def accepts(self, value: Any) -> bool:
        if not isinstance(value, int | float):
            return False
        return self._sign * (value - self._limit) >= 0 or math.isclose(value, self._limit)

    def __repr__(self) -> str:
        return f"{self._name}({self._limit!r})"


class _OneOf(Matcher):
    def __init__(self, values: tuple[Any, ...]) -> None:
        self._values = values

    def bound_to(self, field: VerdictField) -> Matcher:
        plain = [field.plain(value) for value in self._values]
        return _OneOf(tuple(value for index, value in enumerate(plain) if value not in plain[:index]))

    def accepts(self, value: Any) -> bool:
        return value in self._values

    def probability(self, field: VerdictField, distribution: Mapping[Any, float]) -> float:
        return round_probability(math.fsum(probability_of(field, distribution, value) for value in self._values))

    def __repr__(self) -> str:
        return f"one_of({listed(map(shown, self._values))})"


class _Contains(Matcher):
    def __init__(self, options: tuple[Any, ...]) -> None:
        self._options = options

    def bound_to(self, field: VerdictField) -> Matcher:
        if field.kind == "options":
            return _Contains(tuple({field.option(option): None for option in self._options}))
        if field.kind not in ("text", "other"):
            raise InvalidUse(f"{self!r} needs a list of options or text, and `{field.name}` holds one value.")
        return self

    def accepts(self, value: Any) -> bool:
        return value is not None and all(option in value for option in self._options)

    def probability(self, field: VerdictField, distribution: Mapping[Any, float]) -> float:
        return round_probability(math.prod(distribution[option] for option in self._options))

    def __repr__(self) -> str:
        return f"contains({listed(map(shown, self._options))})"


def at_least(limit: float, /) -> Matcher:
    """A rating or a number at or above the limit."""
    return _Bound("at_least", 1, limit)


def at_most(limit: float, /) -> Matcher:
    """A rating or a number at or below the limit."""
    return _Bound("at_most", -1, limit)


def one_of(value: Any, /, *values: Any) -> Matcher:
    """Any of these values."""
    return _OneOf((value, *values))


def contains(option: Any, /, *options: Any) -> Matcher:
    """A list field that has all of these options, whatever else it has; or text that has all of these in it."""
    return _Contains((option, *options))
