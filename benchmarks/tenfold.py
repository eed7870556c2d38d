"""How time and memory grow when a job is ten times as large. The models are loopback stand-ins.

Each job also runs at a size of two, and what that costs is taken off, so that start-up hides no growth. The page needs
Playwright, and Chromium on the path.
"""

import shutil
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from tests.support.standin import Server, StandIn

from . import suites
from .harness import Job, Timing, interleaved, project, table

_MOST_ROUNDS = 3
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
    assert_pass_rate(decision_judge(Quality), [transcript(n, SIZE) for n in range(100)], EXPECTED, at_least=0.9)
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
    folder = _project("queue", size, _QUEUE)
    forget = partial((folder / "queue.html").unlink, missing_ok=True)
    return Job(folder, ["--evalr-label-queue=queue.html"], status=1, before=forget)


def _sentences(size: int, env: Mapping[str, str]) -> Job:
    return Job(_project("sentences", size, _SENTENCES), ["--evalr-live"], env=env)


def _turns(size: int, env: Mapping[str, str]) -> Job:
    folder = _project("turns", size, _TURNS)
    Job(folder, ["--evalr-record"], env=env).run()
    return Job(folder, ["--evalr-report=report.html"])


_WORK: dict[str, tuple[Callable[[int, Mapping[str, str]], Job], int]] = {
    "`sample` replayed: cases of 3 samples": (_sample, 100),
    "`--evalr-compare` with a page: cases, a tenth of them broken": (_compare, 300),
    "Writing the labelling page: transcripts of 100 turns": (_queue, 200),
    "`Faithfulness` asked: sentences, with ten times as many in the source": (_sentences, 50),
    "100 transcripts replayed, with a page: turns in each": (_turns, 100),
}


def _sizes(usual: int) -> tuple[int, int, int]:
    return 2, usual, 10 * usual


def _growth(figures: Sequence[float], digits: int) -> list[str]:
    start, usual, large = figures
    ratio = f"{(large - start) / (usual - start):.1f}" if usual > start else "n/a"
    return [", ".join(f"{figure:.{digits}f}" for figure in figures), ratio]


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
                tab.wait_for_selector("#count:not(:empty)")
                with tab.expect_download():
                    for key in [*"yyy" * 2, "Control+s"]:
                        tab.keyboard.press(key)
                taken[page].append(time.perf_counter() - started)
    return [statistics.median(each) for each in taken.values()]


def tenfold(rounds: int) -> None:
    rounds, rows = min(rounds, _MOST_ROUNDS), []
    with Server(lambda path, headers, body: (200, {"reply": body}, {})) as model, StandIn() as jev:
        for name, (job, usual) in _WORK.items():
            jobs = {str(size): job(size, {"MODEL_URL": model.url, **jev.env}) for size in _sizes(usual)}
            found: list[Timing] = list(interleaved(jobs, rounds).values())
            seconds, megabytes = zip(*found, strict=True)
            rows.append([name, ", ".join(jobs), *_growth(seconds, 2), *_growth(megabytes, 0)])
            if job is _queue:
                seconds = _labelling([each.folder / "queue.html" for each in jobs.values()], rounds)
                rows.append(["Using that page in Chromium", ", ".join(jobs), *_growth(seconds, 2), "", ""])
    table(
        "Ten times the size: growth above the smallest size's cost",
        ["Work", "Sizes", "Seconds", "Growth", "MB", "Growth"],
        rows,
    )
