"""Spans and evaluation events for judgements, on the OpenTelemetry API alone."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ..common.errors import HandOff
from ..inputs.secrets import redacted
from ..schema.fields import VerdictField
from ..schema.structure import verdict_fields
from ..schema.verdict import Verdict

if TYPE_CHECKING:
    from opentelemetry.logs import LoggerProvider
    from opentelemetry.trace import TracerProvider

_RESULT = "gen_ai.evaluation.result"


def captures_text() -> bool:
    """Whether the user has asked for judged text in spans, by OpenTelemetry's own switch."""
    return os.environ.get("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "").lower() == "true"


def active_provider(given: TracerProvider | None) -> TracerProvider | None:
    """Where spans go. Nobody can have set a global provider without importing the API, so we never import it."""
    trace = sys.modules.get("opentelemetry.trace")
    if given is not None or not hasattr(trace, "get_tracer_provider") or trace is None:
        return given
    provider: TracerProvider = trace.get_tracer_provider()
    unset = isinstance(provider, trace.ProxyTracerProvider | trace.NoOpTracerProvider)
    return None if unset and _logger_provider() is None else provider


def _logger_provider() -> LoggerProvider | None:
    """The global provider of log events, if one is set. The API's module lost its underscore in 1.46."""
    logs = sys.modules.get("opentelemetry.logs") or sys.modules.get("opentelemetry._logs")
    if logs is None or not hasattr(logs, "get_logger_provider"):
        return None
    provider: LoggerProvider = logs.get_logger_provider()
    return None if type(provider).__name__ in ("ProxyLoggerProvider", "NoOpLoggerProvider") else provider


class Span:
    """An open span. It is not made current: a batch has many open on one thread."""

    def __init__(self, provider: TracerProvider, name: str, parent: Span | None, attributes: dict[str, Any]):
        from opentelemetry import trace

        self.provider = provider
        context = trace.set_span_in_context(parent._span) if parent else None
        self._span: trace.Span = provider.get_tracer("evalr").start_span(name, context)
        self.set(attributes)
        trace_id = self._span.get_span_context().trace_id
        self.trace_id = f"{trace_id:032x}" if trace_id else None

    def set(self, attributes: dict[str, Any]) -> None:
        self._span.set_attributes({name: value for name, value in attributes.items() if value is not None})

    @contextmanager
    def current(self) -> Iterator[None]:
        """Make it the parent of the spans that a request opens."""
        from opentelemetry import trace

        with trace.use_span(self._span, record_exception=False, set_status_on_exception=False):
            yield

    def describe(self, verdict: Verdict[Any]) -> None:
        """Add each field's result, as the GenAI evaluation conventions have it."""
        fields = verdict_fields(type(verdict.value))
        self.set({"gen_ai.response.model": verdict.model, "evalr.input.shortened": verdict.shortened or None})
        explanation = None
        if captures_text() and verdict.input:
            self.set({"evalr.input": redacted(verdict.input.text)})
            texts = [value for name, value in verdict.judged.items() if fields[name].kind == "text" and value]
            explanation = redacted("\n".join(map(str, texts))) or None
        for name, value in verdict.judged.items():
            for subject, score, label in _scores(fields[name], value):
                result = {
                    "gen_ai.evaluation.name": f"{type(verdict.value).__name__}.{subject}",
                    "gen_ai.evaluation.score.value": score,
                    "gen_ai.evaluation.score.label": label,
                    "gen_ai.evaluation.explanation": explanation,
                    "evalr.confidence": verdict.confidence.get(name),
                    "evalr.unsure": name in verdict.unsure,
                }
                self._emit({key: held for key, held in result.items() if held is not None})

    def _emit(self, result: dict[str, Any]) -> None:
        """A log event under this span. Where logs go nowhere, the span itself keeps the result."""
        from opentelemetry import trace

        if logs := _logger_provider():
            context = trace.set_span_in_context(self._span)
            logs.get_logger("evalr").emit(event_name=_RESULT, attributes=result, context=context)
        else:
            self._span.add_event(_RESULT, result)

    def end(self, error: BaseException | None = None) -> None:
        """Close it. An error's message may quote the judged text, so only its type is kept."""
        from opentelemetry.trace import StatusCode

        if isinstance(error, HandOff):
            self.set({"evalr.handed_off": True, "evalr.hand_off.reason": redacted(str(error))})
        elif error is not None:
            self.set({"error.type": type(error).__name__})
            self._span.set_status(StatusCode.ERROR, type(error).__name__)
        self._span.end()


def _scores(field: VerdictField, value: Any) -> list[tuple[str, float | None, str | None]]:
    """A field's results, each a name, a score and a label. A label is one of few values, so a number has none."""
    if field.scale is None:
        return []
    if field.kind == "options":
        chosen = {option: option in (value or ()) for option in field.options}
        return [(f"{field.name}.{option}", float(yes), str(yes).lower()) for option, yes in chosen.items()]
    score = float(value) if isinstance(value, int | float) else None
    label = value if isinstance(value, str) else str(value).lower()
    return [(field.name, score, None if field.kind == "number" else label)]
