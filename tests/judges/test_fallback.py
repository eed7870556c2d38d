import asyncio
import json
from types import SimpleNamespace

import pytest
from pydantic import BaseModel, Field, field_validator
from pydantic_ai import ModelHTTPError, ModelResponse, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from support.project import labelled_rows
from support.scripted import Scripted
from support.standin import Server

from pytest_evalr_decision import DecisionEvaluator, Fallback, HandOff, InvalidUse, LanguageJudge, assert_verdict


class Quality(BaseModel):
    polite: bool = Field(alias="isPolite")
    brief: bool = True
    reason: str = ""

    @field_validator("reason")
    @classmethod
    def exclaim(cls, reason):
        return f"{reason}!"


def language(**written):
    def write(messages, info):
        assert info.output_tools[0].parameters_json_schema["required"] == ["isPolite", "brief", "reason"]
        return ModelResponse(parts=[ToolCallPart(info.output_tools[0].name, written)])

    return LanguageJudge(Quality, model=FunctionModel(write))


def decider(**options):
    return DecisionEvaluator(Quality, model=Scripted(), **options)


def test_only_unsure_inputs_are_handed_off():
    judge = Fallback(decider(min_confidence=0.8), language(isPolite=False, brief=True, reason="It sneers"))
    assert judge.name == "quality-decision+quality-judge"
    sure, unsure = judge.batch(["polite=0.9", "polite=0.6"])
    assert (sure.evaluator, sure.hand_off, sure.value.polite) == ("quality-decision", None, True)
    assert (unsure.evaluator, unsure.confidence, unsure.value.reason) == ("quality-judge", {}, "It sneers!")
    assert_verdict(unsure, polite=False)
    with pytest.raises(AssertionError, match=r"Handed off.*polite \(0.6 < 0.8\)(.|\n)*reason: It sneers!"):
        assert_verdict(unsure, polite=True)
    with pytest.raises(AssertionError, match="no probability, and needs"):
        assert_verdict(unsure, polite=False, min_confidence=0.1)


def test_a_field_that_the_language_model_left_out_was_not_judged():
    with pytest.raises(InvalidUse, match="`brief` was not judged"):
        assert_verdict(language(isPolite=True)("text"), brief=True)


def test_a_fallback_has_a_minimum_of_its_own():
    judge = Fallback(decider(), language(isPolite=False), min_confidence=0.9)
    assert [asyncio.run(judge.evaluate(f"polite={p}")).evaluator for p in (0.9, 0.89)] == [
        "quality-decision",
        "quality-judge",
    ]


def test_a_service_error_is_not_a_hand_off(online):
    online.fault = lambda body: (400, {}, {})
    with pytest.raises(ModelHTTPError):
        Fallback(DecisionEvaluator(Quality), language(isPolite=True))("text")


def test_a_decision_model_is_not_a_language_model():
    with pytest.raises(InvalidUse, match="lose its probabilities"):
        LanguageJudge(Quality, model=Scripted())("polite=0.55")


def test_what_a_fallback_writes_is_redacted(project):
    project.module("""
        from pydantic_ai.models.test import TestModel

        def test_it(decision_judge):
            written = {"polite": True, "resolved": True, "reason": "It shows the-shop-secret."}
            assert decision_judge(Quality, fallback=TestModel(custom_output_args=written))("polite=0.6").hand_off
    """)
    project.record(env={"SHOP_API_KEY": "the-shop-secret"}).assert_outcomes(passed=1)
    assert "It shows [redacted-secret]." in project.read("cassettes/test_app.yaml")


def test_both_must_be_evaluators_of_one_type():
    class Other(BaseModel):
        polite: bool

    with pytest.raises(ValueError, match="same verdict type"):
        Fallback(DecisionEvaluator(Other), language())
    with pytest.raises(ValueError, match="not an evaluator"):
        Fallback(decider(), "openai:gpt-5")


