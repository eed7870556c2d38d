"""What every judge is: a frozen value with one operation, `judge_all`. Every way to call a judge wraps that."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Coroutine, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, NoReturn, Protocol, Self, TypeVar

from pydantic import BaseModel

from ..common.active import active_session
from ..common.errors import HandOff, InvalidInput, InvalidUse, NotJudged
from ..schema.thresholds import Thresholds, unsure_fields
from ..schema.verdict import FirstT_co, LastT_co, Verdict
from .judgement import Batch, Judgement, Response
from .tracing import Span, active_provider

if TYPE_CHECKING:
    from opentelemetry.trace import TracerProvider

    from ..schema.fields import VerdictField
    from ..schema.thresholds import PerField
    from ..schema.training import Training

T = TypeVar("T")


class AnswerSource(Protocol):
    """Where a judge's answers come from, and who is told what became of them."""

    @property
    def test(self) -> str | None: ...

    async def respond(self, batch: Batch) -> list[Response]: ...

    def report(self, judge: Judge[Any], inputs: Sequence[Any], judgements: Sequence[Judgement]) -> None: ...

    def report_unjudged(self, error: Exception) -> None: ...


class Context(NamedTuple):
    """What one call of a judge passes on to the judges that it is made of."""

    source: AnswerSource
    blocking: bool
    """Whether to wait for a model by blocking the thread. If so, no coroutine ever suspends."""
    limit: int | None = None
    """The most requests in flight, where that is not the source's own choice."""
    hand_off: bool = False
    """Whether an unsure verdict is a `HandOff`."""
    as_fallback: bool = False
    """Whether another judge has handed these inputs off."""
    spans: Sequence[Span] = ()
    """The parent span of each input, when tracing."""

    def for_inputs(self, indices: Iterable[int]) -> Context:
        """The context for judging some of the inputs, or parts of them."""
        return self._replace(spans=[self.spans[index] for index in indices] if self.spans else ())


