"""Replay, gates and calibration beside bare pytest and the peers, at one size and at ten times that."""

from functools import partial

from tests.support.standin import StandIn

from . import suites
from .harness import Job, interleaved, table

_WITHOUT_US = ["-p", "no:evalr_decision", "-o", "asyncio_default_fixture_loop_scope=fixture-scope"]
_RATE = """def test_rate(decision_judge):
    assert_pass_rate(decision_judge(Quality), map(text, range(SIZE)), EXPECTED, at_least=1)
"""


def peers(rounds: int) -> None:
    empty = suites.empty(1000)
    with StandIn() as jev:
        jobs = {
            "bare pytest, empty tests": Job(empty, environment="bare"),
            "pytest-evalr-decision": Job(suites.replay(1000)),
            "the same through `assert_holds`": Job(suites.claims(1000)),
            "pytest-jev": suites.pytest_jev(1000, jev),
            "jevkit-pytest": suites.jevkit(1000, jev),
            "empty tests, our dependencies installed, our plugin off": Job(empty, _WITHOUT_US),
            "the same, with the verdict type defined and a fixture used": Job(suites.unjudged(1000), _WITHOUT_US),
        }
        asked = len(jev.requests)
        found = interleaved(jobs, rounds)
        assert len(jev.requests) == asked, "a peer did not replay"
    added = {name: timing.seconds - found["bare pytest, empty tests"].seconds for name, timing in found.items()}
    best = min(added["pytest-jev"], added["jevkit-pytest"])
    table(
        "1,000 three-question tests, replayed",
        ["Run", "Seconds", "Added to bare pytest", "Of the faster peer's", "MB"],
        [
            [n, f"{t.seconds:.3f}", f"{added[n]:.3f}", f"{added[n] / best:.2f}", f"{t.megabytes:.0f}"]
            for n, t in found.items()
        ],
    )


def scale(rounds: int) -> None:
    labelled = suites.labelled(1000)
    short = {
        "one empty, plugin off": Job(suites.empty(1), _WITHOUT_US),
        "one empty": Job(suites.empty(1)),
        "one replayed": Job(suites.replay(1)),
        "one gate": Job(labelled, before=partial(suites.uncalibrate, labelled)),
    }
    jobs = {}
    for size in (1000, 10_000):
        jobs[f"empty {size}"] = Job(suites.empty(size))
        jobs[f"replay {size}"] = Job(suites.replay(size))
        for name, folder in {"": suites.labelled(size), "five ": suites.labelled(size, 5)}.items():
            unfit = partial(suites.uncalibrate, folder)
            jobs[f"{name}gate {size}"] = Job(folder, before=unfit)
            jobs[f"{name}calibrate {size}"] = Job(folder, ["--evalr-calibrate"], before=unfit)
        jobs[f"pass rate {size}"] = Job(suites.variant("rate", size, "assert_pass_rate", _RATE))
    # A short run's time varies most, so those take many rounds.
    found = interleaved(short, 6 * rounds) | interleaved(jobs, max(rounds // 2, 1))

    def row(title: str, name: str, other: str, against: str, goal: float) -> list[str]:
        ratio = found[name].seconds / found[other].seconds
        return [
            title,
            f"{found[name].seconds:.3f}",
            f"{found[name].megabytes:.0f}",
            against,
            f"{ratio:.2f}",
            f"{goal:g}",
        ]

    tenfold = "a tenth the size"
    table(
        "Against pytest itself, and at ten times the size",
        ["Work", "Seconds", "MB", "Against", "Ratio", "Goal"],
        [
            row("One empty test", "one empty", "one empty, plugin off", "the plugin off", 1.02),
            row("One replayed test", "one replayed", "one empty", "one empty test", 1.35),
            row("1,000 replayed tests", "replay 1000", "empty 1000", "1,000 empty tests", 2),
            row("A 1,000-row gate", "one gate", "one replayed", "one replayed test", 1.5),
            row("Calibrating 1,000 rows", "calibrate 1000", "gate 1000", "that gate", 2),
            row("Calibrating 10,000 rows of five fields", "five calibrate 10000", "five gate 10000", "their gate", 2),
            row("10,000 replayed tests", "replay 10000", "replay 1000", tenfold, 12),
            row("A 10,000-row gate", "gate 10000", "gate 1000", tenfold, 12),
            row("Calibrating 10,000 rows", "calibrate 10000", "calibrate 1000", tenfold, 12),
            row("A pass rate of 10,000 outputs", "pass rate 10000", "pass rate 1000", tenfold, 12),
        ],
    )