def test_anything_with_an_evaluators_shape_fits_on_either_side():
    async def evaluate(text):
        if "pass" in text:
            raise HandOff("not mine")
        return SimpleNamespace(value=Quality(isPolite=False), confidence={"polite": 0.75}, cost=0.5)

    rule = SimpleNamespace(name="rule", version="1", verdict_type=Quality, evaluate=evaluate)
    verdict = Fallback(decider(min_confidence=0.99), rule)("text")
    assert (verdict.evaluator, verdict.version, verdict.confidence, verdict.cost) == (
        "rule",
        "1",
        {"polite": 0.75},
        0.5,
    )
    assert Fallback(rule, decider())("pass").hand_off == "not mine"


def test_an_evaluator_that_blocks_on_a_judge_is_told_to_await_it():
    async def evaluate(text):
        return decider()(text)

    blocking = SimpleNamespace(name="blocking", version="1", verdict_type=Quality, evaluate=evaluate)
    with pytest.raises(InvalidUse, match="acall"):
        Fallback(blocking, decider())("text")


@pytest.fixture
def chat():
    """An OpenAI-style language model on loopback, which finds every reply polite and unresolved."""

    def respond(path, headers, body):
        server.asked += 1
        arguments = json.dumps({"polite": True, "resolved": False, "reason": "It never mentions the refund."})
        call = {
            "id": "1",
            "type": "function",
            "function": {"name": body["tools"][0]["function"]["name"], "arguments": arguments},
        }
        choice = {"index": 0, "finish_reason": "tool_calls", "message": {"role": "assistant", "tool_calls": [call]}}
        usage = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
        return (
            200,
            {
                "id": "1",
                "object": "chat.completion",
                "created": 1,
                "model": "gpt-4o",
                "choices": [choice],
                "usage": usage,
            },
            {},
        )

    with Server(respond) as server:
        server.asked = 0
        server.env = {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "loopback-key"}
        yield server


def test_a_named_fallback_is_recorded_and_replayed(project, chat):
    project.module("""
        @pytest.fixture
        def verdict(decision_judge):
            return decision_judge(Quality, fallback="openai-chat:gpt-4o")("polite=0.6")

        def test_costs(verdict):
            assert (verdict.evaluator, verdict.model) == ("quality-judge", "gpt-4o")
            assert list(verdict.costs) == ["quality-decision", "quality-judge"]
            assert verdict.cost == sum(verdict.costs.values()) > verdict.costs["quality-judge"] > 0

        def test_resolved(verdict):
            assert_verdict(verdict, resolved=True)
    """)
    for result in (project.record(env=chat.env, process=True), project.run()):
        result.assert_outcomes(passed=1, failed=1)
        result.stdout.fnmatch_lines(["*reason: It never mentions the refund.*"])
        assert chat.asked == 1


def test_gates_report_each_part_and_how_many_rows_need_recording(project):
    project.module("""
        class Rule:
            name, version, verdict_type = "rule", "1", Quality

            async def evaluate(self, turn):
                assert os.environ["TYPESAFE_API_KEY"]
                return Verdict(value=Quality(polite=True, resolved=True), evaluator="rule", version="1")

        def test_gate(decision_judge):
            strict = ThresholdCalibration(target_agreement=0.97, assurance=None)
            judge = decision_judge(Quality, inputs=Turn, labels="labels.csv", fallback=Rule(), calibration=strict)
            assert 0 < assert_agreement(judge, at_least=0.7, max_missed=None).hand_off_rate < 1
    """)
    project.labels(labelled_rows(200))
    project.record().assert_outcomes(passed=1)
    replayed = project.run()
    replayed.assert_outcomes(passed=1)
    replayed.stdout.fnmatch_lines(["*decision model*", "*fallback*"])
    raised = project.run("--evalr-calibrate")
    raised.assert_outcomes(failed=1)
    raised.stdout.re_match_lines([r"E +\d+ x No recording: the judge handed off.*--evalr-record"])
    assert project.record().asked == 0
    project.run().assert_outcomes(passed=1)
