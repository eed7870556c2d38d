"""Where each mark of a plot goes. `templates/plots.html` draws them as SVG."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ..common.records import FieldResult
from . import plot_data
from .plot_data import Row
from .wording import percent

Plot = dict[str, Any]

_LEFT, _RIGHT, _TOP, _BOTTOM = 48, 324, 14, 196
_LABEL_WIDTH = 72
_STRIP_BINS = 40


@dataclass(frozen=True)
class Axis:
    """Maps the values from `low` to `high` onto the positions from `start` to `end`."""

    start: float
    end: float
    low: float = 0.0
    high: float = 1.0
    steps: int = 4
    label: Callable[[float], str] = percent

    def __call__(self, value: float) -> float:
        share = (min(max(value, self.low), self.high) - self.low) / (self.high - self.low)
        return round(self.start + share * (self.end - self.start), 1)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        values = (self.low + (self.high - self.low) * step / self.steps for step in range(self.steps + 1))
        return [(self(value), self.label(value)) for value in values]


def _plain(value: float) -> str:
    return f"{round(value, 6):,g}"


def _floor(lowest: float) -> float:
    """Where an axis of shares starts, so that what crowds near 100% can be told apart."""
    return next((low for low in (0.9, 0.8, 0.6, 0.5, 0.2) if lowest >= low + 0.01), 0.0)


def trade_off(field: FieldResult, rows: Sequence[Row]) -> Plot | None:
    """Agreement against coverage as the threshold comes down."""
    metrics = field["metrics"]
    if all(row.confidence is None for row in rows):
        return None
    cuts = plot_data.cuts(rows, max(metrics["n"], len(rows)))
    # The first few rows swing widely, and would set the scale for all the rest.
    settled = [cut.agreement for cut in cuts if cut.coverage >= 0.05] or [cuts[-1].agreement]
    agreement = metrics["agreement"]
    low = _floor(min(*settled, field["target"], 1.0 if agreement is None else agreement))
    x, y = Axis(_LEFT, _RIGHT), Axis(_BOTTOM, _TOP, low, steps=5 if low in (0.9, 0.5) else 4)
    columns = {round(x(cut.coverage)): (x(cut.coverage), y(cut.agreement)) for cut in cuts}
    return {
        "x": x,
        "y": y,
        "points": list(columns.values()),
        "target": y(field["target"]),
        "target_label": _clear_spot(list(columns.values()), y(field["target"])),
        "chosen": None if agreement is None else (x(metrics["coverage"]), y(agreement)),
    }


def reliability(rows: Sequence[Row]) -> Plot | None:
    """How often the judge is right against how sure it says it is."""
    bins = plot_data.reliability(rows)
    if not bins:
        return None
    x, y = Axis(_LEFT, _RIGHT, label=_plain), Axis(_BOTTOM, _TOP)
    most = max(held.rows for held in bins)
    dots = [(x(held.confidence), y(held.agreement), _radius(held.rows, most, 2.5, 9), held) for held in bins]
    return {"x": x, "y": y, "dots": dots}


def yes_spread(field: FieldResult, rows: Sequence[Row], yes_threshold: float | None) -> Plot | None:
    """The probability of yes: rows labelled yes above the line, the others below it."""
    given = [(row.label, yes) for row in rows if (yes := row.probability_of_yes) is not None]
    if not given:
        return None
    above, below = (plot_data.histogram(yes for label, yes in given if bool(label) is side) for side in (True, False))
    most = _even(max(above + below))
    x = Axis(_LEFT, _RIGHT, label=_plain)
    y = Axis(_BOTTOM, _TOP, -most, most, label=lambda value: _plain(abs(value)))
    bar, band = field["bar"], None
    if bar is not None:
        middle = 0.5 if yes_threshold is None else yes_threshold
        band = x(min(middle, 1 - bar)), x(max(middle, bar))
    return {
        "x": x,
        "y": y,
        "yes": _bars(above, x, y, 1),
        "no": _bars(below, x, y, -1),
        "totals": [sum(above), sum(below)],
        "band": band if band and band[0] < band[1] else None,
        "threshold": None if yes_threshold is None else x(yes_threshold),
    }


def confidence_spread(confidences: Sequence[float]) -> Plot:
    """A histogram of confidence, for a field that has no labels."""
    counts = plot_data.histogram(confidences)
    x, y = Axis(_LEFT, _RIGHT, label=_plain), Axis(_BOTTOM, _TOP, 0, _even(max(counts)), steps=2, label=_plain)
    return {"x": x, "y": y, "bars": _bars(counts, x, y, 1), "total": len(confidences)}


def strips(rows: Sequence[Row]) -> list[Plot]:
    """For each label, marks at `(confidence, size, agrees)` for its rows."""
    groups = plot_data.by_label(rows)
    tallies = [Counter((not right, round(level * _STRIP_BINS)) for level, right in pairs) for _, pairs in groups]
    most = max((count for tally in tallies for count in tally.values()), default=1)
    return [
        {
            "label": label,
            "rows": len(pairs),
            "right": sum(right for _, right in pairs),
            "marks": [
                (step / _STRIP_BINS, _radius(count, max(most, 4), 1.8, 6), not differs)
                for (differs, step), count in sorted(tally.items())
            ],
        }
        for (label, pairs), tally in zip(groups, tallies, strict=True)
    ]


def scatter(rows: Sequence[Row]) -> Plot | None:
    """A number's answers against its labels."""
    pairs = [(row.label, row.answer) for row in rows]
    pairs = [pair for pair in pairs if all(isinstance(value, int | float) for value in pair)]
    if not pairs:
        return None
    low, high = math.floor(min(map(min, pairs))), math.ceil(max(map(max, pairs)))
    high = max(high, low + 1)
    x, y = Axis(_LEFT, _RIGHT, low, high, label=_plain), Axis(_BOTTOM, _TOP, low, high, label=_plain)
    tally = Counter((3 * round(x(label) / 3), 3 * round(y(answer) / 3)) for label, answer in pairs)
    most = max(4, *tally.values())
    return {"x": x, "y": y, "dots": [(*at, _radius(count, most, 1.5, 7)) for at, count in sorted(tally.items())]}


