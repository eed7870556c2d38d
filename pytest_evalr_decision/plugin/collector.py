"""The plugin in the process that ends the run: it gathers the records, writes the files and prints the summary."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from .state import RUNTIME, SETTINGS

if TYPE_CHECKING:
    from ..cassettes.store import Store
    from ..common.records import Record


class Collector:
    """Under xdist every run has one, judges or not, so it imports nothing until there is something to report."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._settings = config.stash[SETTINGS]
        self._run_id = os.urandom(8).hex()
        self._store: Store | None = None
        self._shared: str | None = None
        self._records: list[Record] = []
        self._used: defaultdict[Path, set[str]] = defaultdict(set)
        self._borrowed: set[Path] = set()
        self._collected: dict[Path, list[str]] = {}
        self._lost_worker = False
        self._any_failed = self._any_judged = False
        self._summary: list[tuple[str, dict[str, bool]]] = []

    def store(self) -> Store:
        if self._store is None:
            from ..cassettes.store import Store

            self._store = Store(self._settings.mode, self._run_id, writable=self._settings.writes)
        return self._store

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        spec = node.gateway.spec
        here = spec.popen and not spec.chdir and self._settings.changes_the_run
        if here and self._shared is None:
            self._shared = tempfile.mkdtemp(prefix="pytest-evalr-")
            self._config.add_cleanup(lambda: shutil.rmtree(self._shared or "", ignore_errors=True))
        node.workerinput["evalr"] = {"run": self._run_id, "shared": self._shared if here else None}

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any, error: object) -> None:
        self._lost_worker |= error is not None or not hasattr(node, "workeroutput")
        if output := getattr(node, "workeroutput", {}).pop("evalr", None):
            self._unpack(output["parcel"])
            for path, ids in output["used"].items():
                self._used[self._path(path)].update(ids)
            self._borrowed.update(map(self._path, output["borrowed"]))
            self._collected = {self._path(path): ids for path, ids in output["collected"].items()}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        carried = vars(report).get("evalr")
        if isinstance(carried, str):
            self._unpack(carried)
        elif carried:
            self._records += carried
        self._any_failed |= report.failed
        self._any_judged |= carried is not None
        if self._any_failed and self._any_judged:
            self._keep_snapshots()

    def pytest_keyboard_interrupt(self) -> None:
        self._keep_snapshots()

    def _keep_snapshots(self) -> None:
        """syrupy would take the snapshots that a test did not reach for unused, and delete them."""
        self._config.option.no_cleanup = True

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if (runtime := self._config.stash.get(RUNTIME, None)) is not None:
            self._records += runtime.take_records()
        if not (self._records or self._used or self._store) or self._runs_no_test():
            return
        from .ending import end_run

        store = self.store()
        for path, ids in store.used.items():
            self._used[path] |= ids
        collected = None if self._lost_worker else self._collected
        self._summary = end_run(session, store, self._records, self._used, self._borrowed | store.borrowed, collected)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._summary:
            terminalreporter.section("evalr")
        for line, markup in self._summary:
            terminalreporter.line(line, **markup)

    def _runs_no_test(self) -> bool:
        flags = ("collectonly", "setupplan", "showfixtures", "show_fixtures_per_test")
        return any(self._config.getoption(flag, False) for flag in flags)

    def _path(self, relative: str) -> Path:
        return Path(os.path.normpath(self._config.rootpath / relative))

    def _unpack(self, parcel: str) -> None:
        """Take in a worker's records, and what one with another checkout has recorded or fitted."""
        carried = json.loads(parcel)
        self._records += carried["records"]
        if carried["lines"] or carried["files"]:
            from ..cassettes.store import cassette_at
            from ..common.errors import BrokenFile
            from ..common.files import replace_file

            try:
                for path, line in carried["lines"]:
                    self.store().add(cassette_at(self._path(path)), line)
                for path, text in carried["files"].items():
                    replace_file(self._path(path), text.encode())
            except (BrokenFile, OSError) as error:
                self._records.append({"kind": "note", "text": str(error), "fails_run": True})
