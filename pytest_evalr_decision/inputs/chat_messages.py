"""OpenAI's, Anthropic's, Gemini's, Bedrock's and LangChain's messages, as JSON data, read as a conversation.

They share most of their words, and LangChain's hold the others' blocks, so there is one reader for all.
"""

import json
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from ..common.errors import InvalidInput
from ..common.text import compact_json, excerpt
from .conversation import Conversation, Entry, Message, laid_out
from .refusals import A_FILE
from .untyped_parts import blocks_of_parts, typed_block

_SPEAKERS = {"user": "user", "human": "user", "assistant": "assistant", "ai": "assistant", "system": "system"}
_SPEAKERS |= {"developer": "system", "tool": "tool", "function": "tool"}
_TEXTS = ("text", "input_text", "output_text", "refusal", "summary_text", "reasoning_text")
_CALLS = ("_call", "tool_use", "mcp_approval_request")
_RESULTS = ("_call_output", "tool_result")
_FILES = ("image", "audio", "video", "file", "document")
_OPAQUE = ("_id", "encrypted_content", "encrypted_index")
# What is about a message and not in it. Any other key is kept.
_UNSAID = frozenset(
    """
    cache_control caller chunk_position container context_management created created_at example extras index logprobs
    model object parsed parsed_arguments parsed_output phase provider_specific_fields response_metadata signature status
    stop_reason stop_sequence timestamp tool_call_chunks type usage usage_metadata
    """.split()  # noqa: SIM905
)


def is_message(item: Any) -> bool:
    """Whether it is surely a message, or a tool's call or result, of one of these providers."""
    if not isinstance(item, dict):
        return False
    item = _unwrapped(item)
    if "call_id" in item:
        return str(item.get("type")).endswith(_CALLS + _RESULTS)
    has_body = not item.keys().isdisjoint(("content", "tool_calls", "function_call")) or (
        "role" in item and isinstance(item.get("parts"), list)
    )
    return has_body and _speaker(item) is not None


def is_unsaid(key: str) -> bool:
    """Whether a key holds an id, or something else that is about a message and not in it."""
    return key == "id" or key in _UNSAID or key.endswith(_OPAQUE)


def conversation_of_messages(items: list[Any]) -> Conversation:
    """The conversation.

    Raises:
        InvalidInput: It names a role or a block that is unknown, or is a file.
    """
    reader, messages = _Reader(), []
    for number, item in enumerate(items, 1):
        try:
            messages.append(reader.message(item))
        except InvalidInput as error:
            raise InvalidInput(f"Message {number} of the conversation {error}.") from None
    entries = [entry for message in messages for entry in message.entries]
    if not any("tool_return" in entry for entry in entries):
        return Conversation(history=entries)
    for _, run in groupby(entries, lambda entry: "tool_return" in entry or "other" in entry):
        _put_in_order(list(run))
    return laid_out(messages)


def _put_in_order(entries: list[Entry]) -> None:
    """Without their ids, only their order tells which of several results answers which call.

    A result's other keys move with it.
    """
    call, numbered = 0, []
    for entry in entries:
        call = entry["tool_return"].pop("call") if "tool_return" in entry else call
        numbered.append((call, dict(entry)))
    for entry, (_, moved) in zip(entries, sorted(numbered, key=itemgetter(0)), strict=True):
        entry.clear()
        entry.update(moved)


