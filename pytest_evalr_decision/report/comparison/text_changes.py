"""The words that differ between two texts.

difflib alone is quadratic or worse, so it sees only short stretches. A long text is first pinned to the other at runs
of words that both have, as in patience diff.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from .pairing import Pairing

# Thai, Chinese and Japanese have no spaces, so each of their characters is a word.
_LETTERS = r"[^\W\u0e00-\u0e7f\u2e80-\u9fff]+"
_WORD = rf"(?:{_LETTERS}(?:['\u2019]{_LETTERS})*|\S)\s*|\s+"
_SHORT = 60
_RUN = 4
_CONTEXT = 60


class Piece(NamedTuple):
    """A stretch of both texts. The pieces of a side make up its text."""

    before: str
    after: str
    changed: bool


class Span(NamedTuple):
    """A stretch of one text, as it is shown."""

    text: str
    changed: bool


def changes(before: str, after: str) -> list[Piece]:
    """The two texts, cut into stretches that are alike and stretches that differ. White space is no difference."""
    sides = re.findall(_WORD, before), re.findall(_WORD, after)
    old, new = ([word.strip() for word in side] for side in sides)
    pieces, i, j = [], 0, 0
    for x, y, size in [*_runs(_matches(old, new)), (len(old), len(new), 0)]:
        # A word or two between changes is alike by chance, and marking around it is harder to read.
        last_words = (x + size, y + size) == (len(old), len(new)) and any(map(str.isalnum, old[x:]))
        if 0 < size < 3 and (x, y) != (i, j) and not last_words:
            continue
        pieces.append(Piece("".join(sides[0][i:x]), "".join(sides[1][j:y]), True))
        i, j = x + size, y + size
        pieces.append(Piece("".join(sides[0][x:i]), "".join(sides[1][y:j]), False))
    return [piece for piece in pieces if piece.before or piece.after]


def marked(before: str, after: str, length: int) -> tuple[list[Span], list[Span]]:
    """Each text in about so many characters. What did not change is shortened first, so that the changes show."""
    pieces = changes(before, after)
    context = length if max(len(before), len(after)) <= length else _CONTEXT if len(pieces) > 1 else length // 2
    old, new = [Span(p.before, p.changed) for p in pieces], [Span(p.after, p.changed) for p in pieces]
    return list(_shortened(old, length, context)), list(_shortened(new, length, context))


def _shortened(spans: Sequence[Span], room: int, context: int) -> Iterator[Span]:
    for text, changed in spans:
        if not changed and len(text) > 2 * context + 5:
            text = f"{text[:context]} ... {text[-context:]}"
        if len(text) > room + 5:
            yield from [Span(text[:room], changed)] if room > 0 else []
            yield Span(" ...", False)
            return
        yield from [Span(text, changed)] if text else []
        room -= len(text)


def _matches(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The places of the words that are alike, in order."""
    i = j = 0
    for x, y in _pins(old, new) if max(len(old), len(new)) > _SHORT else ():
        yield from ((i + a, j + b) for a, b in _between(old[i:x], new[j:y]))
        yield x, y
        i, j = x + 1, y + 1
    yield from ((i + a, j + b) for a, b in _between(old[i:], new[j:]))


def _between(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The common start and end and, if what lies between them is short, difflib's matches in that."""
    shorter = min(len(old), len(new))
    start = next((n for n in range(shorter) if old[n] != new[n]), shorter)
    end = next((n for n in range(shorter - start) if old[-1 - n] != new[-1 - n]), shorter - start)
    yield from ((n, n) for n in range(start))
    if shorter > start + end and max(len(old), len(new)) - start - end <= _SHORT:
        matcher = SequenceMatcher(None, old[start : len(old) - end], new[start : len(new) - end])
        for x, y, size in matcher.get_matching_blocks():
            yield from ((start + x + n, start + y + n) for n in range(size))
    yield from ((len(old) - n, len(new) - n) for n in range(end, 0, -1))


def _pins(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The longest chain, in order in both texts, of places where the same run of words starts."""
    runs = [list(enumerate(zip(*(side[n:] for n in range(_RUN)), strict=False))) for side in (old, new)]
    places = [(x, y) for (x, _), (y, _) in Pairing(*runs).by(lambda run: run[1]).pairs]
    ends: list[tuple[int, int]] = []
    previous = {}
    for place in places:
        at = bisect_left(ends, place)
        ends[at : at + 1] = [place]
        previous[place] = ends[at - 1] if at else None
    chain = ends[-1:]
    while chain and (earlier := previous[chain[-1]]):
        chain.append(earlier)
    return chain[::-1]


def _runs(matches: Iterator[tuple[int, int]]) -> Iterator[tuple[int, int, int]]:
    """Each run of neighbouring matches: where it starts in each text, and its length."""
    for _, group in groupby(enumerate(matches), key=lambda item: (item[1][0] - item[0], item[1][1] - item[0])):
        run = [place for _, place in group]
        yield *run[0], len(run)