def _clear_spot(curve: list[tuple[float, float]], line: float) -> tuple[float, float]:
    """Where the label of a level line starts: at the end and on the side where the curve is least in its way."""
    spots = [
        (x, round(y, 1)) for y in (line + 14, line - 6) for x in (_LEFT + 4, _RIGHT - _LABEL_WIDTH) if 10 < y < 180
    ]
    return min(
        spots or [(_LEFT + 4, line - 6)],
        key=lambda spot: sum(0 <= x - spot[0] <= _LABEL_WIDTH and -12 <= y - spot[1] <= 4 for x, y in curve),
    )


def _bars(counts: list[int], x: Axis, y: Axis, sign: int) -> list[Plot]:
    bars = []
    for index, count in enumerate(counts):
        if count:
            low, high = index / len(counts), (index + 1) / len(counts)
            height = round(max(abs(y(sign * count) - y(0)), 1.5), 1)
            top = round(y(0) - height, 1) if sign > 0 else y(0)
            box = {"x": round(x(low) + 1, 1), "y": top, "width": round(x(high) - x(low) - 2, 1), "height": height}
            bars.append({"box": box, "low": low, "high": high, "count": count})
    return bars


def _even(count: int) -> int:
    """A round number, at least the count, whose half is whole."""
    step = 2 * 10 ** max(len(str(count)) - 2, 0)
    step = 10 if 20 < count < 100 else step
    return max(math.ceil(count / step), 1) * int(step)


def _radius(count: int, most: int, least: float, largest: float) -> float:
    return round(least + (largest - least) * math.sqrt(count / most), 1)
