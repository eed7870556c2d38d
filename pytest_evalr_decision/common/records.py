"""What a run did, as plain data. A session gathers the records, and every report is drawn from them.

They hold only strings, numbers, booleans, `None`, lists and dicts with string keys. Text in them is already redacted,
but is otherwise the users' own. A value that holds several options is a list.
"""

from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

from .rate_records import BaselineResult, CaseResult, RateResult

Outcome: TypeAlias = Literal["passed", "wrong", "unsure"]


class FieldSetup(TypedDict):
    name: str
    kind: str
    """`yes_no`, `choice`, `rubric`, `options` or `number`."""
    question: str | None
    options: list[Any]
    meanings: NotRequired[list[str | None]]
    """What each level of a rubric stands for, in the order of `options`."""
    yes_threshold: float | None
    bar: float | None


class JudgeRecord(TypedDict):
    """A judge. Each process that builds it says so, so there may be several alike."""

    kind: Literal["judge"]
    judge: str
    """Its name, by which the other records refer to it. Judges that differ may share a name."""
    version: str
    model: str
    fallback: str | None
    labels: str | None
    calibrated: bool
    fitted: NotRequired[list[str]]
    """The fields whose thresholds were fitted on labels."""
    input_fields: list[str] | None
    fields: list[FieldSetup]


class Answer(TypedDict):
    """One field of a judgement."""

    name: str
    value: Any
    confidence: float | None
    bar: float | None
    probabilities: list[list[Any]]
    """`[value, probability]` pairs, likeliest first, five at most."""


class JudgementRecord(TypedDict):
    """One call for a recorded answer. A hand-off makes two with one key: the judge's, then its fallback's."""

    kind: Literal["judgement"]
    test: NotRequired[str]
    judge: str
    version: NotRequired[str]
    """With `judge`, it names the judge's own record."""
    key: str
    """Stands for the questions and the input. A judgement that is used twice is logged twice."""
    source: Literal["replayed", "recorded", "live", "missing", "failed"]
    model: NotRequired[str | None]
    """The model that answered."""
    fallback: NotRequired[bool]
    cost: NotRequired[float]
    """What this run paid for it, in US dollars. Absent when replayed or unknown."""
    recorded_cost: NotRequired[float]
    """When replayed, what it cost when it was recorded."""
    cause: NotRequired[str]
    """When missing or failed: one line that is the same for every judgement with the same cause."""
    labelled: NotRequired[bool]
    """The input is a row of the judge's labels."""
    text: NotRequired[str]
    """This and `answers` are present only when a report file or a label queue was asked for."""
    sections: NotRequired[list[list[Any]]]
    """`[name, start, end]`: each input field's value in `text`. Plain text and conversations have none."""
    turns: NotRequired[list[list[Any]]]
    """`[speaker, start, end]`: what each entry of a conversation says in `text`."""
    rows: NotRequired[list[list[str]]]
    """`[place, id]` of each labelled row that has this input."""
    answers: NotRequired[list[Answer]]
    input: NotRequired[Any]
    """For the label queue: an object of the `inputs=` fields, text, or a conversation."""


class FieldCheck(TypedDict):
    name: str
    expected: str
    """As a message shows it: `True`, `at_least(4)`. For a labelled row, the label."""
    actual: str
    meaning: NotRequired[str]
    """What `actual` stands for, when it is a rubric's level that did not pass."""
    probability: float | None
    """Of what was expected; for a labelled row, the judge's confidence in its own answer."""
    bar: float | None
    """The field's threshold."""
    needs: NotRequired[float]
    """The probability that passes, where the yes threshold makes that more than `bar`."""
    finding: NotRequired[str]
    """What a snapshot found, in words."""
    outcome: Outcome


class CheckRecord(TypedDict):
    """A verdict held against what a test, a case or a label expects."""

    kind: Literal["check"]
    test: NotRequired[str]
    judge: str
    key: str
    """The judgement's key."""
    by: Literal["assertion", "case", "label"]
    case: NotRequired[str]
    """The case id, or the labelled row's place: `labels.csv:12`."""
    number: NotRequired[int]
    """An assertion's place among its test's assertions and gates, from 1."""
    outcome: Outcome
    fields: list[FieldCheck]


class Condition(TypedDict):
    """One thing that a gate requires."""

    field: str | None
    name: str
    """A figure that must reach `required`, but `commonest label` must beat it, and `missed ...` must not pass it."""
    required: float
    actual: float | None
    passed: bool
    by_fit: NotRequired[bool]
    """The fit has shown it, although `actual`, the cross-fitted figure, falls short."""


