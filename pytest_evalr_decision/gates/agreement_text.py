"""The words of an agreement gate."""

from collections.abc import Sequence

from ..calibration.measure import Cell
from ..common.findings import against_label
from ..common.records import Condition, GateRecord
from ..common.text import counted, excerpt, figure, misses, printable
from ..schema.fields import VerdictField, shown
from ..stats.bounds import foreseeable, rows_to_cap
from ..stats.metrics import FieldMetrics, rows_to_tell
from ..stats.requirements import Demand, Measured

_DISAGREEMENTS = 5
_CONFUSIONS = 6
_MOST_ROWS = 1000

_FIGURES = {
    "kappa": "kappa",
    "true_positive_rate": "true positive rate",
    "true_negative_rate": "true negative rate",
    "within_one": "within one level",
    "mean_absolute_error": "mean absolute error",
    "spearman": "Spearman",
    "brier_score": "Brier score",
    "expected_calibration_error": "calibration error",
}


def field_report(
    field: VerdictField,
    measured: Measured,
    demand: Demand,
    conditions: Sequence[Condition],
    cells: Sequence[Cell],
    *,
    sealed: bool,
) -> list[str]:
    """Why the field fails, with all its figures and the worst of these cells. Nothing, if it passes."""
    failed = [condition for condition in conditions if not condition["passed"]]
    if not failed:
        return []
    metrics, decisive = measured.figures, measured.decisive
    lines = [f"{field.name}: {_shortfall(each, measured, demand)}" for each in failed[: None if decisive.sure else 1]]
    crossed = "cross-fitted, " if measured.in_use and measured.in_use is not metrics else ""
    if metrics.missed:
        lines.append(f"  {crossed}it {misses((label, *counts) for label, counts in metrics.missed.items())}")
    if metrics.agreement is not None:
        interval = " (95% interval {:.3f} to {:.3f})".format(*metrics.interval) if metrics.interval else ""
        lines.append(
            f"  {crossed}agreement {metrics.agreement:.3f}{interval} on {metrics.sure:,} sure of "
            f"{counted(metrics.n, 'row')}, coverage {metrics.coverage or 0:.2f}"
        )
        if any(each["name"].startswith("agreement") for each in failed):
            lines += _too_few(metrics, demand.at_least)
    known = [
        f"{title} {value:.3f}" for name, title in _FIGURES.items() if (value := getattr(metrics, name)) is not None
    ]
    lines += [f"  {', '.join(known)}"] if known else []
    return lines + _confusion(field, metrics) + _disagreements(field, cells, sealed=sealed)


def next_step(conditions: Sequence[Condition], *, relabelled: bool) -> list[str]:
    failed = [condition["name"] for condition in conditions if not condition["passed"]]
    if failed and relabelled:
        return ["These are not the labels that it was fitted on. Run `pytest --evalr-record --evalr-calibrate` first."]
    first = "Label more outputs" if all("rows" in name for name in failed) else "Fix any wrong labels or the questions"
    return [f"{first}, then run `pytest --evalr-record --evalr-calibrate`."] if failed else []


def parts_report(record: GateRecord) -> list[str]:
    lines = [f"Those figures are of the two together. Hand-off rate {record['hand_off_rate'] or 0:.2f}."]
    for part in record["parts"]:
        each = ", ".join(f"{name} {value:.3f}" for name, value in part["agreement"].items() if value is not None)
        lines.append(f"  {part['name']}: {counted(part['rows'], 'row')}" + (f", agreement {each}" if each else ""))
    return lines


