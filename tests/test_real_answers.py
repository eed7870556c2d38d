"""Published answers of Jev, served by the stand-in to the real TypeSafe client."""

import json

import pytest
from pydantic import BaseModel
from support.standin import spread

from pytest_evalr_decision import DecisionEvaluator
from pytest_evalr_decision.schema.answers import check_answers

BANKING = """
import json
from pathlib import Path

OPTIONS = tuple(json.loads(Path({options!r}).read_text()))

class Message(BaseModel):
    message: str

class Intent(BaseModel):
    intent: Literal[OPTIONS] = Field(description="Which banking support intent does this customer message express?")

def test_accuracy(decision_judge):
    judge = decision_judge(Intent, inputs=Message, labels={labels!r}, min_confidence=0, name="every-row")
    found = assert_agreement(judge, at_least=0.7).fields["intent"]
    assert (found.n, round(found.agreement, 3)) == (387, 0.767)

def test_gate(decision_judge):
    assert_agreement(decision_judge(Intent, inputs=Message, labels={labels!r}), at_least=0.8)
"""


def lines_of(file):
    return [json.loads(line) for line in file.read_text("utf-8").splitlines()]


def test_banking77(project, shared_data):
    rows = lines_of(shared_data / "jev/banking77.jsonl")
    picks = {f"## message\n{row['message']}": {row["jev_choice"]: row["jev_probability"]} for row in rows}
    project.jev.answer = lambda state, name, question: spread(question, picks[state])
    project.write("banking.jsonl", (shared_data / "jev/banking77.jsonl").read_text("utf-8"))
    project.module(BANKING.format(options=str(shared_data / "jev/banking77-options.json"), labels="banking.jsonl"))

    recorded = project.record()
    recorded.assert_outcomes(passed=2)
    assert recorded.asked == len(picks)
    calibrated = project.run("--evalr-calibrate", "-k", "test_gate")
    calibrated.assert_outcomes(passed=1)
    assert (
        json.loads(project.read("thresholds/banking.intent-decision.json"))["fields"]["intent"]["min_confidence"] > 0.7
    )
    project.run().assert_outcomes(passed=2)


def test_real_replies_fit_their_questions(shared_data):
    exchanges = [each for each in lines_of(shared_data / "jev/traffic.jsonl") if each["response"]["status"] == 200]
    assert len(exchanges) == 4
    for exchange in exchanges:
        check_answers(exchange["request"]["body"]["questions"], exchange["response"]["body"]["answers"])


def test_real_replies_become_verdicts(online, shared_data):
    from typing import Literal

    from pydantic_ai import ModelHTTPError, Rubric

    class Bare(BaseModel):
        response: bool

    class Handling(BaseModel):
        irreversible: bool
        verdict: Literal["ask", "reject", "run"]

    class Review(BaseModel):
        clarity: Rubric(["none the wiser", "partial", "actionable"])

    class Customer(BaseModel):
        angry: bool

    class Ticket(BaseModel):
        areas: list[Literal["account", "billing", "bug"]]
        customer: Customer
        plan: Literal["enterprise", "free", "pro"] | None

    responses = iter(each["response"] for each in lines_of(shared_data / "jev/traffic.jsonl"))
    online.fault = lambda body: ((response := next(responses))["status"], response["body"], {})
    with pytest.raises(ModelHTTPError, match="401"):
        DecisionEvaluator(Bare)("text")
    verdicts = [DecisionEvaluator(each)("text") for each in (Bare, Handling, Review, Ticket)]
    assert [verdict.confidence for verdict in verdicts] == [
        {"response": 0.95},
        {"irreversible": 0.65, "verdict": 0.74},
        {"clarity": 0.84},
        {"areas": pytest.approx(0.77 * 0.97 * 0.57), "customer.angry": 0.99, "plan": 1.0},
    ]
    assert verdicts[3].value == Ticket(areas=["account", "billing", "bug"], customer=Customer(angry=True), plan="pro")
