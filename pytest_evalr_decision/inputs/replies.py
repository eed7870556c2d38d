"""The messages in what a provider's client returned for one request, or in one message by itself."""

from typing import Any

from pydantic.alias_generators import to_snake

from .chat_messages import is_message, is_unsaid

IDS_OF_A_CALL = ("call_id", "tool_call_id")

# A user's own `role` and `content` are fields like any other. With one of these, or blocks, they are a provider's.
_OF_A_REPLY = ("tool_calls", "function_call", "stop_reason", "additional_kwargs", *IDS_OF_A_CALL)

# Settings, counts and ratings that come beside a reply's message. Any other key is kept.
_ABOUT_A_REPLY = frozenset(
    """
    access_programs automatic_function_calling_history avg_logprobs background billing completed_at
    content_filter_results continuation_token conversation create_time finish_message finish_reason frequency_penalty
    incomplete_details logprobs_result max_output_tokens max_tool_calls metadata metrics model_status model_version
    native_finish_reason parallel_tool_calls performance_config presence_penalty prompt_cache_diagnostics
    prompt_cache_key prompt_cache_options prompt_cache_retention prompt_feedback prompt_filter_results provider
    reasoning safety_identifier safety_ratings sdk_http_response service_tier store system_fingerprint temperature text
    timings token_count tool_choice tool_usage tools top_logprobs top_p truncation user
    """.split()  # noqa: SIM905
)
_BEDROCK_BLOCKS = {"text", "toolUse", "toolResult", "reasoningContent", "cachePoint", "citationsContent"}
_BLOCKED = {"role": "model", "parts": None}


def messages_of_reply(data: Any) -> list[Any] | None:
    """`None` for any other data."""
    if not isinstance(data, dict):
        return None
    match data:
        case {"object": "chat.completion", "choices": [{"message": message, **choice}], **rest}:
            return [message, *_beside(choice | rest)]
        case {"object": "response", "output": list(output), **rest}:
            return output and [*output, *_beside(rest)]
        case {"candidates": [{"content": {"role": "model", "parts": _} as message, **candidate}], **rest}:
            return [*_called_by_the_client(rest), message, *_beside(candidate | rest)]
        case {"candidates": None | [{"content": None}], "prompt_feedback": _, **rest}:
            return [*_called_by_the_client(rest), _BLOCKED, *_beside(rest)]
        case {"output": {"message": message}, "stopReason": _, **rest}:
            return [message, *_beside(rest)]
        case {"role": "model", "parts": list() | None}:
            return [data]
        case {"role": str(), "content": [_, *_] as blocks} if all(map(_is_block, blocks)):
            return [data] if is_message(data) else None
    return [data] if not data.keys().isdisjoint(_OF_A_REPLY) and is_message(data) else None


def _called_by_the_client(reply: dict[str, Any]) -> list[Any]:
    """Gemini's client runs the tools itself, and keeps the turns that led to the reply."""
    turns = reply.get("automatic_function_calling_history") or reply.get("automaticFunctionCallingHistory") or []
    return turns if isinstance(turns, list) else [turns]


def _beside(reply: dict[Any, Any]) -> list[Any]:
    named = {to_snake(key): held for key, held in reply.items() if held not in (None, "", [], {})}
    kept = {key: held for key, held in named.items() if key not in _ABOUT_A_REPLY and not is_unsaid(key)}
    return [{"role": "assistant", "with the reply": kept}] if kept else []


def _is_block(block: Any) -> bool:
    return isinstance(block, dict) and ("type" in block or (len(block) == 1 and block.keys() <= _BEDROCK_BLOCKS))
