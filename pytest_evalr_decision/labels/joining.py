"""The rows of several files as one set of examples."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel

from ..common.errors import InvalidLabels
from ..common.text import printable
from .example import Example, read_example
from .faults import cited
from .identity import QUEUE_ID
from .people import Votes

_Rows = list[Example[Any, Any]]


def joined(files: Sequence[_Rows], verdict_type: type[BaseModel]) -> _Rows:
    """One example for each row, with the votes of every file that has it.

    Rows are the same if their inputs are. Only where a file has an input twice do their ids tell which is which.
    """
    by_input: dict[str, dict[int, _Rows]] = {}
    for number, examples in enumerate(files):
        for example in examples:
            by_input.setdefault(example.input_key, {}).setdefault(number, []).append(example)
    rows: dict[tuple[str, str], _Rows] = {}
    for key, by_file in by_input.items():
        same = [example for twins in by_file.values() for example in twins]
        if len(same) == len(by_file):
            rows[key, ""] = same
            continue
        # A queue has each input once, and so speaks for every row that has it.
        queued = [example for example in same if QUEUE_ID.fullmatch(example.id)]
        own = [example for example in same if not QUEUE_ID.fullmatch(example.id)]
        for example in own or queued:
            rows.setdefault((key, example.id), []).append(example)
        for id in dict.fromkeys(example.id for example in own):
            rows[key, id] += queued
    by_id: dict[str, Example[Any, Any]] = {}
    for example in (_one(key, same, verdict_type) for (key, _), same in rows.items()):
        if (other := by_id.setdefault(example.id, example)) is not example:
            raise InvalidLabels(
                printable(
                    f"The id {cited(example.id)} has one input at {other.place}, and another at {example.place}. If "
                    "they are one row, make its text the same in both. If each file numbers its own rows, give "
                    "Dataset.load columns={'id': None}."
                )
            )
    return list(by_id.values())


def _one(key: str, same: _Rows, verdict_type: type[BaseModel]) -> Example[Any, Any]:
    # A row keeps the id that its people gave it, and so its side of the split, when a copy with a made-up id joins it.
    first = min(same, key=lambda example: example.id == key or bool(QUEUE_ID.fullmatch(example.id)))
    return by_majority(first, same, verdict_type)


def by_majority(first: Example[Any, Any], same: _Rows, verdict_type: type[BaseModel]) -> Example[Any, Any]:
    """`first`, with the votes of all these examples of its input, which include it."""
    if len(same) == 1:
        return first
    votes: Votes = {}
    for example in same:
        for name, said in example.votes.items():
            votes[name] = (*votes.get(name, ()), *said)
    rest = {name: getattr(first, name) for name in ("reference", "trace_id", "metadata")}
    return read_example(first.id, first.input, first.input_key, verdict_type, votes, first.place, rest)
