"""The reports of real pytest runs."""

from xml.etree import ElementTree

import pytest
from report_records import every_report
from report_schema import read_valid
from support.project import labelled_rows

from pytest_evalr_decision.report.files import load_report

NAMES = ("out/report.html", "out/report.md", "out/report.json")
REPORTS = [f"--evalr-report={name}" for name in NAMES]

SUITE = """
@pytest.fixture(scope="session")
def judge(decision_judge):
    return decision_judge(Quality, inputs=Turn, labels="labels.csv")

@pytest.mark.parametrize("yes", [0.99, 0.72, 0.6, 0.1])
def test_reply(judge, yes):
    assert_verdict(judge(Turn(request="Help.", reply=f"polite={yes}")), polite=True)

def test_gate(judge):
    assert_agreement(judge, at_least=0.75, max_missed=0.5)

def test_rate(judge):
    outputs = {f"case-{yes}": Turn(request="Help.", reply=f"polite={yes}") for yes in (0.99, 0.98, 0.2)}
    assert_pass_rate(judge, outputs, {"polite": True}, at_least=0.6)
"""


@pytest.fixture
def suite(project):
    project.labels(labelled_rows(20))
    project.module(SUITE)
    return project


def section(result):
    start = next(index for index, line in enumerate(result.outlines) if "= evalr =" in line) + 1
    end = next(index for index, line in enumerate(result.outlines) if index >= start and "====" in line)
    return result.outlines[start:end]


def test_a_failing_run_is_reported_everywhere(suite):
    result = suite.record(*REPORTS, "--junitxml=out/junit.xml")
    result.assert_outcomes(passed=4, failed=2)
    result.stdout.fnmatch_lines(
        [
            "quality-decision (jev-1.13.0): 26 recorded; 4 passed, 2 wrong, 1 unsure; cost $0.0*",
            "  test_gate passed on 20 labelled rows",
            "    polite: lets through ? of * labelled no; agreement *% (95% interval *",
            "  test_rate passed: pass rate 66.7% (95% interval *",
            "Passed narrowly: polite, P(True) = 0.72, needs 0.70, in test_app.py::test_reply[[]0.72[]]",
            "1 failed test points to the application. The judge is sure, and it passed its gate *",
            "  test_app.py::test_reply[[]0.1[]]",
            "1 failed test points to the judge. The judge is unsure. *",
        ]
    )

    report = read_valid(suite.path / "out/report.json")
    assert (report["passed"], report["partial"], len(report["judgements"])) == (False, None, result.asked)
    worst = report["judgements"][0]
    assert (worst["status"], worst["tests"]) == ("wrong", ["test_app.py::test_reply[0.1]"])
    for name in NAMES:
        assert "polite=0.1" in suite.read(name)
        assert str(suite.path) not in suite.read(name)

    case = ElementTree.parse(suite.path / "out/junit.xml").find(".//testcase[@name='test_gate']")
    properties = {each.get("name"): each.get("value") for each in case.iter("property")}
    agreement = report["judges"][0]["gates"][0]["fields"][0]["metrics"]["agreement"]
    assert float(properties["evalr.quality-decision.polite.agreement"]) == pytest.approx(agreement, abs=1e-6)
    assert properties["evalr.quality-decision.polite.agreement_required"] == "0.75"


def test_reports_are_the_same_with_and_without_xdist(suite):
    def outputs(*args):
        result = suite.run(*REPORTS, "--evalr-min-agreement=0.999", *args)
        return section(result), [suite.read(name) for name in NAMES]

    suite.record()
    serial = outputs()
    assert "minimum agreement gate FAILED" in "".join(serial[0])
    assert outputs("-n", "2") == serial


def test_every_kind_of_field_through_calibration_and_a_fallback(project):
    rows = []
    for index in range(40):
        tone, polite = ("warm", "curt")[index % 2], index % 3 > 0
        reply = f"{index} polite={0.5 if index % 4 == 0 else 0.02 + 0.96 * polite} tone={tone}:0.9"
        rows.append({"request": "Help.", "reply": reply, "polite": polite, "tone": tone, "risk": index / 40})
    project.labels(rows)
    project.module("""
        from pydantic_ai.models.test import TestModel

        class Review(BaseModel):
            polite: bool = Field(description="Is the reply polite?")
            tone: Literal["warm", "curt"] = Field(description="What is the tone?")
            topics: list[Literal["billing", "delivery"]] = Field(description="What is it about?")
            risk: float = Field(ge=0, le=1, description="Will the customer leave?")

        def test_gate(decision_judge):
            fit = ThresholdCalibration(target_agreement=0.99, assurance=None)
            fallback = LanguageJudge(Review, model=TestModel())
            judge = decision_judge(Review, inputs=Turn, labels="labels.csv", calibration=fit, fallback=fallback)
            assert_agreement(judge)
    """)
    result = project.record("--evalr-calibrate", *REPORTS)
    result.stdout.fnmatch_lines(
        ["  calibrated on * rows: wrote thresholds/*", "    handed off *%", "    fallback on *"]
    )
    report = read_valid(project.path / "out/report.json")
    assert [field["name"] for field in report["judges"][0]["gates"][0]["fields"]] == ["polite", "tone", "risk"]
    assert any([call["fallback"] for call in entry["calls"]] == [False, True] for entry in report["judgements"])
    for plot in ("Probability of yes by label for polite", "Confidence by label for tone", "against label for risk"):
        assert plot in project.read("out/report.html")
    again = every_report(load_report(project.path / "out/report.json"), project.path / "again")
    for path in (project.path / "out").iterdir():
        assert again[path.suffix] == path.read_bytes()


