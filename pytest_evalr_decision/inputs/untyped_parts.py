"""Gemini's parts and Bedrock Converse's blocks, which are told by a key, as the typed blocks of the other providers."""

from typing import Any

from pydantic.alias_generators import to_snake

from ..common.errors import InvalidInput
from ..common.text import excerpt
from .refusals import A_FILE

_UNSAID = ("thought_signature", "media_resolution")


def blocks_of_parts(parts: Any) -> list[Any]:
    """Gemini's `parts`. Its API writes their keys in camel case, and its SDK has every key, mostly as `None`."""
    return [_of_part(part) for part in (parts if isinstance(parts, list) else [parts]) if part is not None]


def _of_part(given: Any) -> Any:
    if not isinstance(given, dict):
        return given
    part = _held(given)
    thought = part.pop("thought", False)
    match part:
        case {"function_call": dict(call)} if len(part) == 1:
            return {"type": "tool_use", "args": {}} | _held(call)
        case {"function_response": dict(result)} if len(part) == 1:
            result = _held(result)
            said = {"type": "tool_result", "tool_use_id": result.get("id"), "content": result.pop("response", None)}
            return said | result
        case {"executable_code": dict(code)} if len(part) == 1:
            return {"type": "code_execution_call"} | _held(code)
        case {"code_execution_result": dict(result)} if len(part) == 1:
            return {"type": "tool_result", "name": "code_execution"} | _held(result)
        case {"file_data": _}:
            raise InvalidInput(f"has a `file_data` part, which {A_FILE}")
    if unknown := part.keys() - {"text", "part_metadata"}:
        raise InvalidInput(f"has a part with the unknown key `{excerpt(min(unknown))}`. Leave it out, or make it text")
    text = part.pop("text", "")
    return {"type": "thinking", "thinking": text} if thought else {"type": "text", "text": text} | part


def _held(data: dict[str, Any]) -> dict[str, Any]:
    named = {to_snake(key): held for key, held in data.items() if held is not None}
    return {key: held for key, held in named.items() if key not in _UNSAID}


def typed_block(block: Any) -> Any:
    """One of Bedrock Converse's blocks. Anything else is left as it is."""
    match block if isinstance(block, dict) and len(block) == 1 else None:
        case {"text": str(text)}:
            return {"type": "text", "text": text}
        case {"toolUse": dict(call)}:
            return call | {"type": "tool_use", "id": call.get("toolUseId")}
        case {"toolResult": {"toolUseId": call_id, "content": list(content), **rest}}:
            results = [each.get("json", typed_block(each)) if isinstance(each, dict) else each for each in content]
            said = results[0] if len(results) == 1 else results
            return rest | {"type": "tool_result", "tool_use_id": call_id, "content": said}
        case {"reasoningContent": {"reasoningText": {"text": text}}}:
            return {"type": "thinking", "thinking": text}
        case {"cachePoint": _} | {"reasoningContent": {"redactedContent": _}}:
            return {"type": "text", "text": ""}
        case {"image": {"source": _}} | {"document": {"source": _}} | {"video": {"source": _}}:
            raise InvalidInput(f"has a block that {A_FILE}")
    return block
