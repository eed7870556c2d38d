"""`assert_agreement`: the gate on the judge itself."""

from typing import TYPE_CHECKING, Any

from ..calibration.goal import DEFAULT_MAX_MISSED
from ..calibration.measure import Measurement
from ..calibration.rows import Row
from ..common.active import active_session
from ..common.text import excerpt
from ..gates.gate import Gate
from ..labels.dataset import Dataset, LabelPaths
from ..schema.answers import VerdictT
from ..schema.thresholds import PerField
from ..schema.verdict import Evaluator
from .baseline import compare_with_baseline, require_snapshot
from .reporting import close_gate

if TYPE_CHECKING:
    from syrupy.assertion import SnapshotAssertion

Labels = LabelPaths | Dataset[Any, Any]


def assert_agreement(
    judge: Evaluator[Any, VerdictT],
    labels: Labels | None = None,
    *,
    at_least: PerField | None = None,
    min_coverage: float = 0.5,
    max_missed: float | None = DEFAULT_MAX_MISSED,
    min_kappa: float | None = None,
    baseline: "SnapshotAssertion | None" = None,
) -> Measurement[VerdictT]:
    """Fail unless the judge agrees with people on every labelled field, and every row was judged.

    A calibrated judge's figures are cross-fitted or, if it was fitted with a holdout, are of the held-out rows.

    Args:
        judge: The judge.
        labels: A labels file, a list of them or a dataset; by default the judge's own.
        at_least: The agreement required on the rows where it is sure; by default the calibration's target.
        min_coverage: The share of rows that it must be sure of.
        max_missed: For each answer of a yes-or-no field, the greatest share of the rows so labelled that it may surely
            judge the other way. `None` turns it off.
        min_kappa: The Cohen's kappa required, if any.
        baseline: syrupy's `snapshot` fixture, to fail also on a real regression from the stored results.
    """
    __tracebackhide__ = True
    from ..session.agreement_gate import run_agreement_gate

    gate = Gate(judge, "agreement")
    require_snapshot(baseline)
    result = run_agreement_gate(
        active_session(), gate, labels, at_least, min_coverage, max_missed, min_kappa, keep_checks=baseline is not None
    )
    if baseline is not None and result.checks is not None:
        measured = result.measurement.fields
        results = {row.example.id: {name: False for name in row.labels if name in measured} for row in result.rows}
        for row_id, checks in result.checks.items():
            results[row_id] |= {check["name"]: check["outcome"] == "passed" for check in checks}
        names = {row.example.id: _row_name(row) for row in result.rows} | dict.fromkeys(result.sealed, "a held-out row")
        compare_with_baseline(gate, baseline, results, names)
    close_gate(gate, result.headline)
    return result.measurement


def _row_name(row: Row) -> str:
    example = row.example
    return excerpt(example.id if example.place == example.id else f"{example.id} ({example.place})", 200)
