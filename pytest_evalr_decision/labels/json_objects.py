"""A JSON object as a row: its values by column name, from a flat row, a record, or a path into nested JSON."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from .columns import Columns, is_misspelling
from .faults import Faults, cited

RECORD_KEYS = frozenset({"id", "input", "verdict", "reference", "trace_id", "metadata"})

_NOWHERE: Any = object()


class ObjectFlattener:
    """Flattens the objects of one file."""

    def __init__(self, columns: Columns, faults: Faults) -> None:
        self._columns, self._faults = columns, faults
        self._groups = {".".join(f.path[:depth]) for f in columns.fields.values() for depth in range(1, len(f.path))}
        fields = [name for full, name in columns.names.items() if not full.startswith("example.")]
        self._own_names = {name.partition(".")[0] for name in fields}
        self._paths = [name for name in columns.renamed.values() if "." in name]
        self._controls: dict[str, Any] = {}

    def flattened(self, line: int, row: Mapping[str, Any]) -> dict[str, Any]:
        flat = dict(self._members(line, row))
        for path in self._paths:
            if path not in flat and (value := self._at(line, path, row)) is not _NOWHERE:
                flat[path] = value
        return flat

    def _at(self, line: int, path: str, held: Any) -> Any:
        """What the path leads to. In a list, a step is a position, or a value by which one object is known."""
        for step in path.split("."):
            if isinstance(held, Mapping):
                held = held.get(step, _NOWHERE)
            elif not isinstance(held, list):
                return _NOWHERE
            elif re.fullmatch(r"-?\d{1,9}", step):
                held = held[int(step)] if -len(held) <= int(step) < len(held) else _NOWHERE
                self._check_same_control(line, path, held)
            else:
                named = [item for item in held if isinstance(item, Mapping) and step in item.values()]
                if len(named) > 1:
                    self._faults.add(line, f"{len(named)} objects have {cited(step)}. Give the position of one.", path)
                held = named[0] if named else _NOWHERE
        return held

    def _check_same_control(self, line: int, path: str, item: Any) -> None:
        """Label Studio lists a row's results in the order in which they were clicked."""
        if isinstance(item, Mapping) and (name := item.get("from_name")) != self._controls.setdefault(path, name):
            if name and self._controls[path]:
                self._faults.add(
                    line,
                    f"The path leads to {cited(name)} here, and to {cited(self._controls[path])} in an earlier row. "
                    "Put the name that is meant in place of its position in the list.",
                    path,
                )
            self._controls[path] = self._controls[path] or name

    def _members(self, line: int, row: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
        whole = row.keys() >= RECORD_KEYS
        is_record = "input" in row and (row.keys() <= RECORD_KEYS or isinstance(row.get("verdict"), Mapping))
        for key, value in row.items():
            key, nested = str(key), isinstance(value, Mapping)
            structural = whole or key not in self._own_names or (nested and key in value)
            if key == "input" and structural and self._columns.model and nested:
                yield from ((f"input.{name}", held) for name, held in value.items())
            elif key == "input" and whole:
                yield "input.input", value
            elif key == "verdict" and structural and (nested or value is None):
                yield from self._nested("verdict.", value or {})
            elif key in RECORD_KEYS - {"input", "verdict"} and (whole or is_record) and structural:
                yield f"example.{key}", value
            elif key in self._groups and (nested or value is None):
                yield from self._nested(f"{key}.", value or {})
            elif key in self._own_names or not (meant := _meant(key, row) if "input" in row and nested else None):
                yield key, None if value == "" and key in self._columns.fields else value
            else:
                self._faults.add(line, f"Did you mean {meant!r}? Rename it.", key)

    def _nested(self, prefix: str, data: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
        for key, value in data.items():
            name = f"{prefix}{key}"
            if name.removeprefix("verdict.") in self._groups and (value is None or isinstance(value, Mapping)):
                yield from self._nested(f"{name}.", value or {})
            else:
                yield name, value


def _meant(key: str, row: Mapping[str, Any]) -> str | None:
    """The key of a record that this one is a misspelling of."""
    return next((other for other in ("verdict", "metadata") if other not in row and is_misspelling(key, other)), None)
