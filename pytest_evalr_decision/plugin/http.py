"""`@pytest.mark.evalr_cassette`: a test's HTTP calls are recorded from its setup to the end of its teardown."""

from __future__ import annotations

import inspect
from contextlib import ExitStack
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import pytest

from ..cassettes.http.clients.exchange import Switch, started_by
from ..cassettes.http.clients.install import catching_requests
from ..cassettes.http.faults import NEVER_KEPT
from ..cassettes.http.owners import Owner
from ..cassettes.http.recorder import HttpRecorder, HttpRun
from ..cassettes.http.tokens import NOT_SIGNED, SHARED_LOGIN
from ..common.text import suggestion
from .fetched_fixtures import UnrecordedFixtures, names_fetched_by
from .options import HOST_NAMES, is_host_name

if TYPE_CHECKING:
    from collections.abc import Generator

    from ..common.errors import NotJudged
    from ..session.session import Session

_NAME = "evalr-http"
_ARGUMENTS = {
    "ignore_hosts": (is_host_name, f'{HOST_NAMES}, such as ["localhost"]'),
    "keep_statuses": (
        lambda status: isinstance(status, int) and status // 100 in (2, 4) and status not in NEVER_KEPT,
        "2xx or 4xx statuses such as [422], other than 401, 402, 403, 407, 408 and 429",
    ),
}


def start_recording(item: pytest.Item, session: Session) -> None:
    """Call this for every test of a run that has a marked one, since any may set up a fixture that it shares."""
    manager = item.config.pluginmanager
    if (calls := manager.get_plugin(_NAME)) is None:
        manager.register(calls := ApplicationCalls(item.session, session), _NAME)
    calls.start(item)


def _is_recorded(item: pytest.Item) -> bool:
    by_pytest_recording = item.get_closest_marker("vcr") and item.config.pluginmanager.has_plugin("recording")
    return item.get_closest_marker("evalr_cassette") is not None and not by_pytest_recording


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


def _is_defined_in(fixturedef: pytest.FixtureDef[Any], file: Path) -> bool:
    code = getattr(inspect.unwrap(fixturedef.func), "__code__", None)
    return code is not None and Path(code.co_filename) == file


def _name_in_module(node: pytest.Item | pytest.Collector) -> str:
    """Unlike a node id, it has no file and no xdist group."""
    return "::".join(link.name for link in node.listchain() if isinstance(link, pytest.Item | pytest.Class))


