"""An application's request in the form that is stored and matched: no secrets, and nothing that varies by run."""

import hashlib
import re
from typing import NamedTuple
from urllib.parse import urlsplit

from ...common.text import digest
from ...inputs.secrets import is_credential_name
from .bodies import Unreadable, as_json, as_text, decompressed, json_text, media_type
from .messages import Sent
from .secrets import Scrubber

FORM = "application/x-www-form-urlencoded"

_LOOPBACK = re.compile(r"localhost|127(?:\.\d+){3}|::1")
# pydantic-ai makes these up for the tool calls of a decision model, and sends them on to a language model.
_MADE_UP_ID = re.compile(r"pyd_ai_[0-9a-f]{32}")


class Request(NamedTuple):
    method: str
    uri: str
    body: str

    @property
    def key(self) -> str:
        return digest(f"{self.method} {self.uri}\n{self.body}", 32)

    @property
    def host(self) -> str:
        return urlsplit(self.uri).netloc

    @property
    def name(self) -> str:
        return f"{self.method} {self.uri.partition('?')[0]}"


def stored_form(sent: Sent, scrubber: Scrubber) -> Request:
    numbers: dict[str, int] = {}
    body = _MADE_UP_ID.sub(lambda id: f"pyd_ai_{numbers.setdefault(id[0], len(numbers))}", _body(sent, scrubber))
    return Request(sent.method, without_port(scrubber.url(sent.url)), body)


def without_port(url: str) -> str:
    """The URL without its port if it is on loopback, where a server has a new one in each run."""
    parts = urlsplit(url)
    if not _LOOPBACK.fullmatch(parts.hostname or ""):
        return url
    return url.replace(parts.netloc, re.sub(r":\d+$", "", parts.netloc), 1)


def _body(sent: Sent, scrubber: Scrubber) -> str:
    try:
        data = decompressed(sent.body, sent.headers)
    except Unreadable:
        data = sent.body
    kind = media_type(sent.headers)
    if kind.startswith("multipart/") and (match := re.search(r'boundary="?([^";]+)', sent.headers["content-type"])):
        return "--boundary".join(_part(part, scrubber) for part in data.split(f"--{match[1]}".encode()))
    return _content(data, scrubber, form=kind == FORM)


def _part(part: bytes, scrubber: Scrubber) -> str:
    head, gap, content = part.partition(b"\r\n\r\n")
    if not gap:
        return _content(part, scrubber)
    headers = scrubber.text(head.decode(errors="replace"))
    content = content.removesuffix(b"\r\n")
    if (name := re.search(r'\bname="([^"]*)"', headers)) and is_credential_name(name[1]):
        shown = scrubber.blank(name[1], content.decode(errors="replace"))
    else:
        shown = _content(content, scrubber)
    return f"{headers}\r\n\r\n{shown}\r\n"


def _content(data: bytes, scrubber: Scrubber, *, form: bool = False) -> str:
    if (text := as_text(data)) is None:
        return f"[{len(data)} bytes, SHA-256 {hashlib.sha256(data).hexdigest()}]"
    if (parsed := as_json(text)) is not None:  # urllib calls any body a form.
        return scrubber.whole(json_text(scrubber.json(parsed)))
    return scrubber.form(text) if form and not re.search(r"\s", text) else scrubber.text(text)
