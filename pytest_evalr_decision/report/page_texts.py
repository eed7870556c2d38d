"""The judged texts as the page's script reads them: as they are or, when they are large, packed.

Long inputs mostly repeat a prompt or a source, and further apart than a browser's deflate can see. So each sentence is
held once, and is referred to by number from then on.
"""

import base64
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..common.passages import gist_parts
from ..common.text import compact_json, one_line
from .result import Judgement

MOST_PLAIN = 2_000_000
"""Characters of text, above which it is packed."""
MOST_PACKED = 10_000_000
"""Bytes of packed text that a page holds."""

_BLOCK = 1_000_000
_GIST = 800
_SENTENCE = re.compile(r"(?s).{40}[^\n.。]*.?|.+")

_Text = list[str] | None
"""Headings and values in turn."""


def texts_json(judgements: Sequence[Judgement], whole_page: str) -> list[str]:
    """The texts for the page and then, if the last of them had to be shortened, for the page that has them whole."""
    if sum(len(judgement.text or "") for judgement in judgements) <= MOST_PLAIN:
        return [one_line(compact_json({"plain": list(map(_text, judgements))}))]
    blocks = list(_blocks(map(_text, judgements)))
    whole = compact_json({"packed": [block for _, block in blocks]})
    if len(whole) <= MOST_PACKED:
        return [whole]
    kept, count, room = [], 0, MOST_PACKED
    for texts, block in blocks:
        if (room := room - len(block)) < 0:
            break
        kept.append(block)
        count += texts
    rest = judgements[count:]
    shortened = [index for index, judgement in enumerate(rest, count) if len(judgement.text or "") > _GIST]
    kept.append(_packed([_gist(each) if len(each.text or "") > _GIST else _text(each) for each in rest]))
    return [compact_json({"packed": kept, "shortened": shortened, "whole": whole_page}), whole]


def _text(judgement: Judgement) -> _Text:
    if (text := judgement.text) is None:
        return None
    pieces: list[str] = []
    position = 0
    for name, start, end in judgement.sections or judgement.turns:
        pieces += (text[position:start].strip().removeprefix("## ") if judgement.sections else name, text[start:end])
        position = end
    return pieces or ["", text]


def _gist(judgement: Judgement) -> _Text:
    return [piece for part in gist_parts(*judgement.parts(), _GIST) for piece in part]


def _blocks(texts: Iterable[_Text]) -> Iterator[tuple[int, str]]:
    """How many texts each block holds, and the block. A block refers only to sentences in it or before it."""
    numbers: dict[str, int] = {}
    block: list[Any] = []
    size = 0

    def held(sentence: str) -> str | int:
        nonlocal size
        if (number := numbers.get(sentence)) is not None:
            return number
        numbers[sentence] = len(numbers)
        size += len(sentence)
        return sentence

    for text in texts:
        block.append(text and [list(map(held, _SENTENCE.findall(piece))) for piece in text])
        if size > _BLOCK:
            yield len(block), _packed(block)
            block, size = [], 0
    if block:
        yield len(block), _packed(block)


def _packed(data: list[Any]) -> str:
    return base64.b64encode(zlib.compress(one_line(compact_json(data)).encode(), 4)).decode()
