"""The session: the one object through which a run's judgements pass."""

from __future__ import annotations

import os
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..cassettes.conditions import Condition
from ..cassettes.project_source import ProjectSource
from ..cassettes.recorder import Recorder
from ..cassettes.screening import Screening
from ..cassettes.store import CassettePath, Store, cassette_for
from ..common.errors import OUTSIDE_A_TEST, HandOff, InvalidUse
from ..inputs.secrets import redact_secrets
from ..judges.judgement import Response
from ..labels.identity import input_key
from .judgement_records import judge_record, judgement_records, rows_by_input
from .log import RunLog
from .queue_records import queue_record
from .workers import Worker

if TYPE_CHECKING:
    from collections.abc import Sequence

    from ..cassettes.progress import Progress
    from ..common.records import Record
    from ..judges.judge import Judge
    from ..judges.judgement import Batch, Judgement
    from .caller import Caller
    from .registration import Labels, Registration
    from .settings import Settings


class Session:
    """One process's share of a run. Install it with `install_session`, and tell it who is calling with `enter`.

    Args:
        settings: The run's options.
        run_id: The same in all the run's processes.
        worker: How it works with the others, if it is one of several.
        progress: Where to show how far a recording has got.
    """

    def __init__(
        self, settings: Settings, run_id: str = "", worker: Worker | None = None, progress: Progress | None = None
    ) -> None:
        self.settings = settings
        self.worker = worker or Worker()
        self.shared_folder = self.worker.shared_folder
        self.progress = progress
        self.log = RunLog()
        condition = Condition(ProjectSource(settings.root, settings.skipped_folders), settings.options)
        run_id = run_id or os.urandom(8).hex()
        self.store = Store(settings.mode, run_id, condition, writable=settings.writes, sends=self.worker.remote)
        self.recorder = Recorder(
            self.store,
            concurrency=settings.concurrency,
            timeout=settings.timeout,
            shared_folder=self.shared_folder,
            progress=progress,
        )
        self.judges: dict[tuple[Any, ...], tuple[Judge[Any], tuple[Any, ...]]] = {}
        """Each judge that `DecisionJudge` has built, and its arguments, by a key made of those."""
        self.building = threading.RLock()
        self.registrations: list[Registration] = []
        self.thresholds_near: dict[Path, list[Path]] = {}
        """The thresholds files in and under each folder that was looked at."""
        self.test_files: Sequence[Path] = ()
        """The modules that were collected."""
        self._caller: Caller | None = None
        self._cassettes: dict[Path, CassettePath] = {}
        self._described: set[tuple[str, str]] = set()

    def enter(self, caller: Caller | None) -> None:
        """From now on, judgements are this caller's."""
        self._caller, test = caller, caller.test if caller else None
        if caller and caller.test and self.settings.detailed:
            test = redact_secrets(caller.test)  # A parametrised test's id holds its text.
            with suppress(Exception):  # A hook that raises fails the test that judges, not pytest itself.
                test = caller.redaction.hide(caller.test)
        self.log.enter(test)

    @property
    def caller(self) -> Caller:
        if self._caller is None:
            raise InvalidUse(OUTSIDE_A_TEST)
        return self._caller

    def cassette_path(self) -> CassettePath:
        """The caller's cassette."""
        file = self.caller.file
        return self._cassettes.get(file) or self._cassettes.setdefault(file, cassette_for(file, file.stem))

    def records(self, judge: Judge[Any]) -> bool:
        """Whether this judge's answers go through the session."""
        return judge.registration is not None or not self.caller.is_unrecorded()

    def source_for(
        self, judge: Judge[Any], labels: Labels | None = None, *, reported: bool = True
    ) -> RecordedSource | None:
        """Where the judge's answers come from: the caller's cassette, or that of some labels."""
        if not self.records(judge):
            return None
        return RecordedSource(self, self.caller, labels.cassette if labels else self.cassette_path(), labels, reported)

    def describe(self, judge: Judge[Any], labels: str | None = None) -> None:
        """Log the judge's own record, unless that has been done."""
        first = judge.first
        named = (first.name, first.version)
        if named not in self._described or labels is not None:
            self._described.add(named)
            self.log.records.append(judge_record(judge, labels))
            if self.settings.label_queue:
                self.log.records.append(queue_record(judge, self.caller.redaction.hide))

    def reported_records(self) -> list[Record]:
        """The records that reports are drawn from."""
        return [record for record in self.log.records if record["kind"] not in ("labelled", "fitted", "queue")]

    def release(self) -> None:
        """Let go of the records and the labels, or the test runner's last garbage collections would walk them all."""
        self.log.take_records()
        self.registrations = [each._replace(labels=None, fitting=None) for each in self.registrations]

    def relative(self, path: Path) -> str:
        """The path from the root, or the whole of one on another drive."""
        try:
            return Path(os.path.relpath(path, self.settings.root)).as_posix()
        except ValueError:
            return path.as_posix()


class RecordedSource(NamedTuple):
    """The `AnswerSource` of one call of a judge in a session."""

    session: Session
    caller: Caller
    cassette: CassettePath
    labels: Labels | None
    reported: bool

    @property
    def test(self) -> str | None:
        return self.caller.test

    async def respond(self, batch: Batch) -> list[Response]:
        session, questionnaire = self.session, batch.questionnaire
        fit = None if batch.registration is None else session.registrations[batch.registration].fit
        asks = session.settings.mode != "replay"
        if fit and not asks and (stale := fit.staleness(questionnaire, None)):
            screening = Screening(questionnaire, self.caller.redaction)
            return [screening.refused(request, stale) for request in batch.requests]
        responses = await session.recorder.respond(batch, self.cassette, self.caller.redaction)
        if fit is None:
            return responses
        for index, response in enumerate(responses):
            if response.reply and (stale := fit.staleness(questionnaire, response.reply)):
                # The test goes on, so that all its answers are recorded, unless it would store them as snapshots.
                if asks and not session.settings.stores_snapshots:
                    session.log.fail(stale)
                else:
                    responses[index] = Response(response.rendered, response.key, "failed", error=stale)
        return responses

    def report(self, judge: Judge[Any], inputs: Sequence[Any], judgements: Sequence[Judgement]) -> None:
        if not self.reported:
            return
        log, settings = self.session.log, self.session.settings
        if not (labelled := self.labels is not None):
            self.session.describe(judge)
        rows = rows_by_input(self.labels.dataset, self.caller) if self.labels and settings.reports else {}
        sealed = () if judge.registration is None else self.session.registrations[judge.registration].sealed
        for input, judgement in zip(inputs, judgements, strict=True):
            visible = not (labelled and sealed and input_key(input) in sealed)
            for record in judgement_records(
                judge,
                input,
                judgement,
                settings,
                self.caller,
                labelled=labelled,
                visible=visible,
                rows=rows.get(id(input)) if visible else None,
            ):
                log.add(record)
            # A labelled row that fails is for its gate or its fit to tell of.
            if judgement.error and not (labelled or isinstance(judgement.error, HandOff)):
                log.fail(judgement.error)

    def report_unjudged(self, error: Exception) -> None:
        self.session.log.fail(error)