class PeopleResult(TypedDict):
    """How the people agree with each other, on the rows that several labelled."""

    rows: int
    agreement: float
    kappa: float | None
    ties: int


class FieldResult(TypedDict):
    """One field's agreement with the labels."""

    name: str
    metrics: dict[str, Any]
    """`FieldMetrics` by name, with lists for `interval`, `confusion` (label, answer, count) and `missed`."""
    target: float
    bar: float | None
    people: NotRequired[PeopleResult]
    rows: NotRequired[list[list[Any]]]
    """For a report file: `[label, answer, confidence, probability of yes]` for each answered row, sure or not."""


class Part(TypedDict):
    """What the decision model or its fallback did by itself."""

    name: Literal["decision model", "fallback"]
    rows: int
    agreement: dict[str, float | None]


class GateRecord(TypedDict):
    kind: Literal["gate"]
    test: NotRequired[str]
    judge: str
    version: NotRequired[str]
    """With `judge`, it names the judge's own record."""
    gate: Literal["agreement", "pass rate", "minimum agreement"]
    """The last is `--evalr-min-agreement`: it belongs to the run, not to a test."""
    number: NotRequired[int]
    """Its place among its test's assertions and gates, from 1."""
    rows: int
    held_out: bool
    scored: NotRequired[Literal["cross-fitted", "as fitted"]]
    """When the thresholds were fitted on these rows."""
    passed: bool
    conditions: list[Condition]
    fields: list[FieldResult]
    parts: list[Part]
    """Empty without a fallback."""
    hand_off_rate: float | None
    baseline: BaselineResult | None
    detectable_drop: NotRequired[float]
    """When it passed with a baseline: the smallest drop that it would catch four times in five."""
    rate: NotRequired[RateResult]
    """Of a pass-rate gate whose cases were all judged."""
    cases: NotRequired[list[CaseResult]]
    """For a report file: what a comparison with another run needs of each case, or of each row that is not sealed."""
    message: str
    """The failure as the test shows it. For a pass, what is still worth knowing, or nothing."""


class FittedField(TypedDict):
    name: str
    yes_threshold: float | None
    bar: float | None
    agreement_before: float | None
    agreement_after: float | None
    coverage_before: float | None
    coverage_after: float | None
    missed: NotRequired[list[list[int]]]
    """After the fit, for each label of a yes-or-no field: `[label, rows surely judged the other way, rows]`."""


class CalibrationRecord(TypedDict):
    """A fit, with its figures on the held-out rows or, where there are none, cross-fitted."""

    kind: Literal["calibration"]
    test: NotRequired[str]
    judge: str
    path: str
    changed: bool
    fitted_rows: int
    held_out_rows: int
    fields: list[FittedField]


class MovedRecord(TypedDict):
    """A fresh answer beside the recorded one."""

    kind: Literal["moved"]
    test: NotRequired[str]
    judge: str
    key: str
    excerpt: str
    models: list[str | None]
    """The model that answered before, and now."""
    flipped: list[list[str]]
    """`[field, before, now]`, as a message shows them."""
    shift: float
    """The largest change in any probability."""
    shifted: str | None
    """The field that has it."""


class NoteRecord(TypedDict):
    """Something to tell the user once, however often it is logged."""

    kind: Literal["note"]
    test: NotRequired[str]
    text: str
    fails_run: bool


class LabelledRecord(TypedDict):
    """The inputs that a judge has labels for, and that so do not belong in the label queue."""

    kind: Literal["labelled"]
    judge: str
    keys: list[str]


class FittedRecord(TypedDict):
    """A thresholds file, by its name, and the cassette of the labels that it was fitted on."""

    kind: Literal["fitted"]
    judge: str
    cassette: str
    thresholds: str


class FieldWording(TypedDict):
    question: str | None
    context: list[str]
    meanings: list[str | None]
    """Of each of the field's options."""
    none: str | None
    """The word for an optional choice's `None`."""
    lower: float | None
    upper: float | None
    whole: bool


class Wording(TypedDict):
    """What a judge is told, for the person who labels for it."""

    title: str
    about: str | None
    instructions: str | None
    inputs: list[str | None]
    """The description of each input field."""
    fields: list[FieldWording]


class QueueRecord(TypedDict):
    """What the label queue needs to know of a judge."""

    kind: Literal["queue"]
    judge: str
    setup: JudgeRecord
    wording: Wording
    tied: list[Any]
    """The inputs on which the people who labelled them tie."""


Record: TypeAlias = (
    JudgeRecord
    | JudgementRecord
    | CheckRecord
    | GateRecord
    | CalibrationRecord
    | MovedRecord
    | NoteRecord
    | LabelledRecord
    | FittedRecord
    | QueueRecord
)
