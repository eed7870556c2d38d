"""The command-line options and ini settings, checked before any test runs."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from ..cassettes.store import Mode

_MODES: tuple[Mode, ...] = ("record", "rerecord", "live")


def add_options(parser: pytest.Parser) -> None:
    add = parser.getgroup("evalr", "judging LLM output with a recorded decision model").addoption
    add("--evalr-record", action="store_true", help="ask the model for what has no recording")
    add("--evalr-rerecord", action="store_true", help="ask everything again, replace it, and report what moved")
    add("--evalr-live", action="store_true", help="ask everything, write nothing, and report what moved")
    add("--evalr-prune", action="store_true", help="delete the recordings that nothing uses")
    add("--evalr-calibrate", action="store_true", help="refit thresholds from the cassettes (also --calibrate)")
    add("--evalr-min-agreement", type=float, metavar="X", help="gate every labelled judge in the run on this agreement")
    add("--evalr-model", metavar="NAME", help="the model of judges that name none")
    add("--evalr-report", action="append", default=[], metavar="PATH", help="write a .html, .md or .json report")
    add("--evalr-label-queue", metavar="PATH", help="write the outputs most worth labelling next")
    add("--evalr-concurrency", type=int, metavar="N", help="requests in flight (default: 8)")
    parser.addini("evalr_min_agreement", "gate every labelled judge in the run", type="float", default=None)
    parser.addini("evalr_model", "the model of judges that name none", default=None)
    parser.addini("evalr_concurrency", "requests in flight", type="int", default=8)
    parser.addini("evalr_min_confidence", "the bar of a field that has no other", type="float", default=0.7)
    parser.addini("evalr_timeout", "seconds that a request may take", type="float", default=30.0)
    parser.addini("evalr_snapshot_tolerance", "how far a snapshot's probabilities may move", type="float", default=0.1)


def quieten_asyncio(parser: pytest.Parser) -> None:
    """pytest-asyncio comes with us, and warns every suite that has not set this. The value is what it does unset."""
    parser.addini("asyncio_default_fixture_loop_scope", "event loop scope of async fixtures", default="fixture-scope")


def claim_short_name(parser: pytest.Parser, args: list[str]) -> None:
    """Read `--calibrate` as ours if nobody else has it. It is never registered, so it can clash with nobody."""
    if "--calibrate" in args and "--calibrate" in parser.parse_known_and_unknown_args(args)[1]:
        args[:] = ["--evalr-calibrate" if arg == "--calibrate" else arg for arg in args]


class Settings:
    """The run's settings. The command line wins over the ini file."""

    def __init__(self, config: pytest.Config) -> None:
        option = config.option
        modes = [mode for mode in _MODES if getattr(option, f"evalr_{mode}")]
        self.mode: Mode = modes[0] if modes else "replay"
        self.prune: bool = option.evalr_prune
        self.calibrate: bool = option.evalr_calibrate
        clashing: list[str] = [*modes]
        if self.mode == "live":
            clashing += [name for name in ("prune", "calibrate") if getattr(self, name)]
        if len(clashing) > 1:
            names = " and ".join(f"--evalr-{name}" for name in clashing)
            why = ": --evalr-live writes nothing" if "live" in clashing else ""
            raise pytest.UsageError(f"{names} contradict each other{why}. Give one of them.")

        self.model: str | None = _setting(config, "model") or None
        self.min_agreement: float | None = _share(config, "min_agreement")
        self.min_confidence: float = _share(config, "min_confidence")
        self.snapshot_tolerance: float = _share(config, "snapshot_tolerance")
        self.concurrency: int = _positive(config, "concurrency")
        self.timeout: float = _positive(config, "timeout")

        here = config.invocation_params.dir
        self.reports = [here / Path(path).expanduser() for path in option.evalr_report]
        queue = option.evalr_label_queue
        self.label_queue = None if queue is None else here / Path(queue).expanduser()

    @property
    def writes(self) -> bool:
        """Whether cassettes may change."""
        return self.mode in ("record", "rerecord") or self.prune or self.calibrate

    @property
    def detailed(self) -> bool:
        return bool(self.reports or self.label_queue)

    @property
    def changes_the_run(self) -> bool:
        """Whether the plugin has work to do even if no test uses a judge."""
        return self.mode != "replay" or self.writes or self.detailed or self.min_agreement is not None


def read_settings(config: pytest.Config) -> Settings:
    settings = Settings(config)
    if settings.detailed and not hasattr(config, "workerinput"):
        _check_outputs(settings)
    return settings


def _setting(config: pytest.Config, name: str) -> Any:
    given = getattr(config.option, f"evalr_{name}", None)
    try:
        return config.getini(f"evalr_{name}") if given is None else given
    except (TypeError, ValueError, pytest.UsageError) as error:
        raise pytest.UsageError(f"evalr_{name} in the pytest configuration is not valid: {error}") from None


def _spelt(config: pytest.Config, name: str) -> str:
    on_command_line = getattr(config.option, f"evalr_{name}", None) is not None
    return f"--evalr-{name.replace('_', '-')}" if on_command_line else f"evalr_{name}"


def _share(config: pytest.Config, name: str) -> Any:
    value = _setting(config, name)
    if value is not None and not 0 <= value <= 1:
        raise pytest.UsageError(f"{_spelt(config, name)} must be from 0 to 1, such as 0.9, not {value:g}.")
    return value


def _positive(config: pytest.Config, name: str) -> Any:
    value = _setting(config, name)
    if not 0 < value < float("inf"):
        raise pytest.UsageError(f"{_spelt(config, name)} must be above 0, not {value:g}.")
    return value


def _check_outputs(settings: Settings) -> None:
    from ..report.files import REPORT_SUFFIXES

    for path in settings.reports:
        if path.suffix.lower() not in REPORT_SUFFIXES:
            raise pytest.UsageError(f"--evalr-report={path.name}: the name must end in {', '.join(REPORT_SUFFIXES)}.")
        _check_writable("--evalr-report", path)
        if path.suffix.lower() == ".json" and _holds_other_data(path):
            raise pytest.UsageError(f"--evalr-report: {path} holds data that is not a report. Give another path.")
    if settings.label_queue:
        from ..common.errors import EvalrError
        from ..labels.queue import check_queue_path

        _check_writable("--evalr-label-queue", settings.label_queue)
        try:
            check_queue_path(settings.label_queue)
        except EvalrError as error:
            raise pytest.UsageError(f"--evalr-label-queue: {error}") from None


def _holds_other_data(path: Path) -> bool:
    """Labels and thresholds are JSON too."""
    import json

    try:
        data = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return False
    return isinstance(data, list | dict) and bool(data) and "exit_status" not in data


def _check_writable(option: str, path: Path) -> None:
    import tempfile

    try:
        if path.is_dir():
            raise IsADirectoryError(0, "it is a folder")
        if path.exists() and not os.access(path, os.W_OK):
            raise PermissionError(0, "it is read-only")
        tempfile.TemporaryFile(dir=next(parent for parent in path.parents if parent.exists())).close()
    except OSError as error:
        raise pytest.UsageError(f"{option}: cannot write {path} ({error.strerror}). Give another path.") from None
