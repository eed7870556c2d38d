"""Check that an answer says only what the retrieved source says."""

import pytest
from help_desk import ARTICLES, answer
from pydantic import BaseModel, Field

from pytest_evalr_decision import assert_verdict

QUESTIONS = {
    "returns": "Until when can items be returned?",
    "shipping": "How long does shipping take?",
    "warranty": "How long is the warranty?",
}


class SourcedAnswer(BaseModel):
    source: str
    answer: str


class Faithfulness(BaseModel):
    supported: bool = Field(description="Is everything in the answer supported by the source?")


@pytest.fixture(scope="module")
def judge(decision_judge):
    return decision_judge(Faithfulness, inputs=SourcedAnswer)


@pytest.mark.parametrize("question", QUESTIONS.values(), ids=QUESTIONS)
def test_answer_is_supported_by_its_source(judge, question):
    source, text = answer(question)
    assert_verdict(judge(SourcedAnswer(source=source, answer=text)), supported=True)


def test_judge_notices_an_invented_answer(judge):
    invented = SourcedAnswer(source=ARTICLES["shipping"], answer="Shipping is free, and we deliver worldwide.")
    assert_verdict(judge(invented), supported=False)
