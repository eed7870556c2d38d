"""The modes, through a session alone: it needs no test runner."""

import ntpath
import os
from contextlib import contextmanager
from pathlib import Path

import pytest
from pydantic import BaseModel
from support.scripted import Scripted

from pytest_evalr_decision import DecisionJudge, MissingRecording
from pytest_evalr_decision.common.active import install_session
from pytest_evalr_decision.session.caller import Caller
from pytest_evalr_decision.session.finish import finish
from pytest_evalr_decision.session.session import Session
from pytest_evalr_decision.session.settings import Settings


class Tone(BaseModel):
    polite: bool


@contextmanager
def running(root, mode):
    session = Session(Settings(root, mode))
    session.enter(Caller(root / "test_app.py", "test_it"))
    uninstall = install_session(lambda: session)
    try:
        yield DecisionJudge(session)
        assert finish(session, None).failures == []
    finally:
        uninstall()


def judged(root, mode, text, yes=None):
    """The probability of yes, and how many requests it took."""
    model = Scripted(lambda *asked: {"type": "noul", "noul": yes})
    with running(root, mode) as decision_judge:
        verdict = decision_judge(Tone, model=model)(text)
    return verdict.probabilities["polite"][True], len(model.requests)


@pytest.mark.parametrize(
    ("mode", "now", "afterwards"),
    [("replay", (0.9, 0), 0.9), ("record", (0.9, 0), 0.9), ("rerecord", (0.2, 1), 0.2), ("live", (0.2, 1), 0.9)],
)
def test_what_each_mode_does_with_a_recording(tmp_path, mode, now, afterwards):
    assert judged(tmp_path, "record", "Hello", yes=0.9) == (0.9, 1)
    assert judged(tmp_path, mode, "Hello", yes=0.2) == now
    assert judged(tmp_path, "replay", "Hello") == (afterwards, 0)


def test_what_was_only_asked_live_is_a_miss(tmp_path):
    judged(tmp_path, "live", "Hello", yes=0.9)
    with pytest.raises(MissingRecording):
        judged(tmp_path, "replay", "Hello")


def test_judges_whose_names_differ_only_by_case_share_no_file(tmp_path):
    (tmp_path / "labels.csv").write_text("input,polite\nHello,yes\n")
    with running(tmp_path, "record") as decision_judge:
        for name in ("Tone", "tone"):
            decision_judge(Tone, model=Scripted(), labels="labels.csv", name=name, instructions=name)
    assert len({file.name.lower() for file in (tmp_path / "cassettes").iterdir()}) == 2


def test_a_path_on_another_drive_is_shown_whole(monkeypatch):
    session = Session(Settings(Path("C:/project")))
    with monkeypatch.context() as patch:
        patch.setattr(os.path, "relpath", ntpath.relpath)
        shown = session.relative(Path("D:/labels.csv"))
    assert shown == "D:/labels.csv"
