"""Measure the calibration rule and the baseline test by simulation: `python -m benchmarks.calibration`.

A judge is a population of rows. Each trial fits on rows drawn from it with replacement, and the thresholds are then
scored on the whole population, so a miss is exact and not itself a matter of chance.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit  # type: ignore[import-untyped, unused-ignore]

from pytest_evalr_decision.stats.fit import Fit, Rule, Shortfall, fit_bar, fit_yes_no
from pytest_evalr_decision.stats.paired import compare

GRID = tuple(i / 20 for i in range(1, 20))
POPULATION = 20_000
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Judge:
    """Each row's stated probability, and its true chance: of yes for a yes-or-no field, else of being right."""

    name: str
    target: float
    stated: Floats
    true: Floats
    yes_no: bool

    def fit(self, rng: np.random.Generator, rows: int, rule: Rule) -> Fit | Shortfall:
        drawn = rng.integers(len(self.stated), size=rows)
        stated, outcomes = self.stated[drawn].tolist(), (rng.random(rows) < self.true[drawn]).tolist()
        if self.yes_no:
            return fit_yes_no(stated, outcomes, rule, yes_threshold=0.5, bar=0.7)
        return fit_bar(stated, outcomes, rule, bar=0.7)

    def score(self, fit: Fit) -> tuple[float, float]:
        """The agreement and coverage on the population."""
        yes = self.stated >= (fit.yes_threshold or 0)
        kept = np.where(yes, self.stated, (1 - self.stated).round(12)) >= (fit.bar or 0)
        return float(np.where(yes, self.true, 1 - self.true)[kept].mean()), float(kept.mean())

    def hindsight(self, min_coverage: float) -> float:
        """The most coverage of any thresholds that reach the target on the population, or 0."""
        _, group = np.unique(self.stated, return_inverse=True)
        rows, true = (np.append(0, np.bincount(group, weights).cumsum()) for weights in (None, self.true))
        best = 0.0
        for low in range(len(rows) if self.yes_no else 1):
            kept = rows[low] + rows[-1] - rows[low:]
            right = rows[low] - true[low] + true[-1] - true[low:]
            best = max(best, kept[right >= self.target * kept].max(initial=0) / rows[-1])
        return best if best >= min_coverage else 0.0


def real_judges(data: Path) -> Iterator[Judge]:
    for name, target in (("banking77", 0.9), ("boolq", 0.95)):
        path = data / "jev" / f"{name}.jsonl"
        if not path.exists():
            print(f"Skipping {name}: there is no {path}. Give its folder with --data.")
            continue
        rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
        if name == "boolq":
            pairs = [(row["jev_probability_of_yes"], row["label"]) for row in rows]
        else:
            pairs = [(row["jev_probability"], row["jev_choice"] == row["intent"]) for row in rows]
        stated, true = np.array(pairs, dtype=float).T
        yield Judge(name, target, stated, true, yes_no=name == "boolq")


def synthetic_judges(rng: np.random.Generator) -> Iterator[Judge]:
    def judge(name: str, target: float, yes: float, gap: float, *, scale: float = 1, lean: float = 0) -> Judge:
        """A judge that sees evidence `gap` standard deviations apart for yes and no, and distorts its log odds."""
        evidence = rng.normal(np.where(rng.random(POPULATION) < yes, gap / 2, -gap / 2))
        odds = gap * evidence + np.log(yes / (1 - yes))
        return Judge(name, target, expit(scale * odds + lean).round(4), expit(odds), yes_no=True)

    yield judge("calibrated", 0.9, 0.5, 2)
    yield judge("overconfident", 0.9, 0.5, 2, scale=3)
    yield judge("leans to yes", 0.9, 0.5, 2, lean=2)
    yield judge("rare labels (8% yes)", 0.97, 0.08, 2.2, lean=1)
    yield judge("weak", 0.9, 0.5, 1.65, scale=2)


