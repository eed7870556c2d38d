"""Which tests failed, and what the evidence points to."""

import pytest
from report_records import asserted, baseline, check, condition, field_result, gate, judgement, pytest_results, setup
from report_schema import read_valid

from pytest_evalr_decision.report.summing_up import run_result
from pytest_evalr_decision.report.terminal import summary_lines

TEST = "test_a.py::test_a"
GOOD, BAD = condition("agreement", 0.95, 0.9), condition("agreement", 0.85, 0.9)


def rate_gate(*conditions, **changes):
    return gate(*conditions, gate="pass rate", test=TEST, **{"passed": False} | changes)


def cases(*probabilities):
    pairs = [asserted(f"k{index}", yes, test=TEST) for index, yes in enumerate(probabilities)]
    return [record for said, held in pairs for record in (said, held | {"by": "case", "test": TEST})]


def disagreeing(confidence):
    fields = [field_result([[index % 2 > 0, index % 2 > 0 or index < 4, 0.9, 0.9] for index in range(40)])]
    return [gate(BAD, test=TEST, fields=fields), check("row", "wrong", confidence, by="label", test=TEST)]


@pytest.mark.parametrize(
    ("records", "points_to", "reason"),
    [
        ([*asserted("a", 0.1), gate(GOOD)], "application", "passed its gate"),
        ([*asserted("a", 0.1), gate(GOOD, condition("agreement", 0, 1, "other"))], "application", "in another"),
        ([*asserted("a", 0.1), setup(fitted=["polite"])], "application", "calibrated"),
        ([*asserted("a", 0.1), setup(labels=None)], "unchecked judge", "With no labels"),
        ([*asserted("a", 0.1), setup(labels="l.csv", fitted=["other"])], "unchecked judge", "has labels"),
        ([*asserted("a", 0.1), setup(labels="l.csv"), gate(GOOD, version="another")], "unchecked judge", "has labels"),
        (
            [*asserted("a", 0.1), judgement("a", fallback=True, test=TEST), setup(fitted=["polite"])],
            "unchecked judge",
            "Read",
        ),
        ([*asserted("a", 0.1), gate(GOOD), gate(BAD)], "judge", "failed its gate"),
        ([*asserted("a", 0.6), gate(GOOD)], "judge", "unsure"),
        ([*asserted("a", 0.1), gate(GOOD), check("a", "wrong", by="label", test="b")], "judge", "is labelled as"),
        ([judgement("a", "missing", cause="No.")], "recording", "--evalr-record"),
        ([judgement("a", "failed", cause="Bad key.")], "not judged", "could not be made"),
        ([*cases(0.1, 0.1, 0.6), rate_gate(condition("pass rate", 0, 1, None)), gate(GOOD)], "application", "sure"),
        ([*cases(0.1, 0.6, 0.6), rate_gate(condition("pass rate", 0, 1, None)), gate(GOOD)], "judge", "unsure"),
        ([*cases(0.1), rate_gate(baseline=baseline(regressed=True))], "application", "same judge"),
        ([*cases(0.6), rate_gate(baseline=baseline(regressed=True))], "application", "same judge"),
        ([*cases(0.1), rate_gate(baseline=baseline(regressed=True) | {"judge_changed": True})], "judge", "changed"),
        ([*cases(0.1), rate_gate()], "baseline", "missing"),
        ([*cases(0.1), rate_gate(passed=True)], "other", "No judgement failed"),
        (disagreeing(0.99), "label", "Check those labels"),
        (disagreeing(0.8), "judge", "failed its gate"),
        ([gate(condition("sure rows", 3, 22), test=TEST)], "label", "too few"),
        (
            [gate(condition("judged", 0, 1, None), test=TEST), judgement("row", "missing", labelled=True)],
            "recording",
            "--evalr-record",
        ),
    ],
)
def test_what_a_failed_test_points_to(records, points_to, reason):
    [failed] = run_result(records, exit_status=1, tests=pytest_results(TEST)).tests.failed
    assert failed.points_to == points_to
    assert reason in failed.reason


