"""An issued JSON web token is stored as what it says, with no signature. A replay gives one that says the same."""

import base64
import re
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from .bodies import as_json, json_text

_TOKEN = re.compile(r"(eyJ[\w-]+)\.(eyJ[\w-]+)\.[\w-]+", re.ASCII)
_STORED = re.compile(r"\[redacted-token-(\d+)\]")
_TIMES = ("iat", "nbf", "exp", "auth_time")
_DAY = 86400
_SIGNATURE = b"A replay made this token. No key has signed it."


def token_mark(index: int) -> str:
    """What stands in a stored response for this one of its `tokens`."""
    return f"[redacted-token-{index}]"


def stored_token(value: str) -> dict[str, Any] | None:
    """The header and the claims, if the value is such a token."""
    if match := _TOKEN.fullmatch(value):
        with suppress(ValueError):
            header, claims = (as_json(base64.urlsafe_b64decode(f"{part}==").decode()) for part in match.groups())
            if isinstance(header, dict) and isinstance(claims, dict):
                if (issued := _fresh_since(claims)) is None:
                    return {"header": header, "claims": claims}
                return {"header": header, "claims": _shifted(claims, -issued), "fresh": True}
    return None


def with_tokens(tokens: Sequence[Mapping[str, Any]]) -> Callable[[str], str]:
    """A function that puts in the place of each mark a token. One that was fresh is fresh again."""
    made = {str(index): _unsigned(token) for index, token in enumerate(tokens)}
    return lambda text: _STORED.sub(lambda mark: made.get(mark[1], mark[0]), text) if made else text


def _unsigned(token: Mapping[str, Any]) -> str:
    claims = _shifted(dict(token["claims"]), int(time.time()) if token.get("fresh") else 0)
    parts = [json_text(token["header"]).encode(), json_text(claims).encode(), _SIGNATURE]
    return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)


def _fresh_since(claims: Mapping[str, Any]) -> int | None:
    """When the token was issued, if its times follow the clock and are not a fixture's constants."""
    now, issued, expires = time.time(), claims.get("iat"), claims.get("exp")
    if isinstance(issued, int | float):
        return int(issued) if abs(issued - now) < _DAY else None
    return int(now) if isinstance(expires, int | float) and 0 < expires - now < 366 * _DAY else None


def _shifted(claims: dict[str, Any], seconds: int) -> dict[str, Any]:
    return claims | {name: claims[name] + seconds for name in _TIMES if isinstance(claims.get(name), int | float)}
