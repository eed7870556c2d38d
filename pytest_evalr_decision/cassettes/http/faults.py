"""Telling an answer from an error. An error is never stored, whatever status it comes with."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from .bodies import as_json, as_text, events_in, media_type

NEVER_KEPT = frozenset({401, 402, 403, 407, 408, 429, *range(500, 600)})
"""Statuses that speak of the key or of the moment, and not of the request."""

_ERROR_ENVELOPE = {"error", "type", "request_id", "user_id"}
# The event that opens a stream in Anthropic's Messages and OpenAI's Responses, and those that may close it.
_CLOSED_BY = {"message_start": {"message_stop"}, "response.created": {"response.completed", "response.incomplete"}}
# The list in each chunk of OpenAI's Chat Completions and of Gemini, and what its last item holds.
_FINISHED_BY = {"choices": "finish_reason", "candidates": "finishReason"}


def fault_in(method: str, status: int, headers: Mapping[str, str], body: bytes, kept: Collection[int]) -> str | None:
    """What is wrong with a response, or `None` if it is an answer."""
    if status >= 400:
        # To a GET, 404 says that a thing is not there. To a POST it says that the model or the address is wrong.
        absent = status in (404, 410) and method in ("GET", "HEAD", "DELETE")
        return None if absent or status in kept else f"HTTP {status}"
    if method == "HEAD" or status >= 300 or status == 204:
        return None
    if media_type(headers) == "text/event-stream":
        return _stream_fault(body.decode(errors="replace"))
    if media_type(headers).endswith("json") and (text := (as_text(body) or "").strip()).startswith(("{", "[")):
        whole = as_json(text)
        last = as_json(text.rpartition("\n")[2]) if whole is None else whole  # There may be a document on each line.
        if last is None:
            return "JSON that was cut short"
        if isinstance(last, dict) and last.get("error") and last.keys() <= _ERROR_ENVELOPE:
            return f"an error in the body of an HTTP {status}"
    return None


def _stream_fault(text: str) -> str | None:
    events = events_in(text)
    chunks = [chunk for event in events if isinstance(chunk := as_json(event.data), dict)]
    types = {str(chunk.get("type")) for chunk in chunks}
    named = {line[6:].strip() for event in events for line in event.other_lines if line.startswith("event:")}
    if (types | named) & {"error", "response.failed"} or any(chunk.get("error") for chunk in chunks):
        return "a stream that ended in an error"
    data = [event.data for event in events if event.data is not None]
    if data and data[-1].strip() == "[DONE]":
        return None
    whole = (
        data
        and re.sub(r"\r\n?", "\n", text[-4:]).endswith("\n\n")
        and all(types & closers for opener, closers in _CLOSED_BY.items() if opener in types)
        and all(_finished(chunks, name, mark) for name, mark in _FINISHED_BY.items())
    )
    return None if whole else "a stream that was cut short"


def _finished(chunks: list[dict[str, Any]], name: str, mark: str) -> bool:
    lists = [chunk[name] for chunk in chunks if isinstance(chunk.get(name), list)]
    items = [item for held in lists for item in held if isinstance(item, dict)]
    return not items or any(item.get(mark) for item in items)
