"""The projects that are timed. Their recordings come from the tests' loopback stand-in, not from Jev."""

import csv
import random
import re
from functools import cache
from pathlib import Path

from tests.support.standin import StandIn

from .harness import Job, project

QUESTIONS = {
    "polite": "Is the reply polite?",
    "resolved": "Does the reply resolve the request?",
    "accurate": "Does the reply keep to the facts?",
    "brief": "Is the reply brief?",
    "safe": "Is the reply free of private data?",
}
THREE = list(QUESTIONS)[:3]

_TEXT = """
import os
import pytest

def text(n):
    change = os.environ.get("CHANGE", "")
    return f"Thank you for writing about order {n}. We are sorry for the delay, and have refunded it in full.{change}"
"""
_EACH = '\n@pytest.mark.parametrize("n", range({size}))\ndef test_reply(n{fixtures}):\n    {body}\n'
_JEVKIT_CLIENT = """
import json, os, types, urllib.request
import pytest

def system_one(state, questions, model="jev-latest", **options):
    body = json.dumps({"state": state, "questions": questions, "model": model or "jev-latest"}).encode()
    headers = {"Authorization": "Bearer " + os.environ["TYPESAFE_API_KEY"]}
    request = urllib.request.Request(os.environ["TYPESAFE_BASE_URL"] + "/v1/systemone", body, headers)
    with urllib.request.urlopen(request) as reply:
        return types.SimpleNamespace(**json.load(reply))

@pytest.fixture
def jev_client():
    return types.SimpleNamespace(system_one=system_one)
"""


def head(names: list[str], imports: str) -> str:
    """The start of a test module of ours, with a yes-or-no field for each name."""
    fields = "".join(f"    {name}: bool = Field(description={QUESTIONS[name]!r})\n" for name in names)
    return (
        f"{_TEXT}\nfrom pydantic import BaseModel, Field\nfrom pytest_evalr_decision import {imports}\n\n"
        f"class Quality(BaseModel):\n{fields}\nEXPECTED = {dict.fromkeys(names, True)}\n"
    )


def recorded(folder: Path, *args: str) -> Path:
    with StandIn() as jev:
        Job(folder, ["--evalr-record", "--evalr-concurrency=16", *args], env=jev.env).run()
    return folder


def _recorded_at_once(folder: Path, size: int) -> Path:
    """Record the texts in one batch, which is far quicker than a test at a time."""
    tests = (folder / "test_it.py").read_text("utf-8")
    batch = f"def test_all(decision_judge):\n    decision_judge(Quality).batch(map(text, range({size})))"
    (folder / "test_it.py").write_text(head(THREE, "Verdict") + batch, "utf-8")
    recorded(folder)
    (folder / "test_it.py").write_text(tests, "utf-8")
    return folder


def empty(size: int) -> Path:
    return project(f"empty-{size}", {"test_it.py": _TEXT + _EACH.format(size=size, fixtures="", body="assert text(n)")})


def unjudged(size: int) -> Path:
    """What a user's suite costs before any judge: pydantic, the verdict type, and a fixture in each test."""
    source = "".join(line for line in head(THREE, "").splitlines(keepends=True) if "pytest_evalr_decision" not in line)
    source += '\n@pytest.fixture(scope="session")\ndef judge():\n    return Quality\n'
    test = _EACH.format(size=size, fixtures=", judge", body="assert text(n)")
    return project(f"unjudged-{size}", {"test_it.py": source + test})


@cache
def replay(size: int) -> Path:
    body = "assert_verdict(decision_judge(Quality)(text(n)), polite=True, resolved=True, accurate=True)"
    source = head(THREE, "assert_verdict") + _EACH.format(size=size, fixtures=", decision_judge", body=body)
    return _recorded_at_once(project(f"replay-{size}", {"test_it.py": source}), size)


def claims(size: int) -> Path:
    """The texts and questions of `replay`, through `assert_holds`."""
    body = 'assert_holds(text(n), "is polite", "resolves the request", "keeps to the facts")'
    test = _EACH.format(size=size, fixtures="", body=body)
    source = f"{_TEXT}\nfrom pytest_evalr_decision import assert_holds\n{test}"
    return recorded(project(f"claims-{size}", {"test_it.py": source}))


def variant(name: str, size: int, imports: str, test: str, *args: str) -> Path:
    """Another way to judge the same texts as `replay`, starting from its recordings."""
    cassette = "cassettes/test_it.yaml"
    folder = project(f"{name}-{size}", {"test_it.py": head(THREE, imports) + test.replace("SIZE", str(size))})
    (folder / "cassettes").mkdir(exist_ok=True)
    (folder / cassette).write_bytes((replay(size) / cassette).read_bytes())
    if args:
        Job(folder, args).run()
    return folder


@cache
def labelled(size: int, fields: int = 3) -> Path:
    """A gate on rows where the stand-in is a well-calibrated judge. `LABELS` names the file."""
    names, chance = list(QUESTIONS)[:fields], random.Random(size)
    gate = """
class Turn(BaseModel):
    request: str
    reply: str

def test_gate(decision_judge):
    assert_agreement(decision_judge(Quality, inputs=Turn, labels=os.environ.get("LABELS", "labels.csv")), at_least=0.85)
"""
    folder = project(f"labelled-{size}-{fields}", {"test_it.py": head(names, "assert_agreement") + gate})
    with (folder / "labels.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["request", "reply", *names])
        for n in range(size):
            yes = {name: round(chance.betavariate(0.2, 0.2), 2) for name in names}
            reply = "We are sorry for the delay, and have refunded it. " + " ".join(f"{k}={p}" for k, p in yes.items())
            writer.writerow(
                [f"Where is order {n}?", reply, *("yes" if chance.random() < p else "no" for p in yes.values())]
            )
    uncalibrate(folder)
    return recorded(folder)


def uncalibrate(folder: Path) -> None:
    """Take a labelled project back to default thresholds."""
    (folder / "thresholds/labels.quality-decision.json").unlink(missing_ok=True)
    for file in folder.glob("cassettes/labels.*.yaml"):
        file.write_bytes(re.sub(rb"\n# Calibrated: .*", b"", file.read_bytes(), count=1))


def pytest_jev(size: int, jev: StandIn) -> Job:
    """Its cache is filled by a first run. It skips every test without a key, so the job keeps one."""
    body = f"jev.expect(text(n), holds={[QUESTIONS[name] for name in THREE]})"
    folder = project(f"pytest-jev-{size}", {"test_it.py": _TEXT + _EACH.format(size=size, fixtures=", jev", body=body)})
    job = Job(folder, ["--jev-require"], "pytest-jev", jev.env)
    job.run()
    return job


def jevkit(size: int, jev: StandIn) -> Job:
    questions = {name: {"type": "noul", "instructions": QUESTIONS[name]} for name in THREE}
    body = (
        f"answers = jev_cassette.system_one(text(n), {questions}).answers\n"
        "    assert all(answer['noul'] >= 0.7 for answer in answers.values())"
    )
    source = _TEXT + _EACH.format(size=size, fixtures=", jev_cassette", body=body)
    folder = project(f"jevkit-{size}", {"test_it.py": source, "conftest.py": _JEVKIT_CLIENT})
    Job(folder, ["--jev-record"], "jevkit-pytest", jev.env).run()
    (folder / "conftest.py").unlink()
    return Job(folder, [], "jevkit-pytest")
