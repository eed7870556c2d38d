"""An issued JSON web token is stored as what it says, with no signature. A replay gives one that says the same.

A recording run withholds the signature from the application too, so that code which checks it fails in both.
Both runs know whom such a token was issued to, so that tells apart the requests which carry one.
"""

import base64
import hashlib
import re
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from .bodies import as_json, json_text
from .headers import basic_password
from .messages import Received, Sent

NOT_SIGNED = (
    "evalr: A server gave this test a JSON web token. A cassette cannot hold its signature, so the test got a false "
    "one, as it does in every recording run and replay. If the code checks the signature, mock that check, or list "
    "the issuer's host in `evalr_ignore_hosts`."
)
SHARED_LOGIN = (
    "evalr: This test is not marked, but shares the fixture {} with a test that is. So that fixture's login is "
    "recorded, and no server accepts the token that it gives. Mark this test with `@pytest.mark.evalr_cassette`, or "
    "give it a login fixture of its own."
)
TOKEN = re.compile(r"(eyJ[\w-]++)\.(eyJ[\w-]++)\.[\w-]+", re.ASCII)
_BASIC = re.compile(rb"(?<=[Bb]asic )(?:[A-Za-z0-9+/]{4}){8,}+(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")
_STORED = re.compile(r"\[redacted-token-(\d+)\]")
_TIMES = ("iat", "nbf", "exp", "auth_time")
_WHO = re.compile(
    r"(?i)sub|[uot]?id|(?:user|client|app|account|tenant|org)(?:_?(?:id|name))?|azp|name|email|data|roles?|scopes?|scp"
)
_DAY = 86400
_SIGNATURE = base64.urlsafe_b64encode(b"A replay made this token. No key has signed it.").decode().rstrip("=")


class Signatures:
    """Each issued token, by the forgery that the application holds. They are as long, so no header has to change."""

    def __init__(self) -> None:
        self._real: dict[bytes, bytes] = {}
        self._stored: dict[str, Mapping[str, Any]] = {}

    def remember(self, tokens: Iterable[str], stored: Iterable[Mapping[str, Any]]) -> None:
        """Note what the cassette says of each real token, which is all that a replay will know."""
        self._stored.update(zip(tokens, stored, strict=True))

    def holders_in(self, sent: Sent) -> list[str]:
        """Whom the request's tokens were issued to. One from elsewhere does not count: it may be a dummy in CI."""
        carried = [match[0] for match in TOKEN.finditer("\n".join([*sent.texts, basic_password(sent.headers)]))]
        stored = [stored_token(token) if token.endswith(_SIGNATURE) else self._stored.get(token) for token in carried]
        return sorted({_holder(token["claims"]) for token in stored if token})

    def withhold(self, tokens: Iterable[str], given: Received) -> Received:
        _, lines, body = given
        for token in tokens:
            said, _, signature = token.rpartition(".")
            # The last character holds base64's padding bits, which strict parsers check.
            false = hashlib.shake_256(token.encode()).hexdigest(len(signature))[: len(signature) - 1] + signature[-1]
            forged = f"{said}.{false}"
            self._real[forged.encode()] = token.encode()
            lines = [(name, value.replace(token, forged)) for name, value in lines]
            body = body.replace(token.encode(), forged.encode())
        return Received(given.status, lines, body)

    def put_back(self, data: bytes) -> bytes:
        """Any part of a request, as its server must get it."""
        if not self._real:
            return data
        for forged, real in list(self._real.items()):
            data = data.replace(forged, real)
        return _BASIC.sub(self._in_basic, data)

    def put_back_in(self, sent: Sent) -> Sent:
        if not self._real:
            return sent
        url, *values = (self.put_back(text.encode()).decode() for text in (sent.url, *sent.headers.values()))
        return Sent(sent.method, url, dict(zip(sent.headers, values, strict=True)), self.put_back(sent.body))

    def _in_basic(self, match: re.Match[bytes]) -> bytes:
        """Registries take a token for a password."""
        login = base64.b64decode(match[0])
        return match[0] if (real := self.put_back(login)) == login else base64.b64encode(real)


def token_mark(index: int) -> str:
    """What stands in a stored response for this one of its `tokens`."""
    return f"[redacted-token-{index}]"


def stored_token(value: str) -> dict[str, Any] | None:
    """The header and the claims, if the value is such a token."""
    if match := TOKEN.fullmatch(value):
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
    parts = [json_text(token["header"]).encode(), json_text(claims).encode()]
    return ".".join([*(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts), _SIGNATURE])


def _holder(claims: Mapping[str, Any]) -> str:
    return json_text({name: claims[name] for name in sorted(claims) if _WHO.fullmatch(name)})


def _fresh_since(claims: Mapping[str, Any]) -> int | None:
    """When the token was issued, if its times follow the clock and are not a fixture's constants."""
    now, issued, expires = time.time(), claims.get("iat"), claims.get("exp")
    if isinstance(issued, int | float):
        return int(issued) if abs(issued - now) < _DAY else None
    return int(now) if isinstance(expires, int | float) and 0 < expires - now < 366 * _DAY else None


def _shifted(claims: dict[str, Any], seconds: int) -> dict[str, Any]:
    return claims | {name: claims[name] + seconds for name in _TIMES if isinstance(claims.get(name), int | float)}
