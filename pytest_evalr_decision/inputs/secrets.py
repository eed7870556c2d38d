"""Keeping secrets out of everything that is stored or shown."""

import json
import os
import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any
from urllib.parse import quote, quote_plus

PLACEHOLDER = "[redacted-secret]"

_SECRET_NAME = r"(?:(?:^|_)KEY|APIKEY|TOKEN|SECRET|PASSWORD)$"
_SHORTEST_SECRET = 8

# Where a token can start: not inside a word, though it may follow an escape of JSON's or of a URL's.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-Fa-f]{2})|(?<=\\u[0-9A-Fa-f]{4}))"
_PEM = r"[A-Z ]{0,20}PRIVATE KEY-----"

# Each pattern goes with a piece that any match holds: searching for the piece is far quicker than the pattern.
_SHAPES = (
    ("sk-", _START + r"sk-(?=[\w-]{0,200}[0-9A-Z])[\w-]{20,}"),  # OpenAI, Anthropic, OpenRouter
    ("k_", _START + r"(?:[sr]k_(?:live|test)|gsk)_[A-Za-z0-9]{16,}"),  # Stripe, Groq
    ("_", _START + r"(?:(?:gh[pousr]|hf|npm)_[A-Za-z0-9]{30,}|github_pat_\w{30,})"),
    ("glpat-", _START + r"glpat-[\w-]{20,}"),
    ("xox", _START + r"xox[abeprs]-[\w-]{10,}"),
    ("IA", _START + r"A[KS]IA[0-9A-Z]{16}(?![0-9A-Z])"),
    ("AIza", _START + r"AIza[\w-]{35}"),
    ("eyJ", _START + r"eyJ[\w-]{8,2000}+\.[\w-]{8,}+\.[\w-]{8,}"),
    ("earer ", r"(?<=[Bb]earer )(?=[\w.~+/-]{0,200}\d)[\w.~+/-]{16,}=*"),
    ("BEARER ", r"(?<=BEARER )(?=[\w.~+/-]{0,200}\d)[\w.~+/-]{16,}=*"),
    ("PRIVATE KEY", rf"(?s)-----BEGIN {_PEM}(?:.{{0,8000}}?-----END {_PEM}|(?:(?:\s|\\n)++[\w+/=]{{16,}}+)*)"),
    ("://", r"(?<=://)[^\s/:@\"']*+:[^\s/\"'?#,]+(?=@)"),
    ("=", r"(?i)([?&](?:api[_-]?key|key|(?:access_)?token|(?:client_)?secret|password|sig|signature)=)[^\s&#\"'\\]+"),
)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def without_shapes(text: str) -> str:
    """The text without tokens of well-known shapes or credentials in URLs. The same on every machine."""
    for piece, pattern in _SHAPES:
        if piece in text:
            text = _compiled(pattern).sub(lambda match: "".join(match.groups()) + PLACEHOLDER, text)
    return text


def known_secrets() -> list[str]:
    """The values of this machine's environment variables that are named like secrets."""
    values = {os.environ.get(name, "").strip() for name in list(os.environ) if re.search(_SECRET_NAME, name.upper())}
    return [value for value in values if len(value) >= _SHORTEST_SECRET]


def hiding(secrets: Iterable[str]) -> Callable[[str], str]:
    """A function that takes these values out of a text: as they are, and as JSON or a URL would hold them."""
    ordered = _spellings(secrets)

    def hide(text: str) -> str:
        for secret in ordered:
            text = text.replace(secret, PLACEHOLDER)
        return text

    return hide


def without_known(data: Any) -> Any:
    """JSON data without this machine's secrets. It is the very same object if it holds none."""
    written = json.dumps(data)
    present = [spelt for spelt in _spellings(known_secrets()) if json.dumps(spelt)[1:-1] in written]
    return map_text(data, hiding(present)) if present else data


def _spellings(secrets: Iterable[str]) -> list[str]:
    """Longest first, so that a secret which holds another goes whole."""
    spellings = set()
    for secret in secrets:
        escaped = json.dumps(secret, ensure_ascii=False)[1:-1]
        spellings |= {secret, escaped, json.dumps(secret)[1:-1], json.dumps(escaped, ensure_ascii=False)[1:-1]}
        spellings |= {quote(secret, errors="replace"), quote_plus(secret, errors="replace")}
    return sorted(spellings, key=lambda value: (-len(value), value))


def redacted(data: Any) -> Any:
    """JSON data without either kind of secret."""
    return without_known(map_text(data, without_shapes))


def map_text(data: Any, change: Callable[[str], str]) -> Any:
    """JSON data with every string changed, names included."""
    if isinstance(data, str):
        return change(data)
    if isinstance(data, dict):
        return {map_text(name, change): map_text(held, change) for name, held in data.items()}
    return [map_text(item, change) for item in data] if isinstance(data, list | tuple) else data
