"""Judges that give a whole verdict value and no distributions: a language model, or another library's evaluator."""

import asyncio
import contextvars
from contextlib import nullcontext
from functools import cache
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ValidationError

from ..common.errors import InvalidAnswer, InvalidUse
from ..inputs.formatting import Formatter, InputFormatter, State
from ..schema.answers import Reading, VerdictT
from ..schema.structure import structure, verdict_fields
from ..schema.verdict import Evaluator, plain_values
from .base import Judge, default_name
from .models import model_identity, model_name
from .single import SingleJudge
from .source import Ask, Reply, Subject
from .tracing import Span

if TYPE_CHECKING:
    from opentelemetry.trace import TracerProvider
    from pydantic_ai.models import Model

    from .agents import LanguageAsker


class _WholeVerdictJudge(SingleJudge[VerdictT]):
    def _describe(self, model: str, instructions: str | None) -> None:
        fields = {
            name: [field.kind, field.question, field.context, list(field.options.items()), field.lower, field.upper]
            for name, field in verdict_fields(self.verdict_type).items()
        }
        asked = {"goal": structure(self.verdict_type).doc, "background": instructions, "fields": fields}
        self._subject = Subject(model, {"verdict": {"type": "verdict", "instructions": asked}}, _check)

    def _read(self, reply: Reply) -> Reading[VerdictT]:
        try:
            value = self.verdict_type.model_validate(reply["value"], strict=False, by_alias=True, by_name=True)
        except ValidationError as error:
            raise InvalidAnswer(
                f"{self.verdict_type.__name__} rejects what {self.name} answered: {error.errors()[0]['msg']}. "
                "If the type has changed, run `pytest --evalr-rerecord`."
            ) from None
        return Reading(value, plain_values(value), dict(reply.get("confidence", {})), {})


def _check(reply: Reply) -> None:
    confidences = reply.get("confidence", {}).values()
    if not isinstance(reply.get("value"), dict) or not all(0 <= p <= 1 for p in confidences):
        raise InvalidAnswer("it holds no verdict, or a confidence that is not a probability")


class LanguageJudge(_WholeVerdictJudge[VerdictT]):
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
        verdict_type: type[VerdictT],
        *,
        model: "Model | str",
        inputs: type[Any] | None = None,
        instructions: str | None = None,
        name: str | None = None,
        formatter: Formatter | None = None,
        tracer_provider: "TracerProvider | None" = None,
    ) -> None:
        super().__init__(verdict_type, name or default_name(verdict_type, "judge"), inputs, formatter, tracer_provider)
        self._model_name = model_name(model)
        self._describe(model_identity(model), instructions)

        @cache
        def asker() -> "LanguageAsker":
            from .agents import LanguageAsker

            return LanguageAsker(model, verdict_type, instructions)

        self._asker = asker

    @property
    def model_name(self) -> str:
        """The language model's name, as given or as `{system}:{model}`."""
        return self._model_name

    def _request(self, input: Any, span: Span | None) -> Ask:
        return lambda state, timeout: self._asker()(state, timeout, span)


class ForeignJudge(_WholeVerdictJudge[VerdictT]):
    """Anything with an evaluator's shape, made callable and recordable."""

    def __init__(self, evaluator: Evaluator[VerdictT]) -> None:
        # It is given the input itself. The rendered state only identifies the recording, so it has no budget.
        super().__init__(evaluator.verdict_type, evaluator.name, None, InputFormatter(max_tokens=2**62), None)
        self._evaluator = evaluator
        # A DSPy judge's version leaves its language model out.
        model = getattr(getattr(evaluator, "lm", None), "model", None)
        self._model_name = model if isinstance(model, str) else None
        marks = ", ".join(filter(None, [f"version {evaluator.version}", self._model_name]))
        self._describe(f"evaluator:{evaluator.name} ({marks})", None)

    @property
    def version(self) -> str:
        return self._evaluator.version

    @property
    def input_type(self) -> type[Any] | None:
        return getattr(self._evaluator, "input_type", None)

    def _request(self, input: Any, span: Span | None) -> Ask:
        # It runs in the caller's context variables, which is where DSPy keeps its settings.
        with span.current() if span else nullcontext():
            context = contextvars.copy_context()

        async def ask(state: State, timeout: float) -> Reply:
            return await asyncio.create_task(self._reply(input), context=context)

        return ask

    async def _reply(self, input: Any) -> Reply:
        from ..common.http_bypass import judging

        judging.set(True)
        try:
            verdict = await self._evaluator.evaluate(input)
        except Exception as error:
            if not any(cls.__name__ == "HandOff" for cls in type(error).__mro__):
                raise
            return {"model": self._model_name, "hand_off": {"message": str(error)}, "usage": {}}
        if not isinstance(value := getattr(verdict, "value", None), BaseModel):
            raise InvalidUse(f"{self.name}.evaluate() must return a Verdict, not {type(verdict).__name__}.")
        cost = getattr(verdict, "cost", None)
        return {
            "model": getattr(verdict, "model", None) or self._model_name,
            "value": value.model_dump(mode="json", by_alias=False, exclude_unset=True, round_trip=True),
            "confidence": dict(getattr(verdict, "confidence", {})),
            "usage": {} if cost is None else {"cost": cost},
        }


def as_judge(evaluator: Evaluator[VerdictT]) -> Judge[VerdictT]:
    """The evaluator itself if it is one of ours, else an adapter."""
    if isinstance(evaluator, Judge):
        return evaluator
    if not all(hasattr(evaluator, name) for name in ("name", "version", "verdict_type", "evaluate")):
        raise InvalidUse(f"{evaluator!r} is not an evaluator: it needs name, version, verdict_type and evaluate().")
    return ForeignJudge(evaluator)
