"""The result of a run, which every report is drawn from. `summing_up` makes one, and the JSON report stores one.

Setups, gates, calibrations, checks and answers stay the records that the run logged.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from ..common.records import (
        Answer,
        CalibrationRecord,
        CheckRecord,
        FieldCheck,
        GateRecord,
        JudgeRecord,
        MovedRecord,
    )
    from .comparison_records import RunComparison

SOURCES = ("replayed", "recorded", "live", "missing", "failed")
OUTCOMES = ("passed", "wrong", "unsure")
STATUSES = {
    "wrong": "The answer is not what the test expects.",
    "failed": "The model was asked and gave no usable answer.",
    "missing": "There is no recording.",
    "unsure": "The judge is not sure enough to decide.",
    "disagrees": "A labelled row: the judge is sure, and the label differs.",
    "abstains": "A labelled row: the judge is not sure enough to decide.",
    "close": "Passed with little to spare, so a new recording may fail.",
    "passed": "The answer is what the test expects.",
    "agrees": "A labelled row: the judge is sure, and the label is the same.",
    "unchecked": "Not held against an expected value or a label.",
}
"""What can be said of a judgement, worst first."""
TEST_OUTCOMES = ("failed", "error", "passed", "skipped", "xfailed", "xpassed")
SUSPECTS = {
    "application": "the application",
    "unchecked judge": "the application or an unchecked judge",
    "recording": "a missing recording",
    "not judged": "a judgement that was not made",
    "judge": "the judge",
    "label": "the labels",
    "baseline": "the baseline",
    "other": "something else",
}
"""What a failed test can point to, and what the reports call it."""


class RunResult(NamedTuple):
    """What a pytest run judged."""

    exit_status: int
    partial: str | None
    """Why the run did not finish, if it did not."""
    cost: float | None
    """In US dollars, or `None` when no request had a known price."""
    causes: Sequence[Cause]
    notes: Sequence[Note]
    """Those that fail the run come first."""
    unused: Mapping[str, int]
    """How many recordings nothing used, by cassette path."""
    pruned: Mapping[str, int]
    """How many recordings were deleted, by cassette path."""
    judges: Sequence[JudgeResult]
    """The judges that did anything, by name."""
    judgements: Sequence[Judgement]
    """Worst first."""
    close_passes: Sequence[ClosePass]
    """Closest first."""
    tests: PytestResults | None = None
    """`None` in a report of the first release."""
    comparison: RunComparison | None = None
    """With another run, under `--evalr-compare`."""


class PytestResults(NamedTuple):
    """How the tests ended, with a judge or without."""

    counts: Mapping[str, int]
    """By `TEST_OUTCOMES`, as pytest's last line has them."""
    failed: Sequence[FailedTest]
    xfailed: Sequence[str]
    """The tests that failed as they were marked to."""


class FailedTest(NamedTuple):
    test: str
    outcome: str
    """`failed`, or `error` for a fixture that failed or a module that could not be collected."""
    error: str | None
    """The name of the exception."""
    message: str
    points_to: str = "other"
    """One of `SUSPECTS`."""
    reason: str = ""
    judgements: Sequence[Sequence[str]] = ()
    """The judge and the key of each judgement that counts against it."""


class JudgeResult(NamedTuple):
    """What the judges of one name did."""

    name: str
    models: Sequence[str]
    """The models that answered."""
    fallback_models: Sequence[str]
    sources: Mapping[str, int]
    """Distinct judgements by source. One that this run asked for does not also count as replayed."""
    outcomes: Mapping[str, int]
    """Checks of the application's outputs. Labelled rows are the gates' business."""
    cost: float | None
    setups: Sequence[JudgeRecord]
    gates: Sequence[GateRecord]
    calibrations: Sequence[CalibrationRecord]
    compared: int
    """How many fresh answers had a recorded one beside them."""
    new_models: Sequence[Sequence[str]]
    """Pairs of the model that answered before, and now."""
    moved: Sequence[MovedRecord]
    """The compared answers that flipped, and then those that only shifted."""

    @property
    def flipped(self) -> list[MovedRecord]:
        return [moved for moved in self.moved if moved["flipped"]]

    @property
    def shifted(self) -> list[MovedRecord]:
        return [moved for moved in self.moved if not moved["flipped"]]

    @property
    def not_judged(self) -> int:
        """How many judgements were not made."""
        return self.sources["missing"] + self.sources["failed"]


class Judgement(NamedTuple):
    """One input before one judge, however often it was used."""

    judge: str
    key: str
    status: str
    """The worst of `STATUSES` that happened to it."""
    labelled: bool
    tests: Sequence[str]
    text: str | None
    sections: Sequence[Section]
    """Empty for plain text and for a conversation."""
    calls: Sequence[Call]
    """The judge's, then its fallback's."""
    checks: Sequence[CheckRecord]
    """Worst first."""
    turns: Sequence[Section] = ()
    """A conversation's entries, each named by its speaker."""
    rows: Sequence[Sequence[str]] = ()
    """The place and the id of each labelled row that has this input."""

    def parts(self) -> tuple[str, list[tuple[str, str]], list[tuple[str, str]]]:
        """The text, its fields and its turns."""
        text = self.text or ""
        fields, turns = ([(name, text[start:end]) for name, start, end in each] for each in (self.sections, self.turns))
        return text, fields, turns


class Section(NamedTuple):
    """An input field or a turn, and where its value is in the judged text."""

    name: str
    start: int
    end: int


class Call(NamedTuple):
    """What one model said, or why it said nothing."""

    source: str
    version: str | None
    """The judge's, as in its setup."""
    model: str | None
    fallback: bool
    cost: float | None
    cause: str | None
    answers: Sequence[Answer]
    recorded_cost: float | None = None
    """When replayed, what it cost when it was recorded."""


class ClosePass(NamedTuple):
    """A field that passed its check, with little to spare."""

    check: CheckRecord
    field: FieldCheck


class Cause(NamedTuple):
    """Why some judgements are `missing` or `failed`."""

    source: str
    cause: str
    judgements: int


class Note(NamedTuple):
    text: str
    fails_run: bool