def hopeless_judges(rng: np.random.Generator) -> Iterator[Judge]:
    """Judges just short of the target, for which every fit is a miss."""
    stated = expit(abs(rng.normal(0, 4, POPULATION))).round(2)
    for agreement in (0.87, 0.89, 0.899):
        yield Judge(f"{agreement} at any confidence", 0.9, stated, np.full(POPULATION, agreement), yes_no=False)
    for agreement in (0.87, 0.89, 0.899):
        true = np.where(stated > 0.87, agreement, 0.55)
        yield Judge(f"{agreement} when confident, else 0.55", 0.9, stated, true, yes_no=False)


def simulate(judge: Judge, rows: int, rule: Rule, trials: int, seed: int) -> tuple[float, float, float]:
    """The share of trials that miss the target, the share refused, and the mean coverage with a refusal as none."""
    rng = np.random.default_rng(seed)
    fits = (judge.fit(rng, rows, rule) for _ in range(trials))
    scores = [judge.score(fit) for fit in fits if isinstance(fit, Fit)]
    misses = sum(agreement < judge.target for agreement, _ in scores)
    return misses / trials, 1 - len(scores) / trials, sum(coverage for _, coverage in scores) / trials


def report_fits(judges: list[Judge], args: argparse.Namespace) -> None:
    print(f"\n{args.rows} fitting rows, min_coverage {args.min_coverage}, {args.trials} trials\n")
    print("| Judge | Target | Hindsight coverage | Misses | Refusals | Of hindsight | `None`: misses | Of hindsight |")
    print("|---" * 8 + "|")
    for judge in judges:
        best = judge.hindsight(args.min_coverage)
        cells = [judge.name, f"{judge.target:.2f}", f"{best:.0%}" if best else "none"]
        for assurance in (0.9, None):
            rule = Rule(judge.target, assurance, args.min_coverage, GRID, refine=True)
            misses, refusals, coverage = simulate(judge, args.rows, rule, args.trials, args.seed)
            cells += [f"{misses:.1%}", *([f"{refusals:.0%}"] if assurance else [])]
            cells.append(f"{coverage / best:.0%}" if best else "")
        print("| " + " | ".join(cells) + " |", flush=True)


def alarm_rate(rng: np.random.Generator, fields: int, drop: float, trials: int) -> float:
    """How often the baseline test fails on 300 rows, when the first field's agreement drops by `drop` from 0.9."""
    rows, names = [str(row) for row in range(300)], [str(field) for field in range(fields)]
    shape = (len(rows), fields)
    alarms = 0
    for _ in range(trials):
        # Each recording tosses a coin on 4% of the answers, so two recordings differ on 2%.
        settled, unsteady = rng.random(shape) < 0.88 / 0.96, rng.random(shape) < 0.04
        before, after = (np.where(unsteady, rng.random(shape) < 0.5, settled) for _ in range(2))
        after[rng.choice(np.flatnonzero(after[:, 0]), round(drop * len(rows)), replace=False), 0] = False
        old, new = (
            {row: dict(zip(names, right, strict=True)) for row, right in zip(rows, run.tolist(), strict=True)}
            for run in (before, after)
        )
        alarms += compare(old, new).regressed
    return alarms / trials


def report_baseline(args: argparse.Namespace) -> None:
    print(f"\nThe baseline test on 300 rows, {2 * args.trials} trials\n")
    print("| Fields | False alarms | A five-point drop in one field is caught |\n|---|---|---|")
    rng = np.random.default_rng(args.seed)
    for fields in (1, 3, 5):
        false_alarms, power = (alarm_rate(rng, fields, drop, 2 * args.trials) for drop in (0, 0.05))
        print(f"| {fields} | {false_alarms:.1%} | {power:.1%} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the folder that holds jev/")
    parser.add_argument("--rows", type=int, default=240, help="fitting rows in each trial")
    parser.add_argument("--min-coverage", type=float, default=0.5)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rng = np.random.default_rng(args.seed)
    report_fits([*real_judges(args.data), *synthetic_judges(rng), *hopeless_judges(rng)], args)
    report_baseline(args)


if __name__ == "__main__":
    main()
