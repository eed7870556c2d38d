"""The plugin inside a process that runs tests: where recordings go, and how records reach the test reports."""

from __future__ import annotations

import inspect
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from ..cassettes.store import CassettePath, Store, cassette_for
from ..common.errors import EvalrError
from .evidence import collected_tests
from .failures import PACKAGE, fail_report
from .state import COLLECTED, CURRENT, SETTINGS

if TYPE_CHECKING:
    from collections.abc import Callable, Generator

    from ..common.records import Record
    from .collector import Collector

_WIDE = ("session", "package")


class Runtime:
    """Also the `Log` that judges and assertions write to."""

    def __init__(self, config: pytest.Config, collector: Collector | None) -> None:
        self.config = config
        self.settings = settings = config.stash[SETTINGS]
        self.detailed = settings.detailed
        self.wants_inputs = settings.label_queue is not None
        self._collector = collector
        given: dict[str, Any] = getattr(config, "workerinput", {}).get("evalr", {})
        self.shared = Path(given["shared"]) if given.get("shared") else None
        """A folder that this run's workers on this machine share."""
        self._remote = collector is None and self.shared is None
        if collector is None:
            self.store = Store(settings.mode, given.get("run", ""), writable=settings.writes, sends=self._remote)
        else:
            self.store = collector.store()
        self.labelled: set[tuple[str, str]] = set()
        """The judge and key of each input that already has a label, and so does not belong in the label queue."""
        self._records: list[Record] = []
        self._done: set[str] = set()
        self._files: dict[str, str] = {}
        self._failure: Exception | None = None
        self._places: dict[Path, CassettePath] = {}
        self._fixture_files: list[Path] = []
        if settings.mode != "replay":
            from .progress import show_progress

            show_progress(config, plain=collector is None)

    @property
    def test(self) -> str | None:
        item = self.config.stash.get(CURRENT, None)
        return None if item is None else item.nodeid

    def add(self, record: Record) -> None:
        item = self.config.stash.get(CURRENT, None)
        if item is not None and record["kind"] != "judge":
            if record["kind"] != "gate":
                record["test"] = item.nodeid
            elif record["gate"] != "minimum agreement":
                from ..report.junit import gate_properties

                record["test"] = item.nodeid
                item.user_properties.extend(gate_properties(record))
        self._records.append(record)

    def note(self, text: str, *, fails_run: bool = False) -> None:
        self._records.append({"kind": "note", "text": text, "fails_run": fails_run})

    def fail(self, error: Exception) -> None:
        self._failure = self._failure or error

    def wrote(self, path: Path, text: str) -> None:
        """Have a controller with another checkout write this file too."""
        if self._remote:
            self._files[self.relative(path)] = text

    def relative(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.config.rootpath)).as_posix()

    def caller(self) -> Path:
        """The file on whose behalf a judge is working: the test's module, or that of a fixture which outlives it."""
        return self._fixture_files[-1] if self._fixture_files else self.config.stash[CURRENT].path

    def place(self) -> CassettePath:
        """The caller's cassette."""
        file = self.caller()
        if file not in self._places:
            self._places[file] = cassette_for(file, file.stem)
        return self._places[file]

    def test_folders(self) -> tuple[Path, ...]:
        """The cassette folders of all the collected modules."""
        files = {item.path for item in self.config.stash.get(COLLECTED, [])}
        return tuple(sorted({cassette_for(file, "").folder for file in files}))

    def redact_more(self, text: str) -> str:
        """Apply the user's hooks. Only the caller's own conftests count, so that `-k` changes no recording's key."""
        if self.config.hook.pytest_evalr_redact.get_hookimpls():
            hooks = self.config.stash[CURRENT].session.gethookproxy(self.caller()).pytest_evalr_redact
            for hook in hooks.get_hookimpls():
                changed = hook.function(text)
                text = changed if isinstance(changed, str) else text
        return text

    def once(self, name: str, work: Callable[[], None]) -> None:
        """Do the work in just one of this machine's workers. The others wait for it, and share its error."""
        if name in self._done:
            return
        if self.shared is None:
            work()
        else:
            self._once_among_workers(self.shared, name, work)
        self._done.add(name)

    @staticmethod
    def _once_among_workers(shared: Path, name: str, work: Callable[[], None]) -> None:
        from filelock import FileLock

        from ..common import errors
        from ..common.text import digest

        done = shared / digest(name)
        with FileLock(done.with_suffix(".lock")):
            if not done.exists():
                try:
                    work()
                except EvalrError as error:
                    done.write_text(json.dumps([type(error).__name__, str(error)]))
                    raise
                done.write_text("null")
            elif failed := json.loads(done.read_text()):
                raise getattr(errors, failed[0], EvalrError)(failed[1])

    def take_records(self) -> list[Record]:
        # Sliced and not swapped, since a test's threads may still be adding.
        records = self._records[:]
        del self._records[: len(records)]
        if self.detailed and records:
            from ..inputs.secrets import without_known

            for record in records:
                if record["kind"] == "judgement" and (record["judge"], record["key"]) in self.labelled:
                    record.pop("input", None)
            records = without_known(records)
        return records

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any]) -> Generator[None, object, object]:
        # Which test happens to set up a wide fixture depends on the selection, so it cannot own the recordings.
        code = getattr(inspect.unwrap(fixturedef.func), "__code__", None) if fixturedef.scope in _WIDE else None
        if code is None or "site-packages" in code.co_filename or code.co_filename.startswith(PACKAGE):
            return (yield)
        self._fixture_files.append(Path(code.co_filename))
        try:
            return (yield)
        finally:
            self._fixture_files.pop()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if self._failure is not None:
            failure, self._failure = self._failure, None
            fail_report(report, failure, call)
        if self._records or report.failed or (self._remote and self.store.writable):
            vars(report)["evalr"] = self.take_records() if self._collector else self._parcel()
        return report

    def pytest_sessionfinish(self) -> None:
        if self._collector is None:
            if self._remote:
                for error in self.store.commit({}):
                    self.note(str(error), fails_run=True)
            output: dict[str, Any] = vars(self.config)["workeroutput"]
            output["evalr"] = {
                "parcel": self._parcel(),
                "used": {self.relative(path): sorted(ids) for path, ids in self.store.used.items()},
                "borrowed": sorted(map(self.relative, self.store.borrowed)),
                "collected": {self.relative(path): ids for path, ids in collected_tests(self.config).items()},
            }

    def _parcel(self) -> str:
        """What a worker has for its controller, as JSON: execnet takes no subclass of str or dict."""
        files, self._files = self._files, {}
        lines = [(self.relative(path), line) for path, line in self.store.take_outbox()]
        return json.dumps({"records": self.take_records(), "lines": lines, "files": files})
