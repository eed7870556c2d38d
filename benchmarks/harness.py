"""Timing whole processes, interleaved, each in an environment of its own."""

import os
import statistics
import subprocess
import sys
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
WORK = ROOT / ".benchmarks"
"""Environments and recordings are kept here between runs."""

_REQUIREMENTS = {
    "bare": ["pytest"],
    "ours": [str(ROOT)],
    "ours-xdist": [str(ROOT), "pytest-xdist"],
    "pytest-jev": ["pytest-jev"],
    "jevkit-pytest": ["jevkit-pytest"],
}

# A child's peak memory starts from its parent's, so each command is started by a small process and not by this one.
_LAUNCHER = """
import os, sys, time
started = time.perf_counter()
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, 1, 2)])
_, status, usage = os.wait4(child, 0)
print(os.waitstatus_to_exitcode(status), time.perf_counter() - started, usage.ru_maxrss, file=sys.stderr)
"""


@cache
def python(name: str) -> Path:
    """The interpreter of an environment that holds only that package and its dependencies."""
    folder = WORK / "environments" / name
    interpreter = folder / "bin" / "python"
    install = [str(interpreter), "-m", "pip", "install", "--quiet"]
    if not (folder / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([*install, *_REQUIREMENTS[name]], check=True, capture_output=True)
        (folder / "ready").touch()
    elif name.startswith("ours"):
        subprocess.run([*install, "--no-deps", "--force-reinstall", str(ROOT)], check=True, capture_output=True)
    return interpreter


class Timing(NamedTuple):
    seconds: float
    megabytes: float


@dataclass
class Job:
    """One command. It must end with the expected status, so that a broken run cannot look fast."""

    folder: Path
    args: Sequence[str] = ()
    environment: str = "ours"
    env: Mapping[str, str] = field(default_factory=dict)
    status: int = 0
    command: Sequence[str] = ("-m", "pytest", "-q")
    before: Callable[[], object] | None = None

    def run(self) -> Timing:
        if self.before:
            self.before()
        command = [python(self.environment), *self.command, *self.args]
        env = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "TYPESAFE"))}
        launched = [sys.executable, "-S", "-c", _LAUNCHER, *command]
        done = subprocess.run(launched, cwd=self.folder, env=env | dict(self.env), text=True, capture_output=True)
        status, seconds, peak = map(float, done.stderr.split())
        if status != self.status:
            raise SystemExit(f"{command} in {self.folder} ended with {status:g}:\n{done.stdout[-3000:]}")
        return Timing(seconds, peak / (1024**2 if sys.platform == "darwin" else 1024))


def interleaved(jobs: Mapping[str, Job], rounds: int) -> dict[str, Timing]:
    """Each job's median, after a first round that fills the caches."""
    taken = [{name: job.run() for name, job in jobs.items()} for _ in range(rounds + 1)][1:]
    return {name: Timing(*map(statistics.median, zip(*(each[name] for each in taken), strict=True))) for name in jobs}


def project(name: str, files: Mapping[str, str]) -> Path:
    folder = WORK / "projects" / name
    folder.mkdir(parents=True, exist_ok=True)
    for file, text in {"pytest.ini": "[pytest]\n", **files}.items():
        (folder / file).write_text(textwrap.dedent(text), "utf-8")
    return folder


def table(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print a Markdown table."""
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, row))} |", flush=True)
