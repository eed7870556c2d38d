from importlib.metadata import version

import pytest

SYRUPY_LOCKS = int(version("syrupy").partition(".")[0]) >= 7
NEEDS_LOCK = pytest.mark.skipif(not SYRUPY_LOCKS, reason="needs syrupy's lock")
FILE = "__snapshots__/test_app.ambr"
SUITE = """
def test_reply(decision_judge, verdict_snapshot, snapshot):
    verdict = decision_judge(Quality)(os.environ.get("REPLY", "polite=0.85"))
    assert verdict == verdict_snapshot
    assert verdict.value.resolved == snapshot

def test_several(decision_judge, verdict_snapshot):
    assert decision_judge(Quality).batch(["a", "b"]) == verdict_snapshot
"""


@pytest.fixture
def stored(project):
    project.module(SUITE)
    project.record().assert_outcomes(failed=2)
    project.run("--snapshot-update").assert_outcomes(passed=2)
    return project.read(FILE)


def test_it_is_readable_and_allows_small_moves(project, stored):
    assert '"polite": {"value": true, "p": {"True": 0.85, "False": 0.15}}' in stored
    assert project.record("--snapshot-update", env={"REPLY": "polite=0.95"}).ret == 0
    assert project.read(FILE) == stored


def test_the_diff_shows_the_field_that_moved(project, stored):
    moved = project.record(env={"REPLY": "polite=0.96 resolved=0.94"})
    moved.assert_outcomes(failed=1, passed=1)
    moved.stdout.fnmatch_lines(["E*polite: P(True) was 0.85, is now 0.96*tolerance 0.1*"])
    moved.stdout.no_fnmatch_line("E*resolved: *")
    project.record(env={"REPLY": "polite=0.1"}).stdout.fnmatch_lines(
        ["*polite: was True, is now False; P(True) was 0.85, is now 0.10"]
    )


def test_the_tolerance_can_be_set(project, stored):
    project.ini("evalr_snapshot_tolerance = 0.01")
    project.record(env={"REPLY": "polite=0.9"}).assert_outcomes(failed=1, passed=1)
    project.edit("test_app.py", "verdict == verdict_snapshot", "verdict == verdict_snapshot(tolerance=0.05)")
    project.run(env={"REPLY": "polite=0.9"}).assert_outcomes(passed=2)


@pytest.mark.parametrize("update", [[], ["--snapshot-update"]])
def test_an_unsure_verdict_is_neither_stored_nor_matched(project, stored, update):
    project.ini("evalr_min_confidence = 0.9")
    result = project.run(*update)
    result.assert_outcomes(failed=1, passed=1)
    result.stdout.fnmatch_lines(["*1 unsure of 2*"])
    assert project.read(FILE) == stored


@pytest.mark.parametrize("workers", [[], pytest.param(["-n", "2"], marks=NEEDS_LOCK)], ids=["serial", "xdist"])
def test_a_miss_deletes_no_snapshot(project, stored, workers):
    project.run("--snapshot-update", *workers, env={"REPLY": "new"}).assert_outcomes(failed=1, passed=1)
    assert project.read(FILE) == stored


@pytest.mark.parametrize("workers", [[], pytest.param(["-n", "1"], marks=NEEDS_LOCK)], ids=["serial", "xdist"])
def test_a_judge_that_cannot_be_built_deletes_no_snapshot(project, stored, workers):
    project.edit("test_app.py", 'reason: str = ""', "reason: str")
    project.run("--snapshot-update", *workers).assert_outcomes(failed=2)
    assert project.read(FILE) == stored


def test_ctrl_c_deletes_no_snapshot(project, stored):
    project.edit("test_app.py", "    assert verdict == verdict_snapshot", "    raise KeyboardInterrupt")
    assert (project.run("--snapshot-update", process=True).ret, project.read(FILE)) == (2, stored)


def test_a_secret_in_a_key_is_not_stored(project):
    project.module("""
        def test_keyed(decision_judge, verdict_snapshot):
            assert {"sk-" + "A1" * 12: decision_judge(Quality)("text")} == verdict_snapshot
    """)
    project.record("--snapshot-update").assert_outcomes(passed=1)
    assert "A1A1" not in project.read(FILE)


def test_an_outage_deletes_no_snapshot(project, stored):
    project.jev.fault = lambda body: (400, {}, {})
    project.online("--evalr-rerecord", "--snapshot-update").assert_outcomes(failed=2)
    assert project.read(FILE) == stored


@pytest.mark.skipif(SYRUPY_LOCKS, reason="needs a syrupy that takes no lock")
def test_an_update_that_could_lose_snapshots_is_refused(project, stored):
    result = project.run("--snapshot-update", "-n", "2")
    result.assert_outcomes(errors=2)
    result.stdout.fnmatch_lines(["*can lose snapshots under xdist. Update without -n*"])
    assert project.read(FILE) == stored


@NEEDS_LOCK
def test_xdist_writes_the_same(project, stored):
    (project.path / FILE).unlink()
    assert project.run("--snapshot-update", "-n", "2").ret == 0
    assert project.read(FILE) == stored


def test_a_newer_format_is_not_replaced(project, stored):
    project.edit(FILE, '"format": 1', '"format": 2')
    result = project.run("--snapshot-update")
    result.assert_outcomes(failed=2)
    result.stdout.fnmatch_lines(["*Upgrade*"])
    assert project.read(FILE) == stored.replace('"format": 1', '"format": 2')


def test_the_plain_snapshot_of_a_verdict_is_stable(project):
    project.module("""
        class Tags(BaseModel):
            tags: set[Literal["a", "b", "c", "d", "e"]]

        def test_plain(decision_judge, snapshot):
            assert decision_judge(Tags)("text") == snapshot
    """)
    project.record("--snapshot-update").assert_outcomes(passed=1)
    project.run(process=True, env={"PYTHONHASHSEED": "7"}).assert_outcomes(passed=1)
