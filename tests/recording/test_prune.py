import pytest
from support.project import labelled_rows

SUITE = """
@pytest.mark.parametrize("text", ["kept"])
def test_first(decision_judge, text):
    assert_verdict(decision_judge(Quality)(f"{__name__} {text}"), polite=True)

def test_second(decision_judge):
    if os.environ.get("PYTEST_SECOND") and __name__ == "test_a":
        getattr(pytest, os.environ["PYTEST_SECOND"])("asked to")
    assert_verdict(decision_judge(Quality)(f"{__name__} second"), polite=True)
"""


@pytest.fixture
def littered(project):
    """Two modules, each with one recording that nothing uses any more."""
    for name in ("test_a", "test_b"):
        project.module(SUITE.replace('["kept"]', '["kept", "stale"]'), name)
    project.record()
    for name in ("test_a", "test_b"):
        project.module(SUITE, name)
    return project


def stale(project):
    return [name for name in "ab" if "stale" in project.read(f"cassettes/test_{name}.yaml")]


@pytest.mark.parametrize("workers", [[], ["-n", "2"]], ids=["serial", "xdist"])
def test_unused_recordings_are_counted_then_pruned(littered, workers):
    littered.run(*workers).stdout.fnmatch_lines(["*2 *unused*--evalr-prune*"])
    assert stale(littered) == ["a", "b"]
    result = littered.run("--evalr-prune", "-q", *workers)
    result.assert_outcomes(passed=4)
    result.stdout.fnmatch_lines(["*Deleted from*test_a.yaml:", "* test_a stale", "*test_b.yaml:", "* test_b stale"])
    assert stale(littered) == []
    after = littered.run()
    after.assert_outcomes(passed=4)
    after.stdout.no_fnmatch_line("*--evalr-prune*")


@pytest.mark.parametrize(
    ("args", "env"),
    [
        (["--deselect", "test_a.py::test_second"], {}),
        (["-k", "test_b or first"], {}),
        (["-k", "test_b or first", "-n", "2"], {}),
        (["test_a.py::test_first", "test_b.py"], {}),
        (["--ignore", "test_a.py"], {}),
        (["test_b.py"], {}),
        ([], {"PYTEST_SECOND": "skip"}),
        ([], {"PYTEST_SECOND": "fail"}),
        ([], {"PYTEST_SECOND": "xfail"}),
    ],
)
def test_a_module_that_did_not_wholly_pass_may_need_any_cassette_of_its_folder(littered, args, env):
    before = littered.files()
    littered.run("--evalr-prune", *args, env=env).stdout.fnmatch_lines(["*were kept, since test_a.py may need them*"])
    assert littered.files() == before


def test_a_shard_that_drops_tests_silently_prunes_nothing(littered):
    littered.write("conftest.py", "def pytest_collection_modifyitems(items):\n    items[:] = items[::2]")
    before = littered.files()
    littered.run("--evalr-prune").assert_outcomes(passed=2)
    assert littered.files() == before


def test_runs_without_full_evidence_prune_nothing(littered):
    before = littered.files()
    littered.run("--evalr-prune", "--collect-only")
    littered.run("--evalr-prune", "--setup-only")
    littered.run("--evalr-prune", "-x", env={"PYTEST_SECOND": "fail"})
    littered.run("--evalr-prune", "--lf")
    littered.run("--evalr-prune", env={"PYTEST_SECOND": "exit"})
    assert littered.files() == before


def test_a_module_with_a_failing_teardown_is_left_alone(littered):
    fixture = "@pytest.fixture(autouse=True)\ndef breaks():\n    yield\n    raise OSError\n"
    littered.module(fixture + SUITE, "test_a")
    littered.run("--evalr-prune").assert_outcomes(passed=4, errors=2)
    assert stale(littered) == ["a", "b"]


def test_a_crashed_worker_takes_the_evidence_with_it(littered):
    littered.module(SUITE + "\ndef test_crash():\n    os._exit(1)", "test_b")
    before = littered.files()
    littered.run("--evalr-prune", "-n", "1").assert_outcomes(passed=4, failed=1)
    assert littered.files() == before


@pytest.mark.parametrize("to", ["test_b", "test_new"])
def test_a_test_that_moved_to_a_module_which_did_not_run_keeps_its_recording(littered, to):
    littered.write("conftest.py", "import pytest\n\n@pytest.fixture\ndef grader(decision_judge): return decision_judge")
    littered.write(f"{to}.py", "from test_a import Quality\n\ndef test_moved(grader): grader(Quality)('test_a stale')")
    littered.run("--evalr-prune", "test_a.py", *(["test_b.py"] if to == "test_new" else []))
    littered.run(f"{to}.py").assert_outcomes(passed=1)


def test_a_skipped_module_that_judges_nothing_holds_nothing_up(littered):
    littered.write("test_other.py", "import pytest\n\ndef test_it():\n    pytest.skip()")
    littered.run("--evalr-prune")
    assert stale(littered) == []