class Judge(ABC, Generic[FirstT_co, LastT_co]):
    """An evaluator that can also be called: in sync tests, in async tests and on a batch."""

    name: str
    version: str
    """A hash of everything that decides its verdicts."""
    verdict_type: type[LastT_co]
    input_type: type[Any] | None
    tracer_provider: TracerProvider | None
    fields: tuple[VerdictField, ...]
    """The fields that it answers, and that can be measured against labels."""
    model_name: str
    thresholds = Thresholds({}, {})
    training: Training | None = None
    """How its thresholds were calibrated, if they were."""
    fitted_inputs: frozenset[str] = frozenset()
    """The digests of the inputs that its thresholds were fitted on."""
    registration: int | None = None
    """The number under which the session that built it keeps its labels and its fit. Copies have the same."""
    fallback_name: str | None = None

    span_name = "evalr.evaluate"

    def __call__(self, input: Any) -> Verdict[LastT_co]:
        """Judge one input. The verdict may be unsure."""
        return run_blocking(self.run([input], blocking=True))[0].result()

    async def acall(self, input: Any) -> Verdict[LastT_co]:
        """Judge one input without blocking the event loop. The verdict may be unsure."""
        return (await self.run([input], blocking=False))[0].result()

    async def evaluate(self, input: Any) -> Verdict[LastT_co]:
        """Judge one input, or hand it off.

        Raises:
            HandOff: The model handed the step off, or a field's confidence is below `min_confidence`.
        """
        return (await self.run([input], blocking=False, hand_off=True))[0].result()

    def batch(self, inputs: Iterable[Any]) -> list[Verdict[LastT_co]]:
        """Judge several inputs at a time. Every one is tried before the first error is raised."""
        if isinstance(inputs, str | Mapping | BaseModel):
            error = InvalidInput(f"batch() takes a list of inputs, not one {type(inputs).__name__}. Call the judge.")
            self._usual_source().report_unjudged(error)
            raise error
        return [judgement.result() for judgement in run_blocking(self.run(list(inputs), blocking=True))]

    async def run(
        self,
        inputs: Sequence[Any],
        *,
        blocking: bool,
        source: AnswerSource | None = None,
        limit: int | None = None,
        hand_off: bool = False,
    ) -> list[Judgement]:
        """Judge the inputs and report them: through the source, else the active session, else the model itself."""
        source = source or self._usual_source()
        try:
            judgements = await self.judge_all(inputs, Context(source, blocking, limit, hand_off))
        except BaseException as error:
            cancelled = NotJudged(f"A call of {self.name} was cancelled before the model answered. Let it finish.")
            source.report_unjudged(error if isinstance(error, Exception) else cancelled)
            raise
        source.report(self, inputs, judgements)
        return judgements

    async def judge_all(self, inputs: Sequence[Any], context: Context) -> list[Judgement]:
        """What becomes of each input, in order. A judge made of judges calls this on its parts."""
        spans = self._open_spans(len(inputs), context)
        try:
            judgements = await self._judge_all(inputs, context._replace(spans=spans) if spans else context)
        except BaseException as error:
            for span in spans:
                span.end(error)
            raise
        if context.hand_off:
            judgements = [handed_off_if_unsure(judgement) for judgement in judgements]
        for index, span in enumerate(spans):
            span.end(judgements[index].error)
        return judgements

    @abstractmethod
    async def _judge_all(self, inputs: Sequence[Any], context: Context) -> list[Judgement]: ...

    @property
    def first(self) -> Judge[Any, LastT_co]:
        """The judge that is asked first. Labels, thresholds and records go by that one."""
        return self

    def with_thresholds(self, boolean_threshold: PerField | None, min_confidence: PerField | None) -> Self:
        """A copy under other thresholds."""
        raise InvalidUse(f"Only a DecisionEvaluator has thresholds, not {self!r}. Give a Fallback's `primary`.")

    def reread(self, judgement: Judgement) -> Judgement:
        """What the same answers say under this judge's thresholds. Nothing is asked."""
        return judgement

    def replace(self, **attributes: Any) -> Self:
        """A copy with other values for some attributes."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), **attributes)
        return other

    def _usual_source(self) -> AnswerSource:
        session = active_session()
        return (session and session.source_for(self)) or UnrecordedSource()

    def _open_spans(self, count: int, context: Context) -> list[Span]:
        parents = context.spans
        provider = active_provider(self.tracer_provider or (parents[0].provider if parents else None))
        if provider is None:
            return []
        attributes = {
            "evalr.evaluator.name": self.name,
            "evalr.evaluator.version": self.version,
            "evalr.verdict.type": self.verdict_type.__name__,
            "test.case.name": context.source.test,
        }
        name = f"{self.span_name} {self.name}"
        return [Span(provider, name, parents[index] if parents else None, attributes) for index in range(count)]

    def __setattr__(self, name: str, value: object = None) -> NoReturn:
        raise AttributeError(f"A judge is frozen, so `{name}` cannot be changed. Build another.")

    __delattr__ = __setattr__

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash((self.name, self.version))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"


class UnrecordedSource:
    """Without a session, every judgement is a request, and the model's errors pass through as they are."""

    test = None

    async def respond(self, batch: Batch) -> list[Response]:
        from .live.asking import ask_unrecorded

        return await ask_unrecorded(batch)

    def report(self, judge: Judge[Any], inputs: Sequence[Any], judgements: Sequence[Judgement]) -> None:
        """Nobody is told."""

    def report_unjudged(self, error: Exception) -> None:
        """Nobody is told."""


def run_blocking(coroutine: Coroutine[Any, Any, T]) -> T:
    """The result of a coroutine that waits by blocking. It needs no event loop, and works inside a running one."""
    try:
        coroutine.send(None)
    except StopIteration as stop:
        result: T = stop.value
        return result
    raise RuntimeError("A judge that was called with blocking=True must not suspend.")


def handed_off_if_unsure(judgement: Judgement, minimum: float | None = None) -> Judgement:
    """The judgement with a `HandOff` for its error, if a field is below its bar, or else below the minimum."""
    verdict = judgement.verdict
    if verdict is None or judgement.error is not None:
        return judgement
    confidence = verdict.confidence
    bars = verdict.min_confidence if minimum is None else dict.fromkeys(confidence, minimum)
    low = [f"{name} ({confidence[name]:.4g} < {bars[name]:g})" for name in unsure_fields(confidence, bars)]
    return judgement._replace(error=HandOff(f"{verdict.evaluator} is unsure of {', '.join(low)}")) if low else judgement


def default_name(type_name: str, suffix: str) -> str:
    """`ReplyQuality` becomes `reply_quality-decision`."""
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", type_name)
    return f"{words.lower()}-{suffix}"
