"""A run in which a judgement was not made is never green."""

import xml.etree.ElementTree as ET

import pytest
from support.project import labelled_rows


@pytest.mark.parametrize(
    "check",
    [
        "assert judge('polite=0.01')",
        "assert all(judge.batch(['polite=0.01']))",
        "assert asyncio.run(judge.decide('polite=0.01'))",
    ],
)
def test_a_verdict_has_no_truth_value(project, check):
    project.module(f"def test_it(decision_judge):\n    judge = decision_judge(Quality)\n    {check}")
    result = project.record()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*neither true nor false*assert_verdict*"])


def test_a_call_that_is_never_awaited_fails_the_run(project):
    project.write("pytest.ini", "[pytest]")
    project.module("def test_it(decision_judge):\n    assert decision_judge(Quality).acall('polite=0.01')")
    result = project.run("-W", "default")
    assert result.ret == 1
    result.stdout.fnmatch_lines(["*test_app.py::test_it did not await `acall`*"])


@pytest.mark.parametrize(
    "call",
    [
        "decision_judge(Quality)(' ')",
        "decision_judge(Quality)('word ' * 40_000)",
        "decision_judge(Quality).batch('one text')",
        "decision_judge(Quality, labels='absent.csv')",
        "assert_agreement(decision_judge(Quality), 'absent.csv')",
        "DecisionEvaluator(Quality)('not recorded')",
    ],
)
def test_neither_xfail_nor_catching_it_excuses_a_refusal(project, call):
    project.module(f"""
        @pytest.mark.xfail
        def test_expected(decision_judge):
            {call}

        def test_caught(decision_judge):
            with pytest.raises(Exception):
                {call}
    """)
    project.run().assert_outcomes(failed=2)


def test_a_miss_under_xfail_alone_makes_the_run_exit_1(project):
    project.module("@pytest.mark.xfail\ndef test_it(decision_judge):\n    decision_judge(Quality)('not recorded')")
    assert project.run().ret == 1


def test_xfail_excuses_a_wrong_verdict_and_no_error_of_ours(project):
    project.module("""
        pytestmark = pytest.mark.xfail

        def test_rude(decision_judge):
            assert_verdict(decision_judge(Quality)("polite=0.01"), polite=True)

        def test_misspelt(decision_judge):
            assert_verdict(decision_judge(Quality)("polite=0.01"), plite=True)

        def test_no_file():
            Dataset.load("absent.csv", verdict_type=Quality)
    """)
    project.record().assert_outcomes(xfailed=1, failed=2)


LATE = """
import threading, time
from concurrent.futures import ThreadPoolExecutor

pool, started, over = ThreadPoolExecutor(), threading.Event(), threading.Event()

class Ending:
    @pytest.hookimpl(wrapper=True)
    def pytest_sessionfinish(self):
        over.set()
        return (yield)

def test_it(decision_judge, pytestconfig):
    pytestconfig.pluginmanager.register(Ending())
    judge = decision_judge(Quality)
    pool.submit(lambda: (started.set(), over.wait(), time.sleep(0.1), judge("late")))
    started.wait()
"""


@pytest.mark.parametrize("workers", [[], ["-n", "1"]], ids=["serial", "xdist"])
def test_a_miss_in_a_thread_that_outlives_the_last_test(project, workers):
    project.module(LATE)
    result = project.run(*workers, process=True)
    assert result.ret == 1
    result.stdout.fnmatch_lines(["*After the last test, MissingRecording*"])


def test_a_thread_that_outlives_the_run_asks_nothing(project):
    project.module("""
        import threading

        def late():
            threading.main_thread().join()
            DecisionEvaluator(Quality)("late")

        def test_it():
            threading.Thread(target=late).start()
    """)
    result = project.online(process=True)
    assert result.ret == 1
    assert result.asked == 0
    result.stderr.fnmatch_lines(["evalr: A thread called a judge after the run had ended*"])


DIRECT = """
judge = DecisionEvaluator(Quality)

def test_recorded():
    assert_verdict(judge("one"), polite=True)

@pytest.mark.evalr_unrecorded
def test_live():
    assert_verdict(judge("two"), polite=True)
"""


def test_a_judge_built_without_the_fixture_is_recorded_unless_marked(project):
    project.module(DIRECT)
    result = project.online()
    result.assert_outcomes(failed=1, passed=1)
    assert [request["state"] for request in project.jev.requests] == ["two"]
    project.record()
    project.run("-k", "test_recorded").assert_outcomes(passed=1)
    assert "two" not in project.read("cassettes/test_app.yaml")


@pytest.mark.parametrize("workers", [[], ["-n", "1"]], ids=["serial", "xdist"])
def test_a_failed_minimum_agreement_is_a_failure_in_junit(project, workers):
    project.module("def test_it(decision_judge):\n    decision_judge(Quality, inputs=Turn, labels='labels.csv')")
    project.labels(labelled_rows(60))
    project.record()
    result = project.run("--evalr-min-agreement=0.999", "--junitxml=out.xml", *workers)
    result.assert_outcomes(passed=1)
    suite = ET.parse(project.path / "out.xml").find("testsuite")
    assert suite.get("failures") == "1"
    assert suite.get("tests") == "2"
    assert "agreement" in suite.find("testcase[@classname='evalr']/failure").text
