"""Files as each released format wrote them. They are never regenerated: later versions must keep opening them.

Their answers were scripted by the loopback stand-in, under the model name `stand-in`.
"""

import shutil
from pathlib import Path


def test_format_1_opens_whole(project):
    shutil.copytree(Path(__file__).parent / "1", project.path, dirs_exist_ok=True)
    (project.path / "suite.py").rename(project.path / "test_suite.py")
    before = project.files()
    result = project.run("--evalr-prune")
    result.assert_outcomes(passed=6)
    assert result.ret == 0
    assert "have changed" not in result.text
    assert project.files() == before


def test_thresholds_of_format_2_open_whole(project):
    """They were fitted on the labels and recordings of format 1."""
    shutil.copytree(Path(__file__).parent / "1", project.path, dirs_exist_ok=True)
    shutil.copytree(Path(__file__).parent / "2/thresholds", project.path / "thresholds", dirs_exist_ok=True)
    (project.path / "suite.py").rename(project.path / "test_suite.py")
    result = project.run("-k", "test_thresholds_and_a_baseline")
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["*agreement gate passed on 36 labelled rows (cross-fitted)*"])
    assert "have changed" not in result.text


def test_a_baseline_of_format_2_opens_whole(project):
    shutil.copytree(Path(__file__).parent / "2/baseline", project.path, dirs_exist_ok=True)
    (project.path / "suite.py").rename(project.path / "test_suite.py")
    before = project.files()
    result = project.run()
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["*baseline: no change in 3 shared cases*"])
    assert project.run("--snapshot-update").ret == 0
    assert project.files() == before


def test_recordings_with_owners_and_conditions_open_whole(project):
    """The report is of a run under `GREETING`, compared with one without."""
    shutil.copytree(Path(__file__).parent / "2/recordings", project.path, dirs_exist_ok=True)
    (project.path / "suite.py").rename(project.path / "test_suite.py")
    before = project.files()
    result = project.run("--evalr-prune", "--evalr-compare=report.json")
    result.assert_outcomes(passed=5)
    result.stdout.fnmatch_lines(["*Kept 1 recording that a run with another GREETING*"])
    result.stdout.fnmatch_lines(["*Of 1 case in both runs, 0 broke*Of 1 assertion in both runs, 0 broke*"])
    project.run(env={"GREETING": "Good day."}).assert_outcomes(passed=5)
    assert project.files() == before


def test_cookies_tokens_and_the_note_of_a_fit_open_whole(project):
    """The thresholds that the labels' cassette notes are left out."""
    shutil.copytree(Path(__file__).parent / "2/logins", project.path, dirs_exist_ok=True)
    (project.path / "suite.py").rename(project.path / "test_suite.py")
    before = project.files()
    result = project.run("--evalr-prune")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*thresholds/labels.tone-decision.json is missing*", "FAILED*test_a_calibrated*"])
    assert project.files() == before
