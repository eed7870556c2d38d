"""The manual's code runs, and what the README shows is what happens."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support.project import labelled_rows

import pytest_evalr_decision
from pytest_evalr_decision.plugin import options

ROOT = Path(__file__).parent.parent
# The tutorial, index.md, has a test of its own.
PAGES = [ROOT / "README.md", *sorted(page for page in (ROOT / "docs").glob("*.md") if page.name != "index.md")]
PRELUDE = """
def bot(request):
    return "Sorry about that. blames_the_customer=0.05 is_rude=0.05"  # For the stand-in.

@pytest.fixture(scope="session")
def judge(decision_judge):
    return decision_judge(Quality, inputs=Turn, labels="tests/labels.csv")

def test_judge_of_the_page(judge):
    assert judge.verdict_type is Quality
"""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python_blocks_run(project, page):
    code = blocks(page, "python")
    project.write("conftest.py", "\n".join(block for block in code if block.startswith("# conftest.py")))
    project.module(PRELUDE + "\n".join(code), "tests/test_page")
    if shown := blocks(page, "csv"):
        project.write("tests/labels.csv", shown[0])
    else:
        project.labels(labelled_rows(120), "tests/labels.csv")
    result = project.record("--snapshot-update")
    result.assert_outcomes(passed=1 + len(re.findall(r"^(?:async )?def test_", "".join(code), re.MULTILINE)))
    assert project.online().ret == 0


def test_the_example_passes_and_refits_to_the_same_bytes(project):
    shutil.copytree(ROOT / "examples", project.path / "examples")
    before = project.files()
    result = project.run("examples", "--evalr-calibrate")
    assert (result.ret, project.files()) == (0, before)


def test_the_readme_shows_the_worse_bots_real_failure(project):
    shutil.copytree(ROOT / "examples", project.path / "examples")
    result = project.run("examples", env={"WORSE_BOT": "1"})
    (shown,) = blocks(ROOT / "README.md", "text")
    assert result.ret == 1
    assert "No recording" not in result.text
    assert " ".join(shown.split()) in result.text


def test_the_manual_shows_the_example_pull_requests_real_summary(project):
    shutil.copytree(ROOT / "examples", project.path / "examples")
    base = project.run("examples/pull_request", "--evalr-report=base.json")
    base.assert_outcomes(passed=1)
    base.stdout.fnmatch_lines(["  test_no_worse_than_before passed: pass rate 85% (95% interval*"])
    options = ["--evalr-compare=base.json", "--evalr-report=evals.md"]
    result = project.run("examples/pull_request", *options, env={"WORSE_BOT": "1"})
    shown = blocks(ROOT / "docs/ci.md", "text")[-1]
    assert " ".join(shown.split()) in result.text
    quoted = re.findall(r"^> (.+)", (ROOT / "README.md").read_text("utf-8"), re.MULTILINE)
    assert quoted[0] == "## evalr: worse than before, and failed"
    assert set(quoted) - set(project.read("evals.md").splitlines()) == set()


def test_the_reference_names_everything():
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    code = re.findall(r"```text\n[^`]*```|`[^`\n]+`|^## \w+$", reference, re.MULTILINE)
    # A name counts as a heading or as a whole word of code, but not as another function's keyword argument.
    named = set(re.findall(r"--[\w-]+|\b\w+\b(?!=)", " ".join(code)))
    settings = set(re.findall(r'"(--evalr-[a-z-]+|evalr_[a-z_]+)"', Path(options.__file__).read_text()))
    assert {"--evalr-record", "evalr_timeout"} <= settings
    assert {*pytest_evalr_decision.__all__, *settings} - named == set()


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_the_workflow_passes_actionlint():
    (workflow,) = blocks(ROOT / "docs/ci.md", "yaml")
    found = subprocess.run(["actionlint", "-format", "{{json .}}", "-"], input=workflow, text=True, capture_output=True)
    assert (json.loads(found.stdout), found.returncode) == ([], 0)
