"""pydantic-ai's messages as a conversation."""

from collections.abc import Callable, Sequence
from typing import Any

from ..common.errors import InvalidInput
from .conversation import Conversation, Entry, Message, laid_out

Write = Callable[..., Any]
"""Gives a value's data, or refuses it by the names that follow."""


def is_conversation(value: object) -> bool:
    """Whether the value is a list of pydantic-ai messages."""
    return (
        isinstance(value, list | tuple)
        and bool(value)
        and all(type(item).__module__.startswith("pydantic_ai.") and hasattr(item, "parts") for item in value)
    )


def conversation_of(messages: Sequence[Any], write: Write) -> Conversation:
    """Render pydantic-ai's message objects."""
    return laid_out(
        Message([entry for part in message.parts if (entry := _entry(part, write))], message.kind == "request")
        for message in messages
    )


def validated(data: list[Any]) -> list[Any]:
    """The message objects of `all_messages_json()`."""
    from pydantic import ValidationError
    from pydantic_ai.messages import ModelMessagesTypeAdapter

    try:
        return ModelMessagesTypeAdapter.validate_python(data)
    except ValidationError as error:
        raise InvalidInput(f"These are not pydantic-ai messages: {error.errors()[0]['msg']}.") from None


def _entry(part: Any, write: Write) -> Entry | None:
    kind = part.part_kind
    if kind == "user-prompt":
        return {"user": _prompt(part.content, write)}
    if kind in ("system-prompt", "text"):
        return {"assistant" if kind == "text" else "system": write(part.content, kind)}
    if kind in ("thinking", "compaction"):
        return {"thinking" if kind == "thinking" else "summary": part.content} if part.content else None
    if kind.endswith("tool-call"):
        return {"tool_call": {"name": part.tool_name, "args": write(part.args_as_dict(), part.tool_name, "args")}}
    if kind.endswith("tool-return") and not part.files:
        write(part.content, part.tool_name, "content")  # Only to refuse it: the judge reads what the agent was sent.
        return {"tool_return": {"name": part.tool_name, "content": part.model_response_str()}}
    if kind.startswith("retry"):
        return {"retry": part.model_response()}
    if kind.startswith("instruction") or kind.endswith("-delta"):
        return None
    raise InvalidInput(f"The conversation holds a file or another part that is not text ({kind}). Leave it out.")


def _prompt(content: Any, write: Write) -> Any:
    from pydantic_ai.messages import CachePoint, StructuredContent, TextContent

    items = [item for item in ([content] if isinstance(content, str) else content) if not isinstance(item, CachePoint)]
    if len(items) == 1 and isinstance(items[0], StructuredContent):
        return write(items[0].value, "prompt")
    if not all(isinstance(item, str | TextContent) for item in items):
        raise InvalidInput("A prompt in the conversation holds a file. A judge reads text only: leave it out.")
    return "\n\n".join(item if isinstance(item, str) else item.content for item in items)
