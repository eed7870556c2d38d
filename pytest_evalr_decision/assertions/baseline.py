"""A gate's results against those that syrupy has stored, and the rules that keep those from sliding."""

from collections.abc import Mapping
from typing import Any

from syrupy.assertion import SnapshotAssertion
from syrupy.exceptions import SnapshotDoesNotExist, TaintedSnapshotError
from syrupy.extensions.amber import AmberSnapshotExtension

from ..common.active import active_session
from ..common.errors import InvalidUse
from ..gates.gate import Gate
from ..stats.paired import Comparison, compare
from .baseline_text import ACCEPT, UPDATE, Standing
from .kept_losses import with_losses_kept
from .renamed import with_new_names
from .stored import require_safe_update
from .stored_baseline import Baseline


class BaselineExtension(AmberSnapshotExtension):
    """Stores text as it is given."""

    def serialize(self, data: Any, **kwargs: Any) -> str:
        return str(data)


def require_snapshot(baseline: object) -> None:
    if baseline is not None and not isinstance(baseline, SnapshotAssertion):
        raise InvalidUse(f"baseline= takes syrupy's `snapshot` fixture, not {type(baseline).__name__}.")


def hold_to_baseline(
    gate: Gate, snapshot: SnapshotAssertion, run: Baseline, ids: Mapping[str, str], names: Mapping[str, str]
) -> Comparison | None:
    """Add the comparison to the gate and, under `--snapshot-update`, store what the rules allow.

    Args:
        gate: With its other conditions filled in. A run that fails one never changes the baseline.
        snapshot: syrupy's fixture.
        run: This run's results, by the ids that `shown_ids` gives.
        ids: What `shown_ids` gave. The baseline may have been stored before there was a hook.
        names: How to show a case, where that is not by its id.
    """
    require_safe_update(snapshot)
    text, session = _stored_text(snapshot), active_session()
    stored = Baseline.loads(text)
    writing = snapshot.update_snapshots or (snapshot.update_new_snapshots_only and text is None)
    updating = writing and gate.record["passed"]
    accepting = updating and session is not None and session.settings.accept
    if writing and not updating:
        gate.lines.append("The baseline was left as it was, since the gate failed.")

    comparison = None
    if stored is None:
        damaged = text is not None and '"rows"' in text
        passed = accepting if damaged else updating
        after = run if passed else None
        if damaged and not passed:
            gate.lines.append(f"The stored baseline is damaged. Restore it from git, or replace it with {ACCEPT}.")
        elif not writing:
            gate.lines.append(f"There is no baseline to compare with. Run {UPDATE} and commit it.")
    else:
        before = stored._replace(cases={ids.get(name, name): case for name, case in stored.cases.items()})
        before, comparison = _compared(before, run)
        standing = Standing(before, run, comparison, names, "case" if gate.record["gate"] == "pass rate" else "row")
        after = _updated(standing, accepting=accepting) if updating else None
        passed = after is not None or not (comparison.change != "no change" or standing.has_lost_cases)
        gate.record["baseline"] = standing.result(replaced=after is run)
        gate.lines += standing.lines(after, storable=gate.record["passed"])

    # syrupy is always shown the snapshot, or it would take it for unused. Under an update it writes whatever differs.
    kept = text if after is None or after == stored else after.dumps()
    shown = kept if writing or passed else ""
    if shown is not None and not (snapshot(extension_class=BaselineExtension) == shown) and passed:  # noqa: SIM201
        passed = False
        gate.lines.append(f"syrupy asks for the baseline to be stored again. Run {UPDATE}.")
    gate.record["passed"] &= passed
    if gate.record["passed"]:
        held = comparison if comparison and after is not run else compare(run.cases, run.cases)
        gate.record["detectable_drop"] = held.detectable_drop
    return comparison


def _compared(before: Baseline, run: Baseline) -> tuple[Baseline, Comparison]:
    """The run beside its baseline or, if that shows a drop which new names would hide, beside it under those names."""
    comparison, renamed = compare(before.cases, run.cases), with_new_names(before.cases, run.cases)
    is_in_doubt = comparison.change != "worse" and renamed != before.cases
    if is_in_doubt and (as_renamed := compare(renamed, run.cases)).change == "worse":
        return before._replace(cases=renamed), as_renamed._replace(added=comparison.added)
    return before, comparison


def _updated(standing: Standing, *, accepting: bool) -> Baseline | None:
    """What an update stores, or `None` if it must fail. Small losses are not stored, so they add up until they do."""
    change = standing.comparison.change
    if accepting or (change == "better" and standing.judge_changed):
        return standing.run
    if change == "better":
        return with_losses_kept(standing.before, standing.run, standing.comparison)
    if change == "worse":
        return None
    only_the_judge = standing.judge_changed and standing.same_outputs and not standing.comparison.broken
    return standing.run if only_the_judge or not standing.comparison.shared else standing.before.reshaped(standing.run)


def _stored_text(snapshot: SnapshotAssertion) -> str | None:
    try:
        text = snapshot.session.recall_snapshot(BaselineExtension(), snapshot.test_location, snapshot.index)
    except SnapshotDoesNotExist:
        return None
    except TaintedSnapshotError as error:
        text = error.snapshot_data
    return None if text is None else str(text)
