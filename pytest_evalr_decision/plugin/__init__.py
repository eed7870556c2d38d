"""The pytest entry point. Every pytest run loads it, so it imports the rest only when a run needs it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pytest

from ..common.active import active_session, install_session
from ..common.errors import InvalidUse
from ..common.garbage import rarely_collecting
from . import options
from .tracker import TRACKER, Tracker, refuse_judging
from .xdist import Controller

if TYPE_CHECKING:
    from collections.abc import Generator

    from syrupy.assertion import SnapshotAssertion

    from ..assertions.snapshot import VerdictSnapshot
    from ..session.factory import DecisionJudge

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
    uninstall = install_session(refuse_judging)
    try:
        yield
    finally:
        uninstall()
    options.claim_short_name(parser, args)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "evalr_cassette: record and replay the HTTP calls of the code under test")
    config.addinivalue_line("markers", "evalr_unrecorded: judges built without decision_judge ask their model directly")
    tracker = config.stash[TRACKER] = Tracker(config, options.read_settings(config))
    config.pluginmanager.register(tracker, "evalr-tracker")
    config.add_cleanup(install_session(tracker.session))
    config.add_cleanup(tracker.state.threads.refuse_from_now)
    if getattr(config.option, "dist", "no") != "no" and not hasattr(config, "workerinput"):
        config.pluginmanager.register(Controller(config, tracker), "evalr-controller")
    if tracker.settings.changes_the_run:
        tracker.session()


@pytest.fixture(scope="session")
def decision_judge() -> DecisionJudge:
    """Turn a Pydantic verdict type into a recorded judge: `decision_judge(Quality, inputs=Turn, labels=...)`."""
    with rarely_collecting():
        from ..session.factory import DecisionJudge

    return DecisionJudge(active_session())


@pytest.fixture
def verdict_snapshot(snapshot: SnapshotAssertion, pytestconfig: pytest.Config) -> VerdictSnapshot:
    """Compare a verdict with its stored snapshot: the same values, and probabilities within a tolerance."""
    from ..assertions.snapshot import VerdictExtension, VerdictSnapshot
    from ..assertions.stored import require_safe_update

    if not hasattr(snapshot, "test_location"):
        raise InvalidUse(
            "verdict_snapshot needs syrupy's `snapshot` fixture, and another has taken its name. Rename that one, or "
            "if it is pytest-snapshot's, run these tests with `-p no:snapshot`."
        )
    require_safe_update(snapshot)
    settings = pytestconfig.stash[TRACKER].session().settings
    assertion = VerdictSnapshot(
        session=snapshot.session,
        extension_class=VerdictExtension,
        test_location=snapshot.test_location,
        update_snapshots=snapshot.update_snapshots,
        update_new_snapshots_only=snapshot.update_new_snapshots_only,
    )
    assertion.tolerance = settings.snapshot_tolerance
    return assertion
