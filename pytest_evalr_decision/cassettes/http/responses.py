"""A response as it is stored, and as the application gets it: the same in the run that records and in a replay."""

import base64
import re
from collections.abc import Callable, Mapping
from http.client import responses
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from ...common.errors import SecretFound
from ...common.text import excerpt
from ...inputs.secrets import PLACEHOLDER, find_secret, hiding
from .aws_events import AWS_EVENTS, with_events_changed
from .bodies import as_json, as_text, media_type
from .calls import Call
from .headers import is_setting, is_stored, opens_session
from .messages import Received, Sent
from .requests import FORM, without_port
from .response_text import ResponseScrubber
from .secrets import Scrubber
from .tokens import with_tokens

_EXPIRY = re.compile(r"(?i)(?:expir|issued)\w*\W+[\w:.+-]+")
_SCOPE = re.compile(r"(?i) *(?:path=|domain=|secure *$)")
_EVERYWHERE = " Path=/"


class Answer(NamedTuple):
    stored: dict[str, Any]
    given: Received
    """What a replay will give, but with the real session and the real credentials that the server issued."""
    issued: list[str]
    signed: list[str]
    """The JSON web tokens, among those and the cookies."""


def answer_from(call: Call, received: Received) -> Answer:
    """Raises `SecretFound` if a secret stands anywhere but in a credential's own place."""
    sent, kind = call.sent, media_type(received.headers)
    # No model writes a web page, and many a page holds its site's public keys.
    is_page = kind == "text/html" and sent.method == "GET"
    mask = call.clean if is_page else hiding(call.may_be_echoed)
    scrubber = ResponseScrubber(sent, call.owner.redaction, mask, issues=not is_page)
    headers = {
        header: _header(header, value, scrubber, sent)
        for header, value in sorted(received.headers.items())
        if is_stored(header)
    }
    if sent.method == "HEAD" and "content-length" in received.headers:
        headers["content-length"] = received.headers["content-length"]
    body = _body(received.body, kind, scrubber)
    _check(scrubber.texts, call)
    cookies = [line for line in received.header_lines if line[0] == "set-cookie"]
    by_name = {parts[1]: parts for _, value in cookies if (parts := re.match(r"([\w.-]+)=([^;]*)(.*)", value))}
    jar = sorted([_cookie(by_name[name], scrubber, call) for name in sorted(by_name)])
    tokens = Scrubber(call.clean).json(scrubber.tokens)

    def response(fill: Callable[[str], str]) -> dict[str, Any]:
        return {
            "status": {"code": received.status, "message": responses.get(received.status, "")},
            "headers": {header: [fill(value)] for header, value in headers.items()},
            **({"gave_token": True} if scrubber.gave_token or (jar and call.logs_in) else {}),
            **({"jar": jar} if jar else {}),
            **({"tokens": tokens} if tokens else {}),
            "body": body | {"string": fill(body["string"])},
        }

    given = playable(response(scrubber.with_issued), sent)
    given = given._replace(header_lines=[line for line in given.header_lines if line[0] != "set-cookie"] + cookies)
    return Answer(response(scrubber.without_issued), given, scrubber.issued, scrubber.signed)


def playable(stored: Mapping[str, Any], sent: Sent) -> Received:
    filled = with_tokens(stored.get("tokens", ()))
    text = filled(stored["body"]["string"])
    body = base64.b64decode(text, validate=True) if stored["body"].get("base64") else text.encode()
    real, portless = _origin(sent.url), _origin(without_port(sent.url))
    lines = [(name, _moved(filled(str(value)), portless, real)) for name, (value,) in stored["headers"].items()]
    for pair, scoped, scope in (filled(cookie).partition(";") for cookie in stored.get("jar", ())):
        pair += "" if "=" in pair else f"={PLACEHOLDER}"
        lines.append(("set-cookie", f"{pair};{scope if scoped else _EVERYWHERE}".rstrip(";")))
    return Received(int(stored["status"]["code"]), lines, body)


