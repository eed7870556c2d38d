"""The one object that every run has. It notes who is calling, and opens the session when something first needs it."""

from __future__ import annotations

import inspect
import re
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import pytest

from ..common.errors import OUTSIDE_A_TEST, EvalrError, HandOff, InvalidUse
from ..common.garbage import rarely_collecting
from .failures import PACKAGE_FOLDER, hide_our_frames
from .run_state import RunState

if TYPE_CHECKING:
    import warnings
    from collections.abc import Generator

    from ..session.session import Session
    from ..session.settings import Settings
    from .session_hooks import SessionHooks

TRACKER: pytest.StashKey[Tracker] = pytest.StashKey()

_CASSETTE = "evalr_cassette"
_NEVER_AWAITED = r"coroutine '(?:Judge|DecisionEvaluator)\.(acall|evaluate|decide)' was never awaited"


def refuse_judging() -> NoReturn:
    raise InvalidUse(OUTSIDE_A_TEST)


class Tracker:
    def __init__(self, config: pytest.Config, settings: Settings) -> None:
        self.settings = settings
        self.state = RunState()
        self._config = config
        self._hooks: SessionHooks | None = None
        self._records_calls: bool | None = None
        self._opening = threading.Lock()

    def session(self) -> Session:
        return (self._hooks or self.hooks()).session

    def hooks(self) -> SessionHooks:
        with rarely_collecting():
            from .session_hooks import SessionHooks

        with self._opening:
            if self._hooks is None:
                self._hooks = SessionHooks(self._config, self.settings, self.state)
                self._config.pluginmanager.register(self._hooks, "evalr-session")
        return self._hooks

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, object, object]:
        self._enter(collector if isinstance(collector, pytest.Module | pytest.Class) else None)
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        self.state.collected = list(items)  # Before any are deselected.
        self._enter(None)
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self._enter(item)
        if self._records_calls is None:
            self._records_calls = _any_recorded(item.session.items)
        if self._records_calls or _CASSETTE in [mark.name for mark in item.own_markers]:
            from .http import start_recording

            start_recording(item, self.session())

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any]) -> Generator[None, object, object]:
        # Which test happens to set up a wide fixture depends on the selection, so it cannot own the recordings.
        wide = fixturedef.scope in ("session", "package")
        code = getattr(inspect.unwrap(fixturedef.func), "__code__", None) if wide else None
        if code is None or "site-packages" in code.co_filename or code.co_filename.startswith(PACKAGE_FOLDER):
            return (yield)
        outer = self.state.fixture_file
        self._enter(self.state.node, Path(code.co_filename))
        try:
            return (yield)
        finally:
            self._enter(self.state.node, outer)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        if call.excinfo is None:
            return
        if not self._config.getoption("fulltrace", False):
            hide_our_frames(call.excinfo)
        error = call.excinfo.value
        if isinstance(error, EvalrError) and not isinstance(error, HandOff) and item.get_closest_marker("xfail"):
            self.session().log.fail(error)

    def pytest_warning_recorded(self, warning_message: warnings.WarningMessage, nodeid: str) -> None:
        if never := re.search(_NEVER_AWAITED, str(warning_message.message)):
            text = (
                f"{nodeid or 'A test'} did not await `{never[1]}`, so nothing was judged. Await it, or call the judge."
            )
            self.session().log.note(text, fails_run=True)

    def _enter(self, node: pytest.Item | pytest.Collector | None, fixture_file: Path | None = None) -> None:
        self.state.node, self.state.fixture_file = node, fixture_file
        if self._hooks is not None:
            self._hooks.update_caller()


def _any_recorded(items: list[pytest.Item]) -> bool:
    """Asking each test for the marker would search its class, module and folders again."""
    parents = {id(item.parent): item.parent for item in items}.values()
    own = {mark.name for item in items for mark in item.own_markers}
    return _CASSETTE in own or any(parent and parent.get_closest_marker(_CASSETTE) for parent in parents)
