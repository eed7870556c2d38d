"""Judges as populations of rows, so that what a fit does on new data is known exactly."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.special import expit  # type: ignore[import-untyped, unused-ignore]

from pytest_evalr_decision.stats.bounds import Floats, Mask
from pytest_evalr_decision.stats.fit import Answers, Fit

POPULATION = 20_000


def decide(stated: Floats, fit: Fit) -> tuple[Mask, Mask]:
    """Which rows the thresholds answer yes to, and which they are sure of. Every answer to a choice counts as a yes."""
    yes = stated >= (fit.yes_threshold or 0)
    return yes, np.where(yes, stated, (1 - stated).round(12)) >= (fit.bar or 0)


@dataclass(frozen=True)
class Judge:
    """Each row's stated probability, and its true chance: of yes for a yes-or-no field, else of being right."""

    name: str
    target: float
    stated: Floats
    true: Floats
    yes_no: bool = True

    def label(self, rng: np.random.Generator, rows: "np.typing.NDArray[np.int64]") -> Answers:
        labels = rng.random(len(rows)) < self.true[rows]
        if self.yes_no:
            return Answers("yes_no", self.stated[rows], labels, Fit(0.5, 0.7))
        return Answers("choice", self.stated[rows], labels, Fit(None, 0.7))

    def draw(self, rng: np.random.Generator, labels: int) -> Answers:
        return self.label(rng, rng.integers(len(self.stated), size=labels))

    def score(self, fit: Fit) -> tuple[float, float]:
        """The agreement and coverage on the population."""
        yes, sure = decide(self.stated, fit)
        return float(np.where(yes, self.true, 1 - self.true)[sure].mean()), float(sure.mean())

    def passes(self, fit: Fit) -> tuple[float, float]:
        """The shares of the bad outputs, and of the good, that are a sure yes."""
        passed = np.logical_and(*decide(self.stated, fit))
        return float(np.average(passed, weights=1 - self.true)), float(np.average(passed, weights=self.true))

    @cached_property
    def hindsight(self) -> float:
        """The most coverage of any thresholds that reach the target on the population."""
        _, group = np.unique(self.stated, return_inverse=True)
        rows, true = (np.append(0, np.bincount(group, weights).cumsum()) for weights in (None, self.true))
        best = 0.0
        for low in range(len(rows) if self.yes_no else 1):
            kept = rows[low] + rows[-1] - rows[low:]
            right = rows[low] - true[low] + true[-1] - true[low:]
            best = max(best, kept[right >= self.target * kept].max(initial=0) / rows[-1])
        return best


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


def _odds(rng: np.random.Generator, yes: float, gap: float) -> Floats:
    """The true log odds of a judge that sees evidence `gap` standard deviations apart for yes and for no."""
    evidence = rng.normal(np.where(rng.random(POPULATION) < yes, gap / 2, -gap / 2))
    return np.asarray(gap * evidence + np.log(yes / (1 - yes)))


def _distorted(name: str, target: float, odds: Floats, *, scale: float = 1, lean: float = 0) -> Judge:
    return Judge(name, target, expit(scale * odds + lean).round(4), expit(odds))


def tuning_judges(rng: np.random.Generator) -> Iterator[Judge]:
    """The judges that the rule's constants were chosen on, with the real ones."""
    yield _distorted("calibrated", 0.9, _odds(rng, 0.5, 2))
    yield _distorted("overconfident", 0.9, _odds(rng, 0.5, 2), scale=3)
    yield _distorted("leans to yes", 0.9, _odds(rng, 0.5, 2), lean=2)
    yield _distorted("8% yes", 0.97, _odds(rng, 0.08, 2.2), lean=1)
    yield _distorted("weak", 0.9, _odds(rng, 0.5, 1.65), scale=2)


def unseen_judges(rng: np.random.Generator) -> Iterator[Judge]:
    """Judges of other shapes, which no constant was chosen on."""
    odds = _odds(rng, 0.5, 2.6)
    yield Judge("3% of labels wrong", 0.9, expit(2 * odds).round(2), 0.03 + 0.94 * expit(odds))
    odds = _odds(rng, 0.6, 2.4)
    yield Judge("five votes", 0.9, rng.binomial(5, expit(1.5 * odds)) / 5, expit(odds))
    odds = _odds(rng, 0.7, 2.1)
    yield Judge("sharp on no, soft on yes", 0.9, expit(np.where(odds < 0, 3, 0.5) * odds - 1).round(3), expit(odds))
    odds, guesses = _odds(rng, 0.4, 3.2), rng.random(POPULATION) < 0.1
    yield Judge("guesses a tenth boldly", 0.9, expit(odds).round(2), np.where(guesses, 0.4, expit(odds)))
    yield _distorted("modest target", 0.8, _odds(rng, 0.5, 1.4), scale=0.5, lean=0.5)
    stated = rng.beta(4, 0.6, POPULATION).round(2)
    yield Judge("an overconfident choice", 0.9, stated, 0.99 * stated**1.5, yes_no=False)


def short_judges(rng: np.random.Generator, agreement: float, gap: float) -> Iterator[Judge]:
    """Judges whose best agreement on half the rows or more is this, under a target of 0.9."""
    yield _distorted("graded", 0.9, _odds(rng, 0.5, gap))
    stated = expit(abs(rng.normal(0, 4, POPULATION))).round(2)
    yield Judge("flat", 0.9, stated, np.full(POPULATION, agreement), yes_no=False)
    yield Judge("stepped", 0.9, stated, np.where(stated > 0.87, agreement, 0.55), yes_no=False)


def rare_bad_judges(rng: np.random.Generator) -> Iterator[Judge]:
    """Judges of outputs a tenth of which are bad. They answer as if half were."""
    for name, gap in (("soft", 1.5), ("middling", 2), ("sharp", 3)):
        yield _distorted(name, 0.9, _odds(rng, 0.9, gap), lean=-np.log(9))
