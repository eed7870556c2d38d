"""A judge that asks one model: input, state, reply, verdict, record."""

import copy
from abc import abstractmethod
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, get_origin

from ..common.errors import HandOff, InvalidUse, NotJudged
from ..common.text import compact_json, digest
from ..inputs.formatting import (
    Formatter,
    InputFormatter,
    Shortened,
    State,
    describe_code,
    describe_rendering,
    input_model,
    render,
)
from ..schema.answers import Reading, VerdictT
from ..schema.verdict import Grounds, Verdict, build_verdict
from .base import Judge
from .logged import failure_record, judgement_details, judgement_record, moved_record
from .source import Ask, Reply, Source, Subject, Unrecorded
from .steps import Steps
from .tracing import Span

if TYPE_CHECKING:
    from opentelemetry.trace import TracerProvider


class Declined(HandOff):
    """The model itself handed the input off."""

    def __init__(self, details: dict[str, Any]) -> None:
        super().__init__(details["message"])
        self.details = details


class SingleJudge(Judge[VerdictT]):
    """The part that decision models, language models and other evaluators share."""

    _span_name = "evalr.evaluate"
    _subject: Subject
    _bars: Mapping[str, float] = {}
    _yes_at: Mapping[str, float] = {}
    _guard: Callable[[Source], Source] | None = None
    """Stands between a judge with committed thresholds and whichever source it is given."""
    _stands_in_for: "SingleJudge[VerdictT] | None" = None
    """The judge that it is the fallback of, under whose name and keys its judgements are logged."""

    def __init__(
        self,
        verdict_type: type[VerdictT],
        name: str,
        inputs: type[Any] | None,
        formatter: Formatter | None,
        tracer_provider: "TracerProvider | None",
    ) -> None:
        if inputs is not None and not isinstance(get_origin(inputs) or inputs, type):
            raise InvalidUse(f"inputs= takes the class of what is judged, such as a Pydantic model, not {inputs!r}.")
        uncalled = isinstance(formatter, type) and issubclass(formatter, InputFormatter)
        if uncalled or not (formatter is None or callable(formatter)):
            raise InvalidUse(f"formatter= takes a function of the input, or InputFormatter(...), not {formatter!r}.")
        super().__init__(verdict_type, name, tracer_provider)
        self._input_type = inputs
        self._inputs = input_model(inputs)
        self._formatter = formatter or InputFormatter()
        self._source = Unrecorded()

    @property
    def input_type(self) -> type[Any] | None:
        """The input type, if it was given one."""
        return self._input_type

    @property
    def version(self) -> str:
        """A hash of the model's name, the types, the questions, the instructions and the thresholds."""
        return self._version

    @cached_property
    def _version(self) -> str:
        rendering = describe_rendering(self._inputs, self._formatter) + describe_code(self._formatter)
        return digest(compact_json([self._subject.model, self._subject.fingerprint, rendering, self._settings()]))

    def _settings(self) -> Any:
        """What else the version covers."""

    @abstractmethod
    def _request(self, input: Any, span: Span | None) -> Ask:
        """How to ask the model, should the source need to."""

    @abstractmethod
    def _read(self, reply: Reply) -> Reading[VerdictT]: ...

    def _state(self, input: Any) -> State:
        return render(input, self._inputs, self._formatter)

    def _copy(self) -> Self:
        other = copy.copy(self)
        vars(other).pop("_version", None)
        return other

    def _through(self, source: Source) -> Self:
        other = self._copy()
        other._source = self._guard(source) if self._guard else source
        return other

    def _verdict(self, input: Any, span: Span | None) -> Steps[Verdict[VerdictT]]:
        source, log = self._source, self._source.log
        state = self._state(input)
        first = self._stands_in_for
        name = first.name if first else self._name
        try:
            served = yield from source.serve(self._subject, state, self._request(input, span))
            reply = served.reply
            key = first._subject.key(served.state) if first else served.key
            if log:
                record = judgement_record(name, key, served, fallback=first is not None, labelled=source.labelled)
                log.add(record)
            if span:
                span.set({"evalr.replayed": served.origin == "replayed"})
            if "hand_off" in reply:
                raise Declined(reply["hand_off"])
            reading = self._read(reply)
            if log and served.previous and "hand_off" not in served.previous:
                log.add(moved_record(name, key, served, self._read(served.previous), reading))
        except GeneratorExit:
            if log:
                log.fail(NotJudged(f"A call of {name} was cancelled before the model answered. Let it finish."))
            raise
        except NotJudged as error:
            if log:
                shown = source.redact(state) if log.detailed else None
                key = (first or self)._subject.key(state)
                log.add(failure_record(name, key, error, shown, fallback=first is not None, labelled=source.labelled))
                if not source.labelled:
                    log.fail(error)
            raise
        bars = self._bars
        verdict = build_verdict(
            Grounds(served.state, reading.plain, bars, log, name, key, self._yes_at),
            value=reading.value,
            confidence=reading.confidence,
            evaluator=self._name,
            version=self.version,
            latency=served.latency,
            cost=reply["usage"].get("cost"),
            trace_id=span.trace_id if span else None,
            probabilities=reading.probabilities,
            model=reply["model"],
            unsure=tuple([field for field, p in reading.confidence.items() if p < bars.get(field, 0)]),
            shortened=isinstance(state, Shortened),
        )
        if log and log.detailed:
            record.update(judgement_details(verdict, input, self._inputs, source))
        if span:
            span.describe(verdict)
        return verdict
