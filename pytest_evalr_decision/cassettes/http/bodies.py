"""Reading HTTP bodies: compression, JSON and server-sent events."""

import gzip
import importlib
import json
import re
import zlib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

_CODECS = {"zstd": ("compression.zstd", "backports.zstd", "zstandard"), "br": ("brotli", "brotlicffi")}
_MAGIC = {"gzip": b"\x1f\x8b", "x-gzip": b"\x1f\x8b", "zstd": b"\x28\xb5\x2f\xfd"}


class Unreadable(Exception):
    """A compressed body is damaged, or nothing here can decompress it."""


class Event(NamedTuple):
    """One server-sent event."""

    other_lines: list[str]
    data: str | None


def media_type(headers: Mapping[str, str]) -> str:
    return headers.get("content-type", "").partition(";")[0].strip().lower()


def decompressed(data: bytes, headers: Mapping[str, str]) -> bytes:
    """The body without its content encodings. Some clients have undone them already, and left the header."""
    for name in reversed(headers.get("content-encoding", "").lower().replace(",", " ").split()):
        if data and data.startswith(_MAGIC.get(name, b"")):
            try:
                data = _undone(name, data)
            except ImportError:
                raise Unreadable(f"a body in {name}, which needs the package {_CODECS[name][1]}") from None
            except Exception:
                if name in _MAGIC or as_text(data) is None:
                    raise Unreadable(f"a damaged {name} body") from None
    return data


def _undone(name: str, data: bytes) -> bytes:
    if name.endswith("gzip"):
        return gzip.decompress(data)
    if name == "deflate":
        with suppress(zlib.error):
            return zlib.decompress(data)
        return zlib.decompress(data, -zlib.MAX_WBITS)
    if name not in _CODECS:
        return data
    for module in _CODECS[name]:
        with suppress(ImportError):
            codec = importlib.import_module(module)
            if module == "zstandard":  # Its own `decompress` refuses a frame that does not state its size.
                codec = codec.ZstdDecompressor().decompressobj()
            return bytes(codec.decompress(data))
    raise ImportError(name)


def as_text(data: bytes) -> str | None:
    """The data as text, or `None` if it is binary."""
    try:
        return None if b"\0" in data else data.decode()
    except UnicodeDecodeError:
        return None


def as_json(text: str | None) -> Any:
    """The object or array that the text holds, or `None`."""
    if text and text.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return None


def json_text(data: Any) -> str:
    """Compact JSON that can be encoded as UTF-8, even where a string holds half a surrogate pair."""
    return json.dumps(data, ensure_ascii=False, separators=(",", ":")).encode("utf-8", "backslashreplace").decode()


def events_in(text: str) -> list[Event]:
    events = []
    for block in re.sub(r"\r\n?", "\n", text).split("\n\n"):
        if lines := [line for line in block.split("\n") if line]:
            data = [line[5:].removeprefix(" ") for line in lines if line.startswith("data:")]
            others = [line for line in lines if not line.startswith("data:")]
            events.append(Event(others, "\n".join(data) if data else None))
    return events


def stream_of(events: list[Event]) -> str:
    lines = []
    for others, data in events:
        lines += [*others, *([] if data is None else [f"data: {line}" for line in data.split("\n")]), ""]
    return "\n".join([*lines, ""])
