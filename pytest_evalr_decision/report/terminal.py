"""The section at the end of pytest's output."""

from __future__ import annotations

import re
import textwrap
from typing import TYPE_CHECKING, TypeVar

from ..common.findings import odds
from ..common.people import people_phrase
from ..common.text import counted, excerpt, listed, printable
from . import rate_wording, wording
from .checks import location
from .comparison.terminal import comparison_lines

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

    from ..common.records import CalibrationRecord, GateRecord
    from .result import JudgeResult, RunResult

_T = TypeVar("_T")

# What must stay on one line: a quotation in backticks, a command, and a figure with its words.
_UNBROKEN = (
    r"`[^`]+`|\b(?:pytest|pip install)(?: +[-'\"]\S+)+"
    r"|\(needs [^)]+\)|\bcost \S+|\bcoverage \S+ -> \S+|(?<!\S)\d[\d,]* [a-z]+"
)


def summary_lines(result: RunResult, *, verbosity: int, width: int) -> list[tuple[str, dict[str, bool]]]:
    """The lines of the summary, each with its markup for pytest's terminal writer. Empty if there is nothing to say."""
    summary = _Summary(result, verbosity, width)
    for judge in result.judges:
        summary.judge(judge)
    summary.messages(result)
    summary.recordings(result)
    if verbosity >= 0:
        summary.close_passes(result)
    summary.failed_tests(result)
    for line in comparison_lines(result, summary.most, quiet=summary.quiet):
        summary.add(*line)
    if result.partial and summary.lines:
        summary.add(f"Partial run: {result.partial}", style="yellow")
    return summary.lines


