"""What users install. Slow, and in need of a package index, so only `tox -e release` runs it."""

import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent.parent


def run(*command, cwd=None):
    return subprocess.run(command, cwd=cwd, check=True, text=True, stdout=subprocess.PIPE).stdout


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--installer", "uv", "--outdir", folder, ROOT)
    return {"wheel": next(folder.glob("*.whl")), "sdist": next(folder.glob("*.tar.gz"))}


def test_twine_accepts_both(built):
    assert run(sys.executable, "-m", "twine", "check", "--strict", *built.values()).count("PASSED") == 2


def test_the_wheel_holds_the_package_and_nothing_else(built):
    with zipfile.ZipFile(built["wheel"]) as wheel:
        held = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert held == set(run("git", "ls-files", "pytest_evalr_decision", cwd=ROOT).split())
    assert "pytest_evalr_decision/py.typed" in held


def test_the_source_distribution_holds_only_committed_files(built):
    with tarfile.open(built["sdist"]) as sdist:
        held = {name.partition("/")[2] for name in sdist.getnames()}
    assert held - set(run("git", "ls-files", cwd=ROOT).split()) == {"PKG-INFO"}


@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_it_installs_in_an_empty_environment_and_runs_the_example(built, source, tmp_path):
    python = tmp_path / "venv" / "bin" / "python"
    run(sys.executable, "-m", "uv", "venv", "--python", sys.executable, tmp_path / "venv")
    run(sys.executable, "-m", "uv", "pip", "install", "--python", python, built.get(source, f"git+{ROOT.as_uri()}"))
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    assert " passed" in run(python, "-m", "pytest", "examples", "--evalr-calibrate", cwd=tmp_path)
