"""Finding the pieces of a text that a stream spreads over its events."""

from collections.abc import Iterator
from typing import Any

# Where streaming APIs put the next piece of a text.
_PIECES = ("content", "text", "delta", "arguments", "partial_json", "thinking", "reasoning", "reasoning_content")
_MORE_PIECES = ("response", "token", "answer", "reply")


class Piece:
    """A piece of a text that has been read whole, and so is not read again."""

    def __init__(self, text: str) -> None:
        self.text = text


def unwrapped(data: Any) -> Any:
    if isinstance(data, dict):
        return {name: unwrapped(held) for name, held in data.items()}
    if isinstance(data, list):
        return [unwrapped(item) for item in data]
    return data.text if isinstance(data, Piece) else data


def pieces_in(data: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], dict[str, Any]]]:
    """Each object that holds a piece of streamed text, under a path that the pieces of one text share."""
    if isinstance(data, list):
        for item in data:
            yield from pieces_in(item, path)
    elif isinstance(data, dict):
        here = (*path, *(str(data.get(name)) for name in ("type", "index", "output_index", "content_index")))
        for name, held in data.items():
            if isinstance(held, str) and (name in _PIECES or (name in _MORE_PIECES and not path)):
                yield (*here, name), data
            else:
                yield from pieces_in(held, (*here, name))
