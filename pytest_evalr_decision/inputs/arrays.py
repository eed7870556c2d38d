"""NumPy's and pandas' values as the plain ones that they are. Neither library is imported."""

from typing import Any

from ..common.errors import InvalidInput
from ..common.text import listed


def is_array_value(value: object) -> bool:
    """Whether it is a scalar, an array, a series or a table that pydantic cannot write."""
    if not type(value).__module__.startswith(("numpy", "pandas")) or isinstance(value, float | str):
        return False
    return is_missing(value) or hasattr(value, "tolist") or _is(value, "DataFrame")


def is_missing(value: object) -> bool:
    """Whether it is `pandas.NA` or `pandas.NaT`."""
    return type(value).__name__ in ("NAType", "NaTType")


def is_row(value: object) -> bool:
    """Whether it is a series with named values, as one row of a table is."""
    return _is(value, "Series") and _has_labels(value)


def plain_array(value: Any) -> Any:
    """A scalar as a Python value, an array as a list, a row as a mapping and a table as a list of rows."""
    if is_missing(value):
        return None
    if _is(value, "DataFrame"):
        rows = (
            [{} for _ in value.index] if value.empty else zip(*(_cells(each) for _, each in value.items()), strict=True)
        )
        records = [_named(value.columns, row) for row in rows]
        return _named(value.index, records) if _has_labels(value) else records
    if _is(value, "Series"):
        return _named(value.index, _cells(value)) if _has_labels(value) else _cells(value)
    if getattr(value, "ndim", 1):
        return [plain_array(item) if is_array_value(item) else item for item in value]
    if value.dtype.names:
        return {name: value[name] for name in value.dtype.names}
    if value.dtype.kind in "Mm":  # `item` would give a count of nanoseconds.
        return str(value)
    # A 32-bit 0.1 is 0.1, not 0.10000000149.
    return float(str(value)) if value.dtype.kind == "f" else value.item()


def _is(value: object, name: str) -> bool:
    return any(kind.__name__ == name and kind.__module__.startswith("pandas") for kind in type(value).__mro__)


def _has_labels(value: Any) -> bool:
    """An unnamed index of whole numbers only counts the rows."""
    return value.index.name is not None or value.index.dtype.kind not in "iu"


def _cells(series: Any) -> list[Any]:
    cells = zip(series.array, series.isna(), strict=True)
    return [None if absent else plain_array(cell) if is_array_value(cell) else cell for cell, absent in cells]


def _named(labels: Any, values: Any) -> dict[Any, Any]:
    if not labels.is_unique:
        repeated = listed(labels[labels.duplicated()].unique())
        raise InvalidInput(f"A table in the input has several rows or columns named {repeated}. Name them apart.")
    return dict(zip(labels, values, strict=False))
