"""Cutting prose into sentences."""

import re

_END = re.compile(
    r"""(?<![.!?])[.!?]++["'\u201d\u2019)\]*]*+(?=\s)   # Stops, with the quotes and brackets that they are in.
    | [\u3002\uff01\uff1f\n]""",
    re.VERBOSE,
)
_ABBREVIATION = re.compile(
    r"(?:(?<![\w'\u2019])[^\W\d]|\b(?:mrs?|ms|dr|prof|st|jr|sr|vs|inc|ltd|co|approx|gen|gov|sen|rep|lt|col|sgt|mt"
    r"|jan|feb|aug|sept?|oct|nov|dec)|^\s*\d\d?)\.$",
    re.IGNORECASE | re.MULTILINE,
)
BULLET = re.compile(r"^(?:[-*+\u2022>]|#+|\d\d?[.)])\s+")
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")
"""Chinese and Japanese have no spaces, so there each character counts as one."""

FEWEST_WORDS = 3
LONGEST_SENTENCE = 400
"""In characters."""


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def sentences(text: str, longest: int, fewest: int = FEWEST_WORDS) -> list[str]:
    """The text's sentences, with no word left out. One of over `longest` characters is cut between words.

    What says nothing by itself, such as `Sure!` or a line that ends in a colon, stays with the sentence after it.
    """
    spans: list[tuple[int, int]] = []
    start = checked = count = 0
    for stop in _END.finditer(text):
        end = stop.end()
        count += len(words(text[checked:end]))
        checked, ending = end, text[max(start, end - 12) : end]
        if count >= fewest and not (ending.rstrip("* \r\n").endswith(":") or _is_abbreviation(text, end)):
            spans.append((start, end))
            start, count = end, 0
    if spans and count + len(words(text[checked:])) < fewest:
        start = spans.pop()[0]
    whole = (BULLET.sub("", text[first:last].strip()) for first, last in [*spans, (start, len(text))])
    piece = re.compile(rf"\S.{{0,{longest - 1}}}(?!\S)|\S{{{longest}}}", re.DOTALL)
    return [part.rstrip() for each in whole for part in piece.findall(each)]


def _is_abbreviation(text: str, end: int) -> bool:
    return text[end - 1] == "." and _ABBREVIATION.search(text, max(end - 8, 0), end) is not None
