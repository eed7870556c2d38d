"""What a run was asked to do."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ..common.defaults import (
    DEFAULT_CONCURRENCY,
    DEFAULT_MIN_CONFIDENCE,
    DEFAULT_SNAPSHOT_TOLERANCE,
    DEFAULT_TIMEOUT,
    Mode,
)


class Settings(NamedTuple):
    """The options of one run, already checked."""

    root: Path
    """Paths in reports are relative to this."""
    mode: Mode = "replay"
    live_app: bool = False
    """Whether a live run also sends the application's calls, which it otherwise replays."""
    ignore_hosts: tuple[str, ...] = ()
    prune: bool = False
    prune_all: bool = False
    """Whether recordings made under other environment variables and options are pruned too."""
    calibrate: bool = False
    model: str | None = None
    min_agreement: float | None = None
    min_confidence: float = DEFAULT_MIN_CONFIDENCE
    snapshot_tolerance: float = DEFAULT_SNAPSHOT_TOLERANCE
    concurrency: int = DEFAULT_CONCURRENCY
    timeout: float = DEFAULT_TIMEOUT
    reports: tuple[Path, ...] = ()
    label_queue: Path | None = None
    compare: Path | None = None
    """The JSON report of the run to compare with."""
    stores_snapshots: bool = False
    accept: bool = False
    """Whether an update may store a baseline that is worse than the one it replaces."""
    not_secret: tuple[re.Pattern[str], ...] = ()
    skipped_folders: tuple[str, ...] = ()
    options: Mapping[str, object] = {}
    """All of the test runner's, the project's own among them."""

    @property
    def writes(self) -> bool:
        """Whether cassettes may change."""
        return self.mode in ("record", "rerecord") or self.prune or self.calibrate

    @property
    def detailed(self) -> bool:
        """Whether records must hold the judged text and every answer."""
        return bool(self.reports or self.label_queue or self.compare)

    @property
    def keeps_cases(self) -> bool:
        """Whether a gate's record must hold each case, for a comparison in this run or a later one."""
        return bool(self.compare) or any(path.suffix.lower() == ".json" for path in self.reports)

    @property
    def changes_the_run(self) -> bool:
        """Whether there is work to do even if no test uses a judge."""
        return self.mode != "replay" or self.writes or self.detailed or self.min_agreement is not None
