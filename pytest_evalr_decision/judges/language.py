"""Judges that give a whole verdict value and no distributions: a language model, or another library's evaluator."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from ..common.errors import InvalidAnswer, InvalidUse
from ..inputs.formatting import Formatter, InputFormatter, render
from ..schema.answers import Reading, VerdictT
from ..schema.ready_made import default_inputs
from ..schema.structure import verdict_fields
from ..schema.verdict import Evaluator, FirstT_co, LastT_co, plain_values
from .backends import foreign_model_name, model_identity, model_name
from .judge import Judge, default_name
from .model_judge import ModelJudge
from .questionnaire import Questionnaire, Reply

if TYPE_CHECKING:
    from opentelemetry.trace import TracerProvider
    from pydantic_ai.models import Model

    from ..inputs.rendered import RenderedInput


class _WholeVerdictJudge(ModelJudge[FirstT_co, LastT_co]):
    def __init__(self, verdict_type: type[LastT_co], **attributes: Any) -> None:
        fields = tuple(field for field in verdict_fields(verdict_type).values() if field.scale)
        super().__init__(verdict_type=verdict_type, fields=fields, **attributes)

    def _read(self, reply: Reply) -> Reading[Any]:
        try:
            value = self.verdict_type.model_validate(reply["value"], strict=False, by_alias=True, by_name=True)
        except ValidationError as error:
            raise InvalidAnswer(
                f"{self.verdict_type.__name__} rejects what {self.name} answered: {error.errors()[0]['msg']}. "
                "If the type has changed, run `pytest --evalr-rerecord`."
            ) from None
        return Reading(value, plain_values(value), dict(reply.get("confidence", {})), {})


class LanguageJudge(_WholeVerdictJudge[FirstT_co, LastT_co]):
    """A pydantic-ai language model that fills the whole verdict type, text included. It gives no probabilities.

    Args:
        verdict_type: The verdict it gives.
        model: A pydantic-ai model, or its name. Credentials are needed only when it is first asked.
        inputs: The type of what it reads.
        instructions: Background that the model reads with every input.
        name: `{verdict type}-judge` by default.
        formatter: Renders the input as the prompt; an `InputFormatter()` by default.
        tracer_provider: Where its spans go; the global provider by default.
    """

    def __init__(
        self,
        verdict_type: type[LastT_co],
        *,
        model: Model | str,
        inputs: type[Any] | None = None,
        instructions: str | None = None,
        name: str | None = None,
        formatter: Formatter[Any] | None = None,
        tracer_provider: TracerProvider | None = None,
    ) -> None:
        super().__init__(
            verdict_type,
            name=name or default_name(verdict_type.__name__, "judge"),
            inputs=inputs or default_inputs(verdict_type),
            formatter=formatter,
            tracer_provider=tracer_provider,
            model_name=model_name(model),
            questionnaire=Questionnaire("language model", model, model_identity(model), verdict_type, instructions),
        )


class ForeignJudge(_WholeVerdictJudge[FirstT_co, LastT_co]):
    """Anything with an evaluator's shape, made callable and recordable."""

    def __init__(self, evaluator: Evaluator[Any, LastT_co]) -> None:
        model = foreign_model_name(evaluator)
        identity = f"evaluator:{evaluator.name} (version {evaluator.version}{f', {model}' if model else ''})"
        super().__init__(
            evaluator.verdict_type,
            name=evaluator.name,
            version=evaluator.version,
            inputs=getattr(evaluator, "input_type", None),
            formatter=InputFormatter(max_tokens=2**62),
            tracer_provider=None,
            model_name=model or evaluator.name,
            questionnaire=Questionnaire("evaluator", evaluator, identity, evaluator.verdict_type, None),
        )

    def render(self, input: Any) -> RenderedInput:
        """The evaluator is given the input itself. This only identifies the recording, so it has no type or budget."""
        return render(input, None, self.formatter)


def as_judge(evaluator: Evaluator[Any, VerdictT]) -> Judge[Any, VerdictT]:
    """The evaluator itself if it is one of ours, else an adapter."""
    if isinstance(evaluator, Judge):
        return evaluator
    if not all(hasattr(evaluator, name) for name in ("name", "version", "verdict_type", "evaluate")):
        raise InvalidUse(f"{evaluator!r} is not an evaluator: it needs name, version, verdict_type and evaluate().")
    return ForeignJudge(evaluator)
