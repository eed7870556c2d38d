"""Is the assistant worse than before, and on which topic?"""

import csv
from pathlib import Path

import pytest

from pytest_evalr_decision import Correctness, assert_pass_rate, sample

assistant = pytest.importorskip("assistant", reason="this example needs `pip install openai`")

with Path(__file__).with_name("questions.csv").open(encoding="utf-8") as file:
    QUESTIONS = {row["id"]: row for row in csv.DictReader(file)}


def answered(row):
    answer = assistant.answer(row["question"], row["article"])
    return {"question": row["question"], "reference": row["reference"], "answer": answer}


@pytest.mark.evalr_cassette
def test_no_worse_than_before(decision_judge, snapshot):
    judge = decision_judge(Correctness, model="local:MoritzLaurer/deberta-v3-base-zeroshot-v2.0")
    topics = {case: row["topic"] for case, row in QUESTIONS.items()}
    assert_pass_rate(judge, sample(answered, QUESTIONS), {"correct": True}, tags=topics, baseline=snapshot)
