"""The other ways that users call the plugin, each against plain replay of the same judgements; and recording."""

import shutil
import time
from functools import partial
from pathlib import Path

from tests.support.standin import StandIn

from . import suites
from .harness import Job, interleaved, project, table

_EACH = '@pytest.mark.parametrize("n", range(SIZE))\n'
_ASYNC = f"""{_EACH}@pytest.mark.asyncio
async def test_it(n, decision_judge):
    assert_verdict(await decision_judge(Quality).acall(text(n)), EXPECTED)
"""
_SNAPSHOT = f"""{_EACH}def test_it(n, decision_judge, verdict_snapshot):
    assert decision_judge(Quality)(text(n)) == verdict_snapshot
"""
_RATE = """def test_it(decision_judge, snapshot):
    assert_pass_rate(decision_judge(Quality), map(text, range(SIZE)), EXPECTED, baseline=snapshot)
"""
_SAVE = """
from pytest_evalr_decision import Dataset
from test_it import Quality, Turn
for kind in ("tsv", "json", "jsonl", "xlsx"):
    Dataset.load("labels.csv", input_type=Turn, verdict_type=Quality).save(f"labels.{kind}")
"""


def _jobs(size: int) -> dict[str, tuple[Job, str]]:
    """Each job, with the name of the one that it is measured against."""
    replay, gate = suites.replay(size), suites.labelled(size)
    rate = suites.variant("baseline", size, "assert_pass_rate", _RATE, "--snapshot-update")
    Job(gate, command=["-c", _SAVE]).run()
    jobs = {
        "tests": (Job(replay), "tests"),
        "async tests": (Job(suites.variant("async", size, "assert_verdict", _ASYNC)), "tests"),
        "snapshots": (Job(suites.variant("snapshot", size, "Verdict", _SNAPSHOT, "--snapshot-update")), "tests"),
        "-n 2": (Job(replay, ["-n", "2"], "ours-xdist"), "tests"),
        "--evalr-prune": (Job(replay, ["--evalr-prune"]), "tests"),
        "label queue": (Job(replay, ["--evalr-label-queue=queue.csv"]), "tests"),
        "pass rate with a baseline": (Job(rate), "tests"),
        "every case misses": (Job(rate, env={"CHANGE": " Bye."}, status=1), "pass rate with a baseline"),
        "gate on .csv": (Job(gate), "gate on .csv"),
    }
    for kind in ("tsv", "json", "jsonl", "xlsx"):
        jobs[f"gate on .{kind}"] = Job(gate, env={"LABELS": f"labels.{kind}"}), "gate on .csv"
    for kind in ("html", "md", "json"):
        jobs[f"tests, .{kind} report"] = Job(replay, [f"--evalr-report=report.{kind}"]), "tests"
    jobs["pass rate, .html report"] = Job(rate, ["--evalr-report=report.html"]), "pass rate with a baseline"
    jobs["gate, .html report"] = Job(gate, ["--evalr-report=report.html"]), "gate on .csv"
    return jobs


def interfaces(rounds: int) -> None:
    cells: dict[str, list[str]] = {}
    for size in (100, 10_000):
        jobs = _jobs(size)
        found = interleaved({name: job for name, (job, _) in jobs.items()}, rounds if size < 1000 else 1)
        for name, (_, other) in jobs.items():
            seconds, megabytes = found[name]
            cells.setdefault(name, [name, other]).append(f"{seconds:.2f} s, {seconds / found[other].seconds:.2f}")
            cells[name] += [f"{megabytes:.0f}"] if size > 1000 else []
    table(
        "Other interfaces", ["Work", "Against", "100: time, ratio", "10,000: time, ratio", "MB"], list(cells.values())
    )


_LIBRARY = """
from pytest_evalr_decision import DecisionEvaluator
from test_it import Quality, text
assert DecisionEvaluator(Quality).batch(map(text, range(1000)))
"""


def recording(rounds: int) -> None:
    latency, size, at_once = 0.2, 1000, 8
    batch = f"def test_it(decision_judge):\n    assert decision_judge(Quality).batch(map(text, range({size})))"
    source = project("recording-batch", {"test_it.py": suites.head(suites.THREE, "Verdict") + batch})
    rows = project("recording-labels", {})
    for name in ("test_it.py", "labels.csv"):
        shutil.copy(suites.labelled(size) / name, rows)
    with StandIn(latency=latency) as jev:

        def job(folder: Path) -> Job:
            forget = partial(shutil.rmtree, folder / "cassettes", ignore_errors=True)
            return Job(folder, ["--evalr-record"], env=jev.env, before=forget)

        jobs = {
            "judge.batch": job(source),
            "a labels file": job(rows),
            "judge.batch without pytest": Job(source, env=jev.env, command=["-c", _LIBRARY]),
        }
        arrivals: list[float] = []
        jev.fault = lambda body: arrivals.append(time.perf_counter())  # Called as each answer is about to be sent.
        least, figures = size * latency / at_once, []
        for name, each in jobs.items():
            arrivals.clear()
            whole = each.run().seconds
            asking = max(arrivals) - min(arrivals) + latency
            figures.append([name, *(f"{seconds:.1f} s, {seconds / least:.2f}" for seconds in (asking, whole))])
    table(
        f"Recording {size:,} judgements at {latency * 1000:.0f} ms, {at_once} at a time: at least {least:g} s",
        ["Work", "First request to last answer: time, ratio", "Whole process: time, ratio"],
        figures,
    )
