"""What an input may not hold, because its text would leave something out or stand for something else."""

import gc
import re
from collections.abc import AsyncIterator, Awaitable, Iterator, Mapping
from typing import Any, TypeAlias

from ..common.text import excerpt
from .secrets import redact_secrets

MAX_DEPTH = 64

Place: TypeAlias = tuple[object, ...]
"""The names and positions that lead to a value."""

A_FILE = "is an image or another file, and a judge reads text only. Leave it out, or put a description in its place"

_SCALARS = frozenset([int, float, bool, type(None)])
# A data URL, and how base64 starts for PNG, JPEG, GIF, WebP or WAV, and PDF.
_ENCODED = ("data:", "iVBORw0KGgo", "/9j/", "R0lGOD", "UklGR", "JVBERi0")
_FILE_BLOCKS = ("image", "image_url", "input_image", "audio", "input_audio", "input_file", "video", "base64")
_FILE_KEYS = frozenset(["image_url", "input_audio", "base64", "file_data", "media_type", "mime_type", "mimeType"])
_A_MOCK = "a mock, not what the application would return. Give the mock a return value that is text"


def is_plain(value: object) -> bool:
    """Whether it is a number, `None` or ordinary text."""
    return not value.startswith(_ENCODED) if type(value) is str else type(value) in _SCALARS


def is_mock(value: object) -> bool:
    """A mock with a `spec` passes `isinstance`, and a `MagicMock` reads as an empty list."""
    return type(value).__module__ in ("unittest.mock", "mock.mock") and hasattr(value, "mock_calls")


def refusal(place: Place, fault: str) -> str:
    where = excerpt(redact_secrets(".".join(map(str, place))), 120)
    return f"The input's `{where}` {fault}." if place else f"The input {fault}."


def fault_in(value: Any) -> str | None:
    """Why the value cannot be judged, whatever it holds, and the cure."""
    if is_mock(value):
        return f"is {_A_MOCK}"
    if isinstance(value, str):
        return A_FILE if _is_encoded_file(value) else None
    if isinstance(value, Mapping):
        return A_FILE if _is_file_block(value) else None
    if isinstance(value, bytes | bytearray):
        return None if _is_text(bytes(value)) else f"is binary data, not UTF-8 text. Decode it. If it {A_FILE}"
    name = type(value).__name__
    if isinstance(value, Awaitable):
        return f"is a {name} that was never awaited. Await it, and judge its result"
    if isinstance(value, Iterator | AsyncIterator):
        return f"is a {name}, which is empty once it has been read. Read it first, into text or a list"
    if type(value).__module__.startswith("pydantic_ai."):
        if hasattr(value, "all_messages"):
            return f"is an agent's whole {name}. Judge its `output`, or its `all_messages()`"
        return A_FILE if hasattr(value, "media_type") else None
    return None


def fault_in_text(text: str) -> str | None:
    """An f-string or a formatter may have written a mock as its repr. A reply may only speak of one."""
    ids = set(map(int, re.findall(r"<\w{0,20}Mock [^<>]{0,300}id='(\d{1,20})'>", text))) if "Mock " in text else None
    return f"holds {_A_MOCK}" if ids and any(id(held) in ids and is_mock(held) for held in gc.get_objects()) else None


def _is_text(data: bytes) -> bool:
    return b"\0" not in data and not data.startswith(b"%PDF-") and data.decode(errors="ignore").encode() == data


def _is_encoded_file(text: str) -> bool:
    if not text.startswith(_ENCODED) or " " in text[:200]:
        return False
    return ";base64," in text[:200] if text.startswith("data:") else len(text) >= 32


def _is_file_block(block: Mapping[Any, Any]) -> bool:
    """An image, a sound or a document as the providers' messages hold it."""
    kind = block.get("type")
    if not isinstance(kind, str):
        return isinstance(block.get("inline_data", block.get("inlineData")), Mapping)
    return kind in _FILE_BLOCKS and (not _FILE_KEYS.isdisjoint(block) or isinstance(block.get("source"), Mapping))
