"""A decision model as an evaluator."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, Generic, Self

from ..common.errors import UnsupportedField
from ..inputs.formatting import Formatter
from ..schema.answers import Reading, VerdictT, check_answers, read_answers
from ..schema.questions import asked_fields, describe_questions
from ..schema.structure import verdict_fields
from ..schema.thresholds import DEFAULT_BOOLEAN_THRESHOLD, PerField, by_field, collapsed, takes_bar, takes_yes_threshold
from .base import default_name
from .models import DEFAULT_MODEL, model_identity, model_name
from .single import Declined, SingleJudge
from .source import Ask, Reply, Subject
from .tracing import Span

if TYPE_CHECKING:
    from opentelemetry.trace import TracerProvider
    from pydantic_ai.models import Model

    from ..schema.training import Training
    from ..schema.view import DecisionView
    from .agents import DecisionAsker


@dataclass(frozen=True)
class Decision(Generic[VerdictT]):
    """What a decision model answered for one input, before any hand-off."""

    value: VerdictT
    """The verdict, with the fields that the model cannot fill at their defaults."""
    confidence: dict[str, float]
    """The probability of each field's value, where the model gives one."""
    probabilities: dict[str, float]
    """For each yes-or-no field, the model's probability of yes."""
    model: str | None
    """The model that answered, as it named itself."""
    cost: float | None
    """US dollars, when known."""


class DecisionEvaluator(SingleJudge[VerdictT]):
    """A decision model as an evaluator: each field is a typed question, answered with probabilities.

    Args:
        verdict_type: The verdict it gives.
        inputs: The type of what it reads. Without one, it reads any Pydantic model, string, mapping or conversation.
        model: A pydantic-ai decision model, or its name. Credentials are needed only when it is first asked.
        boolean_threshold: The probability of yes at which a yes-or-no field is yes: one number, or one by field.
        min_confidence: The confidence below which a field is unsure: one number, or one by field.
        instructions: Background that the model reads with every question.
        name: `{verdict type}-decision` by default.
        formatter: Renders the input as the model's state; an `InputFormatter()` by default.
        tracer_provider: Where its spans go; the global provider by default.

    Raises:
        UnsupportedField: A field that the model cannot fill has no default.
        ValueError: A threshold is out of range.
    """

    _training: "Training | None" = None
    _fitted_inputs: Callable[[], frozenset[str]] = frozenset
    """Gives the digests of the inputs that its thresholds were fitted on, which no gate may measure."""

    def __init__(
        self,
        verdict_type: type[VerdictT],
        *,
        inputs: type[Any] | None = None,
        model: "Model | str" = DEFAULT_MODEL,
        boolean_threshold: PerField | None = None,
        min_confidence: PerField | None = None,
        instructions: str | None = None,
        name: str | None = None,
        formatter: Formatter | None = None,
        tracer_provider: "TracerProvider | None" = None,
    ) -> None:
        self._fields = asked_fields(verdict_type)
        if not self._fields:
            raise UnsupportedField(
                f"{verdict_type.__name__} has no field that a decision model can fill. Add a bool or a Literal, or "
                "judge the type with a language model (LanguageJudge)."
            )
        name = name or default_name(verdict_type, "decision")
        super().__init__(verdict_type, name, inputs, formatter, tracer_provider)
        self._model_name = model_name(model)
        self._set_thresholds(boolean_threshold, min_confidence)
        questions = describe_questions(verdict_type, instructions)

        def check(reply: Reply) -> None:
            check_answers(questions, reply.get("answers", {}))

        @cache
        def asker() -> "DecisionAsker":
            from .agents import DecisionAsker

            return DecisionAsker(model, verdict_type, instructions)

        self._subject = Subject(model_identity(model), questions, check)
        self._asker = asker

    @property
    def view(self) -> "DecisionView":
        """The decision-only view of the verdict type."""
        from ..schema.view import decision_view

        return decision_view(self.verdict_type)

    @property
    def model_name(self) -> str:
        """The decision model's name, as given or as `{system}:{model}`."""
        return self._model_name

    @property
    def boolean_threshold(self) -> float | dict[str, float]:
        """The probability of yes at which a yes-or-no field is yes: a mapping where fields differ."""
        return self._boolean_threshold

    @property
    def min_confidence(self) -> float | dict[str, float] | None:
        """The confidence below which it hands off, if any: a mapping where fields differ."""
        return self._min_confidence

    @property
    def training(self) -> "Training | None":
        """How its thresholds were calibrated, if they were."""
        return self._training

    async def decide(self, input: Any, /) -> Decision[VerdictT]:
        """Ask the decision model, without handing off.

        Raises:
            DecisionHandOff: pydantic-ai handed the step off.
        """
        try:
            verdict = await self.acall(input)
        except Declined as declined:
            from pydantic_ai.models.decision import DecisionHandOff

            raise DecisionHandOff(self.model_name, **declined.details) from None
        yes = {field.name: verdict.probabilities[field.name][True] for field in self._fields if field.kind == "yes_no"}
        return Decision(verdict.value, verdict.confidence, yes, verdict.model, verdict.cost)

    def calibrated(self, *, boolean_threshold: PerField, min_confidence: PerField | None, training: "Training") -> Self:
        """A copy with calibrated thresholds, versioned by them.

        Raises:
            ValueError: A threshold is out of range.
        """
        other = self._with_thresholds(boolean_threshold, min_confidence)
        other._training = training
        return other

    def _with_thresholds(self, boolean_threshold: PerField | None, min_confidence: PerField | None) -> Self:
        other = self._copy()
        other._set_thresholds(boolean_threshold, min_confidence)
        return other

    def _set_thresholds(self, boolean_threshold: PerField | None, min_confidence: PerField | None) -> None:
        yes_names = [field.name for field in self._fields if takes_yes_threshold(field)]
        bar_names = [field.name for field in self._fields if takes_bar(field)]
        given = by_field("boolean_threshold", boolean_threshold, yes_names, exclusive=True)
        self._yes_at: dict[str, float] = dict.fromkeys(yes_names, DEFAULT_BOOLEAN_THRESHOLD) | given
        self._bars: dict[str, float] = by_field("min_confidence", min_confidence, bar_names)
        self._boolean_threshold = (
            boolean_threshold
            if isinstance(boolean_threshold, int | float)
            else collapsed(self._yes_at, yes_names) or DEFAULT_BOOLEAN_THRESHOLD
        )
        self._min_confidence = (
            min_confidence if isinstance(min_confidence, int | float) else collapsed(self._bars, bar_names)
        )

    def _settings(self) -> Any:
        fields = [[name, f.kind, f.lower, f.upper] for name, f in verdict_fields(self.verdict_type).items()]
        return [fields, self._boolean_threshold, self._min_confidence]

    def _request(self, input: Any, span: Span | None) -> Ask:
        return lambda state, timeout: self._asker()(state, timeout, span)

    def _read(self, reply: Reply) -> Reading[VerdictT]:
        return read_answers(self._verdict_type, reply["answers"], self._yes_at)
