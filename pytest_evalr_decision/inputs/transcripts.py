"""Telling a conversation, of any provider, in an input's data or in a labels file."""

from contextlib import suppress
from typing import Any

from ..common.errors import InvalidInput
from .chat_messages import conversation_of_messages, is_message
from .conversation import Conversation, is_rendered_conversation
from .plain_data import plain_input
from .pydantic_ai_messages import validated

# A user's own `role` and `content` are fields like any other. With one of these they are a provider's reply.
_OF_A_REPLY = ("tool_calls", "function_call", "stop_reason", "additional_kwargs")


def load_conversation(data: object) -> Conversation:
    """A conversation from JSON: any provider's messages, or a rendered one.

    Raises:
        InvalidInput: It is none, or holds what cannot be judged.
    """
    if is_rendered_conversation(data):
        return Conversation(data)
    items = _reply_in(data) or data
    if not (isinstance(items, list) and items):
        raise InvalidInput("A conversation is a list of messages, such as OpenAI's, Anthropic's or Gemini's.")
    if all(map(_is_pydantic_ai_message, items)):
        conversation: Conversation = plain_input(validated(items), judged=True)
        return conversation
    return conversation_of_messages(plain_input(items, judged=True))


def conversation_in(data: Any) -> Conversation | None:
    """The conversation that a field's data is, if it is one and every part of it is known."""
    if isinstance(data, Conversation):
        return data
    if _reply_in(data) or (type(data) is list and any(is_message(i) or _is_pydantic_ai_message(i) for i in data)):
        with suppress(InvalidInput):
            return load_conversation(data)
    return None


def with_conversations(data: Any) -> Any:
    """The data with each conversation in it rendered. One with an unknown role or block stays as it is, whole."""
    if not isinstance(data, list | dict):
        return data
    if (conversation := conversation_in(data)) is not None:
        return conversation
    if isinstance(data, dict):
        return {name: with_conversations(held) for name, held in data.items()}
    return list(map(with_conversations, data))


def _is_pydantic_ai_message(item: Any) -> bool:
    return isinstance(item, dict) and "parts" in item and item.get("kind") in ("request", "response")


def _reply_in(data: Any) -> list[Any] | None:
    """The messages of what a provider's client returned for one request."""
    if not isinstance(data, dict):
        return None
    match data:
        case {"object": "chat.completion", "choices": [{"message": message}]}:
            return [message]
        case {"object": "response", "output": list(output)}:
            return output
        case {"candidates": [{"content": {"role": "model", "parts": _} as message}]}:
            return [message]
        case {"candidates": None | [{"content": None}], "prompt_feedback": _}:  # Gemini has blocked it.
            return [{"role": "model", "parts": None}]
        case {"output": {"message": message}, "stopReason": _}:
            return [message]
        case {"role": "model", "parts": list() | None}:
            return [data]
    return [data] if not data.keys().isdisjoint(_OF_A_REPLY) and is_message(data) else None
