"""Measure the baseline test and the corrected rate by simulation: `python -m benchmarks.regression`.

An application gives each case a chance of a good output. A judge gives each output log odds of being good, from the
output's quality, a lean that the case keeps between runs, and noise.
"""

import argparse
import math
from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, expit, logit, ndtri  # type: ignore[import-untyped, unused-ignore]

from pytest_evalr_decision.stats import rates
from pytest_evalr_decision.stats.paired import Comparison, compare
from pytest_evalr_decision.stats.scores import PASS_MARK, Case, pass_rate, score

from .harness import table

Floats = NDArray[np.float64]
GOOD = 0.85


class Judge(NamedTuple):
    name: str
    gap: float
    """The mean log odds of a good output, and less those of a bad one."""
    spread: float
    lean: float = 0.0
    """Added to all log odds, and to those of its pass mark, as a fitted threshold would be."""

    @property
    def passes_from(self) -> float:
        return float(expit(logit(PASS_MARK) + self.lean))

    def read(self, good: NDArray[np.bool_], noise: Floats, style: float = 0) -> Floats:
        return np.round(expit(np.where(good, self.gap, -self.gap) + self.spread * noise + self.lean + style), 4)


SHARP, SOFT, LEANING = Judge("sharp", 3.5, 1.7), Judge("soft", 1.5, 1.1), Judge("sharp, passes from 0.98", 3.5, 1.7, 3)
APPLICATIONS = {"steady": (0.015, 0.2), "noisy": (0.12, 0.85)}
"""The share of cases whose quality differs between two runs, and the weight of new wording in the judge's noise.
Two runs then differ in 4% to 8% of their passes if the application is steady, and in 19% to 35% if it is noisy."""


class Setting(NamedTuple):
    judge: Judge
    application: str
    cases: int = 300
    samples: int = 1
    drop: float = 0.0
    style: float = 0.0
    fields: int = 1
    tags: int = 0

    def runs(self, rng: np.random.Generator) -> list[dict[str, Case]]:
        """A run before and one after. A drop breaks some cases, in the first field."""
        differing, new = APPLICATIONS[self.application]
        flips = differing / (2 * GOOD * (1 - GOOD))
        shape = (self.cases, self.fields, 1)
        chance = rng.beta(GOOD * flips / (1 - flips), (1 - GOOD) * flips / (1 - flips), shape)
        later = chance.copy()
        later[rng.random(self.cases) < self.drop / GOOD, 0] = 0
        of_case, outputs = math.sqrt(1 - new**2) * rng.normal(size=shape), (self.cases, self.fields, self.samples)
        return [
            self._run(self.judge.read(rng.random(outputs) < each, of_case + new * rng.normal(size=outputs), style))
            for each, style in ((chance, 0), (later, self.style))
        ]

    def _run(self, probabilities: Floats) -> dict[str, Case]:
        mark = self.judge.passes_from
        return {
            str(number): Case(
                {str(field): [score(p, mark, passed=p >= mark) for p in each] for field, each in enumerate(case)},
                [str(number % self.tags)] if self.tags else [],
            )
            for number, case in enumerate(probabilities.tolist())
        }

    def trials(self, count: int) -> Iterator[list[dict[str, Case]]]:
        rng = np.random.default_rng(self.cases)
        return (self.runs(rng) for _ in range(count))

    def comparisons(self, count: int) -> list[Comparison]:
        return [compare(*runs) for runs in self.trials(count)]


def is_worse(before: dict[str, Case], after: dict[str, Case]) -> bool:
    return compare(before, after).change == "worse"


def sign_test(before: dict[str, Case], after: dict[str, Case]) -> bool:
    """The yardstick: an exact one-sided sign test at 5% on whether one output of each case passed."""
    steps = [after[name].passes[0] - case.passes[0] for name, case in before.items()]
    return bool(bdtr(steps.count(1), steps.count(1) + steps.count(-1), 0.5) <= 0.05)


