"""A decision model as an evaluator."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, NoReturn, Self

from ..common.errors import NO_TRUTH_VALUE, InvalidInput, InvalidUse, UnsupportedField
from ..inputs.formatting import InputFormatter
from ..schema.answers import Reading, VerdictT, read_answers
from ..schema.questions import asked_fields
from ..schema.ready_made import Faithfulness, default_inputs, ready_made
from ..schema.structure import verdict_fields
from ..schema.thresholds import DEFAULT_BOOLEAN_THRESHOLD, PerField, Thresholds, collapsed, takes_bar
from ..schema.verdict import FirstT_co, LastT_co
from ..schema.view import DecisionView, decision_view
from .backends import DEFAULT_MODEL, decision_identity, model_name
from .judge import default_name
from .model_judge import Declined, ModelJudge
from .questionnaire import Questionnaire, Reply

if TYPE_CHECKING:
    from opentelemetry.trace import TracerProvider
    from pydantic_ai.models import Model

    from ..inputs.formatting import Formatter
    from ..inputs.rendered import RenderedInput
    from ..schema.training import Training

_ANY_LENGTH = InputFormatter(max_tokens=3_000_000)
"""For a source, which is read in passages."""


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

    def __bool__(self) -> NoReturn:
        raise InvalidUse(NO_TRUTH_VALUE)


class DecisionEvaluator(ModelJudge[FirstT_co, LastT_co]):
    """A decision model as an evaluator: each field is a typed question, answered with probabilities.

    Args:
        verdict_type: The verdict it gives.
        inputs: The type of what it reads. Without one, it reads any Pydantic model, string, mapping or conversation.
        model: A pydantic-ai decision or language model, or its name. Credentials are needed only when it is asked.
        boolean_threshold: The probability of yes at which a yes-or-no field is yes: one number, or one by field. By
            default the model's own `decision_boolean_threshold`, else 0.5.
        min_confidence: The confidence below which a field is unsure: one number, or one by field.
        instructions: Background that the model reads with every question.
        name: `{verdict type}-decision` by default.
        formatter: Renders the input as the model's state; an `InputFormatter()` by default.
        tracer_provider: Where its spans go; the global provider by default.

    Raises:
        UnsupportedField: A field that the model cannot fill has no default.
        ValueError: A threshold is out of range.
    """

    boolean_threshold: float | dict[str, float]
    """The probability of yes at which a yes-or-no field is yes: a mapping where fields differ."""
    min_confidence: float | dict[str, float] | None
    """The confidence below which it hands off, if any: a mapping where fields differ."""

    def __init__(
        self,
        verdict_type: type[LastT_co],
        *,
        inputs: type[Any] | None = None,
        model: Model | str = DEFAULT_MODEL,
        boolean_threshold: PerField | None = None,
        min_confidence: PerField | None = None,
        instructions: str | None = None,
        name: str | None = None,
        formatter: Formatter[Any] | None = None,
        tracer_provider: TracerProvider | None = None,
    ) -> None:
        if not (fields := asked_fields(verdict_type)):
            raise UnsupportedField(
                f"{verdict_type.__name__} has no field that the judge can be asked. Add a bool or a Literal, or "
                "judge the type with a language model (LanguageJudge)."
            )
        super().__init__(
            name=name or default_name(verdict_type.__name__, "decision"),
            verdict_type=verdict_type,
            inputs=inputs or default_inputs(verdict_type),
            formatter=formatter or (_ANY_LENGTH if issubclass(verdict_type, Faithfulness) else None),
            tracer_provider=tracer_provider,
            fields=fields,
            model_name=model_name(model),
            questionnaire=Questionnaire("decision model", model, decision_identity(model), verdict_type, instructions),
        )
        vars(self).update(self._threshold_attributes(boolean_threshold, min_confidence))

    @property
    def view(self) -> DecisionView:
        """The decision-only view of the verdict type."""
        return decision_view(self.verdict_type)

    def render(self, input: Any) -> RenderedInput:
        rendered = super().render(input)
        if (made := ready_made(self.verdict_type)) is not None:
            texts, name = {part.name: part.text for part in rendered.sections}, self.verdict_type.__name__
            if missing := [field for field in made.inputs.model_fields if field not in texts]:
                raise InvalidInput(
                    f"{name} reads `{missing[0]}` by itself, and finds no such field. Give it in inputs=, and leave "
                    "out any formatter= but an InputFormatter."
                )
            if empty := [field for field in made.not_empty if not texts[field].strip()]:
                raise InvalidInput(f"`{empty[0]}` is empty, so {name} has nothing to judge. Check what filled it.")
        return rendered

    async def decide(self, input: Any) -> Decision[LastT_co]:
        """Ask the decision model, without handing off.

        Raises:
            DecisionHandOff: pydantic-ai handed the step off.
        """
        try:
            verdict = await self.acall(input)
        except Declined as declined:
            from pydantic_ai.models.decision import DecisionHandOff

            raise DecisionHandOff(self.model_name, **declined.details) from None
        yes = {field.name: verdict.probabilities[field.name][True] for field in self.fields if field.kind == "yes_no"}
        return Decision(verdict.value, verdict.confidence, yes, verdict.model, verdict.cost)

    def calibrated(self, *, boolean_threshold: PerField, min_confidence: PerField | None, training: Training) -> Self:
        """A copy with calibrated thresholds, versioned by them.

        Raises:
            ValueError: A threshold is out of range.
        """
        return self.with_thresholds(boolean_threshold, min_confidence).replace(training=training)

    def with_thresholds(self, boolean_threshold: PerField | None, min_confidence: PerField | None) -> Self:
        return self.replace(**self._threshold_attributes(boolean_threshold, min_confidence))

    def _threshold_attributes(self, yes: PerField | None, bars: PerField | None) -> dict[str, Any]:
        thresholds = Thresholds.of(self.fields, yes, bars)
        own = (getattr(self.questionnaire.model, "settings", None) or {}).get("decision_boolean_threshold")
        if own is not None and not isinstance(yes, int | float):
            given = {name: number for name, number in (yes or {}).items() if number is not None}
            thresholds = Thresholds.of(self.fields, dict.fromkeys(thresholds.yes, own) | given, bars)
        if not isinstance(yes, int | float):
            yes = collapsed(thresholds.yes, thresholds.yes) or DEFAULT_BOOLEAN_THRESHOLD
        if not isinstance(bars, int | float):
            bars = collapsed(thresholds.bars, [field.name for field in self.fields if takes_bar(field)])
        kinds = [[name, f.kind, f.lower, f.upper] for name, f in verdict_fields(self.verdict_type).items()]
        version = self._version([kinds, yes, bars])
        return {"thresholds": thresholds, "boolean_threshold": yes, "min_confidence": bars, "version": version}

    def _read(self, reply: Reply) -> Reading[Any]:
        return read_answers(self.verdict_type, reply["answers"], self.thresholds.yes)
