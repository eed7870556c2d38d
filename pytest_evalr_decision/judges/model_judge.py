"""A judge that asks one model: input, rendered input, reply, verdict."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, Any, get_origin

from ..common.errors import HandOff, InvalidAnswer, InvalidUse
from ..common.text import compact_json, digest
from ..common.unvalidated import unvalidated
from ..inputs.formatting import Formatter, InputFormatter, describe_code, describe_rendering, input_model, render
from ..schema.thresholds import unsure_fields
from ..schema.verdict import FirstT_co, LastT_co, Verdict
from .judge import Context, Judge
from .judgement import Batch, Judgement, ModelCall, Request, Response

if TYPE_CHECKING:
    from collections.abc import Sequence

    from ..inputs.rendered import RenderedInput
    from ..schema.answers import Reading
    from .questionnaire import Questionnaire, Reply
    from .tracing import Span

_ALL_GIVEN = set(Verdict.model_fields)
"""Every verdict can share it, since none can be changed."""


class Declined(HandOff):
    """The model itself handed the input off."""

    def __init__(self, details: dict[str, Any]) -> None:
        super().__init__(details["message"])
        self.details = details


class ModelJudge(Judge[FirstT_co, LastT_co]):
    """The part that decision models, language models and other libraries' evaluators share."""

    questionnaire: Questionnaire
    formatter: Formatter[Any]

    def __init__(self, *, inputs: type[Any] | None, formatter: Formatter[Any] | None, **attributes: Any) -> None:
        if inputs is not None and not isinstance(get_origin(inputs) or inputs, type):
            raise InvalidUse(f"inputs= takes the class of what is judged, such as a Pydantic model, not {inputs!r}.")
        uncalled = isinstance(formatter, type) and issubclass(formatter, InputFormatter)
        if uncalled or not (formatter is None or callable(formatter)):
            raise InvalidUse(f"formatter= takes a function of the input, or InputFormatter(...), not {formatter!r}.")
        vars(self).update(attributes, input_type=inputs, formatter=formatter or InputFormatter())
        vars(self).setdefault("version", self._version(None))

    def render(self, input: Any) -> RenderedInput:
        """The input as the model reads it."""
        return render(input, input_model(self.input_type), self.formatter)

    @property
    def rendering(self) -> list[Any]:
        """What decides how inputs are rendered, as far as it can be told without an input or a formatter's code."""
        return describe_rendering(input_model(self.input_type), self.formatter)

    def reread(self, judgement: Judgement) -> Judgement:
        return self._judgement(judgement.calls[0].response, None) if judgement.calls else judgement

    async def _judge_all(self, inputs: Sequence[Any], context: Context) -> list[Judgement]:
        requests, refused = [], {}
        for index, input in enumerate(inputs):
            try:
                requests.append(Request(input, self.render(input), context.spans[index] if context.spans else None))
            except Exception as error:
                refused[index] = Judgement(None, error)
        batch = Batch(
            self.name,
            self.registration,
            self.questionnaire,
            requests,
            context.blocking,
            context.limit,
            context.as_fallback,
        )
        responses = await context.source.respond(batch) if requests else []
        judged = map(self._judgement, responses, [request.span for request in requests])
        return [refused.get(index) or next(judged) for index in range(len(inputs))]

    def _judgement(self, response: Response, span: Span | None) -> Judgement:
        reply, previous = response.reply, response.previous
        if reply is None:
            return Judgement(None, response.error, (ModelCall(response),))
        if span:
            span.set({"evalr.replayed": response.source == "replayed"})
        if "hand_off" in reply:
            return Judgement(None, Declined(reply["hand_off"]), (ModelCall(response),))
        try:
            verdict = self._verdict(response, reply, span)
            before = self._verdict(response, previous, None) if previous and "hand_off" not in previous else None
        except InvalidAnswer as error:
            return Judgement(None, error, (ModelCall(response._replace(source="failed", error=error)),))
        except Exception as error:  # From the verdict type's own validators.
            return Judgement(None, error, (ModelCall(response),))
        if span:
            span.describe(verdict)
        return Judgement(verdict, None, (ModelCall(response, verdict, before),))

    def _verdict(self, response: Response, reply: Reply, span: Span | None) -> Verdict[Any]:
        value, plain, confidence, probabilities = self._read(reply)
        yes_at, bars = self.thresholds
        fields = {
            "value": value,
            "confidence": confidence,
            "evaluator": self.name,
            "version": self.version,
            "latency": response.latency,
            "cost": reply["usage"].get("cost"),
            "trace_id": span.trace_id if span else None,
            "probabilities": probabilities,
            "model": reply["model"],
            "unsure": unsure_fields(confidence, bars),
            "shortened": response.rendered.shortened,
            "hand_off": None,
            "costs": {},
            "boolean_threshold": dict(yes_at),
            "min_confidence": dict(bars),
            "answers": plain,
            "weakest": reply.get("weakest", {}),
            "input": response.rendered,
            "reported_as": (self.name, response.key) if response.key else None,
        }
        return unvalidated(Verdict, fields, _ALL_GIVEN)

    @abstractmethod
    def _read(self, reply: Reply) -> Reading[Any]: ...

    def _version(self, settings: Any) -> str:
        asked, rendering = self.questionnaire, self.rendering + describe_code(self.formatter)
        return digest(compact_json([asked.identity, asked.fingerprint, rendering, settings]))
