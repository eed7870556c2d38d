"""The end of a run: cassettes are written, the run-wide gate decides, and the reports are drawn."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pytest

from ..cassettes.prune import unused_recordings
from ..common.errors import EvalrError
from ..common.files import shown_path
from ..common.text import counted, listed
from ..report.summing_up import run_result
from ..report.terminal import summary_lines
from .evidence import collected_tests, evidence_of
from .state import SETTINGS

if TYPE_CHECKING:
    from collections.abc import Mapping
    from pathlib import Path

    from ..cassettes.store import Store
    from ..common.records import Record
    from ..report.result import RunResult
    from .options import Settings

Line = tuple[str, dict[str, bool]]


def end_run(
    session: pytest.Session,
    store: Store,
    records: list[Record],
    used: Mapping[Path, set[str]],
    borrowed: set[Path],
    collected: Mapping[Path, list[str]] | None,
) -> list[Line]:
    """Returns the terminal summary. `collected` is what workers collected, or `None` if one of them was lost."""
    config = session.config
    settings = config.stash[SETTINGS]

    def note(text: str, *, fails_run: bool = False) -> None:
        records.append({"kind": "note", "text": text, "fails_run": fails_run})

    partial = _why_partial(session, lost_worker=collected is None)
    evidence = None if partial else evidence_of(config, collected or collected_tests(config), used)
    for path in {*used, *(evidence.complete if evidence and settings.writes else ())}:
        store.folder(path.parent).catch_up()
    unused = unused_recordings(store, evidence, thorough=settings.prune) if evidence else {}
    errors = store.commit(unused if settings.prune else {})
    for error in errors:
        note(str(error), fails_run=True)
    if settings.prune and not (evidence and all(evidence.complete.values())):
        note("Only modules whose tests all ran and passed are pruned; the others' recordings were kept.")
    if borrowed:
        names = listed(sorted(map(shown_path, borrowed)), 3)
        note(f"Some recordings came from {names}. `pytest --evalr-record` copies them over, asking nothing again.")

    gates = [record for record in records if record["kind"] == "gate" and record["gate"] == "minimum agreement"]
    labelled = any(record["kind"] == "judge" and record["labels"] for record in records)
    if settings.min_agreement is not None and not gates:
        why = "none could be measured" if labelled else "no test in this run used one. Give a judge labels="
        note(f"Nothing to gate: the minimum agreement applies to labelled judges, and {why}.", fails_run=True)
    if settings.calibrate and not labelled:
        note("Nothing was calibrated: no test in this run used a judge with labels=.")
    if not all(gate["passed"] for gate in gates) or any(r["kind"] == "note" and r["fails_run"] for r in records):
        _fail(session)

    counts = {shown_path(path): len(ids) for path, ids in unused.items()}
    pruned = settings.prune and not errors
    result = run_result(
        records,
        exit_status=session.exitstatus,
        partial=partial,
        unused={} if pruned else counts,
        pruned=counts if pruned else {},
    )
    written = _write_files(session, settings, result, records)
    if not config.pluginmanager.has_plugin("terminalreporter"):
        return []
    width = config.get_terminal_writer().fullwidth
    return summary_lines(result, verbosity=config.get_verbosity(), width=width) + written


def _why_partial(session: pytest.Session, *, lost_worker: bool) -> str | None:
    if session.shouldfail or session.shouldstop:
        return str(session.shouldfail or session.shouldstop)
    if lost_worker:
        return "a worker crashed"
    finished = (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED)
    return None if session.exitstatus in finished else "it was interrupted"


def _fail(session: pytest.Session) -> None:
    if session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def _write_files(session: pytest.Session, settings: Settings, result: RunResult, records: list[Record]) -> list[Line]:
    lines: list[Line] = []
    for path in [*settings.reports, *filter(None, [settings.label_queue])]:
        try:
            if path is settings.label_queue:
                from ..labels.queue import write_queue

                queues = [f"{shown_path(file)}, {counted(rows, 'output')}" for file, rows in write_queue(path, records)]
                lines += [(f"To label: {queue}", {}) for queue in queues or ["nothing; every output has a label"]]
            else:
                from ..report.files import write_report

                write_report(path, result)
                lines.append((f"Report: {shown_path(path)}", {}))
        except (EvalrError, OSError) as error:
            lines.append((f"Could not write {shown_path(path)}: {error}", {"red": True}))
            _fail(session)
    return lines
