"""A comparison of two runs, as plain data. The JSON report stores it as it is."""

from typing import Literal, TypeAlias, TypedDict

from ..common.rate_records import Change, GroupChange
from ..common.records import FieldCheck

Kind: TypeAlias = Literal["pass rate", "agreement", "assertions"]
"""A judge's assertions are compared together, like the cases of one gate."""


class GateSide(TypedDict):
    """A gate in one of the two runs."""

    test: str | None
    judge: str
    version: str | None
    models: list[str]
    passed: bool
    cases: int
    judgements: int
    cost: float | None
    """What those judgements cost when they were made, in US dollars, if all their prices are known."""


class Figure(TypedDict):
    """One measure of a field's agreement with the labels, on all the rows of each run."""

    field: str
    name: str
    before: float | None
    after: float | None


class CaseSide(TypedDict):
    """A case in one of the two runs."""

    passed: int
    samples: int
    fields: list[FieldCheck]
    """Of the sample that is shown. An empty output has none."""


class TextPart(TypedDict):
    """One field of what was judged or, with no name, all of it."""

    name: str
    before: str
    after: str


class MovedCase(TypedDict):
    case: str
    tags: list[str]
    change: Literal["broken", "fixed", "moved"]
    before: CaseSide
    after: CaseSide
    parts: list[TextPart]


class GateComparison(TypedDict):
    kind: Kind
    before: GateSide | None
    after: GateSide | None
    change: Change | None
    """`None` when no case is shared."""
    p_value: float | None
    """Of the paired test, for the way that the gate moved. Assertions have no test."""
    groups: list[GroupChange]
    figures: list[Figure]
    broken: int
    fixed: int
    added: list[str]
    removed: list[str]
    lost_fields: list[str]
    changed_outputs: int
    redefined: list[str]
    """Cases whose new output passes where another answer is now expected, or only under a lower threshold."""
    moved: int
    moves: list[MovedCase]
    """Those of the `moved` cases that moved most."""


class RunComparison(TypedDict):
    base: str
    """The other run's report."""
    change: Change | None
    """`None` when only gates on sealed rows are shared."""
    joint_loss: float | None
    """The p-value, when the pass rates are worse together and no gate is alone."""
    unmade: int
    """How many judgements the other run could not make."""
    gates: list[GateComparison]
    """Worst first."""
