"""Keeping secrets out of everything that is stored or shown."""

import json
import os
import re
from collections.abc import Callable
from functools import cache
from typing import Any

PLACEHOLDER = "[redacted-secret]"

_SECRET_NAME = r"(?:^|_)(?:KEY|APIKEY|TOKEN|SECRET|PASSWORD)$"
_SHORTEST_SECRET = 8

# Each pattern goes with a piece that any match holds: searching for the piece is far quicker than the pattern.
_SHAPES = (
    ("sk-", r"\bsk-(?=[\w-]{0,200}[0-9A-Z])[\w-]{20,}"),  # OpenAI, Anthropic, OpenRouter
    ("k_", r"\b(?:[sr]k_(?:live|test)|gsk)_[A-Za-z0-9]{16,}"),  # Stripe, Groq
    ("_", r"\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}|hf_[A-Za-z0-9]{30,}|npm_[A-Za-z0-9]{30,})"),
    ("glpat-", r"\bglpat-[\w-]{20,}"),
    ("xox", r"\bxox[abeprs]-[\w-]{10,}"),
    ("IA", r"\bA[KS]IA[0-9A-Z]{16}\b"),
    ("AIza", r"\bAIza[\w-]{35}"),
    ("eyJ", r"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}"),
    ("earer ", r"(?<=[Bb]earer )(?=[\w.~+/-]{0,200}\d)[\w.~+/-]{16,}=*"),
    ("PRIVATE KEY", r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^-]*(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?"),
    ("://", r"(?<=://)[^\s/:@\"']*+:[^\s/@\"']++(?=@)"),
    ("=", r"(?i)([?&](?:api[_-]?key|key|(?:access_)?token|(?:client_)?secret|password|sig|signature)=)[^\s&#\"']+"),
)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


def without_shapes(text: str) -> str:
    """The text without tokens of well-known shapes or credentials in URLs. The same on every machine."""
    for piece, pattern in _SHAPES:
        if piece in text:
            text = _compiled(pattern).sub(lambda match: "".join(match.groups()) + PLACEHOLDER, text)
    return text


def known_secrets() -> list[str]:
    """The values of this machine's environment variables that are named like secrets, longest first."""
    values = {os.environ.get(name, "").strip() for name in list(os.environ) if re.search(_SECRET_NAME, name.upper())}
    return sorted((value for value in values if len(value) >= _SHORTEST_SECRET), key=lambda value: (-len(value), value))


def without_known(data: Any) -> Any:
    """JSON data without this machine's secrets."""
    written = json.dumps(data)
    secrets = [secret for secret in known_secrets() if json.dumps(secret)[1:-1] in written]

    def hide(text: str) -> str:
        for secret in secrets:
            text = text.replace(secret, PLACEHOLDER)
        return text

    return map_text(data, hide) if secrets else data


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
