"""Finding secrets in text, and masking them for those who ask."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from .secret_names import is_credential_name as is_credential_name
from .secret_positions import named_secrets
from .secret_shapes import PLACEHOLDER as PLACEHOLDER
from .secret_shapes import Secret as Secret
from .secret_shapes import shapes_to_try
from .secret_variables import Variable, spellings
from .secret_variables import secret_variables as secret_variables

_variables_unset = ContextVar("variables_unset", default=False)
_allowed: ContextVar[Sequence[re.Pattern[str]]] = ContextVar("allowed", default=())


def find_secret(text: str, allowed: Sequence[re.Pattern[str]] = ()) -> Secret | None:
    """A secret in the text, if it holds one that no allowed pattern touches."""
    for secret in _not_allowed(text, _secrets_in(text), allowed) if allowed else _secrets_in(text):
        if PLACEHOLDER not in text[secret.start : secret.end]:
            return secret
    return None


def redact_secrets(text: str) -> str:
    """The text with `[redacted-secret]` in the place of each secret. Return it from `pytest_evalr_redact`."""
    first, last = shapes_to_try(text)
    for shape in first:
        text = _masked(text, shape.secrets_in(text))
    text = _masked(text, _values_in(text, _variables()))
    for shape in last:
        text = _masked(text, shape.secrets_in(text))
    return _masked(text, named_secrets(text))


def allowing(patterns: Sequence[re.Pattern[str]]) -> AbstractContextManager[None]:
    """Have `redact_secrets` leave alone what these patterns touch."""
    return _set(_allowed, patterns)


def variables_unset() -> AbstractContextManager[None]:
    """Find and mask secrets as a machine would that has none of this one's environment variables."""
    return _set(_variables_unset, True)


@contextmanager
def _set(variable: ContextVar[Any], value: object) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def _variables() -> tuple[Variable, ...]:
    return () if _variables_unset.get() else secret_variables()


def _values_in(text: str, variables: Iterable[Variable]) -> Iterator[Secret]:
    for name, spelling, _ in variables:
        if spelling in text:
            yield from (Secret(f"the value of {name}", *at.span()) for at in re.finditer(re.escape(spelling), text))


def _secrets_in(text: str) -> Iterator[Secret]:
    for variable in _variables():
        if variable.spelling in text and not variable.is_dummy:
            yield from _values_in(text, [variable])
    first, last = shapes_to_try(text)
    for shape in first + last:
        yield from shape.secrets_in(text)
    yield from named_secrets(text)


def _not_allowed(text: str, secrets: Iterable[Secret], allowed: Sequence[re.Pattern[str]]) -> Iterator[Secret]:
    excused = None
    for secret in secrets:
        if allowed:
            excused = excused or _matched(text, allowed)
            value = text[secret.start : secret.end]
            if 1 in excused[secret.start : secret.end] or any(pattern.fullmatch(value) for pattern in allowed):
                continue
        yield secret


def _matched(text: str, patterns: Iterable[re.Pattern[str]]) -> bytearray:
    """For each character, whether it is in a match of any of the patterns."""
    flags = bytearray(len(text))
    for pattern in patterns:
        for match in pattern.finditer(text):
            flags[match.start() : match.end()] = b"\1" * len(match[0])
    return flags


def _masked(text: str, secrets: Iterable[Secret]) -> str:
    pieces, done = [], 0
    for _, start, end in sorted(_not_allowed(text, secrets, _allowed.get()), key=lambda secret: secret.start):
        if start >= done:
            pieces += [text[done:start], PLACEHOLDER]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def without_shapes(text: str) -> str:
    """The text without the secrets that can be told on any machine."""
    with variables_unset():
        return redact_secrets(text)


def known_secrets() -> list[str]:
    """The values of this machine's environment variables that are named like secrets."""
    return [variable.spelling for variable in secret_variables()]


def hiding(secrets: Iterable[str]) -> Callable[[str], str]:
    """A function that takes these values out of a text: as they are, and as JSON or a URL would hold them."""
    ordered = spellings(secrets)

    def hide(text: str) -> str:
        for secret in ordered:
            text = text.replace(secret, PLACEHOLDER)
        return text

    return hide


def masked_values(text: str, masked: str) -> list[str]:
    """What the text holds where another machine's copy of it has a placeholder."""
    first, *pieces = masked.split(PLACEHOLDER)
    if not (pieces and text.startswith(first)):
        return []
    values, start = [], len(first)
    for count, piece in enumerate(pieces, 1):
        end = text.rfind(piece) if count == len(pieces) else text.find(piece, start + 1)
        if end <= start:
            break
        values.append(text[start:end])
        start = end + len(piece)
    for value in values[:]:
        with suppress(ValueError):  # A nested field is rendered as JSON.
            values.append(json.loads(f'"{value}"'))
    return values


def without_known(data: Any) -> Any:
    """JSON data without this machine's secrets. It is the very same object if it holds none."""
    known = [spelt for _, spelt, dummy in secret_variables() if not dummy]
    written = json.dumps(data, check_circular=False) if known else ""
    present = [spelt for spelt in known if json.dumps(spelt)[1:-1] in written]
    return map_text(data, hiding(present)) if present else data


def redacted(data: Any) -> Any:
    """JSON data without its secrets."""
    return map_text(data, redact_secrets)


def map_text(data: Any, change: Callable[[str], str]) -> Any:
    """JSON data with every string changed, names included."""
    if isinstance(data, str):
        return change(data)
    if isinstance(data, dict):
        return {map_text(name, change): map_text(held, change) for name, held in data.items()}
    return [map_text(item, change) for item in data] if isinstance(data, list | tuple) else data
