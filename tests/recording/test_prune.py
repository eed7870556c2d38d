import pytest
from support.project import labelled_rows

SUITE = """
@pytest.mark.parametrize("text", os.environ.get("TEXTS", "kept").split(","))
def test_first(decision_judge, text):
    assert_verdict(decision_judge(Quality)(f"{__name__} {text}"), polite=True)

def test_second(decision_judge):
    if os.environ.get("SECOND") and __name__ == "test_a":
        getattr(pytest, os.environ["SECOND"])("asked to")
    assert_verdict(decision_judge(Quality)(f"{__name__} second"), polite=True)
"""


@pytest.fixture
def littered(project):
    """Two modules, each with one recording that nothing uses any more."""
    project.module(SUITE, "test_a")
    project.module(SUITE, "test_b")
    project.record(env={"TEXTS": "kept,stale"})
    return project


def stale(project):
    return [name for name in "ab" if "stale" in project.read(f"cassettes/test_{name}.yaml")]


@pytest.mark.parametrize("workers", [[], ["-n", "2"]], ids=["serial", "xdist"])
def test_unused_recordings_are_counted_then_pruned(littered, workers):
    littered.run(*workers).stdout.fnmatch_lines(["*2 *unused*--evalr-prune*"])
    assert stale(littered) == ["a", "b"]
    littered.run("--evalr-prune", *workers).assert_outcomes(passed=4)
    after = littered.run()
    assert (stale(littered), after.ret, "--evalr-prune" in after.text) == ([], 0, False)


@pytest.mark.parametrize(
    ("args", "env"),
    [
        (["--deselect", "test_a.py::test_second"], {}),
        (["-k", "test_b or first"], {}),
        (["-k", "test_b or first", "-n", "2"], {}),
        (["test_a.py::test_first", "test_b.py"], {}),
        (["--ignore", "test_a.py"], {}),
        (["test_b.py"], {}),
        ([], {"SECOND": "skip"}),
        ([], {"SECOND": "fail"}),
        ([], {"SECOND": "xfail"}),
    ],
)
def test_a_module_that_did_not_wholly_pass_is_left_alone(littered, args, env):
    before = littered.read("cassettes/test_a.yaml")
    littered.run("--evalr-prune", *args, env=env)
    assert (littered.read("cassettes/test_a.yaml"), stale(littered)) == (before, ["a"])


def test_a_shard_that_drops_tests_silently_prunes_nothing(littered):
    littered.write("conftest.py", "def pytest_collection_modifyitems(items):\n    items[:] = items[::2]")
    before = littered.files()
    littered.run("--evalr-prune").assert_outcomes(passed=2)
    assert littered.files() == before


def test_runs_without_full_evidence_prune_nothing(littered):
    before = littered.files()
    littered.run("--evalr-prune", "--collect-only")
    littered.run("--evalr-prune", "--setup-only")
    littered.run("--evalr-prune", "-x", env={"SECOND": "fail"})
    littered.run("--evalr-prune", "--lf")
    littered.run("--evalr-prune", env={"SECOND": "exit"})
    assert littered.files() == before


def test_a_module_with_a_failing_teardown_is_left_alone(littered):
    fixture = "@pytest.fixture(autouse=True)\ndef breaks():\n    yield\n    raise OSError\n"
    littered.module(fixture + SUITE, "test_a")
    littered.run("--evalr-prune").assert_outcomes(passed=4, errors=2)
    assert stale(littered) == ["a"]


def test_a_crashed_worker_takes_the_evidence_with_it(littered):
    littered.module(SUITE + "\ndef test_crash():\n    os._exit(1)", "test_b")
    before = littered.files()
    littered.run("--evalr-prune", "-n", "1").assert_outcomes(passed=4, failed=1)
    assert littered.files() == before


def test_a_test_that_moved_to_a_module_which_did_not_run_keeps_its_recording(littered):
    littered.module("def test_moved(decision_judge):\n    decision_judge(Quality)('test_a stale')", "test_c")
    littered.run("--evalr-prune", "test_a.py")
    littered.run("test_c.py").assert_outcomes(passed=1)


def test_a_module_that_cannot_be_collected_is_left_alone(littered):
    littered.write("test_a.py", "import missing_package")
    littered.run("--evalr-prune", "--continue-on-collection-errors")
    assert stale(littered) == ["a"]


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
