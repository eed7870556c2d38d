"""The part of a long input that matters: the reply, the last turns, and the end of a text more than its start."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from .text import counted, excerpt, printable, shortened

if TYPE_CHECKING:
    from collections.abc import Sequence

    Parts = Sequence[tuple[str, str]]
    """An input's fields as name and text, or a conversation's turns as speaker and text."""

_REPLY = r"(?i)(?!.*(reference|expected|gold)).*(answer|reply|response|output|completion|summary)"
_INSTRUCTIONS = ("system", "thinking")
_MOST_FIELDS = 4


def reply_index(fields: Parts) -> int:
    """Which field holds what is judged: the last that is named like a reply, or else the last."""
    named = [index for index, (name, _) in enumerate(fields) if re.match(_REPLY, name)]
    return named[-1] if named else len(fields) - 1


def field_shares(fields: Parts, length: int) -> list[int]:
    """How many characters of each to show. Short ones stay whole, and the reply has thrice another's share."""
    reply, shares = reply_index(fields), [0] * len(fields)
    weights = {index: 3 if index == reply else 1 for index in range(len(fields))}
    total = len(fields) + 2
    for index in sorted(weights, key=lambda index: len(fields[index][1]) / weights[index]):
        shares[index] = min(len(fields[index][1]), length * weights[index] // total)
        length, total = length - shares[index], total - weights[index]
    return shares


def last_turns(turns: Parts, length: int) -> list[str]:
    """The latest turns that fit, after a line for the rest. No earlier turn takes more than a third of the room."""
    if sum(len(said) for _, said in turns) <= length:
        return [f"{speaker}: {said}" for speaker, said in turns]
    lines: list[str] = []
    room = length
    for speaker, said in reversed(turns):
        most = length // 8 if speaker in _INSTRUCTIONS else length // 3 if lines else length * 2 // 3
        if (room := room - min(len(said), most) - len(speaker)) < 0 and lines:
            return [f"[... {counted(len(turns) - len(lines), 'earlier turn')} not shown ...]", *reversed(lines)]
        lines.append(f"{speaker}: {shortened(said, most)}")
    return lines[::-1]


def gist(text: str, fields: Parts, turns: Parts, length: int, *, named: bool = False) -> str:
    """An input on one printable line of about that length, with its fields' names if `named`."""
    parts = gist_parts(text, fields, turns, length)
    return " / ".join(f"{name}: {said}" if name and (named or turns) else said for name, said in parts)


def gist_parts(text: str, fields: Parts, turns: Parts, length: int) -> list[tuple[str, str]]:
    """The last two things said, or the reply and the shortest other fields, each on one printable line."""
    if turns:
        parts = ([turn for turn in turns if turn[0] in ("user", "assistant")] or turns)[-2:]
    elif fields:
        reply = reply_index(fields)
        shortest = sorted(range(len(fields)), key=lambda index: (index != reply, len(fields[index][1])))
        parts = [fields[index] for index in sorted(shortest[:_MOST_FIELDS])]
    else:
        parts = [("", text)]
    shares = field_shares(parts, length)
    return [(excerpt(name, 30), _ends(said, max(share, 20))) for (name, said), share in zip(parts, shares, strict=True)]


def _ends(text: str, length: int) -> str:
    line = " ".join((text if len(text) <= 16 * length else f"{text[: 8 * length]} {text[-8 * length :]}").split())
    return printable(line if len(line) <= length else f"{line[: length // 3]} ... {line[length // 3 + 5 - length :]}")
