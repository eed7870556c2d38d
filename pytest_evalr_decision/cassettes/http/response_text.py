"""A response without its credentials. What a model said is changed by the user's hooks alone."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import quote

from ...inputs.redaction import Redaction
from ...inputs.secret_names import what_name_holds
from ...inputs.secrets import PLACEHOLDER, find_secret, is_credential_name, without_shapes
from .bodies import Event, as_json, events_in, json_text, stream_of
from .messages import Sent
from .pieces import Piece, pieces_in, unwrapped
from .secrets import SCHEME, Scrubber, is_set_as_credential
from .tokens import TOKEN, stored_token, token_mark

# Where an answer holds its text. Under these names, a string that answers a POST is taken for a bot's too.
_SAID = re.compile(
    r"choices|candidates|content|content_block|delta|item|part|message|response"
    r"|(?:output|generated)(?:_?[tT]ext)?|text|completion|generation|reply|answer"
)
_STREAMED_TYPES = re.compile(r"response\.|message|content_block_|content-")
_URL = re.compile(r"https?://[\w.:-]+/\S*\?\S+")
_ADDRESS = re.compile(r"(?:(?:^|_)(?:id|ur[il]|href|cursor|next)|[a-z](?:Id|ID|Ur[il])|[pP]age_?[tT]oken)$")
_FIRST_MARK = 0xF0000
_MARKED = re.compile(re.escape(PLACEHOLDER) + "([\U000f0000-\U000ffffd])")


class _Mark(NamedTuple):
    stored: str
    real: str


class ResponseScrubber(Scrubber):
    """Marks the place of each credential or id that the server issues, since the requests that follow need it.

    Args:
        sent: The request.
        redaction: The user's hooks, and what they say is no secret.
        mask: What else is taken out of a text that no model wrote.
        issues: False of a page for people to read.
    """

    def __init__(self, sent: Sent, redaction: Redaction, mask: Callable[[str], str], *, issues: bool) -> None:
        super().__init__(lambda text: self._kept(mask(redaction.redact(text)), "its text"))
        self.texts: list[tuple[str, str]] = []
        """The place and the text of all that is kept, to be searched for secrets."""
        self.issued: list[str] = []
        """The credentials."""
        self.tokens: list[dict[str, Any]] = []
        """What those that are JSON web tokens say."""
        self.signed: list[str] = []
        """Those tokens themselves."""
        self.gave_token = False
        """Whether any of them is more than the signature of a link in the body."""
        self._sent = sent
        self._hook = redaction.redact
        self._allowed = redaction.allowed
        self._issues = issues
        self._marks: list[_Mark] = []
        self._in_link = False
        self._in_prose = False
        self._rewrote = False

    def without_issued(self, text: str) -> str:
        return self._filled(text, lambda mark: mark.stored)

    def with_issued(self, text: str) -> str:
        return self._filled(text, lambda mark: mark.real)

    def address(self, value: str, cleaned: str) -> str:
        """An id or a link that a hook replaces. The server knows it only by its real value."""
        return cleaned if self._hook(value) == value else self._marked(self.without_issued(cleaned), value)

    def field(self, name: str, held: Any, *, top: bool) -> Any:
        cleaned = super().field(name, held, top=top)
        return self.address(held, cleaned) if isinstance(held, str) and _ADDRESS.search(name) else cleaned

    def name_of(self, member: str, record: dict[str, Any]) -> str:
        """A record such as `{"name": "password", "value": ...}` is data. A secret in it is refused, not blanked."""
        return member

    def is_secret_field(self, name: str, value: str) -> bool:
        may_be = is_credential_name(name) or (what_name_holds(name) not in (None, "key") and " " not in value)
        return may_be and self._is_secret(value, json_text({name: value[:2000]}))

    def is_secret_parameter(self, name: str, value: str) -> bool:
        return super().is_secret_parameter(name, value) and self._is_secret(value, f"?{name}={quote(value[:1000])}")

    def _is_secret(self, value: str, in_its_place: str) -> bool:
        """By the rule for judged text. A request's is stricter, since a dummy must be blanked as the real one is."""
        is_echo = self._was_sent(value) and is_set_as_credential(value)
        return is_echo or find_secret(in_its_place, self._allowed) is not None

    def document(self, text: str) -> str:
        chunks = as_json(text)
        if not (isinstance(chunks, list) and all(isinstance(c, dict) and "candidates" in c for c in chunks)):
            return super().document(text)
        written = list(map(json_text, chunks))  # Gemini's stream, unless it is asked for events.
        return text if (cleaned := self.in_pieces(written)) == written else f"[{','.join(cleaned)}]"

    def blank(self, name: str, value: str, written: str | None = None) -> str:
        if scheme := re.match(rf"{SCHEME}(?=\S)", written or value):
            return scheme[0] + self.blank(name, value[scheme.end() :], written and written[scheme.end() :])
        echoed = written is None and self._was_sent(value)
        if self._in_prose and name and not (echoed or self._in_link):
            return value
        if echoed or not self._issues or what_name_holds(name) == "password" or PLACEHOLDER in value:
            return PLACEHOLDER
        self.gave_token |= not self._in_link
        self.issued.append(value)
        return self._marked(self.mark_tokens(value) or PLACEHOLDER, written or value)

    def mark_tokens(self, value: str) -> str | None:
        """What is stored in the value's place, if it holds JSON web tokens."""
        marks = []
        for match in TOKEN.finditer(value):
            if (token := stored_token(match[0])) is not None:
                marks.append(token_mark(len(self.tokens)))
                self.tokens.append(token)
                self.signed.append(match[0])
        if marks and re.fullmatch(rf'"?(?:{SCHEME})?{TOKEN.pattern}"?', value):
            return TOKEN.sub(marks[0], value)
        return "|".join(marks) or None  # What else it holds may be secret.

    def text(self, text: str) -> str:
        if 16 <= len(text) <= 8000 and without_shapes(text) == PLACEHOLDER and not self._was_sent(text):
            return self.blank("", text)
        if self._in_link or not _URL.fullmatch(text):
            return super().text(text)
        self._in_link = True
        try:
            return self.url(text)
        finally:
            self._in_link = False

    def json(self, data: Any, *, top: bool = True) -> Any:
        if top and isinstance(data, list):  # Gemini's and Hugging Face's answers may come in one.
            return [self.json(item) for item in data]
        if not (top and isinstance(data, dict)):
            return super().json(data, top=top)
        by_model, posted = is_from_model(data), self._sent.method == "POST"
        cleaned = {}
        for name, held in data.items():
            said = _SAID.fullmatch(name) and (by_model or (posted and isinstance(held, str)))
            cleaned[self._clean(name)] = self._as_said(held, name) if said else self.field(name, held, top=True)
        return cleaned

    def prose(self, text: str) -> str:
        """Plain text, which may be a bot's reply. Only what the request itself carried is blanked in it."""
        self._in_prose = True
        return self.text(text)

    def events(self, text: str) -> str:
        """Server-sent events."""
        events = events_in(text)
        texts = self.in_pieces([event.data or "" for event in events])
        cleaned = [
            Event([self.text(line) for line in others], None if data is None else new)
            for (others, data), new in zip(events, texts, strict=True)
        ]
        return text if cleaned == events else stream_of(cleaned)

    def json_lines(self, text: str) -> str:
        return "\n".join(self.in_pieces(text.split("\n")))

    def _marked(self, stored: str, real: str) -> str:
        self._marks.append(_Mark(stored, real))
        return PLACEHOLDER + chr(_FIRST_MARK + len(self._marks) - 1)

    def _filled(self, text: str, part: Callable[[_Mark], str]) -> str:
        if not self._marks:
            return text
        is_json = text.startswith(("{", "[{", '["', "data:", "event:"))

        def fill(match: re.Match[str]) -> str:
            value = part(self._marks[ord(match[1]) - _FIRST_MARK])
            return json_text(value)[1:-1] if is_json else value

        return _MARKED.sub(fill, text)

    def _was_sent(self, value: str) -> bool:
        return any(value in text for text in self._sent.texts)

    def _kept(self, text: str, place: str) -> str:
        self.texts.append((place, text))
        return text

    def in_pieces(self, written: list[str]) -> list[str]:
        """A text that arrives in pieces is read whole, and is put into the first of them if a hook changes it."""
        chunks: list[Any] = [as_json(text) or {"delta": text} for text in written]
        texts: defaultdict[tuple[str, ...], list[dict[str, Any]]] = defaultdict(list)
        for path, holder in pieces_in(chunks, ()):
            texts[path].append(holder)
        pieces = []
        for (*_, name), holders in texts.items():
            own = [holder[name] for holder in holders]
            if (whole := self._as_said("".join(own), f"the streamed {name}")) != "".join(own):
                own = [whole, *[""] * (len(own) - 1)]
            pieces += [(holder, name, piece) for holder, piece in zip(holders, own, strict=True)]
        for holder, name, piece in pieces:
            holder[name] = Piece(piece)
        cleaned = []
        for text, chunk in zip(written, chunks, strict=True):
            if not (before := as_json(text)):
                cleaned.append(chunk["delta"].text)
            else:
                after = self.whole(json_text(unwrapped(self.json(chunk))))
                cleaned.append(text if after == json_text(before) else after)
        return cleaned

    def _as_said(self, data: Any, place: str) -> Any:
        if isinstance(data, list):
            return [self._as_said(item, f"{place}[{index}]") for index, item in enumerate(data)]
        if isinstance(data, dict):
            said = {self._as_said(name, place): self._said_under(name, held, place) for name, held in data.items()}
            return said | {"logprobs": None} if self._rewrote and "logprobs" in said else said  # They spell the text.
        if not isinstance(data, str):
            return data
        text = self._hook(data)
        self._rewrote |= text != data
        return self._kept(text, place)

    def _said_under(self, name: str, held: Any, place: str) -> Any:
        if not (isinstance(held, str) and is_credential_name(name)):
            return self._as_said(held, f"{place}.{name if name.isalpha() or '_' in name else '*'}")
        # An argument of a tool's: only its name tells what it is.
        pair = as_json(self._as_said(json_text({name: held}), f"{place}.{name}"))
        return pair.get(name, PLACEHOLDER) if isinstance(pair, dict) else PLACEHOLDER


def is_from_model(data: dict[str, Any]) -> bool:
    """Whether the document is in the protocol of a language model's API."""
    return bool(
        data.keys() & {"choices", "candidates", "stopReason", "finish_reason", "model"}
        or data.get("role") == "assistant"
        or data.get("object") == "response"
        or _STREAMED_TYPES.match(str(data.get("type")))
    )
