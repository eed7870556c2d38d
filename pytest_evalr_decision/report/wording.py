"""The reports' words for a run and its judges. They hold users' text as it is: each report escapes it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..common.findings import finding
from ..common.passages import gist
from ..common.text import counted
from .checks import is_close
from .result import OUTCOMES, SUSPECTS

if TYPE_CHECKING:
    from collections.abc import Mapping

    from ..common.records import CheckRecord, FieldSetup, MovedRecord
    from .result import FailedTest, Judgement, JudgeResult, RunResult


def percent(share: float | None, digits: int = 1) -> str:
    """`92.3%`, `90%`, or `n/a`."""
    return "n/a" if share is None else f"{round(100 * share, digits):g}%"


def number(value: float | None, digits: int = 2) -> str:
    """`0.70`, or `n/a`."""
    return "n/a" if value is None else f"{value:.{digits}f}"


def threshold(value: float | None) -> str:
    """A threshold with all its digits: `0.70`, `0.9985`."""
    return number(value) if value is None or round(value, 2) == value else f"{value:.6g}"


def money(dollars: float) -> str:
    """`$1.20`, or two significant digits of less."""
    digits = next((digits for digits in range(2, 9) if dollars >= 10 ** (1 - digits)), 2 if dollars == 0 else 9)
    return f"${dollars:,.{digits}f}"


def headline(result: RunResult) -> str:
    """The result of the whole run, in a word."""
    if result.exit_status == 0:
        return "Passed"
    return {1: "Failed", 2: "Interrupted", 5: "No tests ran"}.get(result.exit_status, "Error")


def test_counts(result: RunResult) -> str:
    """`6 tests failed, 9 passed, 1 xfailed.`, in pytest's words."""
    if result.tests is None:
        return ""
    counts = dict(result.tests.counts)
    failed, passed, errors = counts.pop("failed"), counts.pop("passed"), counts.pop("error")
    first = f"{counted(failed, 'test')} failed, {passed:,} passed" if failed else f"{counted(passed, 'test')} passed"
    others = [counted(errors, "error")] * bool(errors) + [f"{n:,} {name}" for name, n in counts.items() if n]
    return ", ".join([first, *others]) + "."


def by_evidence(result: RunResult) -> list[tuple[str, str, list[FailedTest]]]:
    """The failed tests in groups, each with what it points to and why."""
    groups: dict[tuple[str, str], list[FailedTest]] = {}
    for test in result.tests.failed if result.tests else ():
        groups.setdefault((test.points_to, test.reason), []).append(test)
    ranked = sorted(groups, key=lambda group: (list(SUSPECTS).index(group[0]), group[1]))
    return [(SUSPECTS[suspect], reason, groups[suspect, reason]) for suspect, reason in ranked]


def pointing(count: int, suspect: str) -> str:
    """`4 failed tests point to the application`."""
    return f"{counted(count, 'failed test')} {'points' if count == 1 else 'point'} to {suspect}"


def overview(result: RunResult) -> str:
    """The run's checks and gates in a sentence or two."""
    if not result.judges:
        return "No judge was used."
    totals = {name: sum(judge.outcomes[name] for judge in result.judges) for name in OUTCOMES}
    gates = [gate["passed"] for judge in result.judges for gate in judge.gates]
    unmade = sum(judge.not_judged for judge in result.judges)
    sentences = []
    if checks := sum(totals.values()):
        others = "".join(f", {totals[name]:,} {name}" for name in ("wrong", "unsure") if totals[name])
        sentences.append(f"{totals['passed']:,} of {counted(checks, 'check')} passed{others}.")
    if gates:
        sentences.append(f"{sum(gates):,} of {counted(len(gates), 'gate')} passed.")
    if unmade:
        sentences.append(f"{counted(unmade, 'judgement')} could not be made.")
    return " ".join(sentences) or "No verdict was held against an expected value or a label."


def sources(judge: JudgeResult) -> str:
    """`40 replayed, 2 recorded`."""
    return ", ".join(f"{count:,} {source}" for source, count in judge.sources.items() if count) or "no judgements"


def outcomes(judge: JudgeResult) -> str:
    """`40 passed, 1 wrong, 0 unsure`."""
    return ", ".join(f"{count:,} {outcome}" for outcome, count in judge.outcomes.items())


def recordings(counts: Mapping[str, int], preposition: str) -> str:
    """`3 unused recordings in 2 cassettes`."""
    return f"{counted(sum(counts.values()), 'unused recording')} {preposition} {counted(len(counts), 'cassette')}"


def models(judge: JudgeResult) -> str:
    """The models that answered, or else those that would have been asked."""
    names = judge.models or sorted({setup["model"] for setup in judge.setups})
    return ", ".join([*names, *(f"fallback {name}" for name in judge.fallback_models)])


def cost(judge: JudgeResult) -> str:
    """What this run paid for the judge."""
    if judge.cost is not None:
        return money(judge.cost)
    return "unknown" if judge.sources["recorded"] or judge.sources["live"] else "$0"


def question(field: FieldSetup) -> str:
    """A field's question, and what a rubric's levels stand for: `How late is it? 0: On time. · 1: A day late.`"""
    levels = zip(field["options"], field.get("meanings", ()), strict=False)
    return f"{field['question'] or ''} {' · '.join(f'{level}: {meaning}' for level, meaning in levels)}".strip()


def findings(check: CheckRecord) -> list[str]:
    """A phrase for each field that did not pass or, if all did, for each that was close."""
    fields = [field for field in check["fields"] if field["outcome"] != "passed"]
    by_label = check["by"] == "label"
    return [f"{f['name']}: {finding(f, by_label=by_label)}" for f in fields or filter(is_close, check["fields"])]


def text_excerpt(judgement: Judgement, length: int) -> str:
    """The part of the judged text that matters, on one line."""
    return gist(*judgement.parts(), length, named=True)


def cause_phrase(source: str, count: int) -> str:
    """`3 judgements missing`."""
    return f"{counted(count, 'judgement')} {source}"


def movement(judge: JudgeResult) -> str:
    """What moved when the judge was asked again."""
    compared = counted(judge.compared, "answer")
    if not judge.moved:
        return f"nothing moved in {compared} asked again"
    return f"{len(judge.flipped):,} flipped and {len(judge.shifted):,} shifted of {compared} asked again"


def move_phrase(moved: MovedRecord) -> str:
    """`polite True -> False`, or `polite by 0.12`."""
    if moved["flipped"]:
        return ", ".join(f"{field} {before} -> {now}" for field, before, now in moved["flipped"])
    return f"{moved['shifted'] or 'a probability'} by {number(moved['shift'])}"
