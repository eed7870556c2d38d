"""What makes two inputs the same, and the ids that come from it."""

import json
import re
from collections.abc import Mapping
from typing import Any

from ..common.text import digest
from ..inputs.conversation import Conversation, is_rendered_conversation
from ..inputs.plain_data import is_root_model, plain_input

QUEUE_ID = re.compile(r"(random|unsure)-([0-9a-f]{16})")
"""The id of a row that the label queue wrote: how it was picked, and the fingerprint of its input."""

_sorted_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), sort_keys=True).encode


def canonical(data: Any) -> str:
    """Compact JSON with sorted keys, and whole floats as integers."""
    return _sorted_json(_whole(data))


def input_data(input: Any) -> Any:
    """An input as JSON data. A conversation is wrapped, so that it is not read back as a mapping."""
    data = plain_input(input)
    if isinstance(data, Conversation):
        return {"conversation": dict(data)}
    return {"root": data} if is_root_model(input) else data


def input_cells(data: Any) -> dict[str, Any]:
    """The cell for the `input_data` of a judge that has no input model, by the column that it belongs in."""
    is_conversation = isinstance(data, dict) and len(data) == 1 and is_rendered_conversation(data.get("conversation"))
    return data if is_conversation else {"input": data}


def version_of(records: list[dict[str, Any]]) -> str:
    """A hash of a dataset's records, whatever their order."""
    return digest(canonical(sorted(records, key=lambda record: record["id"])), 16)


def input_key(input: Any) -> str:
    """The same for identical inputs, and the id of a row that has none."""
    return digest(canonical(input_data(input)), 16)


def fingerprint(cells: Mapping[str, Any]) -> str:
    """A hash of a row's filled cells, by field."""
    return digest(canonical({name: value for name, value in cells.items() if value is not None}), 16)


def _whole(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: value if type(value) is str else _whole(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_whole(item) for item in data]
    return int(data) if isinstance(data, float) and data.is_integer() else data
