"""Whether a run is better, worse or the same, by its comparison with another run and by its baselines."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from .. import wording

if TYPE_CHECKING:
    from collections.abc import Collection

    from ...common.rate_records import BaselineResult, Change
    from ..result import RunResult


def overall_change(changes: Collection[Change | None]) -> Change | None:
    """No gain makes up for a loss elsewhere."""
    ranked: tuple[Change, ...] = ("worse", "better", "no change")
    return next((change for change in ranked if change in changes), None)


def baselines(result: RunResult) -> list[BaselineResult]:
    return [gate["baseline"] for judge in result.judges for gate in judge.gates if gate["baseline"]]


def crashed(result: RunResult) -> set[str]:
    """The tests that fail short of a judgement that the other run made, as when the application raises."""
    gates = result.comparison["gates"] if result.comparison else ()
    gone = {gate["before"]["test"] for gate in gates if gate["before"] and not gate["after"]}
    # A test's later assertions are numbered.
    gone |= {re.sub(r" \(\d+\)$", "", name) for g in gates if g["kind"] == "assertions" for name in g["removed"]}
    return {test for test in _failed_otherwise(result) if test in gone}


def _failed_otherwise(result: RunResult) -> list[str]:
    return [test.test for test in result.tests.failed if test.points_to == "other"] if result.tests else []


def run_change(result: RunResult) -> Change | None:
    """`None` when there was nothing to compare with."""
    if crashed(result):
        return "worse"
    changes = [
        each.get("change", "worse" if each["regressed"] else "no change")
        for each in baselines(result)
        if each["shared"]
    ]
    if result.comparison and result.comparison["change"]:
        # Small losses add up against a baseline, so it may show a drop that the last run does not.
        return "worse" if "worse" in changes else result.comparison["change"]
    return overall_change(changes)


def headline(result: RunResult) -> str:
    """`Worse than before, but passed`. With nothing to compare with, it is only pytest's result."""
    status, change = wording.headline(result), run_change(result)
    if change is None:
        return status
    said = "No change" if change == "no change" else f"{change.capitalize()} than before"
    if change != "worse" and _has_gaps(result):
        said += " in what could be compared"
    if result.exit_status not in (0, 1):
        return f"{said} ({status.lower()})"
    return f"{said}, {'but' if (change == 'worse') == (result.exit_status == 0) else 'and'} {status.lower()}"


def _has_gaps(result: RunResult) -> bool:
    """Whether a loss could hide in what was not judged, or is no longer checked as it was."""
    if result.causes or result.partial or any(each["removed"] for each in baselines(result)):
        return True
    if result.comparison is None and _failed_otherwise(result):  # It may not have reached its baseline.
        return True
    found = result.comparison
    return found is not None and (
        found["unmade"] > 0
        or any(g["removed"] or g["lost_fields"] or g["redefined"] for g in found["gates"])
        or any(g["before"] and not g["change"] for g in found["gates"])
    )
