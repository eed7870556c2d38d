"""Turn the state of a decision request into prose.

Small models were trained on prose, and some tokenizers have no braces at all, so structure is spelled out in words.
"""

import json
import re
from collections.abc import Iterator

from pydantic import JsonValue

_CONVERSATION_PARTS = ("history", "text", "state", "done")
_SPEAKERS = {
    "user": "User",
    "assistant": "Assistant",
    "system": "System prompt",
    "thinking": "Assistant, thinking",
    "retry": "Request to try again",
    "summary": "Summary of the conversation so far",
}


def describe_state(state: JsonValue) -> str:
    """The material to judge: a line for each field of an input, or for each step of a conversation."""
    if not isinstance(state, dict):
        return _line("Text", state)
    if state.keys() == {"sections"} and isinstance(state["sections"], list):
        return "\n".join(map(_section, state["sections"]))
    if _is_conversation(state):
        return "\n".join(_conversation(state))
    return "\n".join(_line(_label(name), value) for name, value in state.items())


def describe(value: JsonValue) -> str:
    """Any JSON value in words, with parentheses around what is nested."""
    if isinstance(value, dict):
        return ", ".join(f"{words(name)}: {_nested(item)}" for name, item in value.items()) or "nothing"
    if isinstance(value, list):
        return "; ".join(_nested(item) for item in value) or "nothing"
    if value is None:
        return "none"
    return value if isinstance(value, str) else json.dumps(value)


def words(name: str) -> str:
    """An identifier as it would be read aloud."""
    return name.replace("_", " ").strip() or name


def _nested(value: JsonValue) -> str:
    return f"({describe(value)})" if value and isinstance(value, dict | list) else describe(value)


def _label(name: str) -> str:
    label = words(name)
    return label[:1].upper() + label[1:]


def _line(label: str, value: JsonValue) -> str:
    """Quotes are escaped and further lines indented, so no text can end its field, or start a line of the prompt."""
    text = re.sub(r'(?<!\\)(\\*+)("|\Z)', lambda found: 2 * found[1] + (found[2] and '\\"'), describe(value))
    return "  ".join(f'{" ".join(label.split())}: "{text}"'.splitlines(keepends=True))


def _section(section: JsonValue) -> str:
    match section:
        case {"name": str(name), "description": description, "text": text}:
            return _line(f"{_label(name)} ({description})" if description else _label(name), text)
    return _line("Section", section)


def _is_conversation(state: dict[str, JsonValue]) -> bool:
    steps = [state[part] for part in ("history", "done") if part in state]
    return bool(steps) and all(isinstance(s, list) for s in steps) and state.keys() <= set(_CONVERSATION_PARTS)


def _conversation(state: dict[str, JsonValue]) -> Iterator[str]:
    for part in _CONVERSATION_PARTS:
        if part not in state:
            continue
        value = state[part]
        if part in ("history", "done") and isinstance(value, list):
            yield from map(_step, value)
        else:
            yield _line("User", value)


def _step(step: JsonValue) -> str:
    match step:
        case {"tool_call": {"name": str(name), "args": arguments}}:
            return _line(f"Assistant calls the tool {name} with", arguments)
        case {"tool_return": {"name": str(name), "content": content}}:
            return _line(f"The tool {name} returns", _parsed(content))
        case dict() if len(step) == 1:
            [(speaker, said)] = step.items()
            return _line(_SPEAKERS.get(speaker, _label(speaker)), said)
    return describe(step)


def _parsed(content: JsonValue) -> JsonValue:
    """A tool's result, which pydantic-ai has already written as JSON text if it was structured."""
    if not (isinstance(content, str) and content.startswith(("{", "["))):
        return content
    try:
        value: JsonValue = json.loads(content)
    except ValueError:
        return content
    return value
