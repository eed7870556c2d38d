"""`assert_agreement`: the gate on the judge itself."""

from collections.abc import Container, Sequence
from typing import TYPE_CHECKING, Any

from ..calibration.goal import DEFAULT_MAX_MISSED
from ..calibration.measure import Measurement
from ..calibration.rows import Row
from ..common.active import active_session
from ..common.garbage import rarely_collecting
from ..common.rate_records import CaseResult
from ..common.records import FieldCheck
from ..common.text import excerpt
from ..gates.gate import Gate
from ..labels.dataset import Dataset, LabelPaths
from ..schema.answers import VerdictT
from ..schema.thresholds import PerField
from ..schema.verdict import Evaluator
from ..stats.scores import recorded_case
from .baseline import hold_to_baseline, require_snapshot
from .judged_cases import sample_result
from .reporting import close_gate, shown_ids
from .stored_baseline import Baseline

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
        baseline: syrupy's `snapshot` fixture, to fail also on a real change from the stored results.
    """
    __tracebackhide__ = True
    with rarely_collecting():
        from ..session.agreement_gate import run_agreement_gate

    gate = Gate(judge, "agreement")
    require_snapshot(baseline)
    session = active_session()
    result = run_agreement_gate(
        session, gate, labels, at_least, min_coverage, max_missed, min_kappa, keep_checks=baseline is not None
    )
    keeps_cases = session is not None and session.settings.keeps_cases
    if result.checks is not None and (keeps_cases or baseline is not None):
        ids = shown_ids(sorted(row.example.id for row in result.rows), stored=baseline is not None)
        rows, measured = {row.example.id: row for row in result.rows}, result.measurement.fields
        found = (_case(ids[i], rows[i], result.checks.get(i, ()), measured) for i in ids)
        cases = [case for case in found if case["samples"]]
        sealed = {ids[i]: "a held-out row" for i in result.sealed if i in ids}
        if keeps_cases:
            gate.record["cases"] = [case for case in cases if case["case"] not in sealed]
        if baseline is not None:
            run = Baseline({case["case"]: recorded_case(case) for case in cases})
            hold_to_baseline(gate, baseline, run, ids, {ids[i]: _row_name(ids[i], rows[i]) for i in ids} | sealed)
    close_gate(gate, result.headline)
    return result.measurement


def _case(name: str, row: Row, checks: Sequence[FieldCheck], measured: Container[str]) -> CaseResult:
    """A row as a case of one sample, which passes where the judge is right and sure."""
    scores: dict[str, float | bool] = {field: False for field in row.labels if field in measured}
    scores |= {check["name"]: check["outcome"] == "passed" for check in checks}
    samples = [sample_result(row.verdict, checks, scores)] if scores else []
    return {"case": name, "tags": [], "outputs": None, "samples": samples}


def _row_name(name: str, row: Row) -> str:
    return excerpt(name if row.example.place == row.example.id else f"{name} ({row.example.place})", 200)
