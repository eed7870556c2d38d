"""The values of this machine's environment variables that are named like credentials."""

import json
import os
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import quote, quote_plus, unquote

from .secret_lookalikes import is_code, is_location, is_placeholder, is_random, is_word
from .secret_names import what_name_holds

_ABOUT_A_SECRET = (
    r"PUBLI(?:C|SHABLE)_KEY|_(?:PATH|FILE|DIR|NAME|ID|ARN|HEADER|TYPE|VERSION|PREFIX|ENDPOINT|SOCK|HOST|DOMAIN)$"
)
_ADDRESS = r"(?:URL|URI|DSN|PROXY)$"


class Variable(NamedTuple):
    """One way in which a text may hold a variable's value."""

    name: str
    spelling: str
    is_dummy: bool
    """Such as `test-key`. It is no secret, but is masked like the real key that it stands in for."""


def secret_variables() -> tuple[Variable, ...]:
    """Longest first, so that a secret which holds another goes whole."""
    # Listing `os.environ` decodes every name, which would take longer than all the rest of a search for secrets.
    undecoded = getattr(os.environ, "_data", os.environ)
    names = _telling_names(tuple(undecoded))
    return _variables(names, tuple(map(undecoded.get, names)))


def spellings(secrets: Iterable[str]) -> list[str]:
    """The values as they are, and as JSON or a URL would hold them. Longest first."""
    found = set()
    for secret in secrets:
        escaped = json.dumps(secret, ensure_ascii=False)[1:-1]
        found |= {secret, escaped, json.dumps(secret)[1:-1], json.dumps(escaped, ensure_ascii=False)[1:-1]}
        found |= {quote(secret, errors="replace"), quote_plus(secret, errors="replace")}
    return sorted(found, key=lambda value: (-len(value), value))


@lru_cache(maxsize=8)
def _telling_names(names: tuple[str | bytes, ...]) -> tuple[Any, ...]:
    telling = r"KEY|TOKEN|SECRET|PASS|_PWD?|AUTH|CREDENTIAL|APP_?ID|" + _ADDRESS
    return tuple(name for name in names if re.search(telling, os.fsdecode(name).upper()))


@lru_cache(maxsize=8)
def _variables(names: tuple[Any, ...], values: tuple[Any, ...]) -> tuple[Variable, ...]:
    found = [
        Variable(name, spelling, is_placeholder(secret))
        for name, value in zip(map(os.fsdecode, names), values, strict=True)
        if value and (secret := _secret_in(name, os.fsdecode(value).strip()))
        for spelling in spellings([secret])
    ]
    return tuple(sorted(found, key=lambda each: (-len(each.spelling), each.spelling, each.name)))


def _secret_in(name: str, value: str) -> str | None:
    if re.search(_ADDRESS, name.upper()):
        login = re.search(r"://[^\s/:@]*:([^\s/]+)@", value)
        return _secret_in("PASSWORD", unquote(login[1])) if login else None
    mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    if len(value) < (6 if mixed else 8) or is_word(value) or is_location(value):
        return None
    if re.search(_ABOUT_A_SECRET, name.upper()):
        return None
    holds = what_name_holds(name)
    if holds in ("password", "credential") or name.upper().endswith("_PASS"):
        return value
    if holds and name.upper().endswith(("KEY", "TOKEN", "SECRET")):
        return None if is_code(value) else value
    # The telling word may stand anywhere, as in `API_KEY_OPENAI`.
    is_telling = holds or any(map(what_name_holds, name.split("_")))
    return value if is_telling and is_random(value) else None
