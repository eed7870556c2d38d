"""Taking credentials out of URLs and bodies."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any
from urllib.parse import quote, quote_plus, unquote_plus, urlsplit, urlunsplit

from ...inputs.secrets import PLACEHOLDER
from .bodies import Event, as_json, events_in, json_text, stream_of

_FIELD = re.compile(
    r"(?:access|refresh|id|auth|session|security|bearer|api)token$|(?:api|secret|private|secretaccess|subscription)key$"
    r"|secret$|password$|^(?:clientassertion|codeverifier|authorization)$"
)
_PARAMETER = re.compile(r"^(?:key|token|sig|assertion)$|signature$|credential$")
_HEADER = re.compile(r"authorization|key$|token$|secret$")
_QUOTED_FIELD = re.compile(r'("([\w-]{1,40})"\s*:\s*")([^"\\\s]+)(?=")')
# Where streaming APIs put the next piece of a text.
_PIECES = ("content", "text", "delta", "arguments", "partial_json", "thinking", "reasoning", "reasoning_content")


def credentials_in(headers: Mapping[str, str]) -> list[str]:
    """The keys and tokens that a request's headers carry."""
    return sorted(value.split()[-1] for name, value in headers.items() if _HEADER.search(name) and value.strip())


def is_distinctive(value: str) -> bool:
    """Whether the value can be hidden wherever it stands. A dummy key such as `anything` cannot."""
    return len(value) >= 20 or (len(value) >= 8 and any(map(str.isdigit, value)))


class Scrubber:
    """Passes every text through `clean`, and blanks the fields that are named like credentials."""

    def __init__(self, clean: Callable[[str], str]) -> None:
        self._clean = clean
        self.tokens: set[str] = set()
        """The values of the token fields that were blanked."""

    def text(self, text: str) -> str:
        def blank(match: re.Match[str]) -> str:
            return match[1] + PLACEHOLDER if _is_secret_field(match[2], match[3]) else match[0]

        return self._clean(_QUOTED_FIELD.sub(blank, text))

    def url(self, url: str) -> str:
        parts = urlsplit(url)
        # A client quotes the placeholder when it sends back a value that it was replayed.
        path = self._clean(parts.path.replace(quote(PLACEHOLDER), PLACEHOLDER))
        host = parts.netloc.rpartition("@")[2]
        return urlunsplit((parts.scheme, host, path, self.form(parts.query), self.form(parts.fragment)))

    def form(self, text: str) -> str:
        pairs = []
        for pair in text.split("&"):
            name, equals, written = pair.partition("=")
            value = unquote_plus(written)
            if value and (_is_secret_field(name, value) or _PARAMETER.search(_folded(name))):
                written = self._blank(name, value)
            elif PLACEHOLDER in (cleaned := self.text(value)) or cleaned != value:
                written = quote_plus(cleaned, safe="[]")
            pairs.append(f"{self._clean(name)}{equals}{written}")
        return "&".join(pairs)

    def json(self, data: Any, *, top: bool = True) -> Any:
        if isinstance(data, str):
            return self.text(data)
        if isinstance(data, list):
            return [self.json(item, top=False) for item in data]
        if not isinstance(data, dict):
            return data
        cleaned = {}
        for name, held in data.items():
            # Deeper down, a sentence under such a name is a description, as of an option called `password`.
            secret = isinstance(held, str) and _is_secret_field(name, held) and (top or len(held.split()) == 1)
            cleaned[self._clean(name)] = self._blank(name, held) if secret else self.json(held, top=False)
        return cleaned

    def document(self, text: str) -> str:
        """JSON or any other text. It keeps its layout unless it holds a secret."""
        if (data := as_json(text)) is None:
            return self.text(text)
        cleaned = json_text(self.json(data))
        return text if cleaned == json_text(data) else cleaned

    def stream(self, text: str) -> str:
        """Server-sent events. A text that arrives in pieces is put into the first of them if it holds a secret."""
        events = events_in(text)
        chunks = [as_json(event.data) for event in events]
        texts: defaultdict[tuple[str, ...], list[dict[str, Any]]] = defaultdict(list)
        for path, holder in _pieces(chunks, ()):
            texts[path].append(holder)
        for (*_, name), holders in texts.items():
            whole = "".join(holder[name] for holder in holders)
            if (clean := self.text(whole)) != whole:
                for holder in holders:
                    holder[name], clean = clean, ""
        cleaned = []
        for (others, data), chunk in zip(events, chunks, strict=True):
            if data is not None:
                data = self.document(data if chunk == as_json(data) else json_text(chunk))
            cleaned.append(Event([self.text(line) for line in others], data))
        return text if cleaned == events else stream_of(cleaned)

    def _blank(self, name: str, value: str) -> str:
        if _folded(name).endswith(("token", "signature", "sig")) and value != PLACEHOLDER:
            self.tokens.add(value)
        return PLACEHOLDER


def _folded(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


def is_secret_name(name: str) -> bool:
    return _FIELD.search(_folded(name)) is not None


def _is_secret_field(name: str, value: str) -> bool:
    if name.lower() == "token":  # Also what a language model's log probabilities call a piece of a word.
        return len(value) >= 16 and any(map(str.isdigit, value))
    return bool(value) and is_secret_name(name)


def _pieces(data: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], dict[str, Any]]]:
    """Each object that holds a piece of streamed text, under a path that the pieces of one text share."""
    if isinstance(data, list):
        for item in data:
            yield from _pieces(item, path)
    elif isinstance(data, dict):
        here = (*path, *(str(data.get(name)) for name in ("type", "index", "output_index", "content_index")))
        for name, held in data.items():
            if isinstance(held, str) and name in _PIECES:
                yield (*here, name), data
            else:
                yield from _pieces(held, (*here, name))
