"""The section at the end of pytest's output."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, TypeVar

from ..common.text import counted, excerpt, listed, printable
from . import wording
from .run import margin, place

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from ..common.records import CalibrationRecord, GateRecord
    from .run import JudgeSummary, Run

_T = TypeVar("_T")

# What must stay on one line: a quotation in backticks, a command, and a figure with its words.
_UNBROKEN = (
    r"`[^`]+`|\b(?:pytest|pip install)(?: +[-'\"]\S+)+"
    r"|\(needs [^)]+\)|\bcost \S+|\bcoverage \S+ -> \S+|(?<!\S)\d[\d,]* [a-z]+"
)
_MARKUP: dict[str | None, dict[str, bool]] = {None: {}} | {style: {style: True} for style in ("red", "yellow", "green")}


def summary_lines(run: Run, *, verbosity: int, width: int) -> list[tuple[str, dict[str, bool]]]:
    """The lines of the summary, each with its markup for pytest's terminal writer. Empty if there is nothing to say."""
    summary = _Summary(verbosity, width)
    for judge in run.judges:
        summary.judge(judge)
    summary.messages(run)
    summary.recordings(run)
    if verbosity >= 0:
        summary.close_passes(run)
    if run.partial and summary.lines:
        summary.add(f"Partial run: {run.partial}", style="yellow")
    return summary.lines


