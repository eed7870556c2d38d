import json

import pytest

ONE = """
def test_one(decision_judge):
    assert_verdict(decision_judge(Quality)("Hello"), polite=True)
"""


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("--evalr-record --evalr-rerecord", "contradict"),
        ("--evalr-record --evalr-live", "contradict"),
        ("--evalr-live --evalr-prune", "writes nothing"),
        ("--evalr-live --calibrate", "writes nothing"),
        ("--evalr-min-agreement=90", "from 0 to 1"),
        ("--evalr-min-agreement=nan", "from 0 to 1"),
        ("--evalr-concurrency=0", "above 0"),
        ("-o evalr_timeout=soon", "evalr_timeout"),
        ("-o evalr_min_confidence=2", "evalr_min_confidence"),
        ("--evalr-report=report.pdf", ".html"),
        ("--evalr-report=pytest.ini/report.md", "cannot write"),
        ("--evalr-label-queue=queue.pdf", "queue"),
    ],
)
def test_misuse_is_refused_before_any_test(project, args, cause):
    project.module(ONE)
    result = project.run(*args.split())
    assert result.ret == 4
    result.stderr.fnmatch_lines([f"*{cause}*"])
    assert "collected" not in result.text


def test_settings_in_toml(project):
    (project.path / "pytest.ini").unlink()
    project.write(
        "pyproject.toml", "[tool.pytest]\nevalr_timeout = 5\nevalr_min_confidence = 0.99\nevalr_concurrency = 2"
    )
    project.module(ONE)
    project.record().stdout.fnmatch_lines(["*needs 0.99*"])


def test_the_default_model(project):
    project.module(ONE)
    project.ini("evalr_model = typesafe:jev-preview")
    project.record()
    project.record("--evalr-model=typesafe:jev-1.0.0")
    assert [request["model"] for request in project.jev.requests] == ["jev-preview", "jev-1.0.0"]


def test_a_conftest_may_own_the_short_option(project):
    project.write(
        "conftest.py", "def pytest_addoption(parser):\n    parser.addoption('--calibrate', action='store_true')"
    )
    project.module("""
        def test_owner(pytestconfig):
            assert (pytestconfig.option.calibrate, pytestconfig.option.evalr_calibrate) == (True, False)
    """)
    project.run("--calibrate").assert_outcomes(passed=1)


IMPORTS = """
import json, sys

def pytest_unconfigure(config):
    if not hasattr(config, "workerinput"):
        print("MODULES", json.dumps(sorted(sys.modules)))
"""
ONLY_OURS = ["-p", "evalr_decision", "-p", "syrupy", "-p", "asyncio", "-p", "xdist"]
HEAVY = {"pydantic_ai", "vcr", "yaml", "numpy", "scipy", "opentelemetry", "jinja2", "filelock", "torch", "httpx2"}


def imported(project, *args):
    project.write("conftest.py", IMPORTS)
    result = project.run(*ONLY_OURS, *args, process=True, env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
    result.assert_outcomes(passed=1)
    return result, {name.partition(".")[0] for name in json.loads(result.text.partition("MODULES")[2])}


@pytest.mark.parametrize("workers", [[], ["-n", "1"]], ids=["serial", "xdist"])
def test_an_unrelated_suite_pays_nothing(project, workers):
    project.write("pytest.ini", "[pytest]")
    project.write("test_plain.py", "def test_sum():\n    assert 1 + 1 == 2")
    result, modules = imported(project, *workers)
    assert modules & (HEAVY | {"pydantic"}) == set()
    assert "= evalr =" not in result.text
    assert result.errlines == []
    assert project.files().keys() == {"pytest.ini", "test_plain.py", "conftest.py"}


def test_replay_imports_no_client(project):
    project.module(ONE)
    project.record()
    assert imported(project)[1] & HEAVY == set()


def test_bad_input_gets_a_short_error_and_changes_nothing(project):
    project.write("bad.csv", "request,reply,polite\nHi,Hello,yes\nHi,Bye,perhaps\n")
    project.module("""
        class Wordy(BaseModel):
            polite: bool
            why: str

        def test_unsupported(decision_judge):
            decision_judge(Wordy)

        def test_empty(decision_judge):
            decision_judge(Quality)(" ")

        def test_long(decision_judge):
            decision_judge(Quality)("word " * 20_000)

        def test_no_labels(decision_judge):
            decision_judge(Quality, labels="absent.csv")

        def test_bad_row(decision_judge):
            decision_judge(Quality, inputs=Turn, labels="bad.csv")
    """)
    before = project.files()
    result = project.record()
    result.assert_outcomes(failed=5)
    result.stdout.fnmatch_lines(
        ["E*`why`*default*", "E*empty*", "E*33,334 tokens*30,000*", "E*absent.csv*", "E*3*perhaps*"]
    )
    assert "pytest_evalr_decision/" not in result.text
    assert result.asked == 0
    assert project.files() == before


def test_progress_shows_through_the_capture(project):
    project.module("""
        def test_many(decision_judge):
            assert not decision_judge(Quality).batch(map(str, range(60)))
    """)
    result = project.record(process=True)
    lines = [line for line in result.errlines if line]
    assert 2 <= len(lines) <= 5
    pytest.LineMatcher(lines[:1]).fnmatch_lines(["*left*"])
    assert lines[-1] == "evalr: quality-decision: 60 of 60"
    assert "of 60" not in result.stdout.str()