def test_a_gate_that_was_marked_to_fail_is_not_shown_as_failed():
    result = run_result([gate(BAD, test=TEST)], exit_status=0, tests=pytest_results(xfailed=[TEST]))
    lines = summary_lines(result, verbosity=0, width=200)
    assert lines[1][0] == f"  agreement gate xfailed on 60 held-out rows: {TEST}"
    assert not any("red" in markup for _, markup in lines)


def test_the_report_has_pytests_own_results_and_nothing_that_must_be_hidden(project):
    project.write("conftest.py", "def pytest_evalr_redact(text): return text.replace('Ann Lee', 'NAME')")
    project.write("test_broken.py", "raise ValueError('Ann' + ' Lee')")
    project.labels([{"id": "Ann Lee", "request": "Help.", "reply": "Not yet.", "polite": "yes"}])
    project.module("""
        @pytest.fixture
        def broken(): raise OSError("No database.")

        def test_error(broken): pass
        def test_passes(): pass

        @pytest.mark.parametrize("name", ["Ann Lee"])
        def test_plain(name): raise ValueError(f"{name} has {os.environ['MY_API_KEY']}")

        @pytest.mark.xfail
        def test_known(): assert False

        @pytest.mark.xfail(strict=True)
        def test_strict(): pass

        @pytest.mark.xfail
        def test_missing(decision_judge): decision_judge(Quality)("Hello.")

        def test_rows(decision_judge): assert_agreement(decision_judge(Quality, inputs=Turn, labels="labels.csv"))
    """)
    secret = "k3y-0f-th1s-m4chine-77"
    options = ["--continue-on-collection-errors", "--evalr-report=r.json", "--evalr-report=r.html"]
    project.run(*options, env={"MY_API_KEY": secret}).assert_outcomes(passed=1, failed=4, errors=2, xfailed=1)
    report = read_valid(project.path / "r.json")
    tests = report["tests"]
    assert tests["counts"] == {"failed": 4, "error": 2, "passed": 1, "skipped": 0, "xfailed": 1, "xpassed": 0}
    assert tests["xfailed"] == ["test_app.py::test_known"]
    assert [(test["test"], test["points_to"], test["message"][:22]) for test in tests["failed"]] == [
        ("test_app.py::test_error", "other", "OSError: No database."),
        ("test_app.py::test_missing", "recording", "MissingRecording: No r"),
        ("test_app.py::test_plain[NAME]", "other", "ValueError: NAME has ["),
        ("test_app.py::test_rows", "recording", "AssertionError: qualit"),
        ("test_app.py::test_strict", "other", "[XPASS(strict)]"),
        ("test_broken.py", "other", "ValueError: NAME"),
    ]
    [row] = [judgement for judgement in report["judgements"] if judgement["labelled"]]
    assert (row["rows"], row["tests"]) == ([["labels.csv:2", "NAME"]], ["test_app.py::test_rows"])
    for hidden in (secret, "Ann Lee", str(project.path)):
        assert hidden not in project.read("r.json") + project.read("r.html")


def test_a_test_that_never_began_or_lost_its_worker_is_listed_too(project):
    project.write(
        "sub/conftest.py",
        """
        import pytest

        @pytest.hookimpl(tryfirst=True)
        def pytest_runtest_setup(item): pytest.fail("Not today.")
        """,
    )
    project.write("sub/test_first.py", "def test_refused(): pass")
    project.write("test_last.py", "import os\ndef test_dies(): os._exit(1)")
    project.ini("addopts = -W ignore::UserWarning")  # syrupy warns of the lost worker.
    project.run("-n", "1", "--max-worker-restart=0", "--evalr-report=r.json", "--evalr-report=r.html")
    refused, died = read_valid(project.path / "r.json")["tests"]["failed"]
    assert (refused["test"], refused["message"]) == ("sub/test_first.py::test_refused", "Failed: Not today.")
    assert died["test"] == "test_last.py::test_dies"
    assert "crashed" in died["message"]
    assert "test_last.py::test_dies" in project.read("r.html")