class _Summary:
    def __init__(self, result: RunResult, verbosity: int, width: int) -> None:
        self.result = result
        self.lines: list[tuple[str, dict[str, bool]]] = []
        self.quiet = verbosity < 0
        self.verbose = verbosity > 0
        self.most = 3 if verbosity <= 0 else 20 if verbosity == 1 else 1000
        self.width = max(width, 20)

    def add(self, text: str, depth: int = 0, style: str | None = None) -> None:
        """Add one line, wrapped."""
        line = "  " * depth + printable(text).replace("\n", r"\n")
        self.lines.extend((piece, {style: True} if style else {}) for piece in _wrapped(line, self.width))

    def block(self, text: str, depth: int = 0, style: str | None = None) -> None:
        """Add text that has lines of its own."""
        for line in text.strip("\n").split("\n"):
            self.add(line, depth if line else 0, style)

    def first(self, items: Sequence[_T], depth: int) -> Iterator[_T]:
        """As many of the items as the verbosity allows, and then a line for the rest."""
        yield from items[: self.most]
        if len(items) > self.most:
            self.more(len(items) - self.most, depth)

    def more(self, count: int, depth: int) -> None:
        hint = "-vv lists more" if self.verbose else "-v lists more"
        self.add(f"and {count:,} more" + (f" ({hint})" if self.most < 1000 else ""), depth)

    def judge(self, judge: JudgeResult) -> None:
        figures = [wording.sources(judge), wording.outcomes(judge) if any(judge.outcomes.values()) else ""]
        models = wording.models(judge)
        name = f"{judge.name} ({models})" if models else judge.name
        doubtful = judge.outcomes["wrong"] or judge.outcomes["unsure"]
        outcomes = [wording.gate_outcome(gate, self.result) for gate in judge.gates]
        failed = judge.not_judged or "failed" in outcomes
        style = "red" if failed else "yellow" if doubtful else "green"
        self.add(f"{name}: {'; '.join(filter(None, figures))}; cost {wording.cost(judge)}", style=style)

        for calibration in judge.calibrations:
            self.calibration(calibration)
        routine = []
        for gate, outcome in zip(judge.gates, outcomes, strict=True):
            baseline = gate["baseline"]
            if outcome == "failed" or self.verbose:
                self.gate(gate, outcome)
            elif gate["passed"] and (
                gate["message"] or (baseline and (baseline["broken"] or baseline.get("accepted")))
            ):
                self.gate_in_brief(gate, outcome, with_news=True)
            elif gate["fields"] or not self.quiet:  # A judge's agreement is never green without its interval.
                routine.append((gate, outcome))
        for gate, outcome in self.first(routine, 1):
            self.gate_in_brief(gate, outcome)
        if judge.compared:
            self.moved(judge)

    def calibration(self, calibration: CalibrationRecord) -> None:
        result = f"wrote {calibration['path']}" if calibration["changed"] else f"{calibration['path']} is unchanged"
        self.add(f"calibrated on {counted(calibration['fitted_rows'], 'row')}: {result}", 1)
        self.add(f"before -> after, {wording.calibration_rows(calibration)}:", 2)
        for field in calibration["fields"]:
            if missed := wording.fitted_misses(field):
                self.add(f"{field['name']}: {missed}", 2)
            agreement, coverage = wording.changes(field, "->")
            self.add(
                f"{field['name']}: {wording.fitted_thresholds(field)}; agreement {agreement}, coverage {coverage}", 2
            )

    def gate_in_brief(self, gate: GateRecord, outcome: str, *, with_news: bool = False) -> None:
        """A line for the rate, the baseline and each field."""
        main = {
            each["field"]: wording.condition_phrase(each)
            for each in gate["conditions"]
            if each["name"] in ("pass rate", "agreement")
        }
        self.gate_heading(gate, outcome)
        for line in rate_wording.in_brief(gate, main.get(None)):
            self.add(line, 2)
        for field in gate["fields"]:
            agreement, interval = main.get(field["name"]), wording.field_interval(field)
            phrases = [wording.field_misses(field), agreement, interval, people_phrase(field)]
            self.add(f"{field['name']}: {'; '.join(filter(None, phrases))}", 2)
        if gate["hand_off_rate"] is not None:
            self.add(f"handed off {wording.percent(gate['hand_off_rate'])}", 2)
        if with_news:
            if gate["baseline"] and gate["baseline"]["broken"]:
                self.add(f"broken: {listed(gate['baseline']['broken'], 4 * self.most)}", 2)
            if gate["message"]:
                self.block(gate["message"], 2)

    def gate_heading(self, gate: GateRecord, outcome: str) -> None:
        word, style = ("FAILED", "red") if outcome == "failed" else (outcome, None)
        self.add(f"{gate['gate']} gate {word} on {wording.gate_rows(gate)}: {wording.gate_location(gate)}", 1, style)

    def gate(self, gate: GateRecord, outcome: str) -> None:
        style = "red" if outcome == "failed" else None
        self.gate_heading(gate, outcome)
        by_field: dict[str | None, list[str]] = {}
        failing = {condition["field"] for condition in gate["conditions"] if not condition["passed"]}
        for condition in gate["conditions"]:
            routine = self.quiet or (condition["name"] in wording.ROUTINE and not self.verbose)
            if not (condition["passed"] and routine):
                by_field.setdefault(condition["field"], []).append(wording.condition_phrase(condition))
        summaries = {field["name"]: wording.field_summary(field) for field in gate["fields"]}
        for field, phrases in by_field.items():
            if field is not None and summaries.get(field):
                self.add(f"{field}: {summaries[field]}", 2)
            self.add(
                ("" if field is None else f"{field}: ") + ", ".join(phrases), 2, style if field in failing else None
            )

        if not self.quiet:
            for name, value in rate_wording.rate_facts(gate["rate"], 4 * self.most) if "rate" in gate else ():
                self.add(f"{name}: {value}", 2)
            if gate["hand_off_rate"] is not None:
                self.add(f"handed off {wording.percent(gate['hand_off_rate'])}", 2)
            for part in gate["parts"]:
                self.add(wording.part_phrase(part), 2)
        self.baseline(gate, failed_for_it=not gate["passed"] and not failing)
        # A failed test shows its own message. The run's own gate has no test to show it.
        if gate["message"] and (gate["passed"] or gate["gate"] == "minimum agreement"):
            self.block(gate["message"], 2)

    def baseline(self, gate: GateRecord, *, failed_for_it: bool) -> None:
        baseline, noun = gate["baseline"], rate_wording.case_noun(gate)
        if baseline and (failed_for_it or baseline["regressed"] or not self.quiet):
            style = "red" if baseline["regressed"] else None
            self.add(f"baseline: {rate_wording.baseline_phrase(baseline, noun)}", 2, style)
            for group in rate_wording.shown_groups(baseline.get("groups", ()), 4 * self.most):
                self.add(rate_wording.change_phrase(group, noun), 3, "red" if group["change"] == "worse" else None)
            if baseline["broken"]:
                self.add(f"broken: {listed(baseline['broken'], 4 * self.most)}", 2)
        elif failed_for_it:
            self.add("baseline: there is none. To store one: pytest --snapshot-update", 2, "red")
        if "detectable_drop" in gate and not self.quiet:
            self.add(rate_wording.detectable_phrase(gate["detectable_drop"]), 2)

    def moved(self, judge: JudgeResult) -> None:
        for before, now in judge.new_models:
            self.add(f"new model version: {before} -> {now}", 1, "yellow")
        if self.quiet and not judge.flipped:
            return
        self.add(wording.movement(judge), 1, "yellow" if judge.flipped else None)
        for name, records in (("flipped", judge.flipped), ("shifted", [] if self.quiet else judge.shifted)):
            for moved in self.first(records, 2):
                self.add(f'{name} {wording.move_phrase(moved)}: "{excerpt(moved["excerpt"])}"', 2)

    def messages(self, result: RunResult) -> None:
        for source, cause, count in result.causes:
            self.add(f"{wording.cause_phrase(source, count)}: {cause}", style="red")
        for text, fails_run in result.notes:
            if fails_run:
                self.block(f"FAILED: {text}", style="red")
            else:
                self.block(f"Note: {text}", style="yellow")

    def recordings(self, result: RunResult) -> None:
        if result.unused and not self.quiet:
            self.add(f"{wording.recordings(result.unused, 'in')}. To delete: pytest --evalr-prune", style="yellow")
            if self.verbose:
                self.cassettes(result.unused)
        if result.pruned:
            self.add(f"Pruned {wording.recordings(result.pruned, 'from')}:")
            self.cassettes(result.pruned)

    def cassettes(self, counts: Mapping[str, int]) -> None:
        for path, count in self.first(list(counts.items()), 1):
            self.add(f"{path}: {count:,}", 1)

    def close_passes(self, result: RunResult) -> None:
        closest = result.close_passes[: self.most if self.verbose else 1]
        for check, field in closest:
            self.add(f"Passed narrowly: {field['name']}, {odds(field)}, in {location(check)}", style="yellow")
        if more := len(result.close_passes) - len(closest):
            self.more(more, 1)

    def failed_tests(self, result: RunResult) -> None:
        groups = wording.by_evidence(result)
        if not any(tests[0].points_to != "other" for *_, tests in groups):
            return
        for suspect, reason, tests in groups:
            self.add(f"{wording.pointing(len(tests), suspect)}. {reason}", style="bold")
            for test in self.first(tests, 1) if len(groups) > 1 else ():
                self.add(excerpt(test.test, 200), 1)


def _wrapped(line: str, width: int) -> list[str]:
    if len(line) <= width:
        return [line]
    glued = re.sub(_UNBROKEN, lambda match: match[0].replace(" ", "\0"), line)
    indent = " " * (len(line) - len(line.lstrip(" ")))
    wrapper = textwrap.TextWrapper(width, indent, f"{indent}    ", break_long_words=False, break_on_hyphens=False)
    pieces = wrapper.wrap(glued.lstrip(" "))
    return [piece.replace("\0", " ") for piece in pieces]
