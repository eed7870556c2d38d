"""A run's results as scores, which mean the same under any thresholds."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple, TypeAlias

from ..common.rate_records import CaseResult

PASS_MARK = 0.7
_SURELY_WRONG = 0.2
_LOWEST, _HIGHEST = 0.005, 0.995

Score: TypeAlias = float | bool
"""How one field of one output did: a probability that passes from `PASS_MARK` or, without one, whether it passed."""


class Case(NamedTuple):
    """One case of a run, or one labelled row."""

    scores: Mapping[str, Sequence[Score]]
    """For each field, a score for each sample."""
    tags: Collection[str] = ()
    outputs: str | None = None
    """A hash of what was judged, if that is known."""

    @property
    def samples(self) -> int:
        return len(next(iter(self.scores.values())))

    @property
    def passes(self) -> list[bool]:
        """Whether each sample passed in every field."""
        return [score >= PASS_MARK for score in worst(self.scores.values())]

    def only(self, fields: Iterable[str]) -> "Case":
        return self._replace(scores={field: self.scores[field] for field in fields})


def recorded_case(case: CaseResult) -> Case:
    """A case of a gate's record, such as a JSON report holds."""
    samples = [sample["scores"] for sample in case["samples"]]
    return Case({field: [sample[field] for sample in samples] for field in samples[0]}, case["tags"], case["outputs"])


def score(probability: float | None, passes_from: float, *, passed: bool) -> Score:
    """The probability of the expected answer, with its odds scaled so that `passes_from` becomes `PASS_MARK`."""
    if probability is None:
        return passed
    moved = round(expit(logit(probability) - logit(passes_from) + logit(PASS_MARK)), 3)
    return min(max(moved, PASS_MARK), _HIGHEST) if passed else max(min(moved, PASS_MARK - 0.001), _LOWEST)


def worst(fields: Iterable[Sequence[Score]]) -> list[Score]:
    """Each sample's lowest score in any field."""
    return list(map(min, zip(*fields, strict=True)))


def passing(scores: Sequence[Score]) -> float:
    """The share of the scores that pass."""
    return sum(map(PASS_MARK.__le__, scores)) / len(scores)


def credit(score: float) -> float:
    """What a score is worth, from 0 to 1. How sure a sure answer is says nothing about the output."""
    return min(max((score - _SURELY_WRONG) / (PASS_MARK - _SURELY_WRONG), 0.0), 1.0)


def has_probabilities(scores: Iterable[Score]) -> bool:
    return bool not in map(type, scores)


def pass_rate(cases: Iterable[Case]) -> float:
    """The mean over the cases of the share of their samples that passed."""
    return fmean([passing(worst(case.scores.values())) for case in cases])


def rates_by_field(cases: Iterable[Case]) -> dict[str, float]:
    """Each field's pass rate in the cases that have it, worst first."""
    return _rates((field, scores) for case in cases for field, scores in case.scores.items())


def rates_by_tag(cases: Iterable[Case]) -> dict[str, float]:
    """The pass rate of each tag's cases, worst first."""
    return _rates((tag, worst(case.scores.values())) for case in cases for tag in case.tags)


def _rates(members: Iterable[tuple[str, Sequence[Score]]]) -> dict[str, float]:
    groups: dict[str, list[float]] = {}
    for name, scores in members:
        groups.setdefault(name, []).append(passing(scores))
    return {name: rate for rate, name in sorted((fmean(shares), name) for name, shares in groups.items())}


def logit(probability: float) -> float:
    probability = min(max(probability, 1e-6), 1 - 1e-6)
    return math.log(probability / (1 - probability))


def expit(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))
