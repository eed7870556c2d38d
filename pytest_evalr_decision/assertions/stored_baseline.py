"""A baseline as it is stored: a line for each case."""

from collections.abc import Mapping
from itertools import cycle, islice
from typing import Any, NamedTuple, Self

from ..stats.scores import Case
from . import stored


class Baseline(NamedTuple):
    """The results of a run, to hold later runs to."""

    cases: Mapping[str, Case]
    judge: str | None = None
    """Its version and the model that answered, where the judge is not itself what is tested."""

    @classmethod
    def loads(cls, text: object) -> Self | None:
        """The baseline in a snapshot's text, or `None` if it is not a whole one."""
        if (document := stored.document("rows", text)) is None:
            return None
        try:
            cases = {name: _case(row, document["format"]) for name, row in document["rows"].items()}
        except (KeyError, TypeError, AttributeError, ValueError):
            return None
        return cls({name: case for name, case in cases.items() if case.scores}, document.get("judge"))

    def dumps(self) -> str:
        rows = {name: _row(self.cases[name]) for name in sorted(self.cases)}
        return stored.dumps("rows", rows, **({"judge": self.judge} if self.judge else {}))

    def reshaped(self, run: "Baseline") -> "Baseline":
        """With the run's cases, fields and tags, and any more samples that it has. No stored result changes."""
        cases = {
            name: _extended(self.cases.get(name, case), case)._replace(tags=sorted(case.tags))
            for name, case in run.cases.items()
        }
        return Baseline(cases, self.judge or run.judge)


def _row(case: Case) -> dict[str, Any]:
    row = {"passed": f"{sum(case.passes)}/{case.samples}", "scores": dict(sorted(case.scores.items()))}
    return row | {name: held for name, held in (("outputs", case.outputs), ("tags", sorted(case.tags))) if held}


def _case(row: dict[str, Any], format: int) -> Case:
    if format == 1:
        row = {"scores": {field: [passed] for field, passed in row.items()}}
    scores = row["scores"]
    if len(set(map(len, scores.values()))) > 1 or not all(s and min(s) >= 0 and max(s) <= 1 for s in scores.values()):
        raise ValueError(scores)
    return Case(scores, sorted(map(str, row.get("tags", ()))), row.get("outputs"))


def _extended(old: Case, new: Case) -> Case:
    # Format 1 has no probabilities. Where the results are the same, this run's fill them in.
    same = old.scores.keys() == new.scores.keys() and all(
        old.only([field]).passes == new.only([field]).passes for field in old.scores
    )
    if not old.scores.keys() & new.scores.keys() or (same and old.outputs is None):
        return new
    count, scores = max(old.samples, new.samples), {}
    for field, each in new.scores.items():
        kept = old.scores.get(field, [])
        scores[field] = [*kept, *islice(cycle(each), len(kept), count)]
    only_more_samples = new.samples > old.samples and scores == new.scores
    return Case(scores, outputs=new.outputs if only_more_samples else old.outputs)
