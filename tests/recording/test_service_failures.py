"""Errors are told briefly and never stored."""

import itertools
import time

import pytest

from pytest_evalr_decision.judges.live import retries

SUITE = """
@pytest.mark.parametrize("n", range(3))
def test_it(decision_judge, n):
    assert_verdict(decision_judge(Quality)(f"reply {n}"), polite=True)
"""
BATCH = "def test_batch(decision_judge):\n    assert decision_judge(Quality).batch(map(str, range(100)))"
INVALID = {"model": "jev-1.13.0", "answers": {"polite": {"type": "noul", "noul": 0.9}}, "usage": {}}


@pytest.fixture
def waits(monkeypatch):
    """The pauses between attempts, which are noted and not taken."""
    taken = []

    async def note(seconds):
        taken.append(seconds)

    monkeypatch.setattr(retries, "sleep", note)
    return taken


@pytest.mark.parametrize(
    ("fault", "cause", "attempts"),
    [
        ((500, {}, {}), "is failing or cannot be reached (HTTP 500)", 3),
        ((429, {}, {"retry-after": 1}), "is rate-limited", 8),
        ((429, {}, {"retry-after": 600}), "at most 90 s", 1),
        ((400, {"detail": {"error_type": "max_tokens_exceeded"}}, {}), "too long", 1),
        ((400, {"detail": "Unknown model"}, {}), "Unknown model", 1),
        ((200, b"<html>", {}), "invalid answer", 1),
        ((200, INVALID, {}), "invalid answer", 1),
    ],
)
def test_a_failure_is_short_and_leaves_the_old_answers(project, waits, fault, cause, attempts):
    project.module(SUITE)
    project.record()
    before = project.files()
    project.jev.fault = lambda body: fault
    result = project.online("--evalr-rerecord")
    result.assert_outcomes(failed=3)
    assert (cause in result.text, result.asked, project.files()) == (True, 3 * attempts, before)
    assert "site-packages" not in result.text


def test_a_rate_limit_is_waited_out(project, waits):
    project.module(SUITE)
    faults = iter([(429, {}, {"retry-after": 60}), (500, {}, {})])
    project.jev.fault = lambda body: next(faults, None)
    project.record().assert_outcomes(passed=3)
    assert waits[0] == 60
    project.run().assert_outcomes(passed=3)


def test_a_timeout(project, waits):
    project.module(SUITE)
    project.ini("evalr_timeout = 0.05")
    project.jev.fault = lambda body: time.sleep(0.3)
    result = project.record("-x")
    assert (result.ret, "no answer within 0.05 s. Raise evalr_timeout" in result.text) == (1, True)


def test_a_call_that_was_cancelled_is_not_a_pass(project):
    project.module("""
        @pytest.mark.asyncio
        async def test_impatient(decision_judge):
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(decision_judge(Quality).acall("text"), 0.01)
    """)
    project.jev.latency = 0.5
    result = project.record()
    assert (result.ret, "was cancelled" in result.text) == (1, True)


def test_no_key(project):
    project.module(SUITE)
    before = project.files()
    result = project.run("--evalr-record")
    result.assert_outcomes(failed=3)
    assert ("TYPESAFE_API_KEY" in result.text, result.asked, project.files()) == (True, 0, before)


def test_a_bad_key_stops_the_asking(project):
    project.module(SUITE + BATCH)
    result = project.record(env={"TYPESAFE_API_KEY": "a-revoked-key"})
    result.assert_outcomes(failed=4)
    assert (result.asked, "refused the API key" in result.text, "a-revoked-key" in result.text) == (1, True, False)


def test_a_service_that_stays_down_is_given_up_on(project, waits):
    project.module(BATCH)
    project.jev.fault = lambda body: (503, {}, {})
    assert project.record().asked <= 3 * (16 + 8)


def test_a_batch_keeps_the_answers_that_it_did_get(project):
    project.module(BATCH)
    project.jev.fault = lambda body: (400, {}, {}) if body["state"] == "3" else None
    project.record().assert_outcomes(failed=1)
    project.jev.fault = lambda body: None
    assert project.record().asked == 1


def test_concurrency_is_bounded_by_the_option(project):
    project.module(BATCH.replace("100", "12"))
    project.jev.latency = 0.3
    project.record("--evalr-concurrency=3").assert_outcomes(passed=1)
    assert project.jev.most_at_once == 3


def test_a_labelled_row_that_cannot_be_recorded_fails_the_run(project):
    project.write("labels.csv", "input,polite\nHello,yes\nBye,no\n")
    project.module("def test_it(decision_judge):\n    assert decision_judge(Quality, labels='labels.csv').name")
    count = itertools.count()
    project.jev.fault = lambda body: (400, {}, {}) if next(count) == 0 else None
    result = project.record()
    assert (result.ret, "1 of 2 labelled rows not judged" in result.text) == (1, True)
