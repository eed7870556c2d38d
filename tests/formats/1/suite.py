import os
import urllib.request
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field
from pydantic_ai import BoolCriteria, ModelRequest, ModelResponse, Rubric, TextPart, UserPromptPart
from pydantic_ai.models.test import TestModel

from pytest_evalr_decision import assert_agreement, assert_verdict

MODEL = "typesafe:stand-in"


class Turn(BaseModel):
    reply: str = Field(description="What was said")
    notes: list[str] = []


class Customer(BaseModel):
    """About the customer."""

    angry: Annotated[bool, BoolCriteria(true="They shout.", false="They are calm.")]


class Everything(BaseModel):
    """Ask one of each kind."""

    tone: Literal["warm", "curt"] | None = Field(description="Which tone?")
    stars: int = Field(ge=1, le=3)
    effort: Rubric(["None.", "Some."])
    risk: float = Field(ge=0, le=10)
    topics: list[Literal["refund", "bug"]]
    customer: Customer


class Quality(BaseModel):
    polite: bool = Field(description="Is the reply polite?")
    reason: str = ""


def test_every_kind_of_field(decision_judge, verdict_snapshot):
    judge = decision_judge(Everything, inputs=Turn, model=MODEL, instructions="Be fair.")
    assert judge(Turn(reply="Désolé. stars=3:0.8 topics.bug=0.1", notes=["a", "b"])) == verdict_snapshot


def test_a_conversation(decision_judge):
    messages = [ModelRequest(parts=[UserPromptPart("Hi")]), ModelResponse(parts=[TextPart("Go. polite=0.1")])]
    assert_verdict(decision_judge(Quality, model=MODEL)(messages), polite=False)


def test_a_fallback(decision_judge):
    language = TestModel(custom_output_args={"polite": True, "reason": "It says please."})
    assert decision_judge(Quality, model=MODEL, fallback=language)("polite=0.6").value.reason == "It says please."


def test_a_redacted_secret(decision_judge):
    assert_verdict(decision_judge(Quality, model=MODEL)("The key is not-a-real-secret."), polite=True)


def test_thresholds_and_a_baseline(decision_judge, snapshot):
    judge = decision_judge(Quality, inputs=Turn, model=MODEL, labels="labels.csv")
    assert judge.boolean_threshold > 0.6
    assert_agreement(judge, baseline=snapshot)


@pytest.mark.evalr_cassette
def test_an_application_call():
    with urllib.request.urlopen(f"{os.environ['TYPESAFE_BASE_URL']}/echo", b'{"say": "hello"}') as response:
        assert response.read() == b'{"said": "hello"}'
