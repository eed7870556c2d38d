"""pytest's events, translated for the session. Importing this loads all that a replay needs."""

import os
from collections.abc import Generator
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from ..cassettes.progress import Progress
from ..common.errors import InvalidUse
from ..common.frozen_time import spare_local_models
from ..common.garbage import rarely_collecting
from ..inputs.redaction import Redaction
from ..report.junit import gate_properties
from ..report.result import RunResult
from ..report.summing_up import run_result
from ..report.terminal import summary_lines
from ..session import parcels
from ..session.caller import Caller
from ..session.finish import Finished, finish
from ..session.session import Session
from ..session.settings import Settings
from ..session.workers import Worker
from .evidence import collected_tests, evidence_of, why_partial
from .failures import add_to_junit, fail_report
from .outcomes import mark_outcome, pytest_results
from .run_state import RunState


class SessionHooks:
    def __init__(self, config: pytest.Config, settings: Settings, state: RunState) -> None:
        self._config, self._state = config, state
        self._is_worker = hasattr(config, "workerinput")
        given: dict[str, Any] = getattr(config, "workerinput", {}).get("evalr", {})
        shared = Path(given["shared"]) if given.get("shared") else None
        worker = Worker(shared, remote=self._is_worker and shared is None)
        progress = None if settings.mode == "replay" else self._progress()
        self.session = Session(settings, given.get("run", state.run_id), worker, progress)
        if settings.mode != "replay":
            spare_local_models()
        self._redactions: dict[Path, Redaction] = {}
        self._finished: Finished | None = None
        self._base: RunResult | None = None
        self._summary: list[tuple[str, dict[str, bool]]] = []
        self.update_caller()
        self.pytest_collection_finish()
        if settings.detailed and not self._is_worker:
            self._check_outputs()

    def update_caller(self) -> None:
        node = self._state.node
        if node is None:
            self.session.enter(None)
            return
        file = self._state.fixture_file or node.path
        if (redaction := self._redactions.get(file)) is None:
            # Only the caller's own conftests count, so that `-k` changes no recording's key.
            hooks = node.session.gethookproxy(file).pytest_evalr_redact.get_hookimpls()
            redaction = Redaction([hook.function for hook in hooks], self.session.settings.not_secret)
            self._redactions[file] = redaction
        test = node.nodeid if isinstance(node, pytest.Item) else None
        unrecorded = partial(node.get_closest_marker, "evalr_unrecorded")
        self.session.enter(Caller(file, test, redaction, unrecorded))

    def receive(self, parcel: str) -> None:
        parcels.unpack(self.session, parcel)

    def pytest_collection_finish(self) -> None:
        self.session.test_files = list({item.path for item in self._state.collected})

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        log = self.session.log
        while log.unreported_gates:
            item.user_properties.extend(gate_properties(log.unreported_gates.pop(0)))
        report = yield
        if (failure := log.take_failure()) is not None:
            fail_report(report, failure, call)
        # Another plugin may have ended the test before the session heard of it.
        if (report.failed or hasattr(report, "wasxfail")) and self._state.node is item:
            mark_outcome(report, failure or (call.excinfo.value if call.excinfo else None), self.session)
        if self._is_worker and (log.records or report.failed or self.session.settings.writes):
            vars(report)["evalr"] = parcels.pack(self.session)
        return report

    @pytest.hookimpl(specname="pytest_sessionfinish", tryfirst=True)
    def pytest_sessionfinish_first(self, session: pytest.Session) -> None:
        if session.exitstatus != pytest.ExitCode.OK:
            # syrupy would take the snapshots that a test did not reach for unused, and delete them.
            self._config.option.no_cleanup = True
        if session.exitstatus != pytest.ExitCode.INTERRUPTED:
            self._state.threads.wait()
        self.session.log.close()
        collected = self._state.collected_by_workers or collected_tests(self._state.collected)
        if self._is_worker:
            by_path = {self.session.relative(path): ids for path, ids in collected.items()}
            output = {"parcel": parcels.pack(self.session, last=True), "collected": by_path}
            vars(self._config)["workeroutput"]["evalr"] = output
        elif not self._runs_no_test():
            whole = why_partial(session, lost_worker=self._state.lost_worker) is None
            self._finished = finish(self.session, evidence_of(self._config, collected) if whole else None, self._base)
            if self._finished.failures:
                add_to_junit(self._config, self._finished.failures)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._finished is not None:
            with rarely_collecting():
                self._report(session, self._finished)
                self.session.release()

    def _report(self, session: pytest.Session, finished: Finished) -> None:
        if finished.failures:
            _fail(session)
        result = run_result(
            self.session.reported_records(),
            exit_status=session.exitstatus,
            tests=pytest_results(self._config, self.session),
            partial=why_partial(session, lost_worker=self._state.lost_worker),
            unused=finished.unused,
            pruned=finished.pruned,
        )._replace(comparison=finished.comparison)
        if self._config.pluginmanager.has_plugin("terminalreporter"):
            width = self._config.get_terminal_writer().fullwidth
            self._summary = summary_lines(result, verbosity=self._config.get_verbosity(), width=width)
        if self.session.settings.detailed:
            from ..session.outputs import write_outputs

            for line, written in write_outputs(self.session, result):
                self._summary.append((line, {"red": not written}))
                if not written:
                    _fail(session)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._summary:
            terminalreporter.section("evalr")
        for line, markup in self._summary:
            terminalreporter.line(line, **markup)

    def _runs_no_test(self) -> bool:
        flags = ("collectonly", "setupplan", "showfixtures", "show_fixtures_per_test")
        return any(self._config.getoption(flag, False) for flag in flags)

    def _progress(self) -> Progress:
        """A run that asks opens its session while pytest is configuring, when the error stream is not captured."""
        stream = os.fdopen(os.dup(2), "w", errors="backslashreplace")
        self._config.add_cleanup(stream.close)
        return Progress(stream, redraw=stream.isatty() and not self._is_worker)

    def _check_outputs(self) -> None:
        from ..session.outputs import check_outputs, load_base

        try:
            check_outputs(self.session.settings)
            self._base = load_base(self.session.settings)
        except InvalidUse as error:
            raise pytest.UsageError(str(error)) from None


def _fail(session: pytest.Session) -> None:
    if session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
