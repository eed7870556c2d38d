"""A judge's calibrations and gates in the terminal."""

from collections.abc import Sequence

from ..common.people import people_phrase
from ..common.records import CalibrationRecord, GateRecord
from ..common.text import counted, listed, misses
from . import gate_wording, rate_wording, wording
from .result import JudgeResult
from .terminal_lines import Lines


def add_gates(out: Lines, judge: JudgeResult, outcomes: Sequence[str]) -> None:
    """A gate that failed is given in full, and one that did not in brief. `outcomes` has how each ended."""
    for calibration in judge.calibrations:
        _calibration(out, calibration)
    routine = []
    for gate, outcome in zip(judge.gates, outcomes, strict=True):
        baseline = gate["baseline"]
        if outcome == "failed" or out.verbose:
            _gate(out, gate, outcome)
        elif gate["passed"] and (gate["message"] or (baseline and (baseline["broken"] or baseline.get("accepted")))):
            _gate_in_brief(out, gate, outcome)
        elif gate["fields"] or not out.quiet:  # A judge's agreement is never green without its interval.
            routine.append((gate, outcome))
    for gate, outcome in out.first(routine, 1):
        if gate["passed"]:
            _routine_gate(out, gate)
        else:
            _gate_in_brief(out, gate, outcome)


def _calibration(out: Lines, calibration: CalibrationRecord) -> None:
    result = f"wrote {calibration['path']}" if calibration["changed"] else f"{calibration['path']} is unchanged"
    out.add(f"calibrated on {counted(calibration['fitted_rows'], 'row')}: {result}", 1)
    out.add(f"before -> after, {gate_wording.calibration_rows(calibration)}:", 2)
    for field in calibration["fields"]:
        if missed := gate_wording.fitted_misses(field):
            out.add(f"{field['name']}: {missed}", 2)
        agreement, coverage = gate_wording.changes(field, "->")
        out.add(
            f"{field['name']}: {gate_wording.fitted_thresholds(field)}; agreement {agreement}, coverage {coverage}", 2
        )


def _routine_gate(out: Lines, gate: GateRecord) -> None:
    """Only the figures that say how much it has shown."""
    place = gate_wording.gate_location(gate)
    name = f"{place.partition('::')[2] or place} passed"
    if line := rate_wording.in_a_line(gate):
        out.add(f"{name}: {line}", 1)
    else:
        out.add(f"{name} on {gate_wording.gate_rows(gate)}", 1)
    for field in gate["fields"]:
        metrics = field["metrics"]
        agreement = f"agreement {wording.percent(metrics['agreement'])}"
        if metrics["interval"]:
            agreement += f" (95% interval {' to '.join(map(wording.percent, metrics['interval']))})"
        let_through = misses(each for each in metrics.get("missed", ()) if not each[0])
        out.add(f"{field['name']}: {'; '.join(filter(None, [let_through, agreement, people_phrase(field)]))}", 2)
    _hand_offs(out, gate)


def _gate_in_brief(out: Lines, gate: GateRecord, outcome: str) -> None:
    """A line for the rate, the baseline and each field."""
    main = {
        each["field"]: gate_wording.condition_phrase(each)
        for each in gate["conditions"]
        if each["name"] in ("pass rate", "agreement")
    }
    _gate_heading(out, gate, outcome)
    for line in rate_wording.in_brief(gate, main.get(None)):
        out.add(line, 2)
    for field in gate["fields"]:
        agreement, interval = main.get(field["name"]), gate_wording.field_interval(field)
        phrases = [gate_wording.field_misses(field), agreement, interval, people_phrase(field)]
        out.add(f"{field['name']}: {'; '.join(filter(None, phrases))}", 2)
    _hand_offs(out, gate)
    if gate["baseline"] and gate["baseline"]["broken"]:
        out.add(f"broken: {listed(gate['baseline']['broken'], 4 * out.most)}", 2)
    if gate["message"] and gate["passed"]:
        out.block(gate["message"], 2)


def _gate_heading(out: Lines, gate: GateRecord, outcome: str) -> None:
    word, style = ("FAILED", "red") if outcome == "failed" else (outcome, None)
    out.add(
        f"{gate['gate']} gate {word} on {gate_wording.gate_rows(gate)}: {gate_wording.gate_location(gate)}", 1, style
    )


def _gate(out: Lines, gate: GateRecord, outcome: str) -> None:
    style = "red" if outcome == "failed" else None
    _gate_heading(out, gate, outcome)
    by_field: dict[str | None, list[str]] = {}
    failing = {condition["field"] for condition in gate["conditions"] if not condition["passed"]}
    for condition in gate["conditions"]:
        routine = out.quiet or (condition["name"] in gate_wording.ROUTINE and not out.verbose)
        if not (condition["passed"] and routine):
            by_field.setdefault(condition["field"], []).append(gate_wording.condition_phrase(condition))
    summaries = {field["name"]: gate_wording.field_summary(field) for field in gate["fields"]}
    for field, phrases in by_field.items():
        if field is not None and summaries.get(field):
            out.add(f"{field}: {summaries[field]}", 2)
        out.add(("" if field is None else f"{field}: ") + ", ".join(phrases), 2, style if field in failing else None)

    if not out.quiet:
        for name, value in rate_wording.rate_facts(gate["rate"], 4 * out.most) if "rate" in gate else ():
            out.add(f"{name}: {value}", 2)
        _hand_offs(out, gate)
    _baseline(out, gate, failed_for_it=not gate["passed"] and not failing)
    # A failed test shows its own message. The run's own gate has no test to show it.
    if gate["message"] and (gate["passed"] or gate["gate"] == "minimum agreement"):
        out.block(gate["message"], 2)


def _hand_offs(out: Lines, gate: GateRecord) -> None:
    if gate["hand_off_rate"] is not None:
        out.add(f"handed off {wording.percent(gate['hand_off_rate'])}", 2)
    for part in gate["parts"]:
        out.add(gate_wording.part_phrase(part), 2)


def _baseline(out: Lines, gate: GateRecord, *, failed_for_it: bool) -> None:
    baseline, noun = gate["baseline"], rate_wording.case_noun(gate)
    if baseline and (failed_for_it or baseline["regressed"] or not out.quiet):
        style = "red" if baseline["regressed"] else None
        out.add(f"baseline: {rate_wording.baseline_phrase(baseline, noun)}", 2, style)
        for group in rate_wording.shown_groups(baseline.get("groups", ()), 4 * out.most):
            out.add(rate_wording.change_phrase(group, noun), 3, "red" if group["change"] == "worse" else None)
        if baseline["broken"]:
            out.add(f"broken: {listed(baseline['broken'], 4 * out.most)}", 2)
    elif failed_for_it:
        out.add("baseline: there is none. To store one: pytest --snapshot-update", 2, "red")
    if "detectable_drop" in gate and not out.quiet:
        out.add(rate_wording.detectable_phrase(gate["detectable_drop"]), 2)