def differ(stored: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    """In more than what is new in each token that a server issues."""
    return _lasting(stored) != _lasting(other)


def _lasting(stored: Mapping[str, Any]) -> str:
    tokens = [sorted(token["claims"]) for token in stored.get("tokens", ())]
    return _EXPIRY.sub("", repr({**stored, "tokens": tokens}))


def model_in(stored: Mapping[str, Any]) -> str | None:
    body = as_json(stored["body"]["string"])
    return excerpt(body["model"]) if isinstance(body, dict) and isinstance(body.get("model"), str) else None


def _header(name: str, value: str, scrubber: ResponseScrubber, sent: Sent) -> str:
    if opens_session(name):
        return scrubber.blank(name, value, value)
    if name == "link":
        value = re.sub(r"(?<=<)[^<>]*(?=>)", lambda link: scrubber.address(link[0], scrubber.url(link[0])), value)
    else:
        value = scrubber.address(value, scrubber.url(value)) if name.endswith("location") else scrubber.text(value)
    return _moved(value, _origin(sent.url), _origin(without_port(sent.url)))


def _cookie(parts: re.Match[str], scrubber: ResponseScrubber, call: Call) -> str:
    """With its scope, so that a replay's client sends it with the same requests."""
    name, value, attributes = parts.groups()
    is_plain = not value or (is_setting(name, value) and call.clean(value) == value)
    kept = value if is_plain else scrubber.mark_tokens(value)
    scope = call.clean(";".join(filter(_SCOPE.match, attributes.split(";"))))
    return (name if kept is None else f"{name}={kept}") + ("" if scope == _EVERYWHERE else f";{scope}")


def _origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def _moved(text: str, old_origin: str, new_origin: str) -> str:
    return re.sub(rf"{re.escape(old_origin)}(?![\w.:-])", lambda _: new_origin, text)


def _body(data: bytes, kind: str, scrubber: ResponseScrubber) -> dict[str, Any]:
    if kind == AWS_EVENTS:
        data = with_events_changed(data, lambda events: list(map(scrubber.without_issued, scrubber.in_pieces(events))))
    if (text := as_text(data)) is None:
        # Latin-1 keeps every byte. The user's hooks are for text, and would damage an image.
        is_text = kind.startswith("text/") or kind.endswith(("json", "xml"))
        text = data.decode("latin-1")
        if is_text:
            text = scrubber.without_issued(scrubber.text(text))
        else:
            scrubber.texts.append(("its bytes", text))
        return {"base64": True, "string": base64.b64encode(text.encode("latin-1", "replace")).decode()}
    if kind == "text/event-stream":
        return {"string": scrubber.events(text)}
    if kind == FORM or re.match(r"(?:\w+=[^\s&]*&)*\w+_token=\S*$", text):
        return {"string": scrubber.form(text)}
    if not text.lstrip().startswith(("{", "[", "<")):
        return {"string": scrubber.prose(text)}
    first, _, rest = text.partition("\n")
    return {"string": scrubber.json_lines(text) if rest.strip() and as_json(first) else scrubber.document(text)}


def _check(texts: list[tuple[str, str]], call: Call) -> None:
    not_secret = call.owner.redaction.allowed
    hide = hiding(value for value in call.credentials if not any(pattern.search(value) for pattern in not_secret))
    for place, text in texts:
        if secret := find_secret(text, not_secret):
            found, mask = f"{secret.kind} at character {secret.start + 1} of", "return `redact_secrets(text)` from"
        elif hide(text) != text:
            found, mask = "the request's own credential in", "replace it in"
        else:
            continue
        cure = (
            f"If such text belongs in your data, {mask} `pytest_evalr_redact`. If it is no secret, add a pattern for "
            "it to `evalr_not_secret`."
        )
        where = f"{excerpt(call.request.name, 200)} holds {found} {excerpt(call.clean(place), 100)}"
        raise SecretFound(
            f"The answer to {where}. It was not stored. {cure}", f"An answer to the application holds a secret. {cure}"
        )
