"""Simulate the whole workflow, of labels in, calibrate and gate: `python -m benchmarks.calibration [TABLE...]`.

Each trial draws labels from a judge's population, with replacement, and takes the product's own decisions on them
under the default settings. The thresholds are then scored on the whole population, so a miss is exact.
"""

import argparse
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pytest_evalr_decision.calibration.goal import CalibrationGoal
from pytest_evalr_decision.calibration.optimizer import rule_of
from pytest_evalr_decision.labels.picking import pick
from pytest_evalr_decision.schema.thresholds import FOLDS
from pytest_evalr_decision.stats.fit import Answers, Fit, Rule, cross_fit, fit
from pytest_evalr_decision.stats.metrics import FieldMetrics, field_metrics
from pytest_evalr_decision.stats.requirements import Demand, Measured, requirements
from pytest_evalr_decision.stats.shortfall import shortfall

from .simulated_judges import Judge, decide, rare_bad_judges, real_judges, short_judges, tuning_judges, unseen_judges

DEFAULTS = rule_of(CalibrationGoal())
SHORT = {0.85: 1.25, 0.87: 1.35, 0.89: 1.46}
"""For each best agreement, the gap in evidence that gives it."""


class Trial(NamedTuple):
    fit: Fit | None
    green: bool


def calibrate_and_gate(answers: Answers, rule: Rule) -> Trial:
    """What `pytest --evalr-calibrate` and `assert_agreement` decide."""
    if (found := fit(answers, rule)) is None:
        return Trial(None, False)
    in_use = _metrics(answers, *decide(answers.probabilities, found))
    # The cross-fitted figures are only shown, under any assurance but None. `figures` has their own table.
    demand = Demand(rule.target, rule.min_coverage, rule.max_missed)
    return Trial(found, all(each.passed for each in requirements(Measured(in_use, rule, in_use), demand)))


def cross_fitted(answers: Answers, rule: Rule, folds: Any) -> FieldMetrics:
    """The figures that are shown."""
    decided = np.array([decide(answers.probabilities, each) for each in cross_fit(answers, folds, rule)])
    return _metrics(answers, *decided[folds, :, np.arange(len(folds))].T)


def _metrics(answers: Answers, yes: Any, sure: Any) -> FieldMetrics:
    none = [None] * len(yes)
    if answers.kind == "yes_no":
        return field_metrics("", "binary", answers.labels.tolist(), yes.tolist(), none, sure.tolist())
    labels = np.arange(len(yes)) % 10
    given = np.where(answers.labels, labels, -1)
    return field_metrics("", "categorical", labels.tolist(), given.tolist(), none, sure.tolist())


