"""A text's sentences, each with the headings, table header or earlier sentence that it leans on."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise, zip_longest
from typing import NamedTuple

from .sentences import BULLET, FEWEST_WORDS, LONGEST_SENTENCE, sentences, words

LONGEST_CONTEXT = 160
_MOST_CONTEXTS = 4
_BOLD_HEADING, _PARAGRAPH, _ITEM = 7, 8, 9
"""How deep a line lies. Markdown's own headings are 1 to 6, and a nested item is deeper still."""

_WRAPPED = re.compile(r" ?\r?\n(?=[a-z])(?<=.{40}[\w, \r]\n)")
_RULE = re.compile(r"(?=.*\|)(?=.*-)[-:| ]+")
_PRONOUN = re.compile(
    r"^\W*(?:th(?:is|at|ese|ose)|both|each|the (?:former|latter|same))\b|\b(?:it|them)\W*$"
    r"|\bth(?:is|ese|ose)\b(?! (?:year|month|week|season|morning))"
    r"|^\W*(?:also|includes|costs|takes|comes|has|offers|provides)\b"
    r"|^(?:[^,]{1,40},)?\W*(?:(?!sa(?:id|ys?)\b)\w+\W+){0,2}(?:its?|he|his|she|her|they|their)\b",
    re.IGNORECASE,
)


class Part(NamedTuple):
    """A sentence, a heading or a cell."""

    text: str
    leans_on: tuple[str, ...] = ()
    introduces: bool = False
    """Whether what follows lies under it."""
    row: str = ""
    """A cell's row, as it was written."""

    def statement(self, after: str = "") -> str:
        """With what it leans on, unless that is the sentence that it is put `after`."""
        context = () if self.leans_on[-1:] == (after,) and after.endswith(".") else self.leans_on
        openings = (re.sub(r"\*\*|__", "", sentences(each, LONGEST_CONTEXT)[0]) for each in context)
        return " ".join([*(f"{each}:" if each[-1:].isalnum() else each for each in openings), self.text])


def outline(
    text: str, trim: Callable[[str], str] = str, topic: Callable[[str], str] = str, *, passages: bool = False
) -> Iterator[Part]:
    """In order.

    Where `trim` leaves nothing of a sentence, later ones may still lean on its `topic`. Lines that may be `passages`
    from different places do not lean on each other's sentences.
    """
    over: list[tuple[int, str]] = []
    subject: list[str] = []
    for (depth, line, header), (next_depth, _, table) in pairwise([*_lines(text), (0, "", [])]):
        while over and over[-1][0] >= depth:
            over.pop()
        labels, listed = [label for _, label in over[-_MOST_CONTEXTS:]], BULLET.match(line)
        if header:
            yield from (Part(cell, _last([*labels, *names]), row=line) for names, cell in _cells(header, line))
            continue
        said = sentences(line, LONGEST_SENTENCE)
        for index, sentence in enumerate(said):
            if index == 1 and not listed:  # A lead-in to a paragraph belongs to its first sentence.
                labels = [label for level, label in over[-_MOST_CONTEXTS:] if level < _PARAGRAPH]
            introduces = next_depth > depth and index == len(said) - 1 and not (table and sentence.endswith("."))
            if kept := trim(sentence):
                leans = (index and listed) or _leans(kept, subject, alone=not (labels or introduces))
                yield Part(kept, _last([*labels, *subject] if leans else labels), introduces)
                subject = subject if leans and subject else [kept]
            elif kept := topic(sentence):
                subject = [kept]
            if introduces and kept:
                over += [(depth, each) for each in _last([*subject, kept])]
                subject = []
        subject = [] if passages or (listed and labels) else subject


def _last(context: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(context))[-_MOST_CONTEXTS:]


def _lines(whole: str) -> Iterator[tuple[int, str, list[str]]]:
    """Each line that says something, after its depth, and before its table's header if it is a row."""
    header: list[str] = []
    introduced = False
    for line, following in pairwise([*_WRAPPED.sub(" ", whole).expandtabs(4).splitlines(), ""]):
        text = line.strip()
        header = header if "|" in text else []
        if "|" in text and _RULE.fullmatch(following) and not header:
            header = _row(text)
        elif words(text):
            indent, bullet = len(line) - len(line.lstrip()), BULLET.match(text)
            if bullet and text.startswith("#"):
                depth = len(bullet[0].strip())
            elif bullet or header or indent > 1:
                depth = _ITEM + 2 * indent + (not text[0].isdigit())
            elif re.fullmatch(r"(\*\*|__)[^*_]*[\w:)?]\1:?", text):
                depth = _BOLD_HEADING
            else:
                depth = _PARAGRAPH
            leads = text.rstrip("*_").endswith(":") or (len(words(text)) < FEWEST_WORDS and not text.endswith(","))
            yield _ITEM if introduced and depth == _PARAGRAPH and not leads else depth, text, header
            introduced = leads and depth == _PARAGRAPH


def _row(line: str) -> list[str]:
    return [cell.strip(" *") for cell in re.split(r"(?<!\\)\|", line.strip().removeprefix("|").removesuffix("|"))]


def _cells(header: list[str], line: str) -> list[tuple[list[str], str]]:
    """Each cell under its column's name, after the first cell, which says what the row is about."""
    pairs = zip_longest(header, _row(line), fillvalue="")
    cells = [(name, part) for name, cell in pairs for part in sentences(cell, LONGEST_SENTENCE)]
    about = [": ".join(filter(None, cell))[: LONGEST_CONTEXT - 1] + "," for cell in cells[:1]]
    named = [([*about[:index], *filter(None, [name])], cell) for index, (name, cell) in enumerate(cells)]
    return named[1:] or named


def _leans(text: str, subject: list[str], *, alone: bool) -> bool:
    """Whether it has a pronoun, says `The plan` after `The Basic plan`, or is too short to be read alone."""
    said = words(text)
    if _PRONOUN.search(text) or (alone and len(said) < FEWEST_WORDS):
        return True
    earlier = pairwise(words(" ".join(subject)))
    return said[:1] == ["the"] and any([noun] == said[1:2] and word not in ("the", "a", "an") for word, noun in earlier)