def cases_needed(setting: Setting, test: Callable[..., bool], trials: int) -> int:
    """For four catches in five. On the normal scale, power grows with the root of the number of cases."""
    cases = 100
    for count in (trials // 10, trials // 4, trials):
        caught = sum(test(*runs) for runs in setting._replace(cases=cases).trials(count))
        cases = round(cases * ((ndtri(0.8) + ndtri(0.95)) / (ndtri((caught + 0.5) / (count + 1)) + ndtri(0.95))) ** 2)
    return cases


def power(trials: int) -> None:
    rows = []
    for judge, application in product((SHARP, SOFT), APPLICATIONS):
        setting = Setting(judge, application, drop=0.1)
        yardstick = cases_needed(setting, sign_test, trials)
        needed = [cases_needed(setting._replace(samples=samples), is_worse, trials) for samples in (1, 3)]
        rows.append([judge.name, application, yardstick, *(f"{each} ({each / yardstick:.0%})" for each in needed)])
    header = ["Judge", "Application", "A sign test", "One sample", "Three samples"]
    table("Cases needed to catch a 10-point drop four times in five", header, rows)


def false_alarms(trials: int) -> None:
    settings = {
        "sharp judge, steady, 300 cases": Setting(SHARP, "steady"),
        "sharp, noisy, 50 cases": Setting(SHARP, "noisy", 50),
        "soft, noisy, 100 cases, 3 samples": Setting(SOFT, "noisy", 100, 3),
        "passes from 0.98, noisy, 100 cases": Setting(LEANING, "noisy", 100),
        "sharp, noisy, 120 cases, 3 fields, 6 tags": Setting(SHARP, "noisy", 120, fields=3, tags=6),
        "a change of style: sharp, steady, 300 cases": Setting(SHARP, "steady", style=-0.25),
        "a change of style: sharp, noisy, 300 cases": Setting(SHARP, "noisy", style=-0.25),
    }
    rows = []
    for name, setting in settings.items():
        changes = [found.change for found in setting.comparisons(trials)]
        rows.append([name, *(f"{changes.count(change) / len(changes):.1%}" for change in ("worse", "better"))])
    table("With no change in quality", ["Setting", "Called worse", "Called better"], rows)


def detectable(trials: int) -> None:
    rows = []
    for judge, application, samples in product((SHARP, SOFT, LEANING), APPLICATIONS, (1, 3)):
        setting = Setting(judge, application, 120, samples)
        said = float(np.mean([found.detectable_drop for found in setting.comparisons(20)]))
        # A gate states the drop in its own pass rate, which is less than the drop in good outputs.
        before, after = setting._replace(cases=5000, drop=GOOD).runs(np.random.default_rng(0))
        drop = said * GOOD / (pass_rate(before.values()) - pass_rate(after.values()))
        caught = [is_worse(*runs) for runs in setting._replace(drop=drop).trials(trials // 4)]
        rows.append([judge.name, application, samples, f"{100 * said:.1f} points", f"{np.mean(caught):.0%}"])
    header = ["Judge", "Application", "Samples", "The drop that a green gate states", "Caught"]
    table("The detectable drop, on 120 cases", header, rows)


def coverage(trials: int) -> None:
    rng, rows = np.random.default_rng(0), []
    for judge in (SHARP, SOFT):
        covered, errors = [], []
        for truth, labelled_good, cases, samples in product((0.6, 0.85, 0.95), (0.5, 0.8), (50, 300), (1, 3)):
            found = [_corrected(rng, judge, truth, labelled_good, (cases, samples)) for _ in range(trials)]
            covered.append(np.mean([each.interval[0] <= truth <= each.interval[1] for each in found]))
            errors.append(np.mean([each.rate for each in found]) - truth)
        rows.append(
            [judge.name, f"{np.mean(covered):.1%}", f"{min(covered):.1%}", f"{100 * max(errors, key=abs):+.1f}"]
        )
    header = ["Judge", "Interval covers, mean", "Worst", "Worst bias, points"]
    table("The corrected rate with 200 labels, in 24 settings", header, rows)


def _corrected(
    rng: np.random.Generator, judge: Judge, truth: float, labelled_good: float, shape: tuple[int, int]
) -> rates.Estimate:
    good = rng.random(shape) < rng.beta(truth, 1 - truth, (shape[0], 1))
    outputs = judge.read(good, 0.6 * rng.normal(size=(shape[0], 1)) + 0.8 * rng.normal(size=shape)) >= 0.5
    labels = rng.random(200) < labelled_good
    rows = judge.read(labels, rng.normal(size=200)) >= 0.5
    found = rates.corrected(outputs.tolist(), rows[labels].tolist(), rows[~labels].tolist())
    return found or rates.Estimate(math.nan, (math.nan, math.nan))


def main() -> None:
    parts = {part.__name__: part for part in (power, false_alarms, detectable, coverage)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", action="append", choices=parts, help="by default, all")
    parser.add_argument("--trials", type=int, default=1000)
    args = parser.parse_args()
    for name in args.part or parts:
        parts[name](args.trials)


if __name__ == "__main__":
    main()
