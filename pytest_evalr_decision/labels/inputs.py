"""Reading what is judged from a row, without altering its text."""

import re
import types
import typing
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from pydantic import BaseModel, RootModel, ValidationError

from ..common.errors import InvalidInput
from ..inputs.conversation import is_rendered_conversation
from ..inputs.transcripts import load_conversation
from .agent_messages import messages_of
from .faults import Fault, cited
from .identity import input_cells
from .json_text import cell_data
from .table import Retyped

_DEFAULT: Any = object()


class ModelReader:
    """Builds instances of an input type from their fields' cells or JSON values."""

    def __init__(self, input_type: type[BaseModel]) -> None:
        input_type.model_rebuild()
        self._type = input_type
        self._is_root = issubclass(input_type, RootModel)
        branches = {name: _branches(info.annotation) for name, info in input_type.model_fields.items()}
        self._nullable = {name for name, kinds in branches.items() if type(None) in kinds}
        self._takes_text = {name for name, kinds in branches.items() if str in kinds or Any in kinds}
        self.text_fields = {name for name, kinds in branches.items() if all(k in (str, type(None)) for k in kinds)}
        self.list_fields = {name for name, kinds in branches.items() if any(map(_is_sequence, kinds))}

    def read(self, given: dict[str, Any]) -> BaseModel:
        """The input. `None` stands for an empty cell.

        Raises:
            ExceptionGroup: A `Fault` for each field that does not fit.
        """
        untried = {name: self._readings(name, value) for name, value in given.items()}
        data = {name: next(readings) for name, readings in untried.items()}
        first: dict[Any, str] = {}
        while True:
            try:
                return self._validated({name: value for name, value in data.items() if value is not _DEFAULT})
            except ValidationError as error:
                problems = self._problems(error, given)
            first = problems | first
            others = {name: other for name in problems.keys() & untried.keys() for other in islice(untried[name], 1)}
            if not others:
                raise ExceptionGroup("The input does not fit.", [Fault(first[name], name) for name in problems])
            data |= others

    def lists_in(self, name: str, cells: list[str]) -> list[Any]:
        """A table's column for one of the `list_fields`, with each cell that holds a list as that list."""
        data = [cell_data(cell) if cell.lstrip().startswith("[") else cell for cell in cells]
        if name in self._takes_text:  # Text may look like a list too: `[1]`.
            return [held if held != cell and _is_texts(held) else cell for held, cell in zip(data, cells, strict=True)]
        # Bars separate the items, if the column has any and no cell looks like a table or a broken list.
        lines = [held for held in data if isinstance(held, str) and held.strip()]
        if not any("|" in line for line in lines) or any("\n" in line or line[0] in "[{|" for line in lines):
            return data
        return [
            re.split(r"\s*\|\s*", held.strip()) if isinstance(held, str) and held.strip() else held for held in data
        ]

    def _validated(self, data: dict[str, Any]) -> BaseModel:
        held = data.get("root") if self._is_root else data
        return self._type.model_validate(held, strict=False, by_name=True, by_alias=False)

    def _readings(self, name: str, value: Any) -> Iterator[Any]:
        """What the value may stand for, likeliest first."""
        if isinstance(value, Retyped):
            if name in self._takes_text:
                raise ExceptionGroup("The input does not fit.", [_retyped(value, name)])
            value = str(value)
        if isinstance(value, str) and name in self._takes_text:
            yield value
            return
        if value is None:
            yield None if name in self._nullable else "" if name in self._takes_text else _DEFAULT
            return
        if isinstance(value, str):
            text, value = value, cell_data(value)
            if not isinstance(value, list | dict):
                yield from (text, text.strip(), value, text.strip().replace(",", "."))
                if not text.strip():
                    yield from self._readings(name, None)
                return
        yield value
        takes_messages = "pydantic_ai." in repr(self._type.model_fields.get(name))
        if (takes_messages or is_rendered_conversation(value)) and (messages := messages_of(value)):
            yield messages

    def _problems(self, error: ValidationError, given: dict[str, Any]) -> dict[Any, str]:
        """The first complaint about each field."""
        problems: dict[Any, str] = {}
        for detail in error.errors():
            name, *inside = ("root",) if self._is_root else detail["loc"] or (None,)
            value = given.get(str(name))
            if name is None:
                message = f"{self._type.__name__} rejects this row: {detail['msg']}."
            elif value is None and detail["type"] == "missing":
                message = f"It is empty, but {self._type.__name__} needs `{name}`. Fill it in."
            else:
                where = ".".join(map(str, [name, *inside]))
                cure = " Write it as JSON." if detail["type"].startswith(("list_", "dict_", "model_", "set_")) else ""
                message = f"{cited('' if value is None else value)} does not fit `{where}`: {detail['msg']}.{cure}"
            problems.setdefault(name, message)
        return problems


def untyped_input(given: dict[str, Any], input_type: type | None) -> Any:
    """The text, mapping or conversation of a judge that has no input model."""
    name = "conversation" if given.get("input") is None else "input"
    value = given.get(name)
    if isinstance(value, Retyped):
        raise _retyped(value, name)
    if isinstance(value, str) and (name == "conversation" or input_type not in (None, str)):
        value = cell_data(value)
    if "conversation" in input_cells(value):
        value = input_cells(value)["conversation"]
    elif name == "input" and not isinstance(value, list):
        if not isinstance(value, str | dict):
            raise Fault(f"{cited(value)} is neither text nor an object. Put it in quotes.", name)
        return value
    try:
        conversation = load_conversation(value)
    except InvalidInput as error:
        raise Fault(str(error), name) from None
    for key in ("history", "done"):
        entries = conversation.get(key, [])
        if not (isinstance(entries, list) and all(isinstance(entry, dict) for entry in entries)):
            raise Fault(f'`{key}` must be a list of entries such as {{"user": "Hello"}}.', name)
    return conversation


def _retyped(cell: str, name: str) -> Fault:
    return Fault(
        f"The spreadsheet holds this text as a date, a formatted number or an error ({cited(cell)}). Format the "
        "column as Text and enter it again.",
        name,
    )


def _is_sequence(kind: Any) -> bool:
    return (typing.get_origin(kind) or kind) in (list, tuple, set, frozenset, Sequence)


def _is_texts(data: Any) -> bool:
    return isinstance(data, list) and bool(data) and all(isinstance(item, str) for item in data)


def _branches(annotation: Any) -> list[Any]:
    """The types of a union, or the one type, without their wrappers."""
    origin = typing.get_origin(annotation)
    if origin in (typing.Union, types.UnionType):
        return [kind for branch in typing.get_args(annotation) for kind in _branches(branch)]
    if origin is typing.Annotated:
        return _branches(typing.get_args(annotation)[0])
    inner = getattr(annotation, "__supertype__", None) or getattr(annotation, "__value__", None)
    return [Any, type(None)] if annotation in (Any, object) else _branches(inner) if inner else [annotation]
