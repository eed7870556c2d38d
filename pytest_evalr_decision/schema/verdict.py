"""What an evaluator gives, and the shape of an evaluator."""

from enum import Enum
from typing import Annotated, Any, Generic, NoReturn, Protocol, Self

from pydantic import BaseModel, ConfigDict, Field, SkipValidation, ValidationInfo, model_validator
from typing_extensions import TypeVar

from ..common.errors import NO_TRUTH_VALUE, InvalidUse
from ..common.text import compact_json, excerpt
from ..inputs.rendered import RenderedInput
from .structure import verdict_fields
from .thresholds import DEFAULT_BOOLEAN_THRESHOLD

VerdictT_co = TypeVar("VerdictT_co", bound=BaseModel, covariant=True)

# `Evaluator[Input, Verdict]` as evalr has it, or `Evaluator[Verdict]`: the last one given is the verdict type.
FirstT_co = TypeVar("FirstT_co", bound=BaseModel, covariant=True, default=Any)
LastT_co = TypeVar("LastT_co", bound=BaseModel, covariant=True, default=FirstT_co)


class Verdict(BaseModel, Generic[VerdictT_co]):
    """An evaluator's judgement of one input. Fields are named as in Python, `outer.inner` when nested."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    value: VerdictT_co
    confidence: dict[str, Annotated[float, Field(ge=0, le=1)]] = {}
    """The probability of the value given, for each field that has one."""
    evaluator: str
    version: str
    latency: Annotated[float, Field(ge=0)] = 0.0
    """Seconds spent waiting for the model: 0 when replayed."""
    cost: Annotated[float, Field(ge=0)] | None = None
    """What the judgement cost in US dollars when it was made, if known. After a hand-off, the sum of `costs`."""
    trace_id: Annotated[str, Field(pattern="^[0-9a-f]{32}$")] | None = None
    probabilities: dict[str, dict[Any, float]] = {}
    """Each field's distribution by plain value. For a list, each option's own probability of being in it."""
    model: str | None = None
    """The model that answered, as it named itself."""
    unsure: tuple[str, ...] = ()
    """The fields whose confidence is below their threshold."""
    shortened: bool = False
    """Whether the formatter left part of the input out."""
    hand_off: str | None = None
    """Why the first evaluator handed this input to `evaluator`, if it did."""
    costs: dict[str, float | None] = {}
    """After a hand-off, each evaluator's cost by its name."""
    boolean_threshold: dict[str, float] = {}
    """The yes threshold that each yes-or-no or list field was read under."""
    min_confidence: dict[str, float] = {}
    """The threshold of each field that has one."""
    answers: dict[str, Any] | None = None
    """The plain value of each field that was judged. By default, of those that `value` was given."""
    weakest: dict[str, float] = {}
    """For `Faithfulness`, the answer's least supported sentences, each with the probability that it is supported."""
    input: Annotated[SkipValidation[RenderedInput | None], Field(exclude=True)] = None
    """What was judged. It is left out of dumps, like `reported_as`."""
    reported_as: Annotated[tuple[str, str] | None, Field(exclude=True)] = None
    """The judge's name and the judgement's key in the run's reports."""

    @model_validator(mode="after")
    def _fits_its_type(self, info: ValidationInfo) -> Self:
        verdict_type = type(self.value)
        unknown = self.confidence.keys() - verdict_fields(verdict_type).keys()
        if unknown and (unknown := unknown - verdict_type.model_fields.keys()):
            raise ValueError(f"confidence names fields that {verdict_type.__name__} does not have: {sorted(unknown)}")
        if info.mode == "json":
            _restore_plain_values(self)
        return self

    @property
    def judged(self) -> dict[str, Any]:
        """The plain value of each field that was judged. A default is nobody's judgement."""
        return plain_values(self.value) if self.answers is None else self.answers

    def bar(self, name: str, default: float | None = None) -> float | None:
        """What the field's probability must reach. One that has no confidence has no threshold."""
        if name not in self.confidence:
            return None
        return self.min_confidence.get(name, 1.0 if name in self.unsure else default)

    def written_reasons(self) -> list[str]:
        """What a language model wrote in the text fields, and the sentences that lack support, a line each."""
        fields = verdict_fields(type(self.value))
        written = {name: text for name, text in self.judged.items() if fields[name].kind == "text" and text}
        lines = [f"{name}: {excerpt(str(text), 1000)}" for name, text in written.items()]
        yes_at = self.boolean_threshold.get("supported", DEFAULT_BOOLEAN_THRESHOLD)
        for place, (sentence, p) in enumerate(self.weakest.items()):
            if p < yes_at or not place:
                lines.append(
                    f'{"unsupported" if p < yes_at else "least supported"} ({p:.2f}): "{excerpt(sentence, 600)}"'
                )
        return lines

    def __bool__(self) -> NoReturn:
        raise InvalidUse(NO_TRUTH_VALUE)

    def __repr__(self) -> str:
        # Snapshots store this, so it holds nothing that changes between runs.
        return (
            f"Verdict(value={_stable_repr(self.value)}, confidence={self.confidence}, unsure={self.unsure}, "
            f"evaluator={self.evaluator!r}, model={self.model!r})"
        )

    __str__ = __repr__


class Evaluator(Protocol[FirstT_co, LastT_co]):
    """Anything that gives verdicts of one type."""

    @property
    def name(self) -> str: ...

    @property
    def version(self) -> str: ...

    @property
    def verdict_type(self) -> type[LastT_co]: ...

    async def evaluate(self, input: Any, /) -> Any:
        """Return a verdict, or raise `HandOff`."""


def plain_values(value: BaseModel) -> dict[str, Any]:
    """The fields of a verdict's value that were given, in plain form."""
    return {name: field.read(value) for name, field in verdict_fields(type(value)).items() if field.is_given(value)}


def as_verdict(given: Any) -> "Verdict[Any]":
    """Another library's verdict as one of ours."""
    if isinstance(given, Verdict):
        return given
    shared = ("value", "confidence", "evaluator", "version", "latency", "cost", "trace_id", "probabilities", "model")
    return Verdict(**{name: getattr(given, name) for name in (*shared, "unsure") if hasattr(given, name)})


def _restore_plain_values(verdict: "Verdict[Any]") -> None:
    """JSON has only strings for keys, and only lists for tuples."""
    for name, field in verdict_fields(type(verdict.value)).items():
        spelt = {text: option for option in field.options for text in (compact_json(option), str(option))}
        if name in verdict.probabilities:
            verdict.probabilities[name] = {spelt.get(key, key): p for key, p in verdict.probabilities[name].items()}
        if field.kind == "options" and verdict.answers and isinstance(verdict.answers.get(name), list):
            verdict.answers[name] = tuple(verdict.answers[name])


def _stable_repr(value: object) -> str:
    if isinstance(value, BaseModel):
        return f"{type(value).__name__}({', '.join(f'{name}={_stable_repr(held)}' for name, held in value)})"
    if isinstance(value, set | frozenset):
        return f"{{{', '.join(sorted(map(_stable_repr, value)))}}}"
    return repr(value.value if isinstance(value, Enum) else value)
