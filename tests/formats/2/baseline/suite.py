from pydantic import BaseModel, Field

from pytest_evalr_decision import Samples, assert_pass_rate


class Quality(BaseModel):
    polite: bool = Field(description="Is the reply polite?")
    resolved: bool = Field(description="Does the reply resolve the request?")


def test_a_baseline(decision_judge, snapshot):
    judge = decision_judge(Quality, model="typesafe:stand-in", boolean_threshold={"polite": 0.9})
    outputs = {"refund": Samples(["Refunded.", "polite=0.8", ""]), "départ": "resolved=0.1", 3: "Thank you."}
    assert_pass_rate(judge, outputs, {"polite": True, "resolved": True}, baseline=snapshot, check=len)
