"""The end of a run: cassettes are written, and whatever fails the run as a whole is found."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..cassettes.fit_notes import note_fit
from ..cassettes.prune import Evidence, count_unused, plan_pruning
from ..cassettes.store import cassette_for
from ..common.errors import BrokenFile, InvalidUse
from ..common.files import shown_path
from ..common.text import listed
from ..inputs.secrets import without_known
from ..report.result import RunResult
from ..report.summing_up import run_result
from .pruning import pruning_notes
from .session import Session

if TYPE_CHECKING:
    from ..report.comparison_records import RunComparison


class Finished(NamedTuple):
    failures: list[str]
    """Why the run fails, where no test does."""
    unused: dict[str, int]
    pruned: dict[str, int]
    """Numbers of recordings, by cassette."""
    comparison: "RunComparison | None"


def finish(session: Session, evidence: Evidence | None, base: RunResult | None = None) -> Finished:
    """`evidence` says which tests ran, unless the run was partial. `base` is the run to compare with."""
    settings, store, log = session.settings, session.store, session.log
    modules = evidence.complete if evidence and settings.writes else ()
    for folder in {*(path.parent for path in store.used), *(cassette_for(module, "").folder for module in modules)}:
        store.folder(folder).catch_up()
    unused = count_unused(store, evidence) if evidence and not settings.prune else {}
    plan = plan_pruning(store, evidence, any_condition=settings.prune_all) if evidence and settings.prune else None
    errors = [*store.commit(plan.changes if plan else {}), *_note_fits(session)]
    for error in errors:
        log.note(str(error), fails_run=True)
    for note in pruning_notes(plan) if plan else ():
        log.note(note)
    if settings.prune and not plan:
        log.note("Nothing was pruned, since only a whole run shows which recordings are unused.")
    if store.borrowed:
        names = listed(sorted(map(shown_path, store.borrowed)), 3)
        log.note(f"Some recordings came from {names}. `pytest --evalr-record` copies them over, asking nothing again.")

    if settings.detailed:
        log.records = without_known(log.records)
    gates = [record for record in log.records if record["kind"] == "gate" and record["gate"] == "minimum agreement"]
    labelled = any(record["kind"] == "judge" and record["labels"] for record in log.records)
    if settings.min_agreement is not None and not gates:
        why = "none could be measured" if labelled else "no test in this run used one. Give a judge labels="
        log.note(f"Nothing to gate: the minimum agreement applies to labelled judges, and {why}.", fails_run=True)
    if settings.calibrate and not labelled:
        log.note("Nothing was calibrated: no test in this run used a judge with labels=.")
    comparison = None if base is None else _compared(session, base)

    failures = [gate["message"] for gate in gates if not gate["passed"]]
    failures += [record["text"] for record in log.records if record["kind"] == "note" and record["fails_run"]]
    pruned = {shown_path(path): len(lines) for path, lines in plan.deleted.items()} if plan and not errors else {}
    return Finished(sorted(set(failures)), {shown_path(path): n for path, n in unused.items()}, pruned, comparison)


def _note_fits(session: Session) -> Iterator[BrokenFile]:
    """A run that has neither fitted nor recorded the labelled rows leaves their cassette as it was."""
    for record in session.log.records if session.settings.writes else ():
        if record["kind"] == "fitted":
            path = Path(os.path.normpath(session.settings.root / record["cassette"]))
            try:
                if session.settings.calibrate or path.name in dict(session.store.folder(path.parent).fresh):
                    note_fit(path, record["thresholds"])
            except BrokenFile as error:
                yield error


def _compared(session: Session, base: RunResult) -> "RunComparison | None":
    from ..report.comparison.runs import compare_runs

    assert session.settings.compare is not None
    run = run_result(session.reported_records(), exit_status=0)
    try:
        return compare_runs(base, run, shown_path(session.settings.compare))
    except InvalidUse as error:
        session.log.note(str(error), fails_run=True)
        return None
