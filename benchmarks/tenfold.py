"""How time and memory grow when a job is ten times as large. The models are loopback stand-ins.

So that start-up hides no growth, each size runs in a fork of a process that has already run the smallest. Time is the
least processor time of the rounds. Memory is the most that Python's objects take, under `tracemalloc`. Taking off what
the smallest size costs overstates the growth of a peak, since that memory may have been freed by then. The page needs
Playwright, and Chromium on the path.
"""

import json
import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tests.support.standin import Server, StandIn

from . import suites
from .harness import Job, project, table

_MOST_ROUNDS = 2
_MEASURE = """
import json, os, pathlib, sys, time, tracemalloc
import pytest

folders, args, status, rounds = json.loads(sys.argv[1])

def run(folder):
    os.chdir(folder)
    pathlib.Path("queue.html").unlink(missing_ok=True)
    assert pytest.main(["-q", *args]) == status
    del sys.modules["test_it"]

def measured(folder, traced):
    reading, writing = os.pipe()
    if not os.fork():
        traced and tracemalloc.start()
        run(folder)
        os.write(writing, b"%f" % (tracemalloc.get_traced_memory()[1] / 1024**2 if traced else time.process_time()))
        os._exit(0)
    assert os.wait()[1] == 0
    return float(os.read(reading, 100))

run(folders[0])
taken = [[measured(folder, False) for folder in folders] for _ in range(rounds)]
found = [list(map(min, zip(*taken))), [measured(folder, True) for folder in folders]]
pathlib.Path("measured.json").write_text(json.dumps(found))
"""
_HEAD = """
import random

def prose(seed, sentences):
    # A few words are in most sentences and most words in few, as in English.
    chance = random.Random(seed)
    words = lambda: (f"{int(20_000 ** chance.random())}x" for _ in range(12))
    return " ".join(" ".join(words()) + "." for _ in range(sentences))

def transcript(n, turns):
    return [{"role": ("user", "assistant")[at % 2], "content": f"Order {n}, step {at}: done."} for at in range(turns)]
"""
_SAMPLE = """
import httpx2

@pytest.mark.evalr_cassette
def test_it():
    with httpx2.Client(base_url=os.environ["MODEL_URL"]) as client:
        outputs = sample(lambda n: client.post("/chat", json=text(n)).json(), {n: n for n in range(SIZE)}, samples=3)
    assert len(outputs) == SIZE
"""
_COMPARE = """
def test_it(decision_judge):
    changed = " polite=0.1" * ("WORSE" in os.environ)
    outputs = {n: text(n) + changed * (n % 10 == 0) for n in range(SIZE)}
    assert_pass_rate(decision_judge(Quality), outputs, EXPECTED, tags={n: n % 7 for n in outputs}, at_least=0.4)
"""
_QUEUE = """
def test_it(decision_judge):
    decision_judge(Quality).batch(transcript(n, 100) for n in range(SIZE))
"""
_SENTENCES = """
def test_it(decision_judge):
    given = {"source": prose("source", 10 * SIZE), "answer": prose("answer", SIZE)}
    assert_verdict(decision_judge(Faithfulness)(given), supported=True)
"""
_TURNS = """
def test_it(decision_judge):
    assert_pass_rate(decision_judge(Quality), [transcript(n, SIZE) for n in range(50)], EXPECTED, at_least=0.9)
"""


def _project(name: str, size: int, test: str) -> Path:
    head = suites.head(suites.THREE, "Faithfulness, assert_pass_rate, assert_verdict, sample")
    return project(f"tenfold-{name}-{size}", {"test_it.py": head + _HEAD + test.replace("SIZE", str(size))})


def _sample(size: int, env: Mapping[str, str]) -> Job:
    folder = _project("sample", size, _SAMPLE)
    shutil.rmtree(folder / "cassettes", ignore_errors=True)  # The port is another in each run.
    Job(folder, ["--evalr-record"], env=env).run()
    return Job(folder, env=env)


