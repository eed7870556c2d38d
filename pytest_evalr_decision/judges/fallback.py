"""One evaluator behind another."""

import copy
from typing import TYPE_CHECKING, Any, Self

from ..common.errors import HandOff, InvalidUse
from ..common.text import compact_json, digest
from ..schema.answers import VerdictT
from ..schema.thresholds import share
from ..schema.verdict import Evaluator, Verdict, build_verdict, grounds_of
from .base import Judge, Unsure
from .language import as_judge
from .single import SingleJudge
from .source import Source
from .steps import Steps
from .tracing import Span

if TYPE_CHECKING:
    from opentelemetry.trace import TracerProvider


class Fallback(Judge[VerdictT]):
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

    _span_name = "evalr.fallback"

    def __init__(
        self,
        primary: Evaluator[VerdictT],
        fallback: Evaluator[VerdictT],
        *,
        min_confidence: float | None = None,
        name: str | None = None,
        tracer_provider: "TracerProvider | None" = None,
    ) -> None:
        self._primary, self._fallback = as_judge(primary), as_judge(fallback)
        if primary.verdict_type is not fallback.verdict_type:
            raise InvalidUse(
                f"A fallback must give the same verdict type: {primary.name} gives {primary.verdict_type.__name__}, "
                f"and {fallback.name} gives {fallback.verdict_type.__name__}."
            )
        provider = tracer_provider or self._primary._tracer_provider
        super().__init__(primary.verdict_type, name or f"{primary.name}+{fallback.name}", provider)
        self._min_confidence = None if min_confidence is None else share("min_confidence", min_confidence)
        self._version = digest(compact_json([primary.version, fallback.version, self._min_confidence]))
        self._study = self._primary._study
        self._source = self._primary._source
        if self._source.log:
            # Behind a recorded judge the fallback is recorded too, or a replay would call it.
            self._use(self._source)

    @property
    def primary(self) -> Judge[VerdictT]:
        """The evaluator that is asked first."""
        return self._primary

    @property
    def fallback(self) -> Judge[VerdictT]:
        """The evaluator that is asked after a hand-off."""
        return self._fallback

    @property
    def version(self) -> str:
        """A hash of both evaluators' versions and the minimum confidence."""
        return self._version

    @property
    def input_type(self) -> type[Any] | None:
        """The primary's input type."""
        return self._primary.input_type

    def _through(self, source: Source) -> Self:
        other = copy.copy(self)
        other._use(source)
        return other

    def _use(self, source: Source) -> None:
        self._source = source
        self._primary, self._fallback = self._primary._through(source), self._fallback._through(source)
        first = first_judge(self._primary)
        if isinstance(self._fallback, SingleJudge) and isinstance(first, SingleJudge):
            self._fallback._stands_in_for = first

    def _verdict(self, input: Any, span: Span | None) -> Steps[Verdict[VerdictT]]:
        try:
            verdict = yield from self._primary._judge(input, span, hand_off=True)
            minimum = self._min_confidence
            if minimum is not None and min(verdict.confidence.values(), default=1) < minimum:
                raise Unsure(verdict, dict.fromkeys(verdict.confidence, minimum))
        except HandOff as hand_off:
            reason, first = str(hand_off), hand_off.verdict if isinstance(hand_off, Unsure) else None
        else:
            if span:
                span.set({"evalr.fallback.handed_off": False})
            return verdict
        if span:
            span.set({"evalr.fallback.handed_off": True, "evalr.fallback.reason": reason})
        second = yield from self._fallback._judge(input, span)
        costs = ({self._primary.name: None} if first is None else _costs(first)) | _costs(second)
        known = [cost for cost in costs.values() if cost is not None]
        both = {
            "latency": second.latency + (0 if first is None else first.latency),
            "cost": sum(known) if known else None,
            "costs": costs,
            "hand_off": reason,
        }
        return build_verdict(grounds_of(second), **(vars(second) | both))


def _costs(verdict: Verdict[Any]) -> dict[str, float | None]:
    return verdict.costs or {verdict.evaluator: verdict.cost}


def first_judge(judge: Judge[VerdictT]) -> Judge[VerdictT]:
    """The judge that is asked first, however many fallbacks stand behind it."""
    return first_judge(judge.primary) if isinstance(judge, Fallback) else judge