def _shortfall(condition: Condition, measured: Measured, demand: Demand) -> str:
    name, required, actual = condition["name"], condition["required"], condition["actual"]
    metrics = measured.decisive
    if not metrics.n:
        return "none of these rows has a label for it. Label it on more rows."
    if not metrics.sure:
        return f"the judge is unsure of all {counted(metrics.n, 'row')}, so its coverage is 0."
    if name.startswith("missed"):
        label = "yes" in name
        missed, rows = metrics.missed[label]
        seen = misses([(label, missed, rows)])
        if "bound" not in name:
            return f"{seen}. That is over max_missed={required:g}."
        most = min(_MOST_ROWS, foreseeable(rows))
        needed = rows_to_cap(missed / rows, required, measured.risk, most) if rows else None
        more = f" Label about {needed - rows:,} more of that kind." if needed and needed > rows else ""
        could = figure(actual or 0, required)
        return f"{seen}. On new data that could be {could}, which is over max_missed={required:g}.{more}"
    if name.startswith("rows labelled"):
        return (
            f"too few {name} ({actual}) to tell how many of them it misses. Label {required - (actual or 0):,} more "
            "of that kind, or pass max_missed=None."
        )
    if name == "sure rows":
        return (
            f"too few sure rows ({actual:,}) to show an agreement of {demand.at_least:g}: even a faultless judge needs "
            f"{required:,}, which is {required - (actual or 0):,} more."
        )
    if name == "agreement bound" and not measured.as_fitted:
        return (
            f"these labels promise only agreement {figure(actual or 0, required)} on new data, which is below the "
            f"required {figure(required)}."
        )
    if name == "agreement bound":
        return (
            f"its fit shows agreement {figure(actual or 0, required)} on new data, which is below the required "
            f"{figure(required)}. To ask for that, calibrate with target_agreement={required:g}."
        )
    if name == "commonest label":
        return printable(
            f"no better than always giving the commonest label, {shown(metrics.commonest)}, which scores "
            f"{required:.3f} on the sure rows."
        )
    found = "is undefined, and must be" if actual is None else f"{figure(actual, required)} is below"
    return f"{name} {found} the required {figure(required)}."


def _too_few(metrics: FieldMetrics, target: float) -> list[str]:
    if metrics.agreement is None or not (metrics.interval and metrics.interval[0] <= target <= metrics.interval[1]):
        return []
    needed = rows_to_tell(metrics.agreement, target)
    does = "does" if metrics.agreement > target else "does not"
    more = ""
    if needed and needed <= foreseeable(metrics.sure):
        more = f": about {round(needed, 2 - len(str(needed))):,} like these would show that it {does}"
    return [f"  {counted(metrics.sure, 'sure row')} are too few to tell whether it truly reaches {target:g}{more}."]


def _confusion(field: VerdictField, metrics: FieldMetrics) -> list[str]:
    """Every cell of a small table, or the commonest mistakes of a large one."""
    cells = sorted(metrics.confusion.items(), key=lambda cell: (-cell[1], repr(cell[0])))
    if len(cells) > _CONFUSIONS:
        cells = [(pair, count) for pair, count in cells if pair[0] != pair[1]][:_CONFUSIONS]
    shown_cells = [f"{shown(label)} -> {shown(answer)}: {count}" for (label, answer), count in cells]
    return [printable(f"  label -> judge: {'; '.join(shown_cells)}")] if cells and field.kind != "number" else []


def _disagreements(field: VerdictField, cells: Sequence[Cell], *, sealed: bool) -> list[str]:
    def strength(cell: Cell) -> float:
        if field.kind == "number" and cell.answer is not None:
            return float(abs(cell.answer - cell.label))
        return 1.0 if cell.confidence is None else cell.confidence

    worst = sorted((cell for cell in cells if cell.answer != cell.label), key=strength, reverse=True)[:_DISAGREEMENTS]
    among = " among the fitting rows" if sealed else ""
    lines = [f"  The most confident disagreements{among}. Check these labels first:"] if worst else []
    lines = ["  The held-out rows are a sealed test set, so none of them is listed.", *lines] if sealed else lines
    for cell in worst:
        said = against_label(shown(cell.label), shown(cell.answer), cell.confidence)
        place = excerpt(cell.row.example.place, 200)
        lines.append(printable(f"    {place}: {said}"))
        if (verdict := cell.row.verdict) is not None and verdict.input is not None:
            lines += [f"      | {line}" for line in (verdict.input.excerpt, *verdict.written_reasons())]
    return lines
