"""The parts of a gate's record that tell how its cases did, and how that compares with its baseline."""

from typing import Literal, NotRequired, TypeAlias, TypedDict

Change: TypeAlias = Literal["worse", "better", "no change"]
GroupKind: TypeAlias = Literal["overall", "field", "tag"]


class SampleResult(TypedDict):
    """One output of a case, or a labelled row."""

    key: str | None
    """The judgement's. An empty output has none."""
    passed: bool
    scores: dict[str, float | bool]
    """By field, what the paired test reads: see `stats.scores`."""
    probabilities: dict[str, float | None]
    """By field, as in the judgement's check."""


class CaseResult(TypedDict):
    case: str
    tags: list[str]
    outputs: str | None
    """A hash of the outputs, which stays the same when only the judge changes."""
    samples: list[SampleResult]


class RateEstimate(TypedDict):
    rate: float
    interval: list[float]
    """95%."""


class RateResult(RateEstimate):
    """A pass rate. The fields and tags are worst first."""

    samples: int
    """In all the cases together."""
    by_field: dict[str, float]
    by_tag: dict[str, float]
    flaky: list[str]
    corrected: RateEstimate | None


class GroupChange(TypedDict):
    """The pass rate of the shared cases: as a whole, in one field, or with one tag."""

    kind: GroupKind
    name: str
    cases: int
    before: float
    after: float
    p_value: float
    change: Change
    broken: NotRequired[int]
    """How many of its cases pass less often."""


class BaselineResult(TypedDict):
    shared: int
    broken: list[str]
    fixed: list[str]
    added: list[str]
    removed: list[str]
    p_value: float
    regressed: bool
    change: NotRequired[Change]
    groups: NotRequired[list[GroupChange]]
    """The whole, then the fields, then the tags, each worst first."""
    accepted: NotRequired[bool]
    """`--evalr-accept` stored this run in the place of a better one."""
    judge_changed: NotRequired[bool]
