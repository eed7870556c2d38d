"""The text that our snapshots hold: JSON with a format version, one entry to a line."""

import json
from collections.abc import Mapping
from typing import Any

from ..common.errors import BrokenFile
from ..common.text import one_line

FORMAT = 1


def dumps(section: str, entries: Mapping[str, Any]) -> str:
    lines = [f"  {json.dumps({name: entry}, ensure_ascii=False)[1:-1]}" for name, entry in entries.items()]
    return one_line(f'{{"format": {FORMAT}, "{section}": {{\n' + ",\n".join(lines) + "\n}}")


def loads(section: str, text: object) -> dict[str, dict[str, Any]] | None:
    """The entries, or `None` if the text is not such a snapshot.

    Raises:
        BrokenFile: A later version wrote it, so it must not be replaced.
    """
    try:
        data = json.loads(str(text))
        if data["format"] > FORMAT:
            raise BrokenFile(
                f"The snapshot has format {data['format']}, newer than {FORMAT}. Upgrade pytest-evalr-decision."
            )
        return {name: dict(entry) for name, entry in data[section].items()}
    except (ValueError, KeyError, TypeError, AttributeError):
        return None
