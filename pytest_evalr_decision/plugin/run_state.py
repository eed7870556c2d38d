"""What pytest has said about the run so far. It is kept from the start, since the session may open at any time."""

import os
from pathlib import Path

import pytest

from .stray_threads import StrayThreads


class RunState:
    def __init__(self) -> None:
        self.run_id = os.urandom(8).hex()
        self.node: pytest.Item | pytest.Collector | None = None
        """The running test, or the module that is being collected."""
        self.fixture_file: Path | None = None
        """The module of the fixture being set up, if it outlives the test's module."""
        self.collected: list[pytest.Item] = []
        self.collected_by_workers: dict[Path, list[str]] = {}
        self.lost_worker = False
        self.threads = StrayThreads()