def _compare(size: int, env: Mapping[str, str]) -> Job:
    folder, worse = _project("compare", size, _COMPARE), {"WORSE": "1"}
    Job(folder, ["--evalr-record", "--evalr-report=base.json"], env=env).run()
    Job(folder, ["--evalr-record"], env={**env, **worse}).run()
    return Job(folder, ["--evalr-compare=base.json", "--evalr-report=report.html"], env=worse)


def _queue(size: int, env: Mapping[str, str]) -> Job:
    """Nothing is recorded, so the test fails."""
    return Job(_project("queue", size, _QUEUE), ["--evalr-label-queue=queue.html"], status=1)


def _sentences(size: int, env: Mapping[str, str]) -> Job:
    return Job(_project("sentences", size, _SENTENCES), ["--evalr-live"], env=env)


def _turns(size: int, env: Mapping[str, str]) -> Job:
    folder = _project("turns", size, _TURNS)
    Job(folder, ["--evalr-record"], env=env).run()
    return Job(folder, ["--evalr-report=report.html"])


_WORK: dict[str, tuple[Callable[[int, Mapping[str, str]], Job], int]] = {
    "`sample` replayed: cases of 3 samples": (_sample, 150),
    "`--evalr-compare` with a page: cases, a tenth of them broken": (_compare, 150),
    "Writing the labelling page: transcripts of 100 turns": (_queue, 100),
    "`Faithfulness` asked: sentences, with ten times as many in the source": (_sentences, 100),
    "50 transcripts replayed, with a page: turns in each": (_turns, 100),
}


def _measured(jobs: Sequence[Job], rounds: int) -> list[list[float]]:
    """The seconds and the megabytes of one command, in each job's folder."""
    first = jobs[0]
    task = json.dumps([[str(job.folder) for job in jobs], first.args, first.status, rounds])
    replace(first, command=["-c", _MEASURE], args=[task], status=0).run()
    return json.loads((first.folder / "measured.json").read_text("utf-8"))


def _shown(figures: Sequence[float], digits: int) -> list[str]:
    start, usual, large = figures
    above = f"{(large - start) / (usual - start):.1f}" if usual > 1.25 * start else "too little to tell"
    return [", ".join(f"{figure:.{digits}f}" for figure in figures), f"{large / usual:.1f}, {above}"]


def _labelling(pages: Sequence[Path], rounds: int) -> list[float]:
    """The seconds to open each page, answer its first two outputs, and save."""
    from playwright.sync_api import sync_playwright

    taken: dict[Path, list[float]] = {page: [] for page in pages}
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        for page in [*pages] * rounds:
            with browser.new_page() as tab:
                started = time.perf_counter()
                tab.goto(page.as_uri())
                with tab.expect_download():
                    for key in [*"yyy" * 2, "Control+s"]:
                        tab.keyboard.press(key)
                taken[page].append(time.perf_counter() - started)
    return [min(each) for each in taken.values()]


def tenfold(rounds: int) -> None:
    rounds, rows = min(rounds, _MOST_ROUNDS), []
    with Server(lambda path, headers, body: (200, {"reply": body}, {})) as model, StandIn() as jev:
        for name, (job, usual) in _WORK.items():
            sizes = (2, usual, 10 * usual)
            jobs, shown = [job(size, {"MODEL_URL": model.url, **jev.env}) for size in sizes], ", ".join(map(str, sizes))
            seconds, megabytes = _measured(jobs, rounds)
            rows.append([name, shown, *_shown(seconds, 2), *_shown(megabytes, 1)])
            if job is _queue:
                seconds = _labelling([each.folder / "queue.html" for each in jobs], rounds)
                rows.append(["Using that page in Chromium", shown, *_shown(seconds, 2), "", ""])
    table(
        "Ten times the size. Growth is of the whole, and of what is above the smallest size's cost",
        ["Work", "Sizes", "Seconds", "Growth", "MB", "Growth"],
        rows,
    )
