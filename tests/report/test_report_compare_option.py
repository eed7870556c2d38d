"""`--evalr-compare`, as users run it."""

import json
import shutil
from pathlib import Path

import pytest
from report_schema import read_valid
from support.project import labelled_rows

from pytest_evalr_decision.report.files import load_report, write_report

APP = """
WORSE = os.environ.get("WORSE")

def reply(n):
    return f"Sorry, order {n} is not my problem. polite=0.03" if WORSE and n < 8 else f"Sorry, order {n} is refunded."

def test_rate(decision_judge, snapshot):
    outputs = {f"q{n}": Turn(request=f"Request {n}", reply=reply(n)) for n in range(20)}
    tags = {f"q{n}": "billing" if n < 10 else "delivery" for n in range(20)}
    assert_pass_rate(decision_judge(Quality), outputs, {"polite": True, "resolved": True}, tags=tags, baseline=snapshot)
"""
WORSE = {"WORSE": "1"}


def test_an_accepted_drop_is_worse_in_every_report_and_fails_nothing(project):
    project.module(APP)
    project.record("--snapshot-update", "--evalr-report=base.json")
    project.record("--snapshot-update", "--evalr-accept", "--evalr-report=accepted.md", env=WORSE)
    assert project.read("accepted.md").startswith("## evalr: worse than before, but passed\n")

    reports = [f"--evalr-report=run.{suffix}" for suffix in ("json", "md", "html")]
    result = project.run("--evalr-compare=base.json", *reports, env=WORSE)
    assert result.ret == 0
    result.stdout.fnmatch_lines(
        [
            "Worse than before, but passed. Compared with base.json:",
            "  worse: pass rate of test_app.py::test_rate",
            "    8 broken and 0 fixed of 20 cases (paired test, p = *); 8 with new outputs",
            "    overall: 100% -> 60% of 20, worse",
            "    polite: 100% -> 60% of 20, worse",
            "    resolved: 100% -> 100% of 20",
            "    tag billing: 100% -> 20% of 10, worse",
            "    tag delivery: 100% -> 100% of 10",
            "    broken q0: polite: passed 0.95 -> wrong 0.03",
            "        request: Request 0",
            "      - reply: Sorry, order 0 is [[]-refunded.-]",
            "      + reply: Sorry, order 0 is {+not my problem. polite=0.03+}",
            "    and 5 more moved cases",
        ]
    )
    pytest.LineMatcher(project.read("run.md").splitlines()).fnmatch_lines(
        [
            "## evalr: worse than before, but passed",
            "| `tag billing` | 10 | 100% | 20% | **worse** |",
            "| **broken** `q0` `Request 0` | `Sorry, order 0 is` ~~`refunded.`~~ | `Sorry, order 0 is` **`not my*",
        ]
    )
    assert "Worse than before, but passed</h1>" in project.read("run.html")
    assert "Sorry, order 0 is <del>refunded.</del>" in project.read("run.html")
    assert read_valid(project.path / "run.json")["comparison"]["change"] == "worse"
    for suffix in ("json", "md", "html"):
        write_report(project.path / f"again.{suffix}", load_report(project.path / "run.json"))
        assert project.read(f"again.{suffix}") == project.read(f"run.{suffix}")

    shutil.copy(project.path / "base.json", project.path / "both.json")
    project.run("--evalr-compare=both.json", "--evalr-report=both.json", "-n", "1", env=WORSE)
    assert project.read("both.json") == project.read("run.json").replace("base.json", "both.json")

    better = project.run("--evalr-compare=run.json")
    better.stdout.fnmatch_lines(["Better than before, but failed.*", "*(paired test, p = 0.00*", "    fixed q0: *"])


def test_assertions_are_paired_in_their_order_and_one_that_breaks_is_worse(project):
    project.module("""
        NEW = os.environ.get("WORSE")

        def test_talk(decision_judge):
            for reply in ["Uno.", "Dos. polite=0.1", "Tres."] if NEW else ["One.", "Two.", "Three."]:
                assert_verdict(decision_judge(Quality)(reply), polite=True)

        @pytest.mark.parametrize("n", range(10))
        def test_claims(n):
            assert_holds(f"Sorry {n}." + " apologises=0.75" * bool(NEW and n == 3), "apologises", context="Help")
    """)
    project.record("--evalr-report=base.json")
    result = project.record("--evalr-compare=base.json", env=WORSE)
    result.stdout.fnmatch_lines(
        [
            "Worse than before, and failed.*",
            "  worse: assertions of quality-decision",
            "    gone (1): test_app.py::test_talk (3)",
            "    broken test_app.py::test_talk (2): polite: passed 0.95 -> wrong 0.10",
            "      - [[]-Two*",
            "      + {+Dos*",
            "  no change: assertions of assert_holds",
            "    moved test_app.py::test_claims[[]3]: apologises: passed 0.95 -> passed 0.75",
        ]
    )
    project.run("--evalr-compare=base.json").stdout.fnmatch_lines(["No change, and passed.*"])
    some = project.run("--evalr-compare=base.json", "-k", "claims")
    some.stdout.fnmatch_lines(["No change in what could be compared, and passed.*", "*This run lacks 3 assertions."])


