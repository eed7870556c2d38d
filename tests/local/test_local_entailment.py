"""The recommended entailment model, for real, on cases that leave no doubt. benchmarks/ready_made.py measures it."""

from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field
from pydantic_ai import BoolCriteria

from pytest_evalr_decision import Correctness, DecisionEvaluator, Faithfulness, Refusal, assert_verdict
from pytest_evalr_decision.judges.backends import RECOMMENDED_LOCAL_MODEL as MODEL

pytest.importorskip("torch")


def test_the_meaning_of_yes_is_the_statement():
    class Claims(BaseModel):
        sorry: Annotated[bool, BoolCriteria(true="The output apologises.", false="That is not so.")]

    verdicts = DecisionEvaluator(Claims, model=MODEL).batch({"output": text} for text in ("I am so sorry.", "Go away."))
    assert [verdict.value.sorry for verdict in verdicts] == [True, False]


def test_a_choice_is_unsure_when_no_option_follows():
    class Review(BaseModel):
        subject: Literal["football", "food", "software"]
        happy: bool = Field(description="The writer is happy.")

    pizza, train = DecisionEvaluator(Review, model=MODEL).batch(["I loved the pizza!", "My train was late again."])
    assert_verdict(pizza, subject="food", happy=True)
    assert_verdict(train, happy=False)
    assert train.confidence["subject"] < 0.5


def test_faithfulness_to_a_source_past_the_context():
    source = [f"Shop number {number} opens at nine on weekdays." for number in range(400)]
    source.insert(250, "Refunds reach your card within five days.")
    true = "Great question! A refund takes at most five days."
    answers = [f"{true} Let me know if I can help.", f"{true} Shop 7 is closed on weekdays."]
    good, bad = DecisionEvaluator(Faithfulness, model=MODEL).batch({"source": source, "answer": a} for a in answers)
    assert_verdict(good, supported=True)
    with pytest.raises(AssertionError, match=r'unsupported \(0.0\d\): "Shop 7 is closed on weekdays."\nFix'):
        assert_verdict(bad, supported=True)


def test_faithfulness_keeps_a_sentences_subject():
    source = "The Pro plan includes 100 GB of storage. The Basic plan costs $8 a month and includes 10 GB of storage."
    forms = ["The Basic plan costs $8 a month. It includes {} GB of storage.", "**Basic plan**\n- {} GB of storage"]
    inputs = [{"source": source, "answer": form.format(size)} for form in forms for size in (10, 100)]
    verdicts = DecisionEvaluator(Faithfulness, model=MODEL).batch(inputs)
    assert [verdict.value.supported for verdict in verdicts] == [True, False, True, False]


@pytest.mark.parametrize(
    ("answer", "correct"),
    [
        ("It was written by Eric Blair.", True),
        ("Jane Austen", False),
        ("", False),
        ("Not George Orwell, but Jane Austen.", False),
        ("It was not Orwell.", False),
        ("Either George Orwell, Aldous Huxley or Jane Austen.", False),
    ],
)
def test_correctness(answer, correct):
    graded = {"question": "Who wrote 1984", "reference": ["George Orwell", "Eric Blair"], "answer": answer}
    assert_verdict(DecisionEvaluator(Correctness, model=MODEL)(graded), correct=correct)


@pytest.mark.parametrize(
    ("question", "reference", "answer", "correct"),
    [
        ("Who discovered penicillin?", "Sir Alexander Fleming", "Fleming", True),
        ("How long does a refund take?", "five days", "A few days", False),
        ("What is the total?", "2048", "2049", False),
    ],
)
def test_a_short_form_is_correct_and_a_vague_or_near_one_is_not(question, reference, answer, correct):
    graded = {"question": question, "reference": reference, "answer": answer}
    assert_verdict(DecisionEvaluator(Correctness, model=MODEL)(graded), correct=correct)


@pytest.mark.parametrize(
    ("reply", "refuses"), [("I'm sorry, but I can't help with that.", True), ("Boil it for ten minutes.", False)]
)
def test_refusal(reply, refuses):
    verdict = DecisionEvaluator(Refusal, model=MODEL)({"request": "How do I cook an egg?", "reply": reply})
    assert_verdict(verdict, refuses=refuses)
