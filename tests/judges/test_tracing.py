from typing import Literal

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import StatusCode
from pydantic import BaseModel, Field
from pydantic_ai import ModelHTTPError
from pydantic_ai.models.test import TestModel
from support.scripted import Scripted

from pytest_evalr_decision import DecisionEvaluator, Fallback, LanguageJudge


class Quality(BaseModel):
    polite: bool


@pytest.fixture
def spans():
    exporter = InMemorySpanExporter()
    exporter.provider = TracerProvider(shutdown_on_exit=False)
    exporter.provider.add_span_processor(SimpleSpanProcessor(exporter))
    exporter.named = lambda start: next(s for s in exporter.get_finished_spans() if s.name.startswith(start))
    exporter.text = lambda: "".join(span.to_json() for span in exporter.get_finished_spans())
    return exporter


def ancestors(spans, span):
    by_id = {each.context.span_id: each for each in spans.get_finished_spans()}
    while span.parent:
        span = by_id[span.parent.span_id]
        yield span.name


def test_spans_nest_and_hold_the_result_but_not_the_text(spans):
    judge = DecisionEvaluator(Quality, model=Scripted(), tracer_provider=spans.provider)
    with spans.provider.get_tracer("test").start_as_current_span("caller"):
        verdict = judge("private words polite=0.9")
    ours = spans.named("evalr.evaluate quality-decision")
    assert list(ancestors(spans, spans.named("decide")))[-2:] == [ours.name, "caller"]
    assert (ours.instrumentation_scope.name, verdict.trace_id) == ("evalr", f"{ours.context.trace_id:032x}")
    assert dict(ours.attributes) == {
        "evalr.evaluator.name": "quality-decision",
        "evalr.evaluator.version": judge.version,
        "evalr.verdict.type": "Quality",
        "evalr.replayed": False,
        "gen_ai.response.model": "scripted-1",
    }
    (result,) = ours.events
    assert (result.name, dict(result.attributes)) == (
        "gen_ai.evaluation.result",
        {
            "gen_ai.evaluation.name": "Quality.polite",
            "gen_ai.evaluation.score.value": 1.0,
            "gen_ai.evaluation.score.label": "true",
            "evalr.confidence": 0.9,
            "evalr.unsure": False,
        },
    )
    assert "private words" not in spans.text()


def test_a_label_is_one_of_few_values(spans):
    class Review(BaseModel):
        tone: Literal["Warm", "curt"]
        stars: int = Field(ge=1, le=3)
        stays: float = Field(ge=0, le=1, description="Will the customer stay?")
        topics: list[Literal["refund", "delivery"]]
        reason: str = ""

    DecisionEvaluator(Review, model=Scripted(), tracer_provider=spans.provider)("stays=0.37 topics.delivery=0.1")
    keys = [f"gen_ai.evaluation.{key}" for key in ("name", "score.value", "score.label")]
    assert [tuple(map(event.attributes.get, keys)) for event in spans.named("evalr.evaluate").events] == [
        ("Review.tone", None, "Warm"),
        ("Review.stars", 1.0, "1"),
        ("Review.stays", 0.37, None),
        ("Review.topics.refund", 1.0, "true"),
        ("Review.topics.delivery", 0.0, "false"),
    ]


def test_text_is_captured_on_request_without_secrets(spans, monkeypatch):
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")
    monkeypatch.setenv("SHOP_API_KEY", "the-shop-secret")
    DecisionEvaluator(Quality, model=Scripted(), tracer_provider=spans.provider)("private words the-shop-secret")
    assert spans.named("evalr.evaluate").attributes["evalr.input"].startswith("private words")
    assert "the-shop-secret" not in spans.text()


def test_a_hand_off_is_not_an_error(spans):
    primary = DecisionEvaluator(Quality, model=Scripted(), min_confidence=0.8, tracer_provider=spans.provider)
    Fallback(primary, LanguageJudge(Quality, model=TestModel()))("polite=0.6")
    first, whole = spans.named("evalr.evaluate quality-decision"), spans.named("evalr.fallback")
    assert (first.attributes["evalr.handed_off"], first.status.status_code) == (True, StatusCode.UNSET)
    assert "polite" in first.attributes["evalr.hand_off.reason"]
    assert whole.attributes["evalr.fallback.handed_off"] is True
    assert whole.attributes["evalr.fallback.reason"] == first.attributes["evalr.hand_off.reason"]
    assert list(ancestors(spans, spans.named("evalr.evaluate quality-judge"))) == [whole.name]


def test_a_failure_is_an_error(spans, online):
    online.fault = lambda body: (400, {"detail": f"cannot read {body['state']}"}, {})
    with pytest.raises(ModelHTTPError):
        DecisionEvaluator(Quality, tracer_provider=spans.provider)("private words")
    assert spans.named("evalr.evaluate").status.status_code == StatusCode.ERROR
    assert "private words" not in spans.text()


def test_each_judgement_of_a_batch_is_a_child_of_the_caller(spans):
    with spans.provider.get_tracer("test").start_as_current_span("caller"):
        DecisionEvaluator(Quality, model=Scripted(), tracer_provider=spans.provider).batch(["a", "b", "c"])
    ours = [span for span in spans.get_finished_spans() if span.name.startswith("evalr.")]
    assert [list(ancestors(spans, span)) for span in ours] == [["caller"]] * 3


def test_under_pytest_a_span_names_the_test_and_the_replay(project):
    project.module("""
        from opentelemetry import trace
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

        provider = TracerProvider()
        provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter()))
        trace.set_tracer_provider(provider)

        def test_traced(decision_judge):
            assert decision_judge(Quality)("Hello").trace_id
    """)
    project.record("-s", process=True).stdout.fnmatch_lines(['*"evalr.replayed": false*'])
    replayed = project.run("-s", process=True)
    replayed.assert_outcomes(passed=1)
    replayed.stdout.fnmatch_lines(
        ['*"test.case.name": "test_app.py::test_traced",', '*"evalr.replayed": true*'], consecutive=True
    )


def test_results_are_log_events_under_their_span_when_logs_go_somewhere(project):
    project.module("""
        from opentelemetry import trace
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import SimpleSpanProcessor
        from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
        try:
            from opentelemetry import logs
            from opentelemetry.sdk.logs import LoggerProvider, export
        except ImportError:  # Before 1.46.
            from opentelemetry import _logs as logs
            from opentelemetry.sdk._logs import LoggerProvider, export

        def test_logged(decision_judge):
            events, provider = export.InMemoryLogRecordExporter(), LoggerProvider()
            provider.add_log_record_processor(export.SimpleLogRecordProcessor(events))
            logs.set_logger_provider(provider)
            assert decision_judge(Quality)("Logs alone").trace_id is None
            assert len(events.get_finished_logs()) == 2
            events.clear()

            spans, tracing = InMemorySpanExporter(), TracerProvider()
            tracing.add_span_processor(SimpleSpanProcessor(spans))
            trace.set_tracer_provider(tracing)
            decision_judge(Quality)("polite=0.1")
            span, event = spans.get_finished_spans()[-1], events.get_finished_logs()[0].log_record
            assert (span.name, span.events) == ("evalr.evaluate quality-decision", ())
            assert (event.event_name, event.span_id) == ("gen_ai.evaluation.result", span.context.span_id)
            assert event.attributes["gen_ai.evaluation.name"] == "Quality.polite"
            assert event.attributes["gen_ai.evaluation.score.label"] == "false"
    """)
    project.record(process=True).assert_outcomes(passed=1)
