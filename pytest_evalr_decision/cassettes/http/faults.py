"""Telling an answer from an error. An error is never stored, whatever status it comes with."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from .bodies import as_json, as_text, events_in, media_type
from .response_text import is_from_model

NEVER_KEPT = frozenset({401, 402, 403, 407, 408, 429, *range(500, 600)})
"""Statuses that speak of the key or of the moment, and not of the request."""

_IN_THE_BODY = "an error in the body of an HTTP"
_ERROR_ENVELOPE = {"error", "type", "request_id", "user_id"}
_JSON_RPC_FAULTS = (-32603, -32000)  # The server's own. The other codes answer the request.
_OF_THE_MOMENT = re.compile(r"(?i)rate.?limit|quota|internal|unavailable|overloaded|time.?out|invalid_auth|not_authed")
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
        if _reports_failure(last[-1] if isinstance(last, list) and last and method == "POST" else last):
            return None if status in kept else f"{_IN_THE_BODY} {status}"
    return None


def cure_for(fault: str, status: int | None) -> str:
    if status == 401:
        return "Check the API key: this run sends no more requests with it."
    if status is not None and status not in NEVER_KEPT and (status >= 400 or fault.startswith(_IN_THE_BODY)):
        return f"If that is the answer under test, use `@pytest.mark.evalr_cassette(keep_statuses=[{status}])`."
    if "Network is disabled" in fault:
        return "Record without --block-network or its marker."
    return "Run `pytest --evalr-record` again, which sends only what is still missing."


def _reports_failure(data: Any) -> bool:
    """Whether the service says that it failed. `{"ok": false}` may be just the answer that the test wants."""
    if not isinstance(data, dict):
        return False
    choices = _items([data], "choices")
    error = data.get("error")
    status, by_model = str(data.get("status")).lower(), is_from_model(data)
    return bool(
        (error and (data.keys() <= _ERROR_ENVELOPE or by_model or status == "failed"))
        or (by_model and status in ("failed", "cancelled"))
        or any(choice.get("error") or choice.get("finish_reason") == "error" for choice in choices)
        or (data.get("errors") and data.get("data") is None and data.keys() <= {"errors", "data", "extensions"})
        or (data.get("errors") and data.get("success") is False and "result" in data)  # Cloudflare
        or (status == "error" and data.keys() <= {*_ERROR_ENVELOPE, "status", "message", "code", "errorType"})
        or ("jsonrpc" in data and isinstance(error, dict) and error.get("code") in _JSON_RPC_FAULTS)
        or (isinstance(error, str) and False in (data.get("ok"), data.get("success")) and _OF_THE_MOMENT.search(error))
    )


def _stream_fault(text: str) -> str | None:
    events = events_in(text)
    chunks = [chunk for event in events if isinstance(chunk := as_json(event.data), dict)]
    types = {str(chunk.get("type")) for chunk in chunks}
    named = {line[6:].strip() for event in events for line in event.other_lines if line.startswith("event:")}
    if (types | named) & {"error", "response.failed"} or any(c.get("error") or _reports_failure(c) for c in chunks):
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
    items = _items(chunks, name)
    return not items or any(item.get(mark) for item in items)


def _items(chunks: list[dict[str, Any]], name: str) -> list[dict[str, Any]]:
    lists = [chunk[name] for chunk in chunks if isinstance(chunk.get(name), list)]
    return [item for held in lists for item in held if isinstance(item, dict)]
