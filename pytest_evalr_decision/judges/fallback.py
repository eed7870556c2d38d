"""One evaluator behind another."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..common.errors import HandOff, InvalidUse
from ..common.text import compact_json, digest
from ..schema.thresholds import share
from ..schema.verdict import Evaluator, FirstT_co, LastT_co, Verdict
from .judge import Context, Judge, handed_off_if_unsure
from .judgement import Judgement
from .language import as_judge

if TYPE_CHECKING:
    from collections.abc import Sequence

    from opentelemetry.trace import TracerProvider


class Fallback(Judge[FirstT_co, LastT_co]):
    """Asks a second evaluator about what the first hands off. A service error is not a hand-off.

    Args:
        primary: The evaluator that is asked first.
        fallback: The one that judges the whole verdict after a hand-off.
        min_confidence: Also hand off when any of the primary's confidences is below this.
        name: `{primary}+{fallback}` by default.
        tracer_provider: Where its spans go; the primary's provider by default.

    Raises:
        ValueError: The two give different verdict types, or the minimum is out of range.
    """

    primary: Judge[Any, LastT_co]
    fallback: Judge[Any, LastT_co]
    min_confidence: float | None

    span_name = "evalr.fallback"

    def __init__(
        self,
        primary: Evaluator[Any, LastT_co],
        fallback: Evaluator[Any, LastT_co],
        *,
        min_confidence: float | None = None,
        name: str | None = None,
        tracer_provider: TracerProvider | None = None,
    ) -> None:
        primary, fallback = as_judge(primary), as_judge(fallback)
        if primary.verdict_type is not fallback.verdict_type:
            raise InvalidUse(
                f"A fallback must give the same verdict type: {primary.name} gives {primary.verdict_type.__name__}, "
                f"and {fallback.name} gives {fallback.verdict_type.__name__}."
            )
        minimum = None if min_confidence is None else share("min_confidence", min_confidence)
        vars(self).update(
            primary=primary,
            fallback=fallback,
            min_confidence=minimum,
            name=name or f"{primary.name}+{fallback.name}",
            version=digest(compact_json([primary.version, fallback.version, minimum])),
            verdict_type=primary.verdict_type,
            input_type=primary.input_type,
            tracer_provider=tracer_provider or primary.tracer_provider,
            fields=primary.fields,
            model_name=primary.model_name,
            registration=primary.registration,
            fallback_name=fallback.model_name,
        )

    @property
    def first(self) -> Judge[Any, LastT_co]:
        return self.primary.first

    async def _judge_all(self, inputs: Sequence[Any], context: Context) -> list[Judgement]:
        judgements = await self.primary.judge_all(inputs, context._replace(hand_off=True))
        if self.min_confidence is not None:
            judgements = [handed_off_if_unsure(judgement, self.min_confidence) for judgement in judgements]
        for span, judgement in zip(context.spans, judgements, strict=False):
            reason = str(judgement.error) if isinstance(judgement.error, HandOff) else None
            span.set({"evalr.fallback.handed_off": reason is not None, "evalr.fallback.reason": reason})
        handed = [index for index, judgement in enumerate(judgements) if isinstance(judgement.error, HandOff)]
        seconds = await self.fallback.judge_all(
            [inputs[index] for index in handed], context.for_inputs(handed)._replace(hand_off=False, as_fallback=True)
        )
        for index, second in zip(handed, seconds, strict=True):
            judgements[index] = self._joined(judgements[index], second)
        return judgements

    def _joined(self, first: Judgement, second: Judgement) -> Judgement:
        """The fallback's verdict, with the time and the cost of both."""
        calls = (*first.calls, *(call._replace(fallback=True) for call in second.calls))
        if second.verdict is None:
            return second._replace(calls=calls)
        costs = (_costs(first.verdict) if first.verdict is not None else {self.primary.name: None}) | _costs(
            second.verdict
        )
        known = [cost for cost in costs.values() if cost is not None]
        key = calls[0].response.key
        both = {
            "latency": sum(call.response.latency for call in calls),
            "cost": sum(known) if known else None,
            "costs": costs,
            "hand_off": str(first.error),
            "reported_as": (self.first.name, key) if key else None,
        }
        return Judgement(second.verdict.model_copy(update=both), None, calls)


def _costs(verdict: Verdict[Any]) -> dict[str, float | None]:
    return verdict.costs or {verdict.evaluator: verdict.cost}
