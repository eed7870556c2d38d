"""Errors are told briefly and never stored."""

import itertools
import threading

import pytest

from pytest_evalr_decision.judges.service import retries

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


@pytest.fixture
def silent(jev):
    """The service answers nothing until the test is over."""
    over = threading.Event()
    jev.fault = lambda body: over.wait() and None
    yield
    over.set()


@pytest.mark.parametrize(
    ("fault", "cause", "attempts"),
    [
        ((500, {}, {}), "is failing or cannot be reached (HTTP 500)", 3),
        ((429, {}, {"retry-after": 1}), "is rate-limited", 10),
        ((429, {}, {"retry-after": 600}), "at most 90 s", 1),
        ((400, {"detail": {"error_type": "max_tokens_exceeded"}}, {}), "too long", 1),
        ((400, {"detail": "Unknown model"}, {}), "Unknown model", 1),
        ((200, b"<html>", {}), "invalid answer", 1),
        ((200, INVALID, {}), "invalid answer", 1),
        ((403, {"detail": "Blocked"}, {}), "refused this request (HTTP 403)", 1),
    ],
)
def test_a_failure_is_short_and_leaves_the_old_answers(project, waits, fault, cause, attempts):
    project.module(SUITE)
    project.record()
    before = project.files()
    project.jev.fault = lambda body: fault
    result = project.online("--evalr-rerecord")
    result.assert_outcomes(failed=3)
    result.stdout.fnmatch_lines([f"*{cause}*"])
    assert result.asked == 3 * attempts
    assert project.files() == before
    assert "site-packages" not in result.text


def test_a_rate_limit_is_waited_out(project, waits):
    project.module(SUITE)
    faults = iter([(429, {}, {"retry-after": 60}), (500, {}, {})])
    project.jev.fault = lambda body: next(faults, None)
    project.record().assert_outcomes(passed=3)
    assert waits[0] == 60
    project.run().assert_outcomes(passed=3)


def test_a_timeout(project, waits, silent):
    project.module(SUITE)
    project.ini("evalr_timeout = 0.05")
    result = project.record("-x")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*no answer within 0.05 s. Raise evalr_timeout*"])


def test_a_call_that_was_cancelled_is_not_a_pass(project, silent):
    project.module("""
        @pytest.mark.asyncio
        async def test_impatient(decision_judge):
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(decision_judge(Quality).acall("text"), 0.01)
    """)
    result = project.record()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*was cancelled*"])


def test_no_key(project):
    project.module(SUITE)
    before = project.files()
    result = project.run("--evalr-record")
    result.assert_outcomes(failed=3)
    result.stdout.fnmatch_lines(["*TYPESAFE_API_KEY*"])
    assert result.asked == 0
    assert project.files() == before


def test_a_bad_key_stops_the_asking(project):
    project.module(SUITE + BATCH)
    result = project.record(env={"TYPESAFE_API_KEY": "a-revoked-key"})
    result.assert_outcomes(failed=4)
    result.stdout.fnmatch_lines(["*refused the API key*"])
    result.stdout.no_fnmatch_line("*a-revoked-key*")
    assert result.asked == 1


@pytest.mark.parametrize(("status", "attempts"), [(503, 3), (403, 1)])
def test_a_service_that_refuses_everything_is_given_up_on(project, waits, status, attempts):
    project.module(BATCH)
    project.jev.fault = lambda body: (status, {}, {})
    result = project.record()
    result.assert_outcomes(failed=1)
    assert 16 * attempts <= result.asked <= (16 + 8) * attempts


def test_a_rate_limit_that_names_no_time_is_waited_out_for_a_minute(project, waits):
    project.module(SUITE)
    project.jev.fault = lambda body: (429, {}, {}) if sum(waits) < 61 else None
    project.record().assert_outcomes(passed=3)


def test_one_blocked_input_stops_nothing_else(project):
    project.module(SUITE)
    project.jev.fault = lambda body: (403, b"<html>Blocked</html>", {}) if body["state"] == "reply 0" else None
    result = project.record()
    result.assert_outcomes(failed=1, passed=2)
    result.stdout.no_fnmatch_line("*API key*")


def test_a_choice_that_is_not_the_likeliest_is_not_stored(project):
    project.module("""
        class Tone(BaseModel):
            tone: Literal["warm", "rude"]

        def test_it(decision_judge):
            assert_verdict(decision_judge(Tone)("text"), tone="warm", min_confidence=0)
    """)
    answer = {"type": "choice", "choice": "warm", "confidence": 0.8, "probabilities": {"warm": 0.1, "rude": 0.9}}
    project.jev.answer = lambda state, name, question: answer
    before = project.files()
    project.record().stdout.fnmatch_lines(["*invalid answer*contradicts itself*"])
    assert project.files() == before


def test_recording_under_freezegun_waits_and_retries_by_the_real_clock(project):
    project.module("""
        import freezegun

        @freezegun.freeze_time("2020-01-01")
        def test_frozen(decision_judge):
            assert_verdict(decision_judge(Quality)("first"), polite=True)

        def test_next(decision_judge):
            assert_verdict(decision_judge(Quality)("second"), polite=True)
    """)
    faults = iter([(500, {}, {}), None, (500, {}, {})])
    project.jev.fault = lambda body: next(faults, None)
    project.record(process=True).assert_outcomes(passed=2)


def test_a_batch_keeps_the_answers_that_it_did_get(project):
    project.module(BATCH)
    project.jev.fault = lambda body: (400, {}, {}) if body["state"] == "3" else None
    project.record().assert_outcomes(failed=1)
    project.jev.fault = lambda body: None
    assert project.record().asked == 1


def test_concurrency_is_bounded_by_the_option(project):
    project.module(BATCH.replace("100", "12"))
    project.jev.latency = 0.1  # Leaves room for a fourth, if it were let in.
    project.jev.answer_in_groups(3)
    project.record("--evalr-concurrency=3").assert_outcomes(passed=1)
    assert project.jev.most_at_once == 3


def test_a_labelled_row_that_cannot_be_recorded_fails_the_run(project):
    project.write("labels.csv", "input,polite\nHello,yes\nBye,no\n")
    project.module("def test_it(decision_judge):\n    assert decision_judge(Quality, labels='labels.csv').name")
    count = itertools.count()
    project.jev.fault = lambda body: (400, {}, {}) if next(count) == 0 else None
    result = project.record()
    assert result.ret == 1
    result.stdout.fnmatch_lines(["*1 of 2 labelled rows not judged*"])
