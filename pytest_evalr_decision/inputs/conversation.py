"""An agent's messages as the state that a decision model judges: what was said and done, with no ids or times."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..common.errors import InvalidInput

_ROLES = ("system", "user", "assistant")


class Conversation(dict[str, Any]):
    """A rendered conversation: `history`, then the latest prompt as `text` and what was `done` for it since."""


def is_conversation(value: object) -> bool:
    """Whether the value is a list of pydantic-ai messages."""
    return (
        isinstance(value, list | tuple)
        and bool(value)
        and all(type(item).__module__.startswith("pydantic_ai.") and hasattr(item, "parts") for item in value)
    )


def conversation_of(messages: Sequence[Any]) -> Conversation:
    """Render pydantic-ai messages the way that pydantic-ai gives them to a decision model."""
    entries: list[dict[str, Any]] = []
    prompts: list[int] = []
    acted = in_last = False
    for message in messages:
        in_last = False
        for part in message.parts:
            if (entry := _entry(part)) is None:
                continue
            if part.part_kind == "user-prompt":
                prompts = [*(prompts if in_last else ()), len(entries)]
                acted, in_last = False, True
            elif message.kind == "request" and ("tool_return" in entry or "retry" in entry):
                acted = True
            entries.append(entry)
    if not prompts or not (acted or in_last):
        return Conversation(history=entries)
    cut = prompts[-1] if acted else len(entries)
    history = [entry for index, entry in enumerate(entries[:cut]) if index not in prompts]
    state = Conversation({"history": history} if history else {})
    said = [entries[index]["user"] for index in prompts]
    if len(said) == 1 and not isinstance(said[0], str):
        state["state"] = said[0]
    else:
        state["text"] = "\n\n".join(map(str, said))
    if acted:
        state["done"] = entries[cut + 1 :]
    return state


def load_conversation(data: object) -> Conversation:
    """A conversation from JSON: pydantic-ai's messages, `role` and `content` pairs, or a rendered one."""
    if isinstance(data, Mapping) and data and data.keys() <= {"history", "text", "state", "done"}:
        return Conversation(data)
    if isinstance(data, list) and data and all(isinstance(item, dict) for item in data):
        if all(item.get("role") in _ROLES and isinstance(item.get("content"), str) for item in data):
            return Conversation(history=[{item["role"]: item["content"]} for item in data])
        if all("parts" in item for item in data):
            from pydantic import ValidationError
            from pydantic_ai.messages import ModelMessagesTypeAdapter

            try:
                return conversation_of(ModelMessagesTypeAdapter.validate_python(data))
            except ValidationError as error:
                raise InvalidInput(f"these are not pydantic-ai messages: {error.errors()[0]['msg']}") from None
    raise InvalidInput(
        "a conversation is the JSON of `result.all_messages_json()`, or a list of objects with `role` and `content`"
    )


def _entry(part: Any) -> dict[str, Any] | None:
    kind = part.part_kind
    if kind == "user-prompt":
        return {"user": _prompt(part.content)}
    if kind in ("system-prompt", "text"):
        return {"assistant" if kind == "text" else "system": part.content}
    if kind in ("thinking", "compaction"):
        return {"thinking" if kind == "thinking" else "summary": part.content} if part.content else None
    if kind.endswith("tool-call"):
        return {"tool_call": {"name": part.tool_name, "args": part.args_as_dict()}}
    if kind.endswith("tool-return") and not part.files:
        return {"tool_return": {"name": part.tool_name, "content": part.model_response_str()}}
    if kind.startswith("retry"):
        return {"retry": part.model_response()}
    if kind.startswith("instruction") or kind.endswith("-delta"):
        return None
    raise InvalidInput(f"The conversation holds a file or another part that is not text ({kind}). Leave it out.")


def _prompt(content: Any) -> Any:
    from pydantic_ai.messages import CachePoint, StructuredContent, TextContent
    from pydantic_core import to_jsonable_python

    items = [item for item in ([content] if isinstance(content, str) else content) if not isinstance(item, CachePoint)]
    if len(items) == 1 and isinstance(items[0], StructuredContent):
        return to_jsonable_python(items[0].value)
    if not all(isinstance(item, str | TextContent) for item in items):
        raise InvalidInput("A prompt in the conversation holds a file. A judge reads text only: leave it out.")
    return "\n\n".join(item if isinstance(item, str) else item.content for item in items)
