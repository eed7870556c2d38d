import copy
import enum
import pickle
from typing import Literal

import pytest
from pydantic import BaseModel, Field
from pydantic_ai import Choice, Choices
from support.scripted import Scripted

from pytest_evalr_decision import (
    DecisionEvaluator,
    InvalidUse,
    Verdict,
    assert_verdict,
    at_least,
    at_most,
    contains,
    one_of,
)


class Tone(enum.Enum):
    warm = "warm"
    flat = "flat"
    curt = "curt"


class Customer(BaseModel):
    angry: bool


class Review(BaseModel):
    polite: bool = Field(description="Is it polite?")
    tone: Tone
    stars: int = Field(ge=1, le=5)
    risk: float = Field(ge=0, le=10)
    topics: list[Literal["billing", "bug"]]
    customer: Customer
    reason: str = ""
    maybe: bool | None = None


judge = DecisionEvaluator(Review, model=Scripted())


@pytest.mark.parametrize(
    ("text", "expected", "outcome"),
    [
        ("polite=0.7", {"polite": True}, "passed"),
        ("polite=0.3", {"polite": False}, "passed"),
        ("polite=0.69", {"polite": True}, "unsure"),
        ("polite=0.45", {"polite": True}, "unsure"),
        ("polite=0.3", {"polite": True}, "wrong"),
        ("polite=0.6", {"polite": True, "min_confidence": 0.6}, "passed"),
        ("polite=0.4", {"polite": True, "min_confidence": 0}, "wrong"),
        ("polite=0.9", {"polite": True, "min_confidence": {"polite": 0.95, "tone": 0.5}}, "unsure"),
        ("tone=curt:0.8", {"tone": Tone.curt}, "passed"),
        ("tone=curt:0.8", {"tone": "curt"}, "passed"),
        ("tone=curt:0.5,flat:0.45", {"tone": "warm"}, "wrong"),
        ("tone=warm:0.5,flat:0.4", {"tone": "warm"}, "unsure"),
        ("tone=warm:0.5,flat:0.4", {"tone": one_of("warm", Tone.flat)}, "passed"),
        ("tone=warm:0.4,flat:0.3", {"tone": one_of("warm", Tone.warm)}, "unsure"),
        ("stars=4:0.5,5:0.5", {"stars": at_least(4), "min_confidence": 1}, "passed"),
        ("stars=4:0.5,5:0.5", {"stars": 4}, "unsure"),
        ("stars=4:0.5,3:0.4", {"stars": at_least(4)}, "unsure"),
        ("stars=2:0.9", {"stars": at_least(3)}, "wrong"),
        ("stars=2:0.9", {"stars": at_most(2)}, "passed"),
        ("risk=0.07", {"risk": at_most(0.7)}, "passed"),
        ("risk=0.07", {"risk": 0.7}, "passed"),
        ("risk=0.07", {"risk": pytest.approx(1, abs=0.5)}, "passed"),
        ("risk=0.3", {"risk": at_most(2)}, "wrong"),
        ("risk=0.1", {"risk": at_most(2), "min_confidence": 0.5}, "unsure"),
        ("risk=0.1", {"risk": at_most(2), "polite": True, "min_confidence": 0.5}, "passed"),
        ("topics.billing=0.9 topics.bug=0.5", {"topics": contains("billing")}, "passed"),
        ("topics.billing=0.9 topics.bug=0.5", {"topics": ["bug", "billing"]}, "unsure"),
        ("topics.billing=0.9 topics.bug=0.1", {"topics": {"billing"}}, "passed"),
        ("topics.billing=0.9 topics.bug=0.1", {"topics": contains("billing", "bug")}, "wrong"),
        ("customer.angry=0.1", {"customer": {"angry": False}}, "passed"),
        ("customer.angry=0.1", {"customer": Customer(angry=True)}, "wrong"),
        ("customer.angry=0.1", {"customer.angry": True}, "wrong"),
    ],
)
def test_outcomes(text, expected, outcome):
    verdict = judge(text)
    if outcome == "passed":
        assert assert_verdict(verdict, **expected) is None
    else:
        with pytest.raises(AssertionError, match=f"^1 {outcome} of") as failure:
            assert_verdict(verdict, **expected)
        assert {"wrong": "unsure", "unsure": "wrong"}[outcome] not in str(failure.value)


