"""What an agreement gate leaves for the reports and the baseline."""

import dataclasses
from collections.abc import Mapping, Sequence

from ..calibration.measure import Cell, agreement_of
from ..calibration.rows import Row
from ..common.defaults import DEFAULT_MIN_CONFIDENCE
from ..common.records import FieldCheck, FieldResult, Part
from ..schema.fields import VerdictField, record_value, shown
from ..stats.metrics import FieldMetrics
from ..stats.requirements import Demand


def field_result(
    field: VerdictField, metrics: FieldMetrics, target: float, cells: Sequence[Cell], *, detailed: bool
) -> FieldResult:
    figures = {each.name: record_value(getattr(metrics, each.name)) for each in dataclasses.fields(metrics)}
    figures["confusion"] = [[*map(record_value, pair), count] for pair, count in metrics.confusion.items()]
    figures["missed"] = [[label, *counts] for label, counts in metrics.missed.items()]
    bar = next((cell.bar for cell in cells if cell.bar is not None), None)
    result: FieldResult = {"name": field.name, "metrics": figures, "target": target, "bar": bar}
    if detailed:
        result["rows"] = [[record_value(c.label), record_value(c.answer), c.confidence, _yes(field, c)] for c in cells]
    return result


def _yes(field: VerdictField, cell: Cell) -> float | None:
    given = cell.row.verdict.probabilities if cell.row.verdict is not None and field.kind == "yes_no" else {}
    return given.get(field.name, {}).get(True)


def parts_of(fields: list[VerdictField], rows: Sequence[Row]) -> list[Part]:
    """What each evaluator did with the rows that it had the last word on."""
    parts: list[Part] = []
    for handed_off in (False, True):
        own = [row for row in rows if row.verdict is not None and (row.verdict.hand_off is not None) == handed_off]
        found = agreement_of(fields, own, DEFAULT_MIN_CONFIDENCE).fields
        agreement = {name: metrics.agreement for name, metrics in found.items()}
        parts.append({"name": "fallback" if handed_off else "decision model", "rows": len(own), "agreement": agreement})
    return parts


def checks_of(
    fields: list[VerdictField], cells: dict[str, list[Cell]], demands: Mapping[str, Demand]
) -> dict[str, list[FieldCheck]]:
    """Each row's fields against their labels. A number is right when it is as close as the target asks on average."""
    checks: dict[str, list[FieldCheck]] = {}
    for field in fields:
        slack = (1 - demands[field.name].at_least) * ((field.upper or 0) - (field.lower or 0))
        for cell in cells[field.name]:
            near = field.kind == "number" and cell.answer is not None and abs(cell.answer - cell.label) <= slack
            checks.setdefault(cell.row.example.id, []).append(
                {
                    "name": field.name,
                    "expected": shown(cell.label),
                    "actual": shown(cell.answer),
                    "probability": cell.confidence,
                    "bar": cell.bar,
                    "outcome": "unsure"
                    if not cell.sure
                    else "passed"
                    if near or cell.answer == cell.label
                    else "wrong",
                }
            )
    return checks
