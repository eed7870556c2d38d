"""One field of each kind that a decision model can fill, as `(annotation, default)`."""

import enum
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field
from pydantic_ai import BoolCriteria, Choice, Choices, Rubric, UseAsRubric, UseEnumMemberDocstrings
from typing_extensions import TypedDict


class Area(UseEnumMemberDocstrings, enum.StrEnum):
    """Who owns it."""

    billing = "billing"
    """Money."""
    bug = "bug"
    """Something is broken."""
    none = "none"


class Plain(enum.Enum):
    """A plain enum."""

    low = "low"
    high = "high"


class Refunded(UseEnumMemberDocstrings, enum.Enum):
    yes = True
    """Money went back."""
    no = False
    """It did not."""


class Impact(UseAsRubric, enum.IntEnum):
    small = 1
    """An annoyance."""
    large = 2
    """Work has stopped."""


@dataclass
class Pair:
    """Two things."""

    left: bool
    right: Literal["a", "b"]


class Keys(TypedDict):
    flag: bool


LEAVES = [
    (bool, ...),
    (bool, True),
    (Literal[True, False], ...),
    (Annotated[bool, BoolCriteria(true="It is.", false="It is not.")], ...),
    (Refunded, ...),
    (Literal["c", "a", "b"], ...),
    (Literal[404, 200], ...),
    (Literal["1", 1], ...),
    (Literal["x", "y"] | None, ...),
    (Literal["x", "y"] | None, None),
    (Literal["x", "y"] | None, "y"),
    (Plain, ...),
    (Plain | None, Plain.low),
    (Plain | Annotated[None, Field(description="Neither.")], ...),
    (Area, ...),
    (Area | None, None),
    (Annotated[str, Choices({"pay": "Charges.", "id": "Signing in."}, description="Which team?")], ...),
    (Choices(["up", "down"], description="Which way?") | None, ...),
    (Choices({"one": Choice("The first.", value=1.5), "two": Choice(value=2.5)}), ...),
    (Rubric(["Bad.", "Fair.", "Good."]), ...),
    (Rubric({1: "One.", 2: "Two.", 3: "Three.", 4: "Four."}), ...),
    (Impact, ...),
    (Annotated[float, Field(ge=0, le=1)], ...),
    (Annotated[float, Field(ge=0, le=100)], 0.0),
    (list[Literal["p", "q", "r"]], ...),
    (list[Plain], ...),
    (set[Area], ...),
    (dict[Literal["p", "q"], bool], ...),
    (dict[Plain, bool], ...),
    (Pair, ...),
    (Keys, ...),
]