class Simulation:
    def __init__(self, args: argparse.Namespace) -> None:
        self.trials, self.sizes, self.rng = args.trials, args.labels, np.random.default_rng(args.seed)
        self.tuning = [*real_judges(args.data), *tuning_judges(self.rng)]
        self.unseen = list(unseen_judges(self.rng))
        self.short = {best: list(short_judges(self.rng, best, gap)) for best, gap in SHORT.items()}
        self.rare_bad = list(rare_bad_judges(self.rng))

    def draws(self, judge: Judge, labels: int, share: float = 1) -> list[Answers]:
        return [judge.draw(self.rng, labels) for _ in range(round(self.trials * share))]

    def workflow(self) -> None:
        """Good judges: red, fits that miss (of all trials, of accepted fits), and coverage as a share of hindsight."""
        titles, means = ("Red", "Misses", "Of accepted", "Coverage"), []
        for labels in self.sizes:
            _head(f"{labels} labels", "Target", "Hindsight", *titles)
            rows = []
            for judge in (*self.tuning, *self.unseen):
                rows.append(_outcomes(judge, self.draws(judge, labels)))
                _row(judge.name, f"{judge.target:.2f}", judge.hindsight, *rows[-1])
            _row("**Mean of those that the rule was tuned on**", "", "", *np.mean(rows[: len(self.tuning)], axis=0))
            _row("**Mean of the others**", "", "", *np.mean(rows[len(self.tuning) :], axis=0))
            means.append([*np.mean(rows, axis=0), np.mean(self.green(0.85, labels))])
        _head("Labels", *titles, "A judge five points short is green")
        for labels, mean in zip(self.sizes, means, strict=True):
            _row(str(labels), *mean)

    def near(self) -> None:
        """How often a judge that falls only a little short of 0.9 is green."""
        _head("Best agreement", "Labels", *(judge.name for judge in self.short[0.85]), "Mean")
        for best in (0.87, 0.89):
            for labels in self.sizes:
                green = self.green(best, labels)
                _row(str(best), str(labels), *green, np.mean(green))

    def green(self, best: float, labels: int) -> list[float]:
        return [1 - _outcomes(judge, self.draws(judge, labels))[0] for judge in self.short[best]]

    def rare(self) -> None:
        """A tenth of the outputs bad, at 300 labels. The last two are means over the green runs."""
        _head("Judge", "max_missed", "Green", "Green, and over 30% of bad pass", "Bad that pass", "Good that pass")
        for judge in self.rare_bad:
            for cap in (0.3, None):
                trials = [
                    calibrate_and_gate(each, replace(DEFAULTS, max_missed=cap)) for each in self.draws(judge, 300)
                ]
                passes = np.array([judge.passes(trial.fit) for trial in trials if trial.fit and trial.green])
                leaks = (passes[:, 0] > 0.3).sum()
                _row(judge.name, str(cap), len(passes) / len(trials), leaks / len(trials), *passes.mean(axis=0))

    def queue(self) -> None:
        """The top 300 rows of the queue of 1,000 outputs, and 300 drawn at random."""
        _head("Labels", "Red", "Misses", "Of accepted", "Coverage")
        queued = [_outcomes(judge, [self.queued(judge) for _ in range(self.trials // 2)]) for judge in self.tuning]
        _row("queue", *np.mean(queued, axis=0))
        _row("random", *np.mean([_outcomes(judge, self.draws(judge, 300, 0.5)) for judge in self.tuning], axis=0))

    def queued(self, judge: Judge) -> Answers:
        outputs = {f"{self.rng.random()}": row for row in self.rng.integers(len(judge.stated), size=1000)}
        field = {"name": "good", "kind": "yes_no", "options": [True, False]}
        records: list[Any] = [{"kind": "judge", "judge": "", "version": "", "input_fields": None, "fields": [field]}]
        for text, row in outputs.items():
            confidence = max(judge.stated[row], 1 - judge.stated[row]) if judge.yes_no else judge.stated[row]
            answer = {"name": "good", "confidence": confidence, "bar": 0.7, "probabilities": []}
            records.append(
                {"kind": "judgement", "judge": "", "version": "", "key": text, "input": text, "answers": [answer]}
            )
        (queue,) = pick(records)
        return judge.label(self.rng, np.array([outputs[output.cells["input"]] for output in queue.outputs[:300]]))

    def figures(self) -> None:
        """The agreement that is shown less the true one, in points, and how often its 95% interval holds the truth."""
        _head("Labels", "On the fitting rows", "Cross-fitted", "Interval holds")
        for labels in self.sizes:
            found = []
            for judge in (*self.tuning, *self.unseen):
                rule = replace(DEFAULTS, target=judge.target)
                for answers in self.draws(judge, labels, 0.2):
                    if thresholds := fit(answers, rule):
                        true, shown = judge.score(thresholds)[0], cross_fitted(answers, rule, np.arange(labels) % FOLDS)
                        seen = _metrics(answers, *decide(answers.probabilities, thresholds)).agreement
                        low, high = shown.interval or (0, 0)
                        found.append(((seen or 0) - true, (shown.agreement or 0) - true, low <= true <= high))
            fitting, crossed, holds = np.mean(found, axis=0)
            _row(str(labels), f"{100 * fitting:+.1f}", f"{100 * crossed:+.1f}", holds)

    def advice(self) -> None:
        """What refused judges are told at 100 and 200 labels, and how often labelling that many more gives a fit."""
        _head("Judges", "Refusals", "Told that more will not help", "Given a number", "Its median", "It was enough")
        for name, judges in (("good", [*self.tuning, *self.unseen]), ("five points short", self.short[0.85])):
            ruled_out, numbers, enough = [], [], []
            for judge in judges:
                rule = replace(DEFAULTS, target=judge.target)
                for answers in (*self.draws(judge, 100, 0.2), *self.draws(judge, 200, 0.2)):
                    if fit(answers, rule):
                        continue
                    short = shortfall(answers, rule)
                    ruled_out.append(short.ruled_out)
                    if short.more_rows:
                        more = judge.draw(self.rng, short.more_rows)
                        stated, labels = (np.append(answers[at], more[at]) for at in (1, 2))  # type: ignore[arg-type]
                        numbers.append(short.more_rows)
                        enough.append(bool(fit(answers._replace(probabilities=stated, labels=labels), rule)))
            given = len(numbers) / len(ruled_out)
            _row(name, str(len(ruled_out)), np.mean(ruled_out), given, f"{np.median(numbers):.0f}", np.mean(enough))


def _outcomes(judge: Judge, draws: Iterable[Answers]) -> list[float]:
    """The shares of red runs, of misses, of misses among accepted fits, and of hindsight's coverage (red: 0)."""
    trials = [calibrate_and_gate(answers, replace(DEFAULTS, target=judge.target)) for answers in draws]
    scores = [(*judge.score(trial.fit), trial.green) for trial in trials if trial.fit]
    misses = sum(agreement < judge.target for agreement, _, _ in scores)
    covered = sum(coverage for _, coverage, green in scores if green) / len(trials)
    red = 1 - sum(trial.green for trial in trials) / len(trials)
    return [red, misses / len(trials), misses / max(len(scores), 1), covered / (judge.hindsight or 1)]


def _head(*titles: str) -> None:
    print(f"\n| {' | '.join(titles)} |\n{'|---' * len(titles)}|")


def _row(*cells: Any) -> None:
    print(f"| {' | '.join(cell if isinstance(cell, str) else f'{cell:.1%}' for cell in cells)} |", flush=True)


TABLES: dict[str, Callable[[Simulation], None]] = {
    table.__name__: table
    for table in (
        Simulation.workflow,
        Simulation.near,
        Simulation.rare,
        Simulation.queue,
        Simulation.figures,
        Simulation.advice,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(TABLES))
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the folder that holds jev/")
    parser.add_argument("--labels", type=int, nargs="+", default=[100, 200, 500], help="labelled rows in each trial")
    parser.add_argument("--trials", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if unknown := set(args.tables) - set(TABLES):
        parser.error(f"no such table: {', '.join(unknown)}")
    for name in args.tables or TABLES:
        print(f"\n{TABLES[name].__doc__}")
        TABLES[name](Simulation(args))


if __name__ == "__main__":
    main()
