"""Which request headers tell two requests apart, and which response headers the application gets."""

import base64
import re
from collections.abc import Callable, Mapping
from contextlib import suppress

from ...common.text import digest
from ...inputs.secrets import PLACEHOLDER
from .secrets import is_set_as_credential

_CREDENTIAL = re.compile(r"auth(?!or$|or-)|key$|token|secret|passw|signature|credential|session|cookie|jwt|csrf")
_VOLATILE = re.compile(
    r"^(?:host|connection|keep-alive|te|expect|pragma|priority|origin|via|cache-control|transfer-encoding|dnt)$"
    r"|^(?:accept-encoding$|content-(?!language)|proxy-|sec-)|referer|forwarded|checksum|digest|nonce"
    r"|(?:^|-)(?:user-?agent|stainless|fern|sdk|runtime|b3|datadog|newrelic|sentry|baggage|span)(?:-|$)"
    r"|trace|(?:request|run|call|invocation)-?id|correlation|idempoten|retry|attempt|time(?:out|stamp)?$|(?:^|-)date$"
    r"|(?:^|-)client(?:-(?:id|info|name|version))?$"
    r"|^(?:openai-(?:organization|project)|x-goog-user-project)$"  # They go with the key.
)
_MADE_ANEW = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-|(?=[a-z]*\d)[a-z0-9]{16}|\d{10}|\d\d:\d\d:\d\d", re.IGNORECASE)
_SCHEME = re.compile(r"(?i)(?:basic|bearer|token) ")
_SESSION = re.compile(r"(?:^authorization|token|session(?:-?id)?|jwt)$")
_SETTING = re.compile(r"[A-Z]?[a-z]{1,10}|[A-Z]{2,3}|[a-z]{2}[-_][A-Za-z]{2}|[01]")
_STORED = re.compile(
    r"^(?:content-(?:type|range|disposition|language)|link|etag)$|location$"
    r"|^(?:x-)?(?:total|next|prev|page|per-page|pagination|cursor)"
)


def credentials_in(headers: Mapping[str, str]) -> list[str]:
    """The keys and tokens that a request's headers carry."""
    return sorted(value.split()[-1] for name, value in headers.items() if _CREDENTIAL.search(name) and value.strip())


def basic_password(headers: Mapping[str, str]) -> str:
    scheme, _, encoded = headers.get("authorization", "").partition(" ")
    with suppress(ValueError):
        return base64.b64decode(encoded).decode().partition(":")[2] if scheme.lower() == "basic" else ""
    return ""


def counted_headers(
    headers: Mapping[str, str], clean: Callable[[str], str], is_fixed: Callable[[str], bool]
) -> dict[str, str]:
    """All but credentials and what varies by run or by client. Only a hash is kept of a value that we do not know."""
    counted = {}
    for name, value in sorted(headers.items()):
        if _CREDENTIAL.search(name) or _VOLATILE.search(name) or value == "*/*":
            continue
        if name.startswith("accept") or name == "anthropic-version":
            counted[name] = clean(value)
        elif not (_MADE_ANEW.search(value) and not is_fixed(value)) and not _is_credential(value, clean):
            counted[name] = f"[SHA-256 {digest(clean(value))}]"
    return counted


def _is_credential(value: str, clean: Callable[[str], str]) -> bool:
    return bool(_SCHEME.match(value)) or PLACEHOLDER in clean(value) or is_set_as_credential(value)


def is_stored(name: str) -> bool:
    return _STORED.search(name) is not None or opens_session(name)


def is_setting(name: str, value: str) -> bool:
    """Whether a cookie holds a choice, such as `theme=dark` or `locale=en-GB`, and nothing that logs anyone in."""
    return not _CREDENTIAL.search(name.lower()) and _SETTING.fullmatch(value) is not None


def opens_session(name: str) -> bool:
    """Whether the response header holds what the requests that follow must carry, as `mcp-session-id` does."""
    return _SESSION.search(name) is not None and not _STORED.search(name)