class ApplicationCalls:
    def __init__(self, tests: pytest.Session, session: Session) -> None:
        settings = session.settings
        mode = "replay" if settings.mode == "live" and not settings.live_app else settings.mode
        self._tests = tests
        self._session = session
        self._run = HttpRun(session.store, mode, session.shared_folder, session.log.note, self._stop)
        self._switch = Switch()
        self._item: pytest.Item | None = None
        self._test_recorder: HttpRecorder | None = None
        self._passed = True
        self._failure: NotJudged | None = None
        self._unrecorded = UnrecordedFixtures(self._switch)
        self._fixtures_of = cache(lambda item: {*getattr(item, "fixturenames", ()), *names_fetched_by(item)})
        patches = ExitStack()
        patches.enter_context(self._unrecorded.patch.applied())
        patches.enter_context(catching_requests(self._switch))
        tests.config.add_cleanup(patches.close)

    def start(self, item: pytest.Item) -> None:
        self._item, self._passed, self._failure, self._switch.recorder = item, True, None, None
        if _is_recorded(item):
            name, _, parameters = _name_in_module(item).partition("[")
            self._switch.recorder = self._recorder(name, parameters, [item])
        self._test_recorder = self._switch.recorder

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_fixture_setup(
        self, fixturedef: pytest.FixtureDef[Any], request: pytest.FixtureRequest
    ) -> Generator[None, object, object]:
        if fixturedef.scope == "function":
            return (yield from self._checked())
        if not (users := self._marked_users(fixturedef, request)):
            return (yield from self._unrecorded.watch(fixturedef, self._checked()))
        # Which tests set up and tear down a wider fixture depends on the selection, so it owns its calls.
        given = getattr(request, "param", None)
        parameter = given if isinstance(given, str | int | float | None) else vars(request)["param_index"]
        parameters = f"fixture {_name_in_module(request.node)} {parameter}"
        is_installed = fixturedef.scope == "session" and not _is_defined_in(fixturedef, self._session.caller.file)
        own = self._recorder(fixturedef.argname, parameters, users, is_fixture=True, is_installed=is_installed)
        outer: list[HttpRecorder | None] = []

        def enter() -> None:
            outer.append(self._switch.recorder)
            self._switch.recorder = own

        def leave() -> None:
            self._fail_on_errors()
            own.finish(passed=True)
            self._switch.recorder = outer.pop()

        fixturedef.addfinalizer(leave)
        enter()
        try:
            return (yield from self._checked())
        finally:
            leave()
            fixturedef.addfinalizer(enter)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, object, object]:
        return (yield from self._checked())

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self) -> Generator[None, object, object]:
        try:
            return (yield from self._checked())
        finally:
            recorder, self._switch.recorder = self._switch.recorder, None
            if recorder is not None:
                recorder.finish(passed=self._passed)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._passed &= not report.failed

    @cached_property
    def _marked_under(self) -> dict[object, list[pytest.Item]]:
        """The marked tests of the session, and of each package, module and class."""
        marked: dict[object, list[pytest.Item]] = {}
        for item in filter(_is_recorded, self._tests.items):
            for node in item.listchain():
                marked.setdefault(node, []).append(item)
        return marked

    def _marked_users(self, fixturedef: pytest.FixtureDef[Any], request: pytest.FixtureRequest) -> list[pytest.Item]:
        """The marked tests that will get this value of the fixture."""
        users = [
            item
            for item in self._marked_under.get(request.node, ())
            if fixturedef.argname in self._fixtures_of(item)
            and item.nodeid.startswith(fixturedef.baseid.removesuffix("."))
        ]
        return users or ([self._item] if self._item and _is_recorded(self._item) else [])

    def _recorder(
        self,
        name: str,
        parameters: str,
        users: list[pytest.Item],
        *,
        is_fixture: bool = False,
        is_installed: bool = False,
    ) -> HttpRecorder:
        """What several tests share may reach only the hosts that all of them ignore."""
        session, given = self._session, [_arguments(item) for item in users]
        ignored = set.intersection(*(set(arguments.get("ignore_hosts", ())) for arguments in given))
        owner = Owner(
            name,
            parameters,
            session.caller.file,
            session.cassette_path(),
            session.caller.redaction,
            ignore_hosts={*session.settings.ignore_hosts, *ignored},
            keep_statuses={status for arguments in given for status in arguments.get("keep_statuses", ())},
            is_fixture=is_fixture,
            is_installed=is_installed,
        )
        return HttpRecorder(self._run, owner)

    def _checked(self) -> Generator[None, object, object]:
        """Run a part of the test. If one of its requests got no answer, that is how it fails, whatever it raised."""
        try:
            result = yield
        except (KeyboardInterrupt, pytest.exit.Exception):
            raise
        except BaseException as error:
            if (failure := self._take_failure()) is None:
                if (note := self._note_on_tokens()) and note not in getattr(error, "__notes__", ()):
                    error.add_note(note)
                raise
            raise _failed(failure) from None
        self._take_failure()
        return result

    def _note_on_tokens(self) -> str | None:
        """Why a test may have failed that was given a false token."""
        fixtures = self._fixtures_of(self._item) if self._run.logged_in else set()
        if (recorder := self._switch.recorder) is not None:
            return NOT_SIGNED if self._run.given_tokens & {recorder.owner.name, *fixtures} else None
        return SHARED_LOGIN.format(min(shared)) if (shared := self._run.logged_in & fixtures) else None

    def _take_failure(self) -> NotJudged | None:
        self._fail_on_errors()
        failure, self._failure = self._failure, None
        return failure

    def _fail_on_errors(self) -> None:
        if self._switch.recorder is not None and (error := self._switch.recorder.unfixed()) is not None:
            self._fail(error)

    def _fail(self, error: NotJudged) -> None:
        self._failure = self._failure or error
        self._session.log.fail(error)
        self._session.log.note(error.cause)

    def _stop(self, error: NotJudged) -> NoReturn:
        if (starter := started_by.get()) is not None and starter not in (self._test_recorder, self._switch.recorder):
            late = f"This came from a thread that {starter.owner.name} left running. Join it before that test returns."
            error = type(error)(f"{error}\n{late}", error.cause)
        self._fail(error)
        raise _failed(error) from None


def _failed(error: NotJudged) -> BaseException:
    """Not an `Exception`, so that no client wraps it, and no retry loop sleeps on it."""
    return pytest.fail.Exception(f"{type(error).__name__}: {error}", pytrace=False)
