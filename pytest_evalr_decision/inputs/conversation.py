"""A conversation as a judge reads it, whoever's messages it was made of: what was said and done, with no ids."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias, TypeGuard

Entry: TypeAlias = dict[str, Any]
"""One thing said or done, such as `{"user": "Hi"}` or `{"tool_call": {"name": ..., "args": ...}}`."""


class Conversation(dict[str, Any]):
    """A rendered conversation: `history`, then the latest prompt as `text` and what was `done` for it since."""


class Message(NamedTuple):
    entries: list[Entry]
    to_model: bool
    """Whether the model was sent it, as a prompt or a tool's result is, or else wrote it."""


def is_rendered_conversation(data: object) -> TypeGuard[dict[str, Any]]:
    """Whether the data has the shape of a `Conversation`."""
    return isinstance(data, dict) and bool(data) and data.keys() <= {"history", "text", "state", "done"}


def laid_out(messages: Iterable[Message]) -> Conversation:
    """The messages the way that pydantic-ai gives them to a decision model."""
    entries: list[Entry] = []
    prompts: list[int] = []
    acted = in_last = False
    for message in messages:
        in_last = False
        for entry in message.entries:
            if "user" in entry:
                prompts = prompts if in_last else []
                prompts.append(len(entries))
                acted, in_last = False, True
            elif message.to_model and ("tool_return" in entry or "retry" in entry):
                acted = True
            entries.append(entry)
    if not prompts or not (acted or in_last):
        return Conversation(history=entries)
    cut, latest = prompts[-1] if acted else len(entries), set(prompts)
    history = [entry for index, entry in enumerate(entries[:cut]) if index not in latest]
    state = Conversation({"history": history} if history else {})
    said = [entries[index]["user"] for index in prompts]
    if len(said) == 1 and not isinstance(said[0], str):
        state["state"] = said[0]
    else:
        state["text"] = "\n\n".join(map(str, said))
    if acted:
        state["done"] = entries[cut + 1 :]
    return state


def conversation_entries(state: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """Who said or did what, in order."""
    entries: list[Any] = []
    for name, held in state.items():
        entries += held if name in ("history", "done") else [{"user" if name in ("text", "state") else name: held}]
    return [pair for entry in entries for pair in entry.items()]
