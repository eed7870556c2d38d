"""The files that a run was asked for: its reports and its label queue."""

import json
import os
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ..common.errors import EvalrError, InvalidUse
from ..common.files import shown_path
from ..common.findings import CLAIMS_JUDGE
from ..common.text import counted
from ..labels.queue import check_queue_path, write_queue
from ..report.files import REPORT_SUFFIXES, load_report, write_report
from ..report.result import RunResult
from .session import Session
from .settings import Settings


def write_outputs(session: Session, result: RunResult) -> Iterator[tuple[str, bool]]:
    """Write each file, and give a line about it and whether that went well."""
    for path in session.settings.reports:
        try:
            yield f"Report: {' and '.join(map(shown_path, write_report(path, result)))}", True
        except (EvalrError, OSError) as error:
            yield f"Could not write {shown_path(path)}: {error}", False
    if queue := session.settings.label_queue:
        try:
            yield from ((f"To label: {line}", True) for line in _write_queue(queue, session))
        except (EvalrError, OSError) as error:
            yield f"Could not write {shown_path(queue)}: {error}", False


def _write_queue(path: Path, session: Session) -> list[str]:
    records = [record for record in session.log.records if record.get("judge") != CLAIMS_JUDGE]
    files = write_queue(path, records, session.settings.root.name)
    outputs = [record for record in records if record["kind"] == "judgement" and not record.get("labelled")]
    lines = [f"{shown_path(file)}, {counted(rows, 'output')}" for file, rows in files]
    if not lines:
        lines.append(
            "nothing; " + ("every output has a label" if outputs else "no output reached a judge that takes labels")
        )
    unjudged = Counter(record.get("test") for record in outputs if record["source"] in ("missing", "failed"))
    if stopped := sum(count == 1 for count in unjudged.values()):
        lines.append(
            f"{counted(stopped, 'test')} stopped at an output that was not judged, so any later ones are not queued. "
            "`judge.batch()` and `assert_pass_rate` queue all of theirs."
        )
    return lines


def check_outputs(settings: Settings) -> None:
    """Raise `InvalidUse`, before any test runs, if one could not be written."""
    for path in settings.reports:
        if path.suffix.lower() not in REPORT_SUFFIXES:
            raise InvalidUse(f"--evalr-report={path.name}: the name must end in {', '.join(REPORT_SUFFIXES)}.")
        _check_writable("--evalr-report", path)
        if path.suffix.lower() == ".json" and _holds_other_data(path):
            raise InvalidUse(f"--evalr-report: {path} holds data that is not a report. Give another path.")
    if settings.label_queue:
        if settings.label_queue in settings.reports:
            raise InvalidUse("--evalr-label-queue and --evalr-report name the same file. Give each its own.")
        _check_writable("--evalr-label-queue", settings.label_queue)
        try:
            check_queue_path(settings.label_queue)
        except EvalrError as error:
            raise InvalidUse(f"--evalr-label-queue: {error}") from None


def load_base(settings: Settings) -> RunResult | None:
    """The run to compare with. It is read before any test runs, since this run's report may take its place."""
    try:
        return None if settings.compare is None else load_report(settings.compare)
    except EvalrError as error:
        raise InvalidUse(f"--evalr-compare: {error}") from None


def _holds_other_data(path: Path) -> bool:
    """Labels and thresholds are JSON too."""
    try:
        data = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return False
    return isinstance(data, list | dict) and bool(data) and "exit_status" not in data


def _check_writable(option: str, path: Path) -> None:
    try:
        if path.is_dir():
            raise IsADirectoryError(0, "it is a folder")
        if path.exists() and not os.access(path, os.W_OK):
            raise PermissionError(0, "it is read-only")
        tempfile.TemporaryFile(dir=next(parent for parent in path.parents if parent.exists())).close()
    except OSError as error:
        raise InvalidUse(f"{option}: cannot write {path} ({error.strerror}). Give another path.") from None
