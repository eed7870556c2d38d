"""pydantic-ai messages for an input field that needs them, from the rendered conversation that a file holds."""

from functools import partial
from typing import Any

from ..common.errors import InvalidInput
from ..inputs.conversation import conversation_entries
from ..inputs.plain_data import plain_input
from ..inputs.transcripts import load_conversation


def messages_of(data: object) -> list[Any] | None:
    """Messages that render as this conversation, or `None` if it is not one."""
    try:
        conversation = load_conversation(data)
        rebuilt = [_message(speaker, said) for speaker, said in conversation_entries(conversation)]
        return rebuilt if isinstance(data, list) or plain_input(rebuilt) == conversation else None
    except (InvalidInput, AttributeError, KeyError, TypeError):  # An entry is not of the shape that rendering gives.
        return None


def _message(speaker: str, said: Any) -> Any:
    from pydantic_ai import messages

    match speaker:
        case "user":
            prompt = said if isinstance(said, str) else [messages.StructuredContent(said)]
            return messages.ModelRequest([messages.UserPromptPart(prompt)])
        case "system":
            return messages.ModelRequest([messages.SystemPromptPart(said)])
        case "tool_return":
            return messages.ModelRequest([messages.ToolReturnPart(said["name"], said["content"])])
        case "retry":
            feedback = messages.RetryFeedbackPart(said, retry=messages.RetryInfo("model_retry"))
            feedback.model_response = partial(str, said)  # type: ignore[method-assign]  # It is worded already.
            return messages.ModelRequest([feedback])
        case "tool_call":
            return messages.ModelResponse([messages.ToolCallPart(said["name"], said["args"])])
        case "assistant":
            return messages.ModelResponse([messages.TextPart(said)])
        case "thinking":
            return messages.ModelResponse([messages.ThinkingPart(said)])
        case "summary":
            return messages.ModelResponse([messages.CompactionPart(said)])
    raise KeyError(speaker)
