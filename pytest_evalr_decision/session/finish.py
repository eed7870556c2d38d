"""The end of a run: cassettes are written, and whatever fails the run as a whole is found."""

from typing import NamedTuple

from ..cassettes.prune import Evidence, unused_recordings
from ..common.files import shown_path
from ..common.text import listed
from ..inputs.secrets import without_known
from .session import Session


class Finished(NamedTuple):
    failures: list[str]
    """Why the run fails, where no test does."""
    unused: dict[str, int]
    pruned: dict[str, int]
    """Numbers of recordings, by cassette."""


def finish(session: Session, evidence: Evidence | None) -> Finished:
    """`evidence` says which tests ran, unless the run was partial."""
    settings, store, log = session.settings, session.store, session.log
    for path in {*store.used, *(evidence.complete if evidence and settings.writes else ())}:
        store.folder(path.parent).catch_up()
    unused = unused_recordings(store, evidence, thorough=settings.prune) if evidence else {}
    errors = store.commit(unused if settings.prune else {})
    for error in errors:
        log.note(str(error), fails_run=True)
    if settings.prune and not (evidence and all(evidence.complete.values())):
        log.note("Only modules whose tests all ran and passed are pruned; the others' recordings were kept.")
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

    failures = [gate["message"] for gate in gates if not gate["passed"]]
    failures += [record["text"] for record in log.records if record["kind"] == "note" and record["fails_run"]]
    counts = {shown_path(path): len(ids) for path, ids in unused.items()}
    pruned = settings.prune and not errors
    return Finished(sorted(set(failures)), {} if pruned else counts, counts if pruned else {})