class _Summary:
    def __init__(self, verbosity: int, width: int) -> None:
        self.lines: list[tuple[str, dict[str, bool]]] = []
        self.quiet = verbosity < 0
        self.verbose = verbosity > 0
        self.most = 3 if verbosity <= 0 else 20 if verbosity == 1 else 1000
        self.width = max(width, 20)

    def add(self, text: str, depth: int = 0, style: str | None = None) -> None:
        """Add one line, wrapped."""
        line = "  " * depth + printable(text).replace("\n", r"\n")
        self.lines.extend((piece, dict(_MARKUP[style])) for piece in _wrapped(line, self.width))

    def block(self, text: str, depth: int = 0, style: str | None = None) -> None:
        """Add text that has lines of its own."""
        for line in text.strip("\n").split("\n"):
            self.add(line, depth if line else 0, style)

    def first(self, items: Sequence[_T], depth: int) -> Iterator[_T]:
        """As many of the items as the verbosity allows, and then a line for the rest."""
        yield from items[: self.most]
        if len(items) > self.most:
            hint = "-vv lists more" if self.verbose else "-v lists more"
            self.add(f"and {len(items) - self.most:,} more" + (f" ({hint})" if self.most < 1000 else ""), depth)

    def judge(self, judge: JudgeSummary) -> None:
        figures = [wording.sources(judge), wording.outcomes(judge) if any(judge.outcomes.values()) else ""]
        models = wording.models(judge)
        name = f"{judge.name} ({models})" if models else judge.name
        doubtful = judge.outcomes["wrong"] or judge.outcomes["unsure"]
        style = "red" if judge.failed else "yellow" if doubtful else "green"
        self.add(f"{name}: {'; '.join(filter(None, figures))}; cost {wording.cost(judge)}", style=style)

        for calibration in judge.calibrations:
            self.calibration(calibration)
        for gate in judge.gates:
            if not (gate["passed"] and self.quiet):
                self.gate(gate)
        if judge.compared:
            self.moved(judge)

    def calibration(self, calibration: CalibrationRecord) -> None:
        result = f"wrote {calibration['path']}" if calibration["changed"] else f"{calibration['path']} is unchanged"
        self.add(f"calibrated on {counted(calibration['fitted_rows'], 'row')}: {result}", 1)
        if calibration["held_out_rows"]:
            self.add(f"before -> after, on {counted(calibration['held_out_rows'], 'held-out row')}:", 2)
        for field in calibration["fields"]:
            line = f"{field['name']}: {wording.fitted_thresholds(field)}"
            if calibration["held_out_rows"]:
                agreement, coverage = wording.changes(field, "->")
                line += f"; agreement {agreement}, coverage {coverage}"
            self.add(line, 2)

    def gate(self, gate: GateRecord) -> None:
        result, style = ("passed", None) if gate["passed"] else ("FAILED", "red")
        self.add(f"{gate['gate']} gate {result} on {wording.gate_rows(gate)}: {wording.gate_place(gate)}", 1, style)

        by_field: dict[str | None, list[str]] = {}
        failing = {condition["field"] for condition in gate["conditions"] if not condition["passed"]}
        for condition in gate["conditions"]:
            routine = self.quiet or (condition["name"] in wording.ROUTINE and not self.verbose)
            if not (condition["passed"] and routine):
                by_field.setdefault(condition["field"], []).append(wording.condition_phrase(condition))
        for field, phrases in by_field.items():
            self.add(
                ("" if field is None else f"{field}: ") + ", ".join(phrases), 2, style if field in failing else None
            )

        if not self.quiet:
            if gate["hand_off_rate"] is not None:
                self.add(f"handed off {wording.percent(gate['hand_off_rate'])}", 2)
            for part in gate["parts"]:
                self.add(wording.part_phrase(part), 2)
        baseline = gate["baseline"]
        if baseline and (baseline["regressed"] or not baseline["shared"] or not self.quiet):
            self.add(f"baseline: {wording.baseline_phrase(baseline)}", 2, "red" if baseline["regressed"] else None)
            if baseline["broken"]:
                self.add(f"broken: {listed(baseline['broken'], 4 * self.most)}", 2)
        elif not gate["passed"] and baseline is None and not failing:
            self.add("baseline: there is none. To store one: pytest --snapshot-update", 2, "red")
        # A failed test shows its own message. The run's own gate has no test to show it.
        if gate["message"] and (gate["passed"] or gate["gate"] == "minimum agreement"):
            self.block(gate["message"], 2)

    def moved(self, judge: JudgeSummary) -> None:
        for before, now in judge.new_models:
            self.add(f"new model version: {before} -> {now}", 1, "yellow")
        if self.quiet and not judge.flipped:
            return
        self.add(wording.movement(judge), 1, "yellow" if judge.flipped else None)
        for name, records in (("flipped", judge.flipped), ("shifted", [] if self.quiet else judge.shifted)):
            for moved in self.first(records, 2):
                self.add(f'{name} {wording.move_phrase(moved)}: "{excerpt(moved["excerpt"])}"', 2)

    def messages(self, run: Run) -> None:
        for source, cause, count in run.causes:
            self.add(f"{wording.cause_phrase(source, count)}: {cause}", style="red")
        for text, fails_run in run.notes:
            if fails_run:
                self.block(f"FAILED: {text}", style="red")
            else:
                self.block(f"Note: {text}", style="yellow")

    def recordings(self, run: Run) -> None:
        if run.unused and not self.quiet:
            self.add(f"{wording.recordings(run.unused, 'in')}. To delete: pytest --evalr-prune", style="yellow")
            if self.verbose:
                self.cassettes(run.unused)
        if run.pruned:
            self.add(f"Pruned {wording.recordings(run.pruned, 'from')}:")
            self.cassettes(run.pruned)

    def cassettes(self, counts: dict[str, int]) -> None:
        for path, count in self.first(list(counts.items()), 1):
            self.add(f"{path}: {count:,}", 1)

    def close_passes(self, run: Run) -> None:
        close = sorted((pair for judge in run.judges for pair in judge.close), key=lambda pair: margin(pair[1]))
        if close:
            self.add("Passed close to the bar:", style="yellow")
        for check, field in self.first(close, 1):
            self.add(f"{field['name']} {wording.against_bar(field)}: {place(check)}", 1)


def _wrapped(line: str, width: int) -> list[str]:
    if len(line) <= width:
        return [line]
    import textwrap

    glued = re.sub(_UNBROKEN, lambda match: match[0].replace(" ", "\0"), line)
    indent = " " * (len(line) - len(line.lstrip(" ")) + 4)
    pieces = textwrap.wrap(glued, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)
    return [piece.replace("\0", " ") for piece in pieces]
