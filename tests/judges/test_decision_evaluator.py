import asyncio
import inspect
import re
from dataclasses import dataclass
from typing import Literal

import pytest
from pydantic import BaseModel, Field, RootModel, ValidationError, create_model
from pydantic_ai import ModelHTTPError, Rubric, UserError
from pydantic_ai.models.decision import DecisionHandOff, UnsureRoute
from support.scripted import Scripted

import pytest_evalr_decision as evalr
from pytest_evalr_decision import DecisionEvaluator, HandOff, InputFormatter, InvalidAnswer, Verdict


class Turn(BaseModel):
    reply: str


class ReplyQuality(BaseModel):
    """Judge a reply."""

    polite: bool = Field(description="Is it polite?")
    tone: Literal["warm", "curt"] = Field(description="Which tone?")
    reason: str = ""


def test_every_public_name_can_be_imported():
    for name in evalr.__all__:
        assert getattr(evalr, name) is not None
    assert sorted(" ".join(evalr._MODULES.values()).split()) == sorted(evalr.__all__)
    assert not hasattr(evalr, "nothing")
    assert (evalr.DEFAULT_MODEL, evalr.DEFAULT_BOOLEAN_THRESHOLD, evalr.MAX_CHOICES) == (
        "typesafe:jev-latest",
        0.5,
        255,
    )
    assert inspect.iscoroutinefunction(evalr.measure)


def test_defaults_need_no_key():
    judge = DecisionEvaluator(ReplyQuality, inputs=Turn)
    assert (judge.name, judge.model_name) == ("reply_quality-decision", "typesafe:jev-latest")
    assert (judge.verdict_type, judge.input_type, judge.training) == (ReplyQuality, Turn, None)
    assert (judge.boolean_threshold, judge.min_confidence) == (0.5, None)
    assert (judge.view.decided, judge.view.left_out) == (("polite", "tone"), ("reason",))
    assert re.fullmatch("[0-9a-f]{12}", judge.version)
    with pytest.raises(UserError, match="TYPESAFE_API_KEY"):
        judge(Turn(reply="Hi"))


def test_a_verdict_through_the_real_client(online):
    verdict = DecisionEvaluator(ReplyQuality, min_confidence=0.85)("polite=0.07 tone=curt:0.8")
    assert verdict.value == ReplyQuality(polite=False, tone="curt")
    assert verdict.confidence == {"polite": 0.93, "tone": 0.8}  # The service's own margin for the tone is 0.6.
    assert verdict.probabilities == {"polite": {True: 0.07, False: 0.93}, "tone": {"warm": 0.2, "curt": 0.8}}
    assert (verdict.unsure, verdict.model, verdict.trace_id) == (("tone",), "jev-1.13.0", None)
    assert verdict.cost == pytest.approx(300 * 0.042e-6)
    assert verdict.latency > 0
    assert Verdict[ReplyQuality].model_validate_json(verdict.model_dump_json()).value == verdict.value
    with pytest.raises(ValidationError):
        verdict.cost = 0


def test_a_verdict_refuses_nonsense():
    value = ReplyQuality(polite=True, tone="warm")
    for wrong in ({"confidence": {"rude": 1}}, {"confidence": {"polite": 2}}, {"trace_id": "abc"}):
        with pytest.raises(ValidationError):
            Verdict(value=value, evaluator="e", version="1", **wrong)


def test_the_version_covers_whatever_decides_a_verdict():
    def typed(doc="Goal.", question="Which?", options=("a", "b")):
        return create_model(
            "Same", __doc__=doc, field=(Literal[options], Field(description=question)), flag=(bool, ...)
        )

    judges = [
        DecisionEvaluator(typed()),
        DecisionEvaluator(typed(doc="Another goal.")),
        DecisionEvaluator(typed(question="What?")),
        DecisionEvaluator(typed(options=("b", "a"))),
        DecisionEvaluator(typed(), model="typesafe:jev-1.13.0"),
        DecisionEvaluator(typed(), instructions="Be strict."),
        DecisionEvaluator(typed(), inputs=Turn),
        DecisionEvaluator(typed(), boolean_threshold=0.6),
        DecisionEvaluator(typed(), min_confidence=0.6),
        DecisionEvaluator(typed(), formatter=InputFormatter(shorten=True)),
        DecisionEvaluator(typed(), formatter=lambda text: f"Reply: {text}"),
        DecisionEvaluator(typed(), formatter=lambda text: f"Answer: {text}"),
    ]
    assert len({judge.version for judge in judges}) == len(judges)
    assert DecisionEvaluator(typed(), name="renamed").version == judges[0].version


@pytest.mark.parametrize(
    "thresholds",
    [
        {"boolean_threshold": 0},
        {"boolean_threshold": 1.5},
        {"boolean_threshold": {"tone": 0.5}},
        {"min_confidence": -0.1},
        {"min_confidence": float("nan")},
        {"min_confidence": {"polit": 0.5}},
    ],
)
def test_bad_thresholds(thresholds):
    with pytest.raises(ValueError, match=next(iter(thresholds))):
        DecisionEvaluator(ReplyQuality, **thresholds)


