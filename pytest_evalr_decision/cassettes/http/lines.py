"""An application's HTTP exchange as a cassette line. Unlike a judgement's line, it names no `model`."""

import base64
from collections.abc import Mapping
from http.client import responses
from typing import Any
from urllib.parse import urlsplit

from ...inputs.secrets import redacted
from .. import cassette
from .bodies import as_text, media_type
from .messages import Received, Sent
from .requests import FORM, Request, without_port
from .secrets import Scrubber


def line_id(key: str, turn: int) -> str:
    """The id of the answer that a request gets when a test has made it `turn` times before."""
    return cassette.entry_id(key, f"{turn:08x}")


def stored_response(sent: Sent, received: Received, scrubber: Scrubber) -> dict[str, Any]:
    headers = {}
    if "content-type" in received.headers:
        headers["content-type"] = [scrubber.text(received.headers["content-type"])]
    if "location" in received.headers:
        location = scrubber.url(received.headers["location"])
        headers["location"] = [without_port(location) if urlsplit(location).netloc == _server(sent.url) else location]
    body = _body(received, scrubber)
    return {
        "status": {"code": received.status, "message": responses.get(received.status, "")},
        "headers": headers,
        **({"gave_token": True} if scrubber.tokens else {}),
        "body": body,
    }


def line_of(keys: list[str], turn: int, request: Request, response: dict[str, Any]) -> str:
    return cassette.encode(
        {
            "id": line_id(keys[0], turn),
            **({"also": keys[1]} if keys[1:] else {}),
            "request": {"method": request.method, "uri": request.uri, "headers": {}, "body": request.body or None},
            "response": response,
        }
    )


def request_in(line: str) -> Request | None:
    """The line's request, or `None` if the line is a judgement."""
    interaction = cassette.decode(line)
    request = interaction["request"]
    return None if "model" in interaction else Request(request["method"], request["uri"], request["body"] or "")


def playable(response: Mapping[str, Any], sent: Sent) -> Received:
    """A stored response as the application gets it."""
    text = response["body"]["string"]
    body = base64.b64decode(text, validate=True) if response["body"].get("base64") else text.encode()
    headers = {name: str(value) for name, (value,) in response["headers"].items()}
    if "location" in headers and (to := urlsplit(headers["location"])).netloc == _server(without_port(sent.url)):
        headers["location"] = to._replace(netloc=_server(sent.url)).geturl()
    return Received(int(response["status"]["code"]), list(headers.items()), body)


def _server(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2]


def _body(received: Received, scrubber: Scrubber) -> dict[str, Any]:
    kind, text = media_type(received.headers), as_text(received.body)
    if text is None:
        # Latin-1 keeps every byte. The user's hooks are for text, and would damage an image.
        is_text = kind.startswith("text/") or kind.endswith(("json", "xml"))
        data = (scrubber.text if is_text else redacted)(received.body.decode("latin-1")).encode("latin-1", "replace")
        return {"base64": True, "string": base64.b64encode(data).decode()}
    if kind == "text/event-stream":
        return {"string": scrubber.stream(text)}
    return {"string": scrubber.form(text) if kind == FORM else scrubber.document(text)}
