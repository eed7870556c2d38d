"""Runs in which every test misses, against their replay."""

import shutil
from pathlib import Path

from . import suites
from .harness import Job, interleaved, project, table

_EACH = '@pytest.mark.parametrize("n", range({size}))\ndef test_it(n, decision_judge):\n    {body}\n'
_LONG = """
import random

def long(n):
    words = random.Random(n).choices(range(5000), k=8000)
    return " ".join(f"w{word}" for word in words) + text(n)
"""


def _beside_siblings(size: int, siblings: int) -> Path:
    """The replay's project, with other modules' cassettes in its folder."""
    folder = project(f"siblings-{size}", {})
    shutil.copytree(suites.replay(size), folder, dirs_exist_ok=True)
    for number in range(siblings):
        shutil.copy(suites.replay(20) / "cassettes/test_it.yaml", folder / f"cassettes/test_{number}.yaml")
    return folder


def _long_inputs(size: int) -> Path:
    test = _EACH.format(size=size, body="assert_verdict(decision_judge(Quality)(long(n)), EXPECTED)")
    source = suites.head(suites.THREE, "assert_verdict") + _LONG + test
    return suites.recorded(project(f"long-{size}", {"test_it.py": source}))


def misses(rounds: int) -> None:
    folders = {
        "10,000 tests": suites.replay(10_000),
        "The same beside 500 other cassettes": _beside_siblings(10_000, 500),
        "1,000 inputs of 46 KB": _long_inputs(1000),
    }
    jobs = {}
    for name, folder in folders.items():
        jobs[name] = Job(folder)
        jobs[f"{name}, missed"] = Job(folder, ["--tb=line"], env={"CHANGE": " Bye."}, status=1)
    found = {name: timing.seconds for name, timing in interleaved(jobs, max(rounds // 4, 1)).items()}
    rows = [(name, found[name], found[f"{name}, missed"]) for name in folders]
    table(
        "Every test misses, with `--tb=line`",
        ["Work", "Replay, seconds", "All miss, seconds", "Ratio"],
        [[name, f"{replay:.1f}", f"{missed:.1f}", f"{missed / replay:.2f}"] for name, replay, missed in rows],
    )