def test_a_verdict_value_expects_every_asked_field():
    verdict = judge("text")
    assert_verdict(verdict, verdict.value.model_copy(update={"reason": "text is not compared"}))
    with pytest.raises(AssertionError, match="1 wrong of 6"):
        assert_verdict(verdict, verdict.value.model_copy(update={"stars": 2}))


@pytest.mark.parametrize(
    ("expected", "cause"),
    [
        ({}, "names no field"),
        ({"polit": True}, "Did you mean 'polite'"),
        ({"polite": 1}, "can never be 1"),
        ({"polite": "yes"}, "can never be 'yes'"),
        ({"tone": "wram"}, "Did you mean 'warm'"),
        ({"stars": True}, "can never be True"),
        ({"stars": at_least(6)}, "runs from 1 to 5"),
        ({"risk": 11}, "from 0 to 10"),
        ({"tone": at_least(1)}, "needs a rating"),
        ({"polite": at_least(0.5)}, "needs a rating"),
        ({"tone": contains("warm")}, "holds one value"),
        ({"tone": one_of("warm", "hot")}, "can never be 'hot'"),
        ({"topics": "bug"}, "contains"),
        ({"customer": {}}, "nested model"),
        ({"reason": ""}, "was not asked"),
        ({"maybe": None}, "was not asked"),
        ({"polite": True, "min_confidence": 70}, "from 0 to 1"),
    ],
)
def test_an_assertion_that_makes_no_sense_is_an_error(expected, cause):
    with pytest.raises(InvalidUse, match=cause):
        assert_verdict(judge("text"), **expected)


def test_only_a_verdict_can_be_asserted():
    with pytest.raises(InvalidUse, match="not Review"):
        assert_verdict(judge("text").value, polite=True)


def test_choices_are_expected_by_their_values():
    class Routed(BaseModel):
        queue: Choices({"fast": Choice(value=1.5), "slow": Choice(value=9.5)})

    verdict = DecisionEvaluator(Routed, model=Scripted())("queue=slow:0.9")
    assert_verdict(verdict, queue=9.5)
    with pytest.raises(AssertionError, match="1 wrong"):
        assert_verdict(verdict, queue=1.5)


def test_a_verdict_from_elsewhere_is_held_to_its_own_confidence():
    verdict = Verdict(value=Customer(angry=True), confidence={"angry": 0.6}, evaluator="other", version="1")
    assert_verdict(verdict, angry=True, min_confidence=0.6)
    with pytest.raises(AssertionError, match="1 unsure"):
        assert_verdict(verdict, angry=True)


@pytest.mark.parametrize("copied", [copy.copy, copy.deepcopy, lambda verdict: pickle.loads(pickle.dumps(verdict))])
def test_a_copy_of_an_unsure_verdict_is_still_unsure(copied):
    verdict = DecisionEvaluator(Customer, model=Scripted(), min_confidence=0.9)("angry=0.8")
    with pytest.raises(AssertionError, match="1 unsure"):
        assert_verdict(copied(verdict), angry=True)


def test_one_is_not_true_even_after_true_was_expected():
    assert_verdict(judge("text"), polite=True)
    with pytest.raises(InvalidUse, match="can never be 1"):
        assert_verdict(judge("text"), polite=1)


def test_the_failure_in_full(project):
    project.module("""
        def test_reply(decision_judge):
            verdict = decision_judge(Quality)("No.\\x1b[2J polite=0.04 resolved=0.6996")
            assert_verdict(verdict, polite=True, resolved=True)

        def test_typo(decision_judge):
            assert_verdict(decision_judge(Quality)("Hello"), polit=True)
    """)
    result = project.record()
    result.stdout.fnmatch_lines(
        [
            "E * AssertionError: 1 wrong and 1 unsure of 2 checked, judged by quality-decision on jev-1.13.0",
            r"E *  | No.\x1b[[]2J polite=0.04 resolved=0.6996",
            "E * wrong  polite: Is the reply polite?",
            "E *        expected True, got False; P(True) = 0.04, needs 0.70",
            "E * unsure resolved: Does the reply resolve the request?",
            "E *        expected True, but the judge is unsure; P(True) = 0.6996, needs 0.70",
            "E * Fix the application, then run `pytest --evalr-record`*",
        ],
        consecutive=True,
    )
    assert "pytest_evalr_decision/" not in result.text
    assert "\x1b" not in result.text