def test_an_application_that_raises_is_worse(project):
    project.module("""
        def app(case):
            assert "WORSE" not in os.environ
            return f"Sorry, {case}."

        def test_rate(decision_judge):
            assert_pass_rate(decision_judge(Quality), sample(app, {"a": 1, "b": 2}), {"polite": True}, at_least=0.5)

        def test_one():
            assert_holds(app(3), "apologises")

        def test_other(decision_judge, snapshot):
            assert_pass_rate(decision_judge(Quality), ["Hello."], {"polite": True}, baseline=snapshot)
    """)
    project.record("--snapshot-update", "--evalr-report=base.json")
    project.run("--evalr-compare=base.json", env=WORSE).stdout.fnmatch_lines(
        ["Worse than before, and failed.*", "  2 tests failed before a judgement that the other run made.*"]
    )
    alone = project.run("--evalr-compare=base.json", "-k", "test_rate", env=WORSE)
    alone.stdout.fnmatch_lines(["*This run judged nothing*"])
    project.run("--evalr-report=run.md", env=WORSE)
    assert project.read("run.md").startswith("## evalr: no change in what could be compared, but failed")


@pytest.mark.parametrize("gate", ["assert_agreement(judge, at_least=0.5)", "judge"], ids=["test", "option"])
def test_two_judges_on_the_same_labels_with_their_recorded_costs(project, gate):
    rows = labelled_rows(80)
    project.labels(rows)
    source = f"""
        def test_first(decision_judge):
            judge = decision_judge(Quality, inputs=Turn, labels="labels.csv", name="first")
            {gate}
    """
    project.module(source)
    options = ["--evalr-min-agreement=0.5"] * (gate == "judge")
    project.record(*options)
    project.run("--evalr-report=base.json", *options)

    project.labels(rows[::-1])
    project.module(source.replace('name="first"', 'name="second", instructions="Guess."').replace("first", "second"))
    answer = project.jev.answer
    project.jev.answer = lambda state, *rest: answer("polite=0.5 " * ("request 1" in state) + state, *rest)
    project.record(*options)
    result = project.run("--evalr-compare=base.json", *options)
    result.stdout.fnmatch_lines(
        [
            "  worse: agreement of *",
            "    * broken and 0 fixed of 80 rows (paired test, p = 0.0*",
            "    judge: first (jev-1.13.0) -> second (jev-1.13.0)",
            "    cost as recorded: $0.00* for 80 judgements -> $0.00* for 80 judgements",
            "    polite: right and sure: *% -> *% of 80, worse",
            "    polite: coverage: *% -> *%",
            "    broken *: polite (labelled *): * -> unsure, True 0.50",
        ]
    )


def test_a_report_of_format_1_is_a_base(project):
    shutil.copytree(Path(__file__).parent.parent / "formats/1", project.path, dirs_exist_ok=True)
    (project.path / "suite.py").rename(project.path / "test_suite.py")
    result = project.run("--evalr-compare=report.json", "-k", "not secret and not application")
    result.stdout.fnmatch_lines(
        ["No change*", "  no change: agreement of *", "    0 broken and 0 fixed of 10 rows", "*assertions of every*"]
    )


def test_a_pass_rate_of_format_1_is_rebuilt_from_its_checks_and_a_renamed_test_is_found(project):
    project.module(APP)
    project.record("--snapshot-update", "--evalr-report=base.json")
    newer = {"cases", "sections", "number", "rate", "comparison", "recorded_cost"}
    old = json.loads(project.read("base.json"), object_hook=lambda d: {k: d[k] for k in d if k not in newer})
    old["judges"][0]["gates"][0]["baseline"] = None
    project.write("base.json", json.dumps(old))
    project.edit("test_app.py", "test_rate", "test_renamed")
    project.record("--evalr-compare=base.json", env=WORSE).stdout.fnmatch_lines(
        ["    was: test_app.py::test_rate", "    tag billing: 100% -> 20% of 10, worse", "      - *[[]-refunded.-]"]
    )


def test_a_report_that_shares_nothing_fails_the_run(project):
    project.module(APP)
    project.record("--snapshot-update", "--evalr-report=base.json")
    missing = project.run("--evalr-compare=base.json", env=WORSE)
    missing.stdout.fnmatch_lines(["*shares nothing with this run. This run could not make 8 judgements*"])

    project.module(APP.replace("test_rate", "test_other").replace("Request", "Wish").replace("order", "parcel"))
    result = project.record("--evalr-compare=base.json", "--snapshot-update")
    result.assert_outcomes(passed=1)
    assert result.ret == 1
    result.stdout.fnmatch_lines(["FAILED: --evalr-compare: base.json shares nothing with this run.*test_rate*"])


@pytest.mark.parametrize(("content", "fault"), [(None, "cannot be read"), ('{"for', "is damaged"), ("[]", "is not a")])
def test_a_bad_report_is_refused_before_any_test_runs(project, content, fault):
    if content:
        project.write("base.json", content)
    result = project.run("--evalr-compare=base.json")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([f"ERROR: --evalr-compare: *base.json {fault}*"])
