"""The controller of pytest-xdist's workers. It opens a session only once a worker sends it something."""

import os
import tempfile
from pathlib import Path
from typing import Any

import pytest

from .tracker import Tracker


class Controller:
    def __init__(self, config: pytest.Config, tracker: Tracker) -> None:
        self._tracker = tracker
        self._shared: str | None = None
        if tracker.settings.changes_the_run:
            folder = tempfile.TemporaryDirectory(prefix="pytest-evalr-", ignore_cleanup_errors=True)
            config.add_cleanup(folder.cleanup)
            self._shared = folder.name

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        here = node.gateway.spec.popen and not node.gateway.spec.chdir
        node.workerinput["evalr"] = {"run": self._tracker.state.run_id, "shared": self._shared if here else None}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if parcel := vars(report).get("evalr"):
            self._tracker.hooks().receive(parcel)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any, error: object) -> None:
        state, root = self._tracker.state, self._tracker.settings.root
        state.lost_worker |= error is not None or not hasattr(node, "workeroutput")
        if output := getattr(node, "workeroutput", {}).pop("evalr", None):
            self._tracker.hooks().receive(output["parcel"])
            state.collected_by_workers = {
                Path(os.path.normpath(root / p)): ids for p, ids in output["collected"].items()
            }
