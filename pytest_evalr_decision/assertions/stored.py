"""The text that our snapshots hold: JSON with a format version, one entry to a line."""

import json
from collections.abc import Mapping
from typing import Any

from ..common.errors import BrokenFile, InvalidUse
from ..common.text import one_line

FORMATS = {"fields": 1, "rows": 2}
"""Of a verdict's snapshot, and of a baseline."""


def dumps(section: str, entries: Mapping[str, Any], **head: Any) -> str:
    lines = [f"  {_members({name: entry})}" for name, entry in entries.items()]
    opening = _members({"format": FORMATS[section], **head})
    return one_line(f'{{{opening}, "{section}": {{\n' + ",\n".join(lines) + "\n}}")


def _members(members: Mapping[str, Any]) -> str:
    return json.dumps(members, ensure_ascii=False)[1:-1]


def document(section: str, text: object) -> dict[str, Any] | None:
    """The whole snapshot, or `None` if the text is not one with that section.

    Raises:
        BrokenFile: A later version wrote it, so it must not be replaced.
    """
    try:
        data: dict[str, Any] = json.loads(str(text))
        known = max((number for name, number in FORMATS.items() if name in data), default=FORMATS[section])
        if data["format"] > known:
            raise BrokenFile(
                f"The snapshot has format {data['format']}, newer than {known}. Upgrade pytest-evalr-decision."
            )
        return data | {section: {name: dict(entry) for name, entry in data[section].items()}}
    except (ValueError, KeyError, TypeError, AttributeError):
        return None


def loads(section: str, text: object) -> dict[str, dict[str, Any]] | None:
    """The entries of `document`."""
    found = document(section, text)
    return found and found[section]


def require_safe_update(snapshot: Any) -> None:
    """Before version 7, syrupy takes no lock, so workers that update one file lose each other's snapshots."""
    config = snapshot.session.pytest_session.config
    is_locked = hasattr(config.option, "snapshot_file_lock_timeout")
    if snapshot.update_snapshots and hasattr(config, "workerinput") and not is_locked:
        raise InvalidUse("This syrupy can lose snapshots under xdist. Update without -n, or install syrupy 7 or later.")
