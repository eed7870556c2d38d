"""The pytest entry point. Every pytest run loads it, so it imports the rest only when a run needs it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pytest

from . import options
from .state import COLLECTED, CURRENT, SETTINGS, collector_of, runtime_of

if TYPE_CHECKING:
    from collections.abc import Generator

    from syrupy.assertion import SnapshotAssertion

    from ..assertions.snapshot import VerdictSnapshot
    from .factory import DecisionJudge

pytest_addoption = options.add_options


class Hooks:
    @pytest.hookspec
    def pytest_evalr_redact(self, text: str) -> str | None:
        """Return the text without whatever must not be judged, stored or shown. Every implementation is applied."""


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(Hooks)


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(parser: pytest.Parser, args: list[str]) -> Generator[None]:
    options.quieten_asyncio(parser)
    yield
    options.claim_short_name(parser, args)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "evalr_cassette: record and replay the HTTP calls of the code under test")
    settings = config.stash[SETTINGS] = options.read_settings(config)
    if settings.changes_the_run:
        runtime_of(config)
    elif getattr(config.option, "dist", "no") != "no":
        collector_of(config)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> Generator[None]:
    config.stash[COLLECTED] = list(items)  # Before any are deselected.
    yield


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    item.config.stash[CURRENT] = item
    if item.get_closest_marker("evalr_cassette"):
        from .http import start_recording

        start_recording(item, runtime_of(item.config))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> None:
    if call.excinfo is not None and not item.config.getoption("fulltrace", False):
        from .failures import hide_our_frames

        hide_our_frames(call.excinfo)


@pytest.fixture(scope="session")
def decision_judge(request: pytest.FixtureRequest) -> DecisionJudge:
    """Turn a Pydantic verdict type into a recorded judge: `decision_judge(Quality, inputs=Turn, labels=...)`."""
    from .factory import DecisionJudge

    return DecisionJudge(runtime_of(request.config))


@pytest.fixture
def verdict_snapshot(snapshot: SnapshotAssertion, pytestconfig: pytest.Config) -> VerdictSnapshot:
    """Compare a verdict with its stored snapshot: the same values, and probabilities within a tolerance."""
    from ..assertions.snapshot import VerdictExtension, VerdictSnapshot

    runtime_of(pytestconfig)
    assertion = VerdictSnapshot(
        session=snapshot.session,
        extension_class=VerdictExtension,
        test_location=snapshot.test_location,
        update_snapshots=snapshot.update_snapshots,
        update_new_snapshots_only=snapshot.update_new_snapshots_only,
    )
    assertion.tolerance = pytestconfig.stash[SETTINGS].snapshot_tolerance
    return assertion
