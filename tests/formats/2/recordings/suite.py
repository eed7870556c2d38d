import json
import os
import urllib.request

import pytest

from pytest_evalr_decision import Faithfulness, assert_holds, assert_pass_rate, sample

MODEL = "typesafe:stand-in"


def ask(question):
    body = json.dumps({"say": question}).encode()
    request = urllib.request.Request(f"{os.environ['TYPESAFE_BASE_URL']}/echo", body, {"Accept-Language": "en"})
    with urllib.request.urlopen(request) as response:
        return json.load(response)["said"]


@pytest.fixture(scope="module")
def source():
    return ask("Refunds take five days.")


def test_a_claim_under_a_variable():
    assert_holds(os.environ.get("GREETING", "Hello.") + " is_rude=0.1", "greets", never=["is rude"], model=MODEL)


def test_the_weakest_sentences(decision_judge):
    answer = "Refunds take five days. We pay in gold, supported=0.1 of it."
    verdict = decision_judge(Faithfulness, model=MODEL)({"source": "Refunds take five days.", "answer": answer})
    assert list(verdict.weakest.values()) == [0.1, 0.95]


@pytest.mark.evalr_cassette
@pytest.mark.parametrize("number", [1, 2])
def test_each_parameter_owns_its_call(number):
    assert ask("Hello.") == f"Hello. ({number})"


@pytest.mark.evalr_cassette
def test_each_sample_owns_its_call(decision_judge, source):
    outputs = sample(lambda case: {"source": source, "answer": ask(case)}, {"a": "Soon."}, samples=2, concurrency=1)
    result = assert_pass_rate(decision_judge(Faithfulness, model=MODEL), outputs, {"supported": True}, at_least=1)
    assert result.passes == {"a": [True, True]}
