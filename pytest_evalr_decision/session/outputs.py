"""The files that a run was asked for: its reports and its label queue."""

import json
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ..common.errors import EvalrError, InvalidUse
from ..common.files import shown_path
from ..common.records import CLAIMS_JUDGE
from ..common.text import counted
from ..labels.queue import check_queue_path, write_queue
from ..report.files import REPORT_SUFFIXES, write_report
from ..report.result import RunResult
from .session import Session
from .settings import Settings


def write_outputs(session: Session, result: RunResult) -> Iterator[tuple[str, bool]]:
    """Write each file, and give a line about it and whether that went well."""
    for path in session.settings.reports:
        try:
            write_report(path, result)
            yield f"Report: {shown_path(path)}", True
        except (EvalrError, OSError) as error:
            yield f"Could not write {shown_path(path)}: {error}", False
    if queue := session.settings.label_queue:
        records = [record for record in session.log.records if record.get("judge") != CLAIMS_JUDGE]
        try:
            files = [f"{shown_path(f)}, {counted(rows, 'output')}" for f, rows in write_queue(queue, records)]
            yield from ((f"To label: {file}", True) for file in files or ["nothing; every output has a label"])
        except (EvalrError, OSError) as error:
            yield f"Could not write {shown_path(queue)}: {error}", False


def check_outputs(settings: Settings) -> None:
    """Raise `InvalidUse`, before any test runs, if one could not be written."""
    for path in settings.reports:
        if path.suffix.lower() not in REPORT_SUFFIXES:
            raise InvalidUse(f"--evalr-report={path.name}: the name must end in {', '.join(REPORT_SUFFIXES)}.")
        _check_writable("--evalr-report", path)
        if path.suffix.lower() == ".json" and _holds_other_data(path):
            raise InvalidUse(f"--evalr-report: {path} holds data that is not a report. Give another path.")
    if settings.label_queue:
        _check_writable("--evalr-label-queue", settings.label_queue)
        try:
            check_queue_path(settings.label_queue)
        except EvalrError as error:
            raise InvalidUse(f"--evalr-label-queue: {error}") from None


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
