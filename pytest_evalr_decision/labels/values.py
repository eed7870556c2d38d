"""Reading a label as people write it."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from enum import Enum
from typing import Any

from pydantic import ValidationError

from ..common.errors import InvalidLabels, InvalidUse
from ..common.text import listed, suggestion
from ..schema.fields import VerdictField
from .faults import Fault, cited
from .json_text import json_or_text
from .table import folded
from .verdicts import adapter

UNLABELLED: Any = object()

# A spreadsheet exports its booleans in its own language. `x` is left out: it is a tick to some, and a cross to others.
_YES = "yes y true t pass passed ✓ ✔ ☑ ✅ 👍 ja oui sí si sì sim tak да wahr vrai verdadero verdadeiro vero waar истина"
_NO = "no n false f fail failed ✗ ✘ ✖ ❌ 👎 nein nee nej non não nie нет falsch faux falso onwaar ложь"
_NOT_LABELLED = re.compile(r"#?n/a|n\.a\.|na|<na>|nan|null|\?+|tbd|todo|skip(ped)?|(un|not )label?led", re.I)
_DASH = re.compile(r"[-\u2013\u2014]+")
_NUMBER = re.compile(r"[+-]?(\d{1,30}([.,]\d*)?|[.,]\d+)(e[+-]?\d{1,2})?", re.I)
_EMPTY = "Leave the cell empty if it is not labelled, or say what it means with values= in Dataset.load."


class LabelReader:
    """Turns the cells or JSON values of one verdict field into plain values."""

    def __init__(self, field: VerdictField, meanings: Mapping[Any, Any]) -> None:
        """`meanings` is the field's part of `values=`."""
        self.field = field
        self._seen: dict[str, Any] = {}
        self._exact = field.labels or {str(option): option for option in field.options}
        self._loose = [_unambiguous(self._spellings(), fold) for fold in (str.casefold, folded)]
        self._meanings: dict[object, Any] = {}
        try:
            self._meanings = {_meaning_key(cell): self.read(value) for cell, value in meanings.items()}
        except Fault as fault:
            raise InvalidLabels(f"values= maps a cell to what is no label: {str(fault).removesuffix(_EMPTY)}") from None
        self._seen.clear()

    def read(self, value: Any, *, as_it_is: bool = False) -> Any:
        """The plain value, or `UNLABELLED`. With `as_it_is`, `values=` does not apply.

        Raises:
            Fault: The field cannot take it.
        """
        if self._meanings and not as_it_is and (key := _meaning_key(value)) in self._meanings:
            return self._meanings[key]
        if value is None or (isinstance(value, float) and math.isnan(value)):
            return UNLABELLED
        if self.field.kind in ("text", "other"):
            return self._unjudged(value)
        if type(value) is not str:
            return self._read(value)
        if value not in self._seen:
            self._seen[value] = self._read(value)
        return self._seen[value]

    def is_label(self, value: Any) -> bool:
        try:
            return self.read(value) is not UNLABELLED
        except Fault:
            return False

    def _says_nothing(self, text: str) -> bool:
        """Where "none of these" is an answer, a dash may mean that, so it is left to be refused."""
        has_none = self.field.kind == "options" or None in self.field.options
        return not text or bool(_NOT_LABELLED.fullmatch(text) or (_DASH.fullmatch(text) and not has_none))

    def _read(self, value: Any) -> Any:
        if isinstance(value, str) and self._says_nothing(value.strip()) and self._find(value) is UNLABELLED:
            return UNLABELLED
        if self.field.kind == "number":
            return self._number(value)
        return self._several(value) if self.field.kind == "options" else self._option(value)

    def _spellings(self) -> list[tuple[str, Any]]:
        if self.field.kind == "yes_no":
            return [(word, yes) for yes in self.field.options for word in (_YES if yes else _NO).split()]
        members = [(held.name, option) for option, held in self.field.held_options() if isinstance(held, Enum)]
        taken = {folded(word) for word in self._exact}
        return [*self._exact.items(), *((name, option) for name, option in members if folded(name) not in taken)]

    def _find(self, value: Any) -> Any:
        value = value.value if isinstance(value, Enum) else value
        if type(value) is int and self.field.kind != "yes_no" and value in self.field.options:
            return value
        text = str(value)
        if text in self._exact:
            return self._exact[text]
        text = text.strip().removesuffix("\N{VARIATION SELECTOR-16}")
        if text in self._exact:
            return self._exact[text]
        if self.field.kind == "options" and isinstance(one := self._meanings.get(_meaning_key(text)), tuple):
            return one[0] if len(one) == 1 else UNLABELLED
        if (number := _parsed_number(text)) is not None:
            return next((o for o in self.field.options if number in (o, _parsed_number(str(o)))), UNLABELLED)
        return self._loose[0].get(text.casefold(), self._loose[1].get(folded(text), UNLABELLED))

    def _option(self, value: Any) -> Any:
        if (option := self._find(value)) is not UNLABELLED:
            return option
        words = ["yes", "no"] if self.field.kind == "yes_no" else list(self._exact)
        near = suggestion(value, [*words, "true", "false"] if self.field.kind == "yes_no" else words)
        raise Fault(f"{cited(value)} is not a label of `{self.field.name}` ({listed(words)}).{near or f' {_EMPTY}'}")

    def _several(self, value: Any) -> tuple[str, ...]:
        items = self._items(value.strip()) if isinstance(value, str) else value
        if isinstance(items, dict):
            if not all(yes in (True, False) for yes in items.values()):
                raise Fault(f"Each option of `{self.field.name}` must be true or false.")
            chosen = {option for option, yes in [(self._option(item), items[item]) for item in items] if yes}
        else:
            chosen = {self._option(item) for item in (items if isinstance(items, list | tuple | set) else [items])}
        return tuple(option for option in self.field.options if option in chosen)

    def _items(self, text: str) -> Any:
        if self._find(text) is not UNLABELLED:
            return [text]
        if text.casefold() == "none":
            return []
        if text[0] in "[{":
            if not isinstance(items := json_or_text(text), str):
                return items
            text = re.sub(r"""["']""", "", text[1:-1]) if text[-1] in "]}" else text  # As Python prints a list.
        for separators in (";", "|", ",", ",;|\n"):  # One at a time first, since an option may have another in it.
            items = [item for item in re.split(f"[{separators}]", text) if item.strip()]
            if all(self._find(item) is not UNLABELLED for item in items):
                break
        return items or [text]

    def _number(self, value: Any) -> Any:
        field = self.field
        number = value
        if isinstance(value, str):
            text = value.strip()
            percent = text.endswith("%") and field.upper in (1, 100)
            number = _parsed_number(text[:-1].rstrip() if percent else text)
            if number is None:
                raise Fault(f"{cited(value)} is not a number. {_EMPTY}")
            if percent and field.upper == 1:
                number = round(number / 100, 14)
            if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text) and (field.upper is None or number * 1000 <= field.upper):
                plain, decimal = text.replace(",", ""), text.replace(",", ".")
                raise Fault(f"{cited(value)} can be read in two ways. Write {plain} or {decimal}.")
        try:
            checked = adapter(field).validate_python(field.plain(number), strict=False)
        except InvalidUse as error:
            raise Fault(str(error)) from None
        except ValidationError as error:
            raise Fault(f"{cited(value)} does not fit `{field.name}`: {error.errors()[0]['msg']}.") from None
        return type(checked)(number)

    def _unjudged(self, value: Any) -> Any:
        """Text and the like are carried along. They are no labels, so what does not fit is kept as it is."""
        readings = [value]
        if self.field.kind == "other" and isinstance(value, str) and value.startswith(("[", "{")):
            readings.insert(0, json_or_text(value))
        for reading in readings:
            try:
                return adapter(self.field).validate_python(reading, strict=False, by_name=True)
            except ValidationError:
                continue
        return value


def _meaning_key(cell: Any) -> object:
    """The same for a cell and a key of `values=` that differ only in letter case, or as `1`, `"1"` and `1.0` do."""
    text = "" if cell is None else str(cell).strip().casefold()
    return text if (number := _parsed_number(text)) is None else number


def _parsed_number(text: str) -> float | None:
    text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def _unambiguous(spellings: Iterable[tuple[str, Any]], fold: Any) -> dict[str, Any]:
    """Each folded spelling that stands for one option only."""
    options: dict[str, set[Any]] = {}
    for word, option in spellings:
        options.setdefault(fold(word), set()).add(option)
    return {word: found.pop() for word, found in options.items() if word and len(found) == 1}
