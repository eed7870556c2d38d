"""Finding the parts of a long source that bear on a sentence."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, islice

from .outline import Part, outline
from .sentences import LONGEST_SENTENCE, words

_STEM = 5
"""Words that begin with the same so many letters count as one."""

_LEAST_GAIN = 0.25
"""How relevant a further sentence of evidence must be, beside the first."""

_NEIGHBOUR = 0.3
"""How much of a sentence's relevance passes to those beside it, which may say who its `he` or `it` is."""

_MOST_MATCHES = 1000
"""Counted for one claim. Past it the commonest words are left out, so that a longer source costs a claim no more."""

_MOST_TRIED = 50


class Source:
    """A source's sentences, each with what it leans on, indexed by their words."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._parts = list(outline(text, passages=True)) or [Part(text.strip()[:LONGEST_SENTENCE])]
        self._sentences = [part.statement() for part in self._parts]
        self._holders: defaultdict[str, list[int]] = defaultdict(list)
        for index, sentence in enumerate(self._sentences):
            for stem in _stems(sentence):
                self._holders[stem].append(index)

    def has(self, *wanted: str) -> bool:
        """Whether one sentence has all these words."""
        holders = sorted((self._holders.get(word[:_STEM], []) for word in wanted), key=len)
        if len(holders) < 2:
            return all(holders)
        stems = {word[:_STEM] for word in wanted}
        return any(stems <= _stems(self._sentences[index]) for index in holders[0][:_MOST_TRIED])

    def passages(self, claim: str, size: int, most: int | None = None) -> Iterator[str]:
        """The source in passages of at most `size` characters, or of one sentence, the most relevant first.

        A passage gathers sentences from anywhere, in their own order, since one claim may draw on several places.
        """
        if len(self._text) <= size:
            return iter([self._text])
        # They are chosen now, so that no claim's ranking is kept while the others are read.
        return map(self._joined, list(islice(self._gathered(claim, size), most)))

    def evidence(self, claim: str, size: int) -> str:
        """The few sentences that hold the claim's words between them, or a source of at most `size` characters whole.

        A small model is misled by whatever else is in a passage.
        """
        if len(self._text) <= size:
            return self._text
        chosen: list[int] = []
        wanted, least = _stems(claim), 0.0
        while scores := self._relevance(wanted):
            best = max(scores, key=lambda index: (scores[index], -index))
            if chosen and (scores[best] < least or len(self._joined([*chosen, best])) > size):
                break
            chosen.append(best)
            least = least or _LEAST_GAIN * scores[best]
            wanted -= _stems(self._sentences[best])
        return self._joined(chosen or [0])

    def _gathered(self, claim: str, size: int) -> Iterator[list[int]]:
        chosen: list[int] = []
        length = 0
        for index in self._ranked(claim):
            if chosen and length + len(self._sentences[index]) > size:
                yield chosen
                chosen, length = [], 0
            chosen.append(index)
            length += len(self._sentences[index]) + 1
        yield chosen

    def _ranked(self, claim: str) -> Iterator[int]:
        total, scores = len(self._sentences), self._relevance(_stems(claim))
        for index, score in list(scores.items()):
            scores[index - 1] += _NEIGHBOUR * score
            scores[index + 1] += _NEIGHBOUR * score
        yield from sorted(scores.keys() - {-1, total}, key=lambda index: (-scores[index], index))
        yield from (index for index in range(total) if index not in scores)

    def _relevance(self, stems: set[str]) -> defaultdict[int, float]:
        """Of each sentence that has any of the words. Rare words count most."""
        scores: defaultdict[int, float] = defaultdict(float)
        rarest = sorted((len(self._holders[stem]), stem) for stem in stems if stem in self._holders)
        fitting = sum(matches <= _MOST_MATCHES for matches in accumulate(count for count, _ in rarest))
        for stem in sorted(stem for _, stem in rarest[: max(fitting, 1)]):
            weight = math.log(1 + len(self._sentences) / len(self._holders[stem]))
            for index in self._holders[stem]:
                scores[index] += weight
        return scores

    def _joined(self, chosen: list[int]) -> str:
        said, previous = [], ""
        for part in map(self._parts.__getitem__, sorted(chosen)):
            ending = "." if (part.leans_on or part.introduces) and part.text[-1].isalnum() else ""
            said.append(part.statement(after=previous) + ending)
            previous = part.text
        return " ".join(said)


def _stems(text: str) -> set[str]:
    return {word[:_STEM] for word in words(text)}
