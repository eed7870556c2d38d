"""What an evaluator gives, and the shape of an evaluator."""

from collections.abc import Mapping
from enum import Enum
from typing import TYPE_CHECKING, Annotated, Any, Generic, NamedTuple, Protocol, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, model_validator

from .structure import verdict_fields

if TYPE_CHECKING:
    from ..common.records import Log

VerdictT_co = TypeVar("VerdictT_co", bound=BaseModel, covariant=True)


class Grounds(NamedTuple):
    """What lies behind a verdict, for the assertions and reports that explain it."""

    state: Any
    """The rendered input."""
    plain: dict[str, Any]
    """The plain value of each field that was really judged."""
    bars: Mapping[str, float]
    log: "Log | None" = None
    judge: str = ""
    """The name that the judgement is logged under: that of the first evaluator, when it handed off."""
    key: str = ""
    yes_at: Mapping[str, float] = {}


class Verdict(BaseModel, Generic[VerdictT_co]):
    """An evaluator's judgement of one input. Fields are named as in Python, `outer.inner` when nested."""

    model_config = ConfigDict(frozen=True, defer_build=True)
    __slots__ = ("_grounds",)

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
    """The fields whose confidence is below their bar."""
    shortened: bool = False
    """Whether the formatter left part of the input out."""
    hand_off: str | None = None
    """Why the first evaluator handed this input to `evaluator`, if it did."""
    costs: dict[str, float | None] = {}
    """After a hand-off, each evaluator's cost by its name."""

    @model_validator(mode="after")
    def _known_fields(self) -> Self:
        known = verdict_fields(type(self.value)).keys() | type(self.value).model_fields.keys()
        if unknown := sorted(self.confidence.keys() - known):
            raise ValueError(f"confidence names fields that {type(self.value).__name__} does not have: {unknown}")
        return self

    def __repr__(self) -> str:
        # Snapshots store this, so it holds nothing that changes between runs.
        return (
            f"Verdict(value={_stable_repr(self.value)}, confidence={self.confidence}, unsure={self.unsure}, "
            f"evaluator={self.evaluator!r}, model={self.model!r})"
        )

    __str__ = __repr__


class Evaluator(Protocol[VerdictT_co]):
    """Anything that gives verdicts of one type."""

    @property
    def name(self) -> str: ...

    @property
    def version(self) -> str: ...

    @property
    def verdict_type(self) -> type[VerdictT_co]: ...

    async def evaluate(self, input: Any, /) -> Any:
        """Return a verdict, or raise `HandOff`."""


_DEFAULTS = {name: info.default for name, info in Verdict.model_fields.items()}


def build_verdict(grounds: Grounds, **fields: Any) -> Verdict[Any]:
    """A verdict from parts that are already valid. This runs for every replayed judgement."""
    verdict: Verdict[Any] = Verdict.__new__(Verdict)
    state = {"__dict__": _DEFAULTS | {"costs": {}} | fields, "__pydantic_fields_set__": set(fields)}
    verdict.__setstate__(state)
    object.__setattr__(verdict, "_grounds", grounds)
    return verdict


def grounds_of(verdict: Verdict[Any]) -> Grounds:
    """The verdict's grounds. Of a copy, or one built elsewhere, only the value is known, and what is unsure."""
    grounds: Grounds | None = getattr(verdict, "_grounds", None)
    return grounds or Grounds(None, plain_values(verdict.value), dict.fromkeys(verdict.unsure, 1.0))


def plain_values(value: BaseModel) -> dict[str, Any]:
    """The fields of a verdict's value that were given, in plain form. A default is nobody's judgement."""
    return {name: field.read(value) for name, field in verdict_fields(type(value)).items() if field.is_given(value)}


def as_verdict(given: Any) -> Verdict[Any]:
    """Another library's verdict as one of ours."""
    if isinstance(given, Verdict):
        return given
    return Verdict(**{name: getattr(given, name) for name in Verdict.model_fields if hasattr(given, name)})


def _stable_repr(value: object) -> str:
    if isinstance(value, BaseModel):
        return f"{type(value).__name__}({', '.join(f'{name}={_stable_repr(held)}' for name, held in value)})"
    if isinstance(value, set | frozenset):
        return f"{{{', '.join(sorted(map(_stable_repr, value)))}}}"
    return repr(value.value if isinstance(value, Enum) else value)
