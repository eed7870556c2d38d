"""The command-line options and ini settings, checked before any test runs."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import pytest

from ..common.defaults import Mode
from ..session.settings import Settings

HOST_NAMES = "host names without scheme or port"
_MODES: dict[str, Mode] = {"record": "record", "rerecord": "rerecord", "live": "live", "live_app": "live"}


def add_options(parser: pytest.Parser) -> None:
    add = parser.getgroup("evalr", "judging LLM output, and replaying the answers").addoption
    add("--evalr-record", action="store_true", help="ask the model for what has no recording")
    add("--evalr-rerecord", action="store_true", help="ask everything again, replace it, and report what moved")
    add("--evalr-live", action="store_true", help="ask every judge again, write nothing, and report what moved")
    add("--evalr-live-app", action="store_true", help="like --evalr-live, but send the application's calls too")
    add("--evalr-prune", action="store_true", help="delete the recordings that nothing uses")
    add("--evalr-prune-all", action="store_true", help="prune those made under other variables or options too")
    add("--evalr-calibrate", action="store_true", help="refit thresholds from the cassettes (also --calibrate)")
    add("--evalr-accept", action="store_true", help="with --snapshot-update, store a baseline that is worse")
    add("--evalr-min-agreement", type=float, metavar="X", help="gate every labelled judge in the run on this agreement")
    add("--evalr-model", metavar="NAME", help="the model of judges that name none")
    add("--evalr-report", action="append", default=[], metavar="PATH", help="write a .html, .md or .json report")
    add("--evalr-compare", metavar="PATH", help="show this run beside the .json report of another")
    add("--evalr-label-queue", metavar="PATH", help="write the outputs to label: a page (.html) or a table")
    add("--evalr-concurrency", type=int, metavar="N", help="requests in flight (default: 8)")
    usual, ini = Settings(Path()), parser.addini
    ini("evalr_min_agreement", "gate every labelled judge in the run", type="float", default=None)
    ini("evalr_model", "the model of judges that name none", default=None)
    ini("evalr_concurrency", "requests in flight", type="int", default=usual.concurrency)
    ini("evalr_ignore_hosts", "hosts that every marked test may reach, and none records", type="args")
    ini(
        "evalr_min_confidence", "the threshold of a field that has no other", type="float", default=usual.min_confidence
    )
    ini("evalr_not_secret", "patterns of text that only looks like a secret, one a line", type="linelist")
    ini("evalr_timeout", "seconds that a request may take", type="float", default=usual.timeout)
    ini(
        "evalr_snapshot_tolerance",
        "how far a snapshot's probabilities may move",
        type="float",
        default=usual.snapshot_tolerance,
    )


def quieten_asyncio(parser: pytest.Parser) -> None:
    """pytest-asyncio comes with us, and warns every suite that has not set this. The value is what it does unset."""
    parser.addini("asyncio_default_fixture_loop_scope", "event loop scope of async fixtures", default="fixture-scope")


def claim_short_name(parser: pytest.Parser, args: list[str]) -> None:
    """Read `--calibrate` as ours if nobody else has it. It is never registered, so it can clash with nobody."""
    if "--calibrate" in args and "--calibrate" in parser.parse_known_and_unknown_args(args)[1]:
        args[:] = ["--evalr-calibrate" if arg == "--calibrate" else arg for arg in args]


def read_settings(config: pytest.Config) -> Settings:
    """The run's settings. The command line wins over the ini file."""
    option, here = config.option, config.invocation_params.dir
    modes = [mode for mode in _MODES if getattr(option, f"evalr_{mode}")]
    if option.evalr_live and option.evalr_live_app:
        modes.remove("live")
    clashing = [*modes]
    if modes in (["live"], ["live_app"]):
        clashing += [name for name in ("prune", "prune_all", "calibrate") if getattr(option, f"evalr_{name}")]
    if len(clashing) > 1:
        names = " and ".join(f"--evalr-{name.replace('_', '-')}" for name in clashing)
        why = ": --evalr-live writes nothing" if option.evalr_live or option.evalr_live_app else ""
        raise pytest.UsageError(f"{names} contradict each other{why}. Give one of them.")
    if option.evalr_accept and not getattr(option, "update_snapshots", False):
        raise pytest.UsageError("--evalr-accept stores a worse baseline, so it needs --snapshot-update too.")
    queue, base = option.evalr_label_queue, option.evalr_compare
    return Settings(
        root=config.rootpath,
        mode=_MODES[modes[0]] if modes else "replay",
        live_app=option.evalr_live_app,
        ignore_hosts=_hosts(config),
        prune=option.evalr_prune or option.evalr_prune_all,
        prune_all=option.evalr_prune_all,
        calibrate=option.evalr_calibrate,
        model=_setting(config, "model") or None,
        min_agreement=_share(config, "min_agreement"),
        min_confidence=_share(config, "min_confidence"),
        snapshot_tolerance=_share(config, "snapshot_tolerance"),
        concurrency=_positive(config, "concurrency"),
        not_secret=tuple(map(_pattern, _setting(config, "not_secret"))),
        timeout=_positive(config, "timeout"),
        reports=tuple(here / Path(path).expanduser() for path in option.evalr_report),
        label_queue=None if queue is None else here / Path(queue).expanduser(),
        compare=None if base is None else here / Path(base).expanduser(),
        accept=option.evalr_accept,
        stores_snapshots=any(getattr(option, n, False) for n in ("update_snapshots", "update_new_snapshots_only")),
        skipped_folders=tuple(config.getini("norecursedirs")),
        options=vars(option),
    )


def is_host_name(host: object) -> bool:
    return isinstance(host, str) and "/" not in host and host.count(":") != 1


def _hosts(config: pytest.Config) -> tuple[str, ...]:
    hosts = tuple(host for item in _setting(config, "ignore_hosts") for host in item.replace(",", " ").split())
    for host in hosts:
        if not is_host_name(host):
            raise pytest.UsageError(f"evalr_ignore_hosts takes {HOST_NAMES}, such as localhost, not {host!r}.")
    return hosts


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


def _pattern(written: str) -> re.Pattern[str]:
    try:
        return re.compile(written)
    except re.error as error:
        raise pytest.UsageError(f"evalr_not_secret: {written!r} is not a regular expression ({error}).") from None
