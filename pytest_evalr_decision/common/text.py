"""Small helpers for hashing and for showing users' text."""

import difflib
import hashlib
import json
import re
from collections.abc import Iterable, Sequence

# Control characters other than tab and newline, bidirectional overrides, and lone surrogates.
_UNPRINTABLE = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"

compact_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False).encode


def one_line(json_text: str) -> str:
    """Escape what JSON allows raw, but YAML and editors refuse or take for a line end."""
    return re.sub(r"[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]", lambda m: f"\\u{ord(m[0]):04x}", json_text)


def digest(text: str, length: int = 12) -> str:
    """The first hex digits of the text's SHA-256."""
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:length]


def printable(text: str) -> str:
    """The text with everything that a terminal would obey spelt out as an escape."""
    return re.sub(_UNPRINTABLE, lambda match: ascii(match[0])[1:-1], text)


def excerpt(text: str, length: int = 70) -> str:
    """The start of the text on one printable line."""
    line = " ".join(text[: 8 * length].split())
    return printable(line if len(line) <= length else f"{line[: length - 3]}...")


def shortened(text: str, length: int) -> str:
    """The text with its middle left out when it is long. Most of what stays is its end."""
    if len(text) <= length + 50:
        return text
    start, end = text[: length // 4], text[len(text) - length + length // 4 :]
    return f"{start}\n[... {len(text) - length:,} characters not shown ...]\n{end}"


def quoted(text: str, length: int = 2000) -> list[str]:
    """The text as printable lines behind a margin, shortened when it is long."""
    return [f"  | {line}".rstrip() for line in printable(shortened(text, length)).split("\n")]


def counted(count: int, noun: str) -> str:
    """`1 row`, `2 rows`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def figure(number: float | None, beside: float | None = None) -> str:
    """Two decimals, or as many as it takes to tell it from the number beside it."""
    if number is None:
        return "none"
    if beside is None:
        return f"{number:.2f}" if round(number, 2) == number else f"{number:.10g}"
    places = next((n for n in range(2, 13) if number == beside or round(number, n) != round(beside, n)), 12)
    return f"{number:.{places}f}"


def listed(items: Iterable[object], most: int = 12) -> str:
    """The first few items, separated by commas."""
    names = [printable(str(item)) for item in items]
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that the word most looks like, if any does."""
    folded = {choice.casefold(): choice for choice in choices}
    matches = difflib.get_close_matches(word[:200].casefold(), folded, n=1)
    return folded[matches[0]] if matches else None


def suggestion(word: object, choices: Iterable[object]) -> str:
    """A sentence that proposes the nearest choice, or nothing."""
    match = nearest(str(word), map(str, choices))
    return f" Did you mean {match!r}?" if match else ""


def misses(counts: Iterable[Sequence[int]]) -> str:
    """What a yes-or-no field surely gets wrong, from each label with its rows missed and its rows in all."""
    return " and ".join(
        f"rejects {missed:,} of {counted(rows, 'output')} labelled yes"
        if label
        else f"lets through {missed:,} of {counted(rows, 'output')} labelled no"
        for label, missed, rows in counts
    )
