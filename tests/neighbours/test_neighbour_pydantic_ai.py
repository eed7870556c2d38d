"""Beside an application that uses pydantic-ai's process-wide switches."""

import importlib

import pytest


@pytest.fixture(scope="module", autouse=True)
def _modules():
    """Imported once, since pytester forgets what a run imports."""
    for name in ("pydantic_ai.models.test", "opentelemetry.sdk.trace.export.in_memory_span_exporter"):
        importlib.import_module(name)


def test_with_model_requests_forbidden_replay_works_and_recording_says_why_not(project):
    project.module("""
        from pydantic_ai import models

        def test_it(decision_judge, monkeypatch):
            monkeypatch.setattr(models, "ALLOW_MODEL_REQUESTS", "ALLOW" in os.environ)
            assert_verdict(decision_judge(Quality)("Hello"), polite=True)
            assert models.ALLOW_MODEL_REQUESTS == ("ALLOW" in os.environ)
    """)
    refused = project.record()
    refused.assert_outcomes(failed=1)
    refused.stdout.fnmatch_lines(["*ALLOW_MODEL_REQUESTS is False. Leave it True when recording*"])
    assert refused.asked == 0

    project.record(env={"ALLOW": "1"}).assert_outcomes(passed=1)
    project.run().assert_outcomes(passed=1)
    project.record().assert_outcomes(passed=1)


def test_a_judge_does_not_take_the_applications_capture(project):
    project.module("""
        from pydantic_ai import Agent, capture_run_messages

        @pytest.mark.asyncio
        async def test_it(decision_judge):
            judge = decision_judge(Quality)
            with capture_run_messages() as messages:
                judge("Judged first")
                await judge.acall("Judged second")
                await Agent("test").run("The application's prompt")
            assert messages[0].parts[0].content == "The application's prompt"
            assert len(messages) == 2
            assert_verdict(judge(messages), polite=True)
    """)
    assert project.record().asked == 3
    project.run().assert_outcomes(passed=1)


def test_instrument_all_traces_the_application_and_not_the_judged_text(project):
    project.module("""
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import SimpleSpanProcessor
        from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
        from pydantic_ai import Agent, InstrumentationSettings

        @pytest.mark.asyncio
        async def test_it(decision_judge):
            provider, spans = TracerProvider(shutdown_on_exit=False), InMemorySpanExporter()
            provider.add_span_processor(SimpleSpanProcessor(spans))
            Agent.instrument_all(InstrumentationSettings(tracer_provider=provider))
            try:
                assert_verdict(decision_judge(Quality)("A confidential reply"), polite=True)
                await Agent("test").run("A traced prompt")
            finally:
                Agent.instrument_all(False)
            exported = "".join(span.to_json() for span in spans.get_finished_spans())
            assert "A traced prompt" in exported
            assert "confidential" not in exported
    """)
    project.record().assert_outcomes(passed=1)
    project.run().assert_outcomes(passed=1)
