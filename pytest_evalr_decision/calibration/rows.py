"""Judging the labelled rows of a dataset."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ..common.errors import HandOff, NotJudged
from ..common.text import excerpt, listed
from ..judges.judge import AnswerSource, Judge
from ..judges.judgement import Judgement
from ..labels.dataset import Example
from ..schema.verdict import Verdict


class Row(NamedTuple):
    """A labelled example and what became of it."""

    example: Example[Any, Any]
    labels: Mapping[str, Any]
    judgement: Judgement

    @property
    def verdict(self) -> Verdict[Any] | None:
        return self.judgement.verdict

    @property
    def error(self) -> Exception | None:
        """Why there is no verdict, unless that is because the input was handed off."""
        return None if isinstance(self.judgement.error, HandOff) else self.judgement.error

    def reread_by(self, judge: Judge[Any]) -> "Row":
        """The same answers under that judge's thresholds."""
        return self._replace(judgement=judge.reread(self.judgement))


async def judge_rows(
    judge: Judge[Any],
    examples: Iterable[Example[Any, Any]],
    *,
    blocking: bool,
    source: AnswerSource | None = None,
    limit: int | None = None,
) -> list[Row]:
    """Judge every example that has a label."""
    labelled = [(example, labels) for example in examples if (labels := example.labels)]
    inputs = [example.input for example, _ in labelled]
    judgements = await judge.run(inputs, blocking=blocking, source=source, limit=limit)
    return [Row(*given, judgement) for given, judgement in zip(labelled, judgements, strict=True)]


def cause_of(error: Exception) -> str:
    return error.cause if isinstance(error, NotJudged) else str(error)


def failures(errors: Iterable[tuple[str, Exception]]) -> list[str]:
    """A line for each cause, with how many places it struck and the first of them."""
    places: defaultdict[str, list[str]] = defaultdict(list)
    for place, error in errors:
        places[cause_of(error)].append(place)
    common = Counter({cause: len(found) for cause, found in places.items()}).most_common(5)
    return [f"  {count:,} x {excerpt(cause, 600)} ({listed(places[cause], 3)})" for cause, count in common]
