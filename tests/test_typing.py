import os
import subprocess
import sys
from pathlib import Path

import pytest_evalr_decision

PROGRAM = """
from typing import assert_type

from pydantic import BaseModel

from pytest_evalr_decision import DecisionEvaluator, DecisionJudge, Fallback, assert_agreement, assert_verdict

class Quality(BaseModel):
    polite: bool

async def test_it(decision_judge: DecisionJudge) -> None:
    judge = assert_type(decision_judge(Quality, labels="labels.csv"), DecisionEvaluator[Quality])
    assert_type(judge("text").value, Quality)
    assert_type((await judge.acall("text")).value, Quality)
    assert_type(judge.batch(["text"])[0].value, Quality)
    assert_type(decision_judge(Quality, fallback="openai:gpt-5"), Fallback[Quality])
    assert_type(assert_agreement(judge).verdicts["id"].value, Quality)
    assert_verdict(judge("text"), polite=True)
    judge("text").value.rude
"""


def test_a_type_checker_infers_the_users_verdict_type(tmp_path):
    (tmp_path / "user.py").write_text(PROGRAM)
    # The clients' types take most of the time to read, and say nothing about verdicts.
    skipped = "pydantic_ai.*,numpy.*,scipy.*,torch.*,transformers.*,openpyxl.*"
    (tmp_path / "mypy.ini").write_text(
        f"[mypy]\nstrict = True\nfollow_imports = silent\n[mypy-{skipped}]\nfollow_imports = skip"
    )
    env = os.environ | {"PYTHONPATH": str(Path(pytest_evalr_decision.__file__).parent.parent)}
    found = subprocess.run(
        [sys.executable, "-m", "mypy", "user.py"], cwd=tmp_path, env=env, text=True, capture_output=True
    )
    errors = [line.partition("error: ")[2] for line in found.stdout.splitlines() if "error: " in line]
    assert errors == ['"Quality" has no attribute "rude"  [attr-defined]']
