"""A gate's per-row results against those that syrupy has stored."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from syrupy.assertion import SnapshotAssertion
from syrupy.extensions.amber import AmberSnapshotExtension

from ..common.errors import InvalidUse
from ..common.records import BaselineResult
from ..common.text import counted, listed
from ..gates.gate import Gate
from ..stats.paired import compare
from . import stored
from .reporting import shown_ids

Results = Mapping[str, Mapping[str, bool]]
"""For each row and field: whether the answer was right and sure."""


class Standing(NamedTuple):
    passed: bool
    result: BaselineResult | None
    lines: list[str]


class _Attempt:
    """One comparison. syrupy hands it the stored text, and writes the new text when it does not match."""

    def __init__(self, results: Results, *, updating: bool) -> None:
        self._shown = shown_ids(sorted(results), stored=True)
        self.results: Results = {shown: dict(results[row]) for row, shown in self._shown.items()}
        self.updating = updating
        self.before: Results | None = None
        self.error: Exception | None = None

    def matches(self, text: object) -> bool:
        try:
            self.before = stored.loads("rows", text)
        except Exception as error:
            self.error = error
            raise
        if self.before is None or self.updating:
            return self.before == self.results
        # It may have been stored before there was a hook.
        self.before = {self._shown.get(row, row): fields for row, fields in self.before.items()}
        comparison = compare(self.before, self.results)
        return bool(comparison.shared) and not comparison.regressed


class BaselineExtension(AmberSnapshotExtension):
    _attempt: _Attempt

    def serialize(self, data: Any, **kwargs: Any) -> str:
        self._attempt = data
        return stored.dumps("rows", data.results)

    def matches(self, *, serialized_data: Any, snapshot_data: Any) -> bool:
        return self._attempt.matches(snapshot_data)


def require_snapshot(baseline: object) -> None:
    if baseline is not None and not isinstance(baseline, SnapshotAssertion):
        raise InvalidUse(f"baseline= takes syrupy's `snapshot` fixture, not {type(baseline).__name__}.")


def compare_with_baseline(gate: Gate, snapshot: SnapshotAssertion, results: Results, names: Mapping[str, str]) -> None:
    """Add the comparison to the gate."""
    standing = _against_baseline(snapshot, results, names, sound=gate.record["passed"])
    gate.record["passed"] &= standing.passed
    gate.record["baseline"] = standing.result
    gate.lines += standing.lines


def _against_baseline(
    snapshot: SnapshotAssertion, results: Results, names: Mapping[str, str], *, sound: bool
) -> Standing:
    """Compare the results with the stored ones or, under `--snapshot-update`, store them.

    Args:
        snapshot: syrupy's fixture.
        results: This run's.
        names: How to show a row, where that is not by its id.
        sound: Whether the gate's other conditions hold. A failing run does not become the baseline.
    """
    if not sound and (snapshot.update_snapshots or snapshot.update_new_snapshots_only):
        return Standing(True, None, ["The baseline was left as it was, since the gate failed."])
    attempt = _Attempt(results, updating=snapshot.update_snapshots)
    passed = snapshot(extension_class=BaselineExtension) == attempt
    if attempt.error:
        raise attempt.error
    if attempt.before is None:
        missing = ["There is no baseline to compare with. Run `pytest --snapshot-update` and commit it."]
        return Standing(passed, None, [] if passed else missing)
    comparison = compare(attempt.before, attempt.results)
    broken, fixed, added, removed = (
        [names.get(row, row) for row in rows]
        for rows in (comparison.broken, comparison.fixed, comparison.added, comparison.removed)
    )
    result: BaselineResult = {
        "shared": comparison.shared,
        "broken": broken,
        "fixed": fixed,
        "added": added,
        "removed": removed,
        "p_value": comparison.p_value,
        "regressed": not passed,
    }
    tally = f"{len(broken):,} of {counted(comparison.shared, 'row')} broke and {len(fixed):,} got better"
    lines = []
    if attempt.updating:
        lines += [f"The baseline was replaced: {tally}."] if broken or fixed else []
    elif not comparison.shared:
        what = "field" if attempt.before.keys() & attempt.results.keys() else "row"
        lines.append(f"The baseline shares no {what} with this run. If that is meant, run `pytest --snapshot-update`.")
    elif comparison.regressed:
        lines.append(
            f"Worse than the baseline in {listed(comparison.regressed_fields)}: {tally} "
            f"(p = {comparison.p_value:.2g}). If that is meant, run `pytest --snapshot-update`."
        )
    elif broken:
        lines.append(f"Against the baseline {tally}, which could be chance (p = {comparison.p_value:.2g}).")
    for title, rows, most in (("broken", broken, 100), ("added", added, 5), ("removed", removed, 5)):
        lines += [f"  {title} ({len(rows):,}): {listed(rows, most)}"] if rows else []
    return Standing(passed, result, lines)
