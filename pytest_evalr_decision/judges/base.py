"""What every judge offers its caller."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, Protocol, Self

from pydantic import BaseModel

from ..common.errors import HandOff, InvalidInput
from ..schema.answers import VerdictT
from ..schema.verdict import Verdict, grounds_of
from .source import Source
from .steps import Steps, arun, gather, run
from .tracing import Span, active_provider

if TYPE_CHECKING:
    from opentelemetry.trace import TracerProvider


class Judge(ABC, Generic[VerdictT]):
    """An evaluator that can also be called: in sync tests, in async tests and on a batch."""

    _span_name: str
    _source: Source
    _study: "Study | None" = None

    def __init__(self, verdict_type: type[VerdictT], name: str, tracer_provider: "TracerProvider | None") -> None:
        self._verdict_type = verdict_type
        self._name = name
        self._tracer_provider = tracer_provider

    @property
    def name(self) -> str:
        """The evaluator's name."""
        return self._name

    @property
    def verdict_type(self) -> type[VerdictT]:
        """The verdict type."""
        return self._verdict_type

    @property
    @abstractmethod
    def version(self) -> str:
        """A hash of everything that decides its verdicts."""

    @property
    @abstractmethod
    def input_type(self) -> type[Any] | None:
        """The input type, if it was given one."""

    def __call__(self, input: Any, /) -> Verdict[VerdictT]:
        """Judge one input. The verdict may be unsure."""
        return run(self._judge(input))

    async def acall(self, input: Any, /) -> Verdict[VerdictT]:
        """Judge one input without blocking the event loop. The verdict may be unsure."""
        return await arun(self._judge(input))

    def batch(self, inputs: Iterable[Any], /) -> list[Verdict[VerdictT]]:
        """Judge several inputs at a time. Every one is tried before the first error is raised."""
        if isinstance(inputs, str | Mapping | BaseModel):
            raise InvalidInput(f"batch() takes a list of inputs, not one {type(inputs).__name__}. Call the judge.")
        verdicts = []
        for result in run(self._judge_all(list(inputs))):
            if isinstance(result, Exception):
                raise result
            verdicts.append(result)
        return verdicts

    async def evaluate(self, input: Any, /) -> Verdict[VerdictT]:
        """Judge one input, or hand it off.

        Raises:
            HandOff: The model handed the step off, or a field's confidence is below `min_confidence`.
        """
        return await arun(self._judge(input, hand_off=True))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"

    @abstractmethod
    def _verdict(self, input: Any, span: Span | None) -> Steps[Verdict[VerdictT]]: ...

    @abstractmethod
    def _through(self, source: Source) -> Self:
        """A copy that takes its answers from the source."""

    def _judge(self, input: Any, parent: Span | None = None, *, hand_off: bool = False) -> Steps[Verdict[VerdictT]]:
        span = None
        if (provider := active_provider(self._tracer_provider or (parent.provider if parent else None))) is not None:
            log = self._source.log
            attributes = {
                "evalr.evaluator.name": self.name,
                "evalr.evaluator.version": self.version,
                "evalr.verdict.type": self.verdict_type.__name__,
                "test.case.name": log.test if log else None,
            }
            span = Span(provider, f"{self._span_name} {self.name}", parent, attributes)
        try:
            verdict = yield from self._verdict(input, span)
            if hand_off and verdict.unsure:
                raise Unsure(verdict, grounds_of(verdict).bars)
        except BaseException as error:
            if span:
                span.end(error)
            raise
        if span:
            span.end()
        return verdict

    def _judge_all(self, inputs: Sequence[Any], limit: int | None = None) -> Steps[list[Verdict[VerdictT] | Exception]]:
        return gather(map(self._judge, inputs), limit=limit or self._source.window, total=len(inputs), name=self.name)


class Unsure(HandOff):
    """A hand-off because a verdict falls short of a bar. It keeps the verdict, which was paid for."""

    def __init__(self, verdict: Verdict[Any], bars: Mapping[str, float]) -> None:
        confidence = verdict.confidence
        low = [f"{name} ({p:.4g} < {bars[name]:g})" for name, p in confidence.items() if p < bars.get(name, 0)]
        super().__init__(f"{verdict.evaluator} is unsure of {', '.join(low)}")
        self.verdict = verdict


class Study(Protocol):
    """The labels that the plugin has given a judge."""

    target: float

    def rows(self, labels: Any) -> tuple[Source, Any]:
        """These labels, or else the judge's own, as a dataset, and the source of their recordings."""


def default_name(verdict_type: type, suffix: str) -> str:
    """`ReplyQuality` becomes `reply_quality-decision`."""
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", verdict_type.__name__)
    return f"{words.lower()}-{suffix}"