def test_thresholds_by_field():
    judge = DecisionEvaluator(
        ReplyQuality, model=Scripted(), boolean_threshold={"polite": 0.8}, min_confidence={"tone": 0.9}
    )
    assert (judge.boolean_threshold, judge.min_confidence) == (0.8, {"tone": 0.9})
    verdict = judge("polite=0.7 tone=warm:0.85")
    assert (verdict.value.polite, verdict.confidence["polite"], verdict.unsure) == (False, 0.3, ("tone",))


@pytest.mark.asyncio
async def test_decide_never_hands_off_and_evaluate_does():
    judge = DecisionEvaluator(ReplyQuality, model=Scripted(), boolean_threshold=0.3, min_confidence=0.6)
    assert (await judge.evaluate("polite=0.6")).confidence["polite"] == 0.6  # Equal to the bar, with no drift.
    with pytest.raises(HandOff, match=r"polite \(0.59 < 0.6\)"):
        await judge.evaluate("polite=0.59")
    decision = await judge.decide("polite=0.59")
    assert (decision.value.polite, decision.probabilities) == (True, {"polite": 0.59})
    assert (decision.model, decision.cost) == ("scripted-1", None)


@pytest.mark.asyncio
async def test_the_models_own_hand_off():
    def decline(state, name, question):
        raise UnsureRoute("scripted-1", "Reply", {"Reply": 0.4}, 0.7)

    judge = DecisionEvaluator(ReplyQuality, model=Scripted(decline))
    with pytest.raises(DecisionHandOff):
        await judge.decide("text")
    with pytest.raises(HandOff):
        await judge.evaluate("text")


def test_service_errors_propagate(online):
    online.fault = lambda body: (400, {"detail": "no"}, {})
    with pytest.raises(ModelHTTPError):
        asyncio.run(DecisionEvaluator(ReplyQuality).evaluate("text"))


@pytest.mark.parametrize(
    "answer",
    [
        {"choice": "warm", "confidence": 7, "probabilities": {"warm": 0.9, "curt": 0.1}},
        {"choice": "warm", "confidence": 1, "probabilities": {"warm": 0.9, "other": 0.1}},
        {"choice": "warm", "confidence": 1, "probabilities": {"warm": 0.9, "curt": 0.9}},
        {"choice": "other", "confidence": 1, "probabilities": {"warm": 0.9, "curt": 0.1}},
    ],
)
def test_answers_that_do_not_fit_are_refused(answer):
    tone = create_model("Tone", tone=(Literal["warm", "curt"], ...))
    with pytest.raises(InvalidAnswer, match="`tone`"):
        DecisionEvaluator(tone, model=Scripted(lambda *_: {"type": "choice", **answer}))("text")


def test_a_score_must_follow_from_its_probabilities():
    graded = create_model("Graded", level=(Rubric(["low", "high"]), ...))
    answer = {"type": "score", "confidence": 1, "probabilities": {0: 0.9, 1: 0.1}}
    assert DecisionEvaluator(graded, model=Scripted(lambda *_: answer | {"score": 0.11}))("text").value.level == 0
    with pytest.raises(InvalidAnswer, match="`level`"):
        DecisionEvaluator(graded, model=Scripted(lambda *_: answer | {"score": 0.9}))("text")


def test_arguments_of_the_wrong_kind():
    for verdict_type in (Turn(reply="an instance"), RootModel[bool]):
        with pytest.raises(TypeError, match="Pydantic model class"):
            DecisionEvaluator(verdict_type)
    with pytest.raises(ValueError, match="formatter="):
        DecisionEvaluator(ReplyQuality, formatter=InputFormatter)


def test_a_batch_keeps_its_order_and_asks_several_at_a_time(online):
    online.latency = 0.15  # Leaves room for a ninth, if it were let in.
    online.answer_in_groups(2)
    verdicts = DecisionEvaluator(ReplyQuality).batch(f"polite={n / 100}" for n in range(30))
    assert [verdict.probabilities["polite"][True] for verdict in verdicts] == [n / 100 for n in range(30)]
    assert 1 < online.most_at_once <= 8


def test_inputs_need_not_be_a_model():
    @dataclass
    class Note:
        tags: set[str]

    model = Scripted()
    for inputs, input in [
        (str, "text"),
        (dict[str, str], {"a": "b"}),
        (Note, Note(set("cba"))),
        (Turn, {"reply": "Hi"}),
    ]:
        judge = DecisionEvaluator(ReplyQuality, inputs=inputs, model=model)
        assert (judge.input_type, judge(input).value.polite) == (inputs, True)
    assert [request["state"] for request in model.requests] == ["text", "## a\nb", "## tags\na\nb\nc", "## reply\nHi"]
    with pytest.raises(ValueError, match="reply: Field required"):
        judge({"answer": "Hi"})


def test_a_verdict_says_when_its_input_was_shortened():
    judge = DecisionEvaluator(ReplyQuality, model=Scripted(), formatter=InputFormatter(max_tokens=20, shorten=True))
    assert (judge("short").shortened, judge("long " * 100).shortened) == (False, True)