class _Reader:
    def __init__(self) -> None:
        self._calls: dict[str, tuple[int, str]] = {}
        """Each call's number and tool, by its id."""
        self._count = 0
        self._in_message: set[str] = set()

    def message(self, item: Any) -> Message:
        if isinstance(item, list) and len(item) == 2:
            item = {"role": item[0], "content": item[1]}
        if not isinstance(item, dict):
            raise InvalidInput(f"is a {type(item).__name__}, not a message with a role")
        item, self._in_message = _unwrapped(item), set()
        role, speaker = _role(item), _speaker(item)
        if speaker is None and "role" not in item and "type" in item:  # An item of the Responses API.
            return Message(list(self._block(item, "assistant")), str(item["type"]).endswith(_RESULTS))
        if speaker is None:
            raise InvalidInput(f"has the unknown role `{excerpt(role)}`. Make it user, assistant, system or tool")
        if _has_parts(item):
            item = {key: held for key, held in item.items() if key != "parts"} | {
                "content": blocks_of_parts(item["parts"])
            }
            speaker = "user" if speaker == "tool" else speaker  # Its results are among its parts.
        entries = list(self._result(item) if speaker == "tool" else self._said(item, speaker))
        return Message(entries or [{speaker: ""}], speaker != "assistant")

    def _said(self, item: dict[str, Any], speaker: str) -> Iterator[Entry]:
        if item.get("audio"):
            raise InvalidInput(f"has `audio`, which {A_FILE}")
        yield from [{"speaker": item["name"]}] if item.get("name") else ()
        thoughts = ("reasoning_content", "reasoning", "thinking")
        for thought in filter(None, map(item.get, thoughts)):
            yield from self._block(thought, speaker) if isinstance(thought, dict) else [{"thinking": _text(thought)}]
        yield from self._content(item.get("content"), speaker)
        yield from self._content(item.get("refusal"), speaker)
        calls = ("tool_calls", "invalid_tool_calls", "function_call")
        for call in (call for key in calls for call in _listed(item.get(key))):
            if not isinstance(call, dict):
                raise InvalidInput(f"has a {type(call).__name__} for a tool call, which needs a name and arguments")
            yield from self._call(call)
        yield from _others(item, "role", "name", "content", "refusal", *thoughts, *calls)

    def _content(self, content: Any, speaker: str) -> Iterator[Entry]:
        entries = [entry for block in _listed(content) for entry in self._block(block, speaker)]
        for is_text, run in groupby(entries, lambda entry: speaker in entry):
            alike = list(run)
            yield from [{speaker: "\n\n".join(entry[speaker] for entry in alike)}] if is_text else alike

    def _block(self, block: Any, speaker: str) -> Iterator[Entry]:
        block = typed_block(block)
        if not isinstance(block, dict) or "type" not in block:
            yield {speaker: _as_text(block)}
        elif (kind := str(block["type"])) in _TEXTS:
            yield from self._content(_as_text(block.get("text", block.get("refusal"))), speaker)
            yield from _others(block, "text", "refusal")
        elif kind in ("thinking", "reasoning", "redacted_thinking"):
            parts = [_text(block.get(key)) for key in ("thinking", "reasoning", "summary", "content")]
            yield from ({"thinking": text} for text in parts if text)
        elif kind.endswith(_RESULTS):
            yield from self._result(block)
        elif kind.endswith(_CALLS) and not kind.startswith("image"):
            yield from self._call(block)
        elif any(word in kind for word in _FILES):
            raise InvalidInput(f"has a `{excerpt(kind)}` block, which {A_FILE}")
        else:
            raise InvalidInput(f"has a block of the unknown type `{excerpt(kind)}`. Leave it out, or make it text")

    def _call(self, call: dict[str, Any]) -> Iterator[Entry]:
        call_id = str(call.get("call_id") or call.get("id") or "")
        if call_id and call_id in self._in_message:  # LangChain holds a call both in the content and beside it.
            return
        self._in_message.add(call_id)
        inner = call.get("function") or call.get("custom")
        call = inner if isinstance(inner, dict) else call
        name = str(call.get("name") or call.get("type", "")).removesuffix("" if call.get("name") else "_call")
        self._count += 1
        self._calls[call_id] = (self._count, name)
        outputs = [key for key in ("output", "outputs", "results", "error") if call.get(key)]
        rest = _rest(call, ("name", *outputs))
        args = next((call[key] for key in ("arguments", "args", "input") if key in call), rest)
        yield {"tool_call": {"name": name, "args": _parsed(args)}}
        for key in outputs:  # A tool that the provider ran.
            yield from self._result({"call_id": call_id, "content": call[key], "is_error": key == "error"})

    def _result(self, item: dict[str, Any]) -> Iterator[Entry]:
        call_id = item.get("tool_call_id") or item.get("tool_use_id") or item.get("call_id") or ""
        own = (self._count, item.get("name") or item.get("tool_name") or "")
        number, name = own if own[1] and not call_id else self._calls.get(str(call_id), own)
        text = _text(item.get("content", item.get("output")))
        failed = item.get("is_error") or item.get("status") in ("error", "failed")
        yield {"tool_return": {"name": name, "content": f"Error: {text}" if failed else text, "call": number}}
        yield from _others(item, "role", "name", "tool_name", "content", "output", "is_error")


def _text(content: Any) -> str:
    """A result or a thought: text, blocks of text, or any data."""
    blocks = _listed(content)
    kinds = [str(block.get("type")) if isinstance(block, dict) else "" for block in blocks]
    if all(kind in _TEXTS for kind in kinds) and all(isinstance(block.get("text"), str) for block in blocks):
        return "\n\n".join(block["text"] for block in blocks)
    # A tool that the provider ran has ids and encrypted text beside what it found.
    return _as_text(_without_ids(content) if all(kind.endswith("_result") for kind in kinds) else content)


def _unwrapped(item: dict[str, Any]) -> dict[str, Any]:
    """A message out of LangChain's `messages_to_dict` or `dumpd`, and with its `additional_kwargs`."""
    inner = item.get("kwargs") if "lc" in item else item.get("data") if item.keys() == {"type", "data"} else None
    item = {"type": item.get("type")} | inner if isinstance(inner, dict) else item
    if not isinstance(more := item.get("additional_kwargs"), dict):
        return item
    more = {key: held for key, held in more.items() if not key.startswith("__")}
    own = {key: held for key, held in item.items() if key != "additional_kwargs" and (held or key not in more)}
    return {key: held for key, held in more.items() if key != "function_call" or not item.get("tool_calls")} | own


def _speaker(item: dict[str, Any]) -> str | None:
    if _has_parts(item) and item.get("role") == "model":
        return "assistant"
    if item.get("parts") and item.keys() <= {"role", "parts"} and item.get("role") is None:  # Gemini's default.
        return "user"
    return _SPEAKERS.get(_role(item))


def _has_parts(item: dict[str, Any]) -> bool:
    return "parts" in item and "content" not in item


def _role(item: dict[str, Any]) -> str:
    return str(item.get("role", item.get("type"))).removesuffix("MessageChunk").lower()


def _others(item: dict[str, Any], *read: str) -> list[Entry]:
    """What a message holds beside the keys that are known, so that nothing is dropped."""
    return [{"other": others}] if (others := _rest(item, read)) else []


def _rest(item: dict[str, Any], read: tuple[str, ...]) -> Any:
    return _without_ids({key: held for key, held in item.items() if key not in read and key not in _UNSAID})


def _without_ids(data: Any) -> Any:
    if isinstance(data, list):
        return list(map(_without_ids, data))
    if not isinstance(data, dict):
        return data
    kept = {key: held for key, held in data.items() if key != "id" and not key.endswith(_OPAQUE)}
    return {key: _without_ids(held) for key, held in kept.items() if held not in (None, "", [], {})}


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value in (None, "") else [value]


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _parsed(args: Any) -> Any:
    """Arguments that are not JSON stay as the model wrote them."""
    try:
        parsed = json.loads(args or "{}") if isinstance(args, str) else args
        compact_json(parsed)
    except (ValueError, RecursionError):
        return _as_text(args)
    return parsed
