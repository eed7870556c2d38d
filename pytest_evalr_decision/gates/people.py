"""How well the people who made the labels agree with each other: about the most that a judge can be asked to."""

from itertools import combinations
from typing import Any

from ..common.records import PeopleResult
from ..labels.dataset import Dataset
from ..schema.fields import VerdictField
from ..stats.metrics import field_metrics


def people_result(field: VerdictField, dataset: Dataset[Any, Any]) -> PeopleResult | None:
    """Their figures over the rows that several labelled, if there are any, with every pair of people pooled.

    Only as many people count as each such row has. A third who is asked only where two differ would make them look
    worse than they are.
    """
    examples = [example for example in dataset.fair_sample() if len(example.votes.get(field.name, ())) > 1]
    if not examples or field.scale is None:
        return None
    votes = [example.votes[field.name] for example in examples]
    people = min(map(len, votes))
    first, second = zip(*(pair for said in votes for pair in combinations(said[:people], 2)), strict=True)
    span = None if field.upper is None or field.lower is None else field.upper - field.lower
    metrics = field_metrics(field.name, field.scale, first, second, [None] * len(first), [True] * len(first), span=span)
    ties = sum(field.name in example.ties for example in examples)
    return {"rows": len(votes), "agreement": metrics.agreement or 0.0, "kappa": metrics.kappa, "ties": ties}
