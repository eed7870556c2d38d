"""Telling a conversation, of any provider, in an input's data or in a labels file."""

from contextlib import suppress
from typing import Any

from ..common.errors import InvalidInput
from .chat_messages import conversation_of_messages, is_message
from .conversation import Conversation, is_rendered_conversation
from .plain_data import plain_input
from .pydantic_ai_messages import validated
from .replies import messages_of_reply


def load_conversation(data: object) -> Conversation:
    """A conversation from JSON: any provider's messages, or a rendered one.

    Raises:
        InvalidInput: It is none, or holds what cannot be judged.
    """
    if is_rendered_conversation(data):
        return Conversation(data)
    items = messages_of_reply(data) or data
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
    if messages_of_reply(data) or _has_a_message(data):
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
    return data if _has_a_message(data) else list(map(with_conversations, data))


def _has_a_message(data: Any) -> bool:
    return type(data) is list and any(is_message(item) or _is_pydantic_ai_message(item) for item in data)


def _is_pydantic_ai_message(item: Any) -> bool:
    return isinstance(item, dict) and "parts" in item and item.get("kind") in ("request", "response")
