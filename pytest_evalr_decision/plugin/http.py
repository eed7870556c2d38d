"""`@pytest.mark.evalr_cassette`: a test's HTTP calls are recorded from its setup to the end of its teardown."""

from __future__ import annotations

from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, NoReturn

import pytest

from ..cassettes.http.clients.exchange import Switch
from ..cassettes.http.clients.install import catching_requests
from ..cassettes.http.faults import NEVER_KEPT
from ..cassettes.http.recorder import HttpRecorder, HttpRun, Turns
from ..common.text import suggestion

if TYPE_CHECKING:
    from collections.abc import Generator

    from ..common.errors import NotJudged
    from ..session.session import Session

_NAME = "evalr-http"
_ARGUMENTS = {
    "ignore_hosts": (
        lambda host: isinstance(host, str) and "/" not in host and host.count(":") != 1,
        'host names without scheme or port, such as ["localhost"]',
    ),
    "keep_statuses": (
        lambda status: isinstance(status, int) and 400 <= status < 500 and status not in NEVER_KEPT,
        "4xx statuses such as [422], other than 401, 402, 403, 407, 408 and 429",
    ),
}


def start_recording(item: pytest.Item, session: Session) -> None:
    manager = item.config.pluginmanager
    if item.get_closest_marker("vcr") and manager.has_plugin("recording"):
        return  # pytest-recording's cassette takes the requests.
    if (calls := manager.get_plugin(_NAME)) is None:
        manager.register(calls := ApplicationCalls(item.config, session), _NAME)
    calls.start(_arguments(item))


def _arguments(item: pytest.Item) -> dict[str, Any]:
    """The marker's arguments. A test's override its class's, and those its module's."""
    given: dict[str, Any] = {}
    for marker in item.iter_markers("evalr_cassette"):
        if marker.args:
            _refuse("takes no positional argument: recordings go in the module's cassette.")
        given = {**marker.kwargs, **given}
    for name, values in given.items():
        if name not in _ARGUMENTS:
            _refuse(f"takes {' and '.join(_ARGUMENTS)}, not {name}.{suggestion(name, _ARGUMENTS)}")
        fits, wanted = _ARGUMENTS[name]
        if not (isinstance(values, list | tuple | set | frozenset) and all(map(fits, values))):
            _refuse(f"takes as {name} a list of {wanted}, not {values!r}.")
    return given


def _refuse(fault: str) -> NoReturn:
    pytest.fail(f"@pytest.mark.evalr_cassette {fault}", pytrace=False)


class ApplicationCalls:
    """Registered when the first marked test starts."""

    def __init__(self, config: pytest.Config, session: Session) -> None:
        self._session = session
        self._run = HttpRun(
            session.store, session.shared_folder, lambda text: session.caller.redaction.redact(text), session.log.note
        )
        self._patches = ExitStack()
        self._switch = Switch()
        self._patches.enter_context(catching_requests(self._switch))
        self._failure: NotJudged | None = None
        config.add_cleanup(self._patches.close)

    def start(self, arguments: dict[str, Any]) -> None:
        self._failure = None
        kept = arguments.get("keep_statuses", ())
        ignored = {host.lower() for host in arguments.get("ignore_hosts", ())}
        self._switch.recorder = HttpRecorder(self._run, self._session.cassette_path(), ignored, kept, self._stop)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any]) -> Generator[None, object, object]:
        if self._switch.recorder is None:
            return (yield)
        if fixturedef.scope == "function":
            return (yield from self._checked())
        # Which tests set up and tear down a wider fixture depends on the selection, so it counts its own repeats.
        turns = Turns(self._session.cassette_path())

        def swap() -> None:
            nonlocal turns
            if self._switch.recorder is not None:
                self._switch.recorder.turns, turns = turns, self._switch.recorder.turns

        fixturedef.addfinalizer(swap)
        swap()
        try:
            return (yield from self._checked())
        finally:
            swap()
            fixturedef.addfinalizer(swap)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, object, object]:
        return (yield from self._checked())

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self) -> Generator[None, object, object]:
        try:
            return (yield from self._checked())
        finally:
            self._switch.recorder = None

    def _checked(self) -> Generator[None, object, object]:
        """Run a part of the test. If one of its requests got no answer, that is how it fails, whatever it raised."""
        try:
            result = yield
        except (KeyboardInterrupt, pytest.exit.Exception):
            raise
        except BaseException:
            if (failure := self._take_failure()) is None:
                raise
            raise _failed(failure) from None
        self._take_failure()
        return result

    def _take_failure(self) -> NotJudged | None:
        if self._switch.recorder is not None and (error := self._switch.recorder.unfixed()) is not None:
            self._fail(error)
        failure, self._failure = self._failure, None
        return failure

    def _fail(self, error: NotJudged) -> None:
        self._failure = self._failure or error
        self._session.log.fail(error)
        self._session.log.note(error.cause)

    def _stop(self, error: NotJudged) -> NoReturn:
        self._fail(error)
        raise _failed(error) from None


def _failed(error: NotJudged) -> BaseException:
    """Not an `Exception`, so that no client wraps it, and no retry loop sleeps on it."""
    return pytest.fail.Exception(f"{type(error).__name__}: {error}", pytrace=False)
