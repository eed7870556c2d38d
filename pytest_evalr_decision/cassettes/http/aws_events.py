"""AWS's binary event stream, in which Bedrock sends a model's answer piece by piece."""

import base64
import struct
from collections.abc import Callable
from zlib import crc32

from .bodies import as_json, json_text

AWS_EVENTS = "application/vnd.amazon.eventstream"

_SIZES = struct.Struct(">II")  # Of the whole message, and of its headers. A checksum follows them, and one ends it.
_CHECKSUM = 4


def with_events_changed(stream: bytes, change: Callable[[list[str]], list[str]]) -> bytes:
    """`change` is given the JSON of all the events, and returns it."""
    messages = _messages(stream)
    before = [_unpacked(payload) for _, payload in messages]
    if (after := change(before)) == before:
        return stream
    changed = zip(messages, after, strict=True)
    return b"".join(_message(headers, _packed(text, payload)) for (headers, payload), text in changed)


def _messages(stream: bytes) -> list[tuple[bytes, str]]:
    """The headers and the payload of each."""
    messages, start = [], 0
    while (first := start + _SIZES.size + _CHECKSUM) < len(stream):
        whole, headers = _SIZES.unpack_from(stream, start)
        payload = stream[first + headers : start + whole - _CHECKSUM]
        messages.append((stream[first : first + headers], payload.decode(errors="replace")))
        start = max(start + whole, first)
    return messages


def _message(headers: bytes, payload: str) -> bytes:
    rest = headers + payload.encode()
    return _checked(_checked(_SIZES.pack(_SIZES.size + len(rest) + 2 * _CHECKSUM, len(headers))) + rest)


def _checked(data: bytes) -> bytes:
    return data + crc32(data).to_bytes(_CHECKSUM)


def _holds_bytes(payload: str) -> bool:
    """`InvokeModel` sends the model's own event in base64, where `Converse` sends it as it is."""
    return isinstance(data := as_json(payload), dict) and isinstance(data.get("bytes"), str)


def _unpacked(payload: str) -> str:
    return base64.b64decode(as_json(payload)["bytes"]).decode(errors="replace") if _holds_bytes(payload) else payload


def _packed(text: str, like: str) -> str:
    return json_text({"bytes": base64.b64encode(text.encode()).decode()}) if _holds_bytes(like) else text
