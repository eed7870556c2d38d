"""Taking credentials out of URLs and bodies by where they stand, so that a dummy in their place gives the same text."""

import os
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, quote_plus, unquote_plus, urlsplit, urlunsplit

from ...inputs.secret_lookalikes import is_code, is_placeholder, is_word
from ...inputs.secret_names import name_of, what_name_holds
from ...inputs.secret_positions import named_secrets
from ...inputs.secrets import PLACEHOLDER, is_credential_name
from .bodies import as_json, json_text

SCHEME = r"(?i:basic|bearer|token) "
_QUOTED_FIELD = re.compile(rf'(?P<before>"(?P<name>[\w-]{{1,40}})"\s*:\s*")(?P<value>(?:{SCHEME})?[^"\\\s]+)(?=")')
_ELEMENT = re.compile(r"(?P<before><(?:\w+:)?(?P<name>[\w-]{1,40})(?: [^<>]{1,300})?>)(?P<value>[^<\s]+)(?=</)")
_MASKED_NUMBER = re.compile(rf'(?<=\w":){re.escape(PLACEHOLDER)}')
_CONNECTION = re.compile(
    r"(?i)(?P<before>(?:; ?|\b(?=\w+=[^\s;]+;))(?P<name>password|pwd|accountkey)=)(?P<value>[^\s;\"'<\\]+)"
)


def is_distinctive(value: str) -> bool:
    """Whether the value can be hidden wherever it stands. A dummy key such as `anything` cannot."""
    return (len(value) >= 20 or (len(value) >= 8 and any(map(str.isdigit, value)))) and not is_placeholder(value)


def is_set_as_credential(value: str) -> bool:
    """Whether an environment variable that is named like a credential has this value, however plain."""
    return any(held == value and what_name_holds(name) for name, held in os.environ.copy().items())


class Scrubber:
    """Passes every text through `clean`, and blanks the fields that are named like credentials.

    Args:
        clean: Takes out the secrets that are told by their value.
        every_key: Blank `?key=` even where it holds a word or a code, which usually names a thing.
    """

    def __init__(self, clean: Callable[[str], str], *, every_key: bool = False) -> None:
        self._clean = clean
        self._every_key = every_key
        self.blanked: list[tuple[str, str]] = []
        """The name and the value of each."""

    def text(self, text: str) -> str:
        def blank(match: re.Match[str]) -> str:
            if not self.is_secret_field(match["name"], match["value"]):
                return match[0]
            return match["before"] + self.blank(match["name"], match["value"])

        for pattern, piece in ((_QUOTED_FIELD, '"'), (_ELEMENT, "</"), (_CONNECTION, ";")):
            text = pattern.sub(blank, text) if piece in text else text
        return self._clean(text)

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
            if value and self.is_secret_parameter(unquote_plus(name), value):
                written = self.blank(name, value, written)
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
        return {self._clean(name): self.field(self.name_of(name, data), held, top=top) for name, held in data.items()}

    def field(self, name: str, held: Any, *, top: bool) -> Any:
        if not (isinstance(held, str) and self.is_secret_field(name, held)):
            return self.json(held, top=False)
        # Deeper down, a sentence under such a name is a description, as of an option called `password`.
        return self.blank(name, held) if top or re.fullmatch(rf"(?:{SCHEME})?\S+", held) else self.text(held)

    def document(self, text: str) -> str:
        """JSON or any other text. It keeps its layout unless it holds a secret."""
        if (data := as_json(text)) is None:
            return self.text(text)
        cleaned = self.whole(json_text(self.json(data)))
        return text if cleaned == json_text(data) else cleaned

    def whole(self, document: str) -> str:
        """JSON whose strings are clean. A secret may still be told by what stands beside it, as in a pair."""
        values = [document[secret.start : secret.end] for secret in named_secrets(document)]
        if not values:
            return document
        cleaned = _MASKED_NUMBER.sub(json_text(PLACEHOLDER), self._clean(document))
        self.blanked += [("", value) for value in values if value not in cleaned]
        return cleaned

    def name_of(self, member: str, record: dict[str, Any]) -> str:
        return str(name_of(member, record))

    def blank(self, name: str, value: str, written: str | None = None) -> str:
        self.blanked.append((name, value))
        return PLACEHOLDER

    def is_secret_parameter(self, name: str, value: str) -> bool:
        holds = what_name_holds(name)
        if holds == "key" and name.lower().endswith("key") and not self._every_key:
            names_a_thing = (is_code(value) or is_word(value)) and (value.isdigit() or not is_placeholder(value))
            return not names_a_thing or is_set_as_credential(value)
        return holds not in (None, "cookie") or name == "assertion"

    def is_secret_field(self, name: str, value: str) -> bool:
        if value and is_credential_name(name):
            return True
        # `token` is also what a language model's log probabilities call a piece of a word.
        return len(value) >= 16 and what_name_holds(name) == "token" and any(map(str.isdigit, value))