def test_misses_and_colour(suite):
    lines = section(suite.run("--color=yes", "-k", "reply", *REPORTS))
    [miss] = [line for line in lines if "judgements missing" in line]
    assert miss.startswith("\x1b[31m4 judgements missing: ")
    assert "pytest --evalr-record" in miss
    assert {entry["status"] for entry in read_valid(suite.path / "out/report.json")["judgements"]} == {"missing"}


def test_what_moved_is_reported(suite):
    suite.edit("test_app.py", ', labels="labels.csv"', "")
    suite.record("-k", "reply")
    suite.jev.version = "jev-2.0.0"
    suite.jev.answer = lambda state, name, question: {"type": "noul", "noul": 0.95}
    result = suite.online("--evalr-live", "-k", "reply", *REPORTS)
    result.stdout.fnmatch_lines(
        [
            "  new model version: jev-1.13.0 -> jev-2.0.0",
            "  1 flipped and 3 shifted of 4 answers asked again",
            "    flipped polite False -> True: *polite=0.1*",
            "    shifted polite by 0.35: *polite=0.6*",
        ]
    )
    assert read_valid(suite.path / "out/report.json")["judges"][0]["new_models"] == [["jev-1.13.0", "jev-2.0.0"]]


def test_judged_text_stays_text(project):
    text = "<script>alert(1)</script></textarea> [a](b) @octocat | \x1b[2J =1+1 polite=0.1"
    project.module(f"def test_it(decision_judge): assert_verdict(decision_judge(Quality)({text!r}), polite=True)")
    result = project.record(*REPORTS, "--junitxml=out/junit.xml")
    result.assert_outcomes(failed=1)
    assert read_valid(project.path / "out/report.json")["judgements"][0]["text"] == text
    for output in (result.text, *map(project.read, (*NAMES, "out/junit.xml"))):
        assert "\x1b" not in output
    assert "<script>alert" not in project.read("out/report.html")
    assert r"| `<script>alert(1)</script></textarea> [a](b) @octocat \| \x1b[2J =1+1" in project.read("out/report.md")


@pytest.mark.parametrize(("stop", "status"), [("pytest.exit('Enough.')", 2), ("assert False", 1)])
def test_a_run_that_stops_early_says_that_it_was_partial(project, stop, status):
    project.module(f"""
        def test_first(decision_judge): assert_verdict(decision_judge(Quality)("Thank you."), polite=True)
        def test_second(): {stop}
        def test_third(): pass
    """)
    result = project.record("-x", *REPORTS)
    report = read_valid(project.path / "out/report.json")
    assert (result.ret, report["exit_status"], len(report["judgements"])) == (status, status, 1)
    assert report["partial"]
    for output in (result.text, project.read("out/report.html"), project.read("out/report.md")):
        assert "Partial run" in output


@pytest.mark.parametrize("path", ["report.pdf", "labels.csv/report.html", "folder.md"])
def test_a_bad_path_is_refused_before_any_test_runs(suite, path):
    (suite.path / "folder.md").mkdir()
    result = suite.record(f"--evalr-report={path}")
    assert (result.ret, result.asked) == (pytest.ExitCode.USAGE_ERROR, 0)
    assert path in result.text


def test_a_run_without_a_judge_has_no_section_but_has_its_report(project):
    project.module("def test_plain(): pass")
    assert "= evalr =" not in project.run().text
    project.run(*REPORTS)
    assert read_valid(project.path / "out/report.json")["judges"] == []


def test_the_page_names_a_failed_claim_by_its_words(project):
    project.module("def test_it(): assert_holds('Sorry.', never='blames the <b>customer</b>')")
    project.record(*REPORTS).assert_outcomes(failed=1)
    named = ">Is it true that the output blames the &lt;b&gt;customer&lt;/b&gt;?</bdi> expected False"
    assert named in project.read("out/report.html")
