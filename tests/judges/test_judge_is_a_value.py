"""Judges and verdicts are plain values, with the signatures of evalr's specification."""

import asyncio
import copy
import pickle
from typing import Literal

import pytest
from pydantic import BaseModel
from support.scripted import Scripted

from pytest_evalr_decision import DecisionEvaluator, Evaluator, Fallback, Formatter, Verdict, assert_verdict


class Turn(BaseModel):
    reply: str


class Quality(BaseModel):
    polite: bool
    topics: list[Literal["billing", "bug"]] = []


def test_a_judge_is_frozen_and_equal_to_one_built_alike():
    judge = DecisionEvaluator(Quality, min_confidence=0.8)
    for each in (judge, Fallback(judge, DecisionEvaluator(Quality, name="second"))):
        with pytest.raises(AttributeError, match="frozen"):
            each.name = "other"
    assert {judge, DecisionEvaluator(Quality, min_confidence=0.8), copy.copy(judge)} == {judge}
    assert judge != DecisionEvaluator(Quality, min_confidence=0.9)


@pytest.mark.parametrize(
    "copied",
    [
        Verdict.model_copy,
        copy.deepcopy,
        lambda verdict: pickle.loads(pickle.dumps(verdict)),
        lambda verdict: Verdict[Quality].model_validate_json(verdict.model_dump_json()),
    ],
    ids=["model_copy", "deepcopy", "pickle", "json"],
)
def test_a_copy_of_a_verdict_is_held_to_the_same_thresholds(copied):
    judge = DecisionEvaluator(Quality, model=Scripted(), boolean_threshold=0.55, min_confidence=0.58)
    assert_verdict(copied(judge("polite=0.6 topics.bug=0.1")), polite=True, topics=["billing"])
    with pytest.raises(AssertionError, match="unsure"):
        assert_verdict(copied(judge("polite=0.56")), polite=True)


def test_a_judges_verdict_is_the_one_that_validation_would_give():
    verdict = DecisionEvaluator(Quality, model=Scripted(), min_confidence=0.8)("polite=0.6")
    assert list(vars(verdict)) == list(Verdict.model_fields)
    assert Verdict(**dict(verdict)) == verdict


def test_the_specifications_signatures():
    for generic in (DecisionEvaluator[Turn, Quality], DecisionEvaluator[Quality]):
        judge = generic(Quality, inputs=Turn, model=Scripted())
        assert asyncio.run(judge.decide(input=Turn(reply="polite=0.1"))).value.polite is False
        assert asyncio.run(judge.evaluate(input=Turn(reply="polite=0.9"))).value.polite is True
    assert Formatter[Turn].__args__[0] is Turn
    assert Evaluator[Turn, Quality].__args__ == (Turn, Quality)


def test_the_models_own_threshold_applies_where_the_judge_sets_none():
    model = Scripted(settings={"decision_boolean_threshold": 0.8})
    assert DecisionEvaluator(Quality, model=model)("polite=0.7").value.polite is False
    assert DecisionEvaluator(Quality, model=model, boolean_threshold=0.5)("polite=0.7").value.polite is True