def test_a_module_that_is_not_collected_keeps_its_recordings_and_its_labels(littered):
    labelled = "\ndef test_rows(decision_judge):\n    decision_judge(Quality, inputs=Turn, labels='evals/labels.csv')"
    littered.module(SUITE + labelled, "evals/eval_bot")
    littered.labels(labelled_rows(3), "evals/labels.csv")
    littered.record("evals/eval_bot.py")
    before = littered.files()
    littered.run("--evalr-prune")
    assert littered.files() == before
    littered.module(SUITE, "evals/eval_bot")
    littered.run("--evalr-prune")
    assert stale(littered) == []
    littered.run("evals/eval_bot.py").assert_outcomes(passed=2)


def test_a_path_through_a_link_is_the_same_cassette(project, tmp_path):
    project.module("""
        def test_it(decision_judge):
            decision_judge(Quality, inputs=Turn, labels="sub/../labels.csv")
            decision_judge(Quality)("Hi")
    """)
    project.labels(labelled_rows(3))
    project.write("sub/notes.txt", "")
    project.record()
    before = project.files()
    (tmp_path / "link").symlink_to(project.path)
    project.run("--evalr-prune", tmp_path / "link").assert_outcomes(passed=1)
    assert project.files() == before


SWITCHED = """
def test_it(decision_judge, request):
    decision_judge(Quality)("shared")
    decision_judge(Quality)(f"first {os.environ.get('WORSE_BOT')} {request.config.getoption('--worse')}")
"""


@pytest.mark.parametrize(
    ("args", "env", "name"),
    [
        ([], {"WORSE_BOT": "1"}, "WORSE_BOT"),
        (["--worse"], {}, "--worse"),
        (["--evalr-model=typesafe:jev-preview"], {}, "--evalr-model"),
    ],
)
def test_what_is_used_only_under_a_switch_is_pruned_only_under_it(project, args, env, name):
    project.write("conftest.py", "def pytest_addoption(parser):\n    parser.addoption('--worse', action='store_true')")
    project.module(SWITCHED)
    project.record()
    project.record(*args, env=env)
    project.run().stdout.no_fnmatch_line("*unused*")

    project.module(SWITCHED.replace("first", "second").replace('decision_judge(Quality)("shared")', ""))
    project.record("--evalr-prune").stdout.fnmatch_lines([f"*Kept 2 recordings that a run with another {name} may*"])
    project.module(SWITCHED)
    project.run().assert_outcomes(failed=1)
    project.run(*args, env=env).assert_outcomes(passed=1)

    project.module(SWITCHED.replace("first", "second").replace('decision_judge(Quality)("shared")', ""))
    project.record("--evalr-prune", *args, env=env)
    assert project.read("cassettes/test_app.yaml").count("\n- ") == 2
    project.run("--evalr-prune-all")
    assert project.read("cassettes/test_app.yaml").count("\n- ") == 1


def test_lines_that_name_no_condition_stay_in_a_project_that_has_switches(littered):
    for name in ("cassettes/test_a.yaml", "cassettes/test_b.yaml"):
        littered.edit(name, ',"under":[""]', "")
    littered.write("bot.py", "import os\nWORSE = os.environ.get('WORSE_BOT')")
    littered.run("--evalr-prune").stdout.fnmatch_lines(["*Kept 2 recordings*WORSE_BOT*--evalr-prune-all*"])
    (littered.path / "bot.py").unlink()
    littered.run("--evalr-prune")
    assert stale(littered) == []


def test_a_module_that_cannot_be_collected_is_left_alone(littered):
    littered.write("test_a.py", "import missing_package")
    littered.run("--evalr-prune", "--continue-on-collection-errors")
    assert stale(littered) == ["a", "b"]


def test_deleted_modules_go_and_other_plugins_files_stay(littered):
    (littered.path / "test_a.py").unlink()
    littered.write("gone/cassettes/test_gone.yaml", littered.read("cassettes/test_a.yaml"))
    foreign = ["cassettes/test_other.yaml", "cassettes/test_b/test_first.yaml"]
    for name in foreign:
        littered.write(name, "interactions: []\nversion: 1\n")
    foreign.append("cassettes/test_unmarked.yaml")
    littered.write(foreign[-1], littered.read("cassettes/test_a.yaml").partition("\n")[2])
    littered.run("--evalr-prune", "test_b.py")
    assert "cassettes/test_a.yaml" in littered.files()
    littered.run("--evalr-prune")
    assert {name for name in littered.files() if "cassettes" in name} == {"cassettes/test_b.yaml", *foreign}


def test_a_renamed_module_takes_its_recordings_along(project):
    project.module("def test_it(decision_judge):\n    decision_judge(Quality)('Hi')", "test_old")
    project.record()
    (project.path / "test_old.py").rename(project.path / "test_new.py")
    project.run("--evalr-prune", "-k", "nothing")
    project.run("--evalr-prune")
    assert [name for name in project.files() if "cassettes" in name] == ["cassettes/test_new.yaml"]
    project.run().assert_outcomes(passed=1)


def test_labelled_rows_stay_as_long_as_they_are_in_the_file(project):
    project.module("def test_it(decision_judge):\n    assert decision_judge(Quality, inputs=Turn, labels='labels.csv')")
    project.module("def test_other():\n    assert os.sep", "test_other")
    project.labels(labelled_rows(10))
    project.record()
    project.labels(labelled_rows(7))
    for args, kept in ((["test_other.py"], 10), (["test_app.py"], 10), ([], 7)):
        project.run("--evalr-prune", *args)
        assert project.read("cassettes/labels.quality-decision.yaml").count("\n- ") == kept
