"""One field of a verdict type: what kind it is and which values it can take."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Literal, TypeAlias

from pydantic import TypeAdapter, ValidationError

from ..common.errors import InvalidUse
from ..common.text import listed, suggestion

Value: TypeAlias = bool | int | float | str | tuple[str, ...] | None
"""A field's value in plain form: an enum member is its value, and several options are a tuple in declared order."""

Kind: TypeAlias = Literal["yes_no", "choice", "rubric", "options", "number", "text", "other"]
Scale: TypeAlias = Literal["binary", "categorical", "ordinal", "numeric"]


@dataclass(eq=False, slots=True)
class VerdictField:
    """A leaf of a verdict type."""

    path: tuple[str, ...]
    kind: Kind
    asked: bool = False
    """Whether a decision model can fill it."""
    question: str | None = None
    context: tuple[str, ...] = ()
    """What the models and enums around it say about themselves."""
    options: dict[Any, str | None] = field(default_factory=dict)
    """Each plain value with its meaning. An optional choice has `None` among them."""
    lower: float | None = None
    upper: float | None = None
    keyed: bool = False
    """For `options`: a mapping of every option to a bool, not a list of the chosen ones."""
    has_default: bool = False
    default: Any = None
    annotation: Any = None
    name: str = field(init=False)
    """The Python name, `outer.inner` when nested."""
    labels: dict[str, Any] = field(init=False)
    """For `choice`: each option by the label that the model picks it by."""

    def __post_init__(self) -> None:
        self.name = ".".join(self.path)
        self.labels = {}
        for option in self.options if self.kind == "choice" else ():
            label = "none" if option is None else str(option)
            while not isinstance(option, str) and label in self.options:
                label += "_" if option is None else " (number)"
            self.labels[label] = option

    @property
    def scale(self) -> Scale | None:
        """How agreement on it is measured; `None` for text and the like, on which it is not."""
        if self.kind in ("text", "other"):
            return None
        if self.kind == "yes_no":
            return "binary"
        if self.kind == "number":
            return "numeric"
        levels = list(self.options)
        consecutive = all(isinstance(level, int) for level in levels) and max(levels) - min(levels) < len(levels)
        return "ordinal" if consecutive else "categorical"

    def attribute(self, verdict_value: object) -> Any:
        """What an instance of the verdict type holds here."""
        held = verdict_value
        for part in self.path:
            held = held.get(part) if isinstance(held, dict) else getattr(held, part, None)
        return held

    def is_given(self, verdict_value: object) -> bool:
        """Whether an instance of the verdict type was given this field, and did not fall back on a default."""
        held = verdict_value
        for part in self.path:
            if part not in getattr(held, "model_fields_set", (part,)):
                return False
            held = getattr(held, part, None)
        return True

    def read(self, verdict_value: object) -> Any:
        """The plain value that an instance of the verdict type holds here."""
        held = self.attribute(verdict_value)
        try:
            return self.plain(held)
        except InvalidUse:
            return held

    def plain(self, value: Any) -> Any:
        """The value in plain form.

        Raises:
            InvalidUse: The field can never take this value.
        """
        if isinstance(value, Enum):
            value = value.value
        if self.kind in ("text", "other") or (value is None and not self.asked):
            return value
        if self.kind == "number":
            return self._number(value)
        if self.kind != "options":
            return self.option(value)
        if isinstance(value, str) or not isinstance(value, Collection):
            raise InvalidUse(f"`{self.name}` holds several options: give a list, or use contains({value!r}).")
        chosen = {self.option(item) for item in value}
        if isinstance(value, Mapping):
            chosen = {self.option(item) for item, yes in value.items() if yes}
        return tuple(option for option in self.options if option in chosen)

    def option(self, value: Any) -> Any:
        """The option that the value stands for.

        Raises:
            InvalidUse: It is not one of them.
        """
        plain = value.value if isinstance(value, Enum) else value
        # `True == 1`, so membership alone would take a bool for a rating and a number for a yes.
        simple = plain is None or isinstance(plain, int | str)
        if simple and isinstance(plain, bool) == (self.kind == "yes_no") and plain in self.options:
            return plain
        for option, held in self.held_options():
            if type(held) is type(value) and held == value:
                return option
        raise InvalidUse(
            f"`{self.name}` can never be {value!r}: it is one of {listed(map(repr, self.options))}."
            + suggestion(plain, self.options)
        )

    def held_options(self) -> list[tuple[Any, Any]]:
        """Each option with what a verdict holds for it: an enum's member, or the value behind one of `Choices`."""
        adapter: TypeAdapter[Any] = TypeAdapter(self.annotation)
        held = []
        for option in self.options:
            try:
                if self.kind == "options":
                    (value,) = adapter.validate_python({option: True} if self.keyed else [option], strict=False)
                else:
                    value = adapter.validate_python(option, strict=False)
            except ValidationError:
                continue
            held.append((option, value))
        return held

    def _number(self, value: Any) -> float:
        lower = float("-inf") if self.lower is None else self.lower
        upper = float("inf") if self.upper is None else self.upper
        if isinstance(value, bool) or not isinstance(value, int | float) or not lower <= value <= upper:
            raise InvalidUse(f"`{self.name}` can never be {value!r}: it is a number from {lower:g} to {upper:g}.")
        return value


def shown(value: object) -> str:
    """A plain value as a message shows it."""
    if isinstance(value, float):
        return f"{value:.4g}"
    return repr(list(value) if isinstance(value, tuple) else value)


def record_value(value: Any) -> Any:
    """A plain value as JSON data."""
    if isinstance(value, tuple):
        return list(value)
    return value if isinstance(value, int | float | str | None) else str(value)
