"""A judge with its labels: recording the rows, fitting and loading thresholds, and the run-wide gate."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ..calibration import thresholds_file
from ..calibration.lost_thresholds import find_lost, missing_fits
from ..calibration.measure import cells_of
from ..calibration.rows import failures, judge_rows
from ..cassettes.folder import Cassette
from ..cassettes.screening import Screening
from ..common.errors import BrokenFile, InvalidInput, InvalidUse, NotJudged
from ..common.files import shown_path
from ..common.garbage import rarely_collecting
from ..common.text import counted, figure
from ..judges.judge import run_blocking
from ..judges.judgement import Request
from .label_files import load_labels
from .registration import CommittedFit, Registration

if TYPE_CHECKING:
    from collections.abc import Iterator
    from pathlib import Path

    from ..calibration.goal import CalibrationGoal
    from ..judges.decision import DecisionEvaluator
    from ..judges.judge import Judge
    from .session import Session


class LabelledJudge:
    """The steps that a run takes once for each judge that has labels."""

    def __init__(self, session: Session, judge: DecisionEvaluator[Any], labels: Any, goal: CalibrationGoal) -> None:
        assert judge.registration is not None
        self._session, self._judge, self._number, self._goal = session, judge, judge.registration, goal
        self.labels = load_labels(session, judge, labels)
        fitting: object = (judge.questionnaire.identity, judge.questionnaire.fingerprint)
        if session.settings.calibrate:
            fitting = (judge.version, goal.settings, self.labels.dataset)
        for other in session.registrations:
            if other.labels and other.labels.thresholds == self.labels.thresholds and other.fitting != fitting:
                raise InvalidUse(
                    f"Two different judges named {judge.name} have the same labels, and would share one thresholds "
                    "file. Give each its own name=."
                )
        sealed = frozenset(self.labels.dataset.split(goal.holdout)[1].by_input)
        session.registrations[self._number] = Registration(goal, self.labels, fitting, sealed=sealed)

    @rarely_collecting()
    def prepare(self) -> DecisionEvaluator[Any]:
        """Do what the run's options ask, and give the judge under its committed thresholds."""
        session, judge, settings = self._session, self._judge, self._session.settings
        dataset, path = self.labels.dataset, self.labels.thresholds
        for conflict in dataset.conflicts()[:10]:
            session.log.note(conflict)
        if settings.label_queue:
            self._keep_out_of_queue()
        if settings.mode != "replay" or settings.prune:
            session.worker.once(f"rows {path} {judge.version} {dataset.version}", self._judge_every_row)
        if settings.calibrate:
            from .calibrating import calibrate_and_write

            thresholds_file.load(path)  # A file that cannot be read is not overwritten.
            session.worker.once(f"fit {path}", lambda: calibrate_and_write(session, judge, self.labels, self._goal))
        if committed := thresholds_file.load(path):
            if settings.writes:
                cassette = session.relative(self.labels.cassette.path)
                session.log.records.append(
                    {"kind": "fitted", "judge": judge.name, "cassette": cassette, "thresholds": path.name}
                )
            return self._under(committed)
        if lost := find_lost(path, judge, dataset, session.store.condition.source):
            why = f"{judge.name} on {self.labels.name} has none, and these look like its own from before a rename"
            self._set_fit(*lost, why)
        elif missing := self._missing_fit():
            self._register(missing)
        return judge

    def gate(self, judge: Judge[Any]) -> None:
        """Apply `--evalr-min-agreement`. Its record decides the run's exit status; no test fails for it."""
        session, minimum = self._session, self._session.settings.min_agreement
        if minimum is None:
            return
        from .agreement_gate import run_minimum_agreement_gate

        session.worker.once(
            f"gate {self.labels.thresholds} {judge.version} {self.labels.dataset.version}",
            lambda: run_minimum_agreement_gate(session, judge, minimum, self._goal),
        )

    def _missing_fit(self) -> CommittedFit | None:
        """A fit that is noted where this judge's rows are recorded, under its name or an earlier one, and is gone."""
        for cassette, path in missing_fits(self.labels.cassette.folder, self.labels.thresholds.parent):
            if path == self.labels.thresholds or (cassette != self.labels.cassette.path and self._replays(cassette)):
                return CommittedFit.lost(
                    path,
                    f"{self._judge.name} was calibrated, and {shown_path(path)} is missing. Restore it, or run "
                    "`pytest --evalr-calibrate` and commit it. To go back to default thresholds, delete the line "
                    f"that starts `# Calibrated` in {shown_path(cassette)}.",
                )
        return None

    def _replays(self, path: Path) -> bool:
        """Whether the cassette holds most of the labelled rows."""
        with suppress(BrokenFile):
            holds = Cassette(path).ids_for
            return 2 * sum(any(map(holds, keys)) for keys in self._keys_by_row()) > len(self.labels.dataset.labelled())
        return False

    def _keys_by_row(self) -> Iterator[list[str]]:
        judge = self._judge
        screening = Screening(judge.questionnaire, self._session.caller.redaction)
        for example in self.labels.dataset.labelled():
            with suppress(InvalidInput, NotJudged):
                request = Request(example.input, judge.render(example.input), None)
                yield screening.screened(request)[1] + screening.older_keys(request)

    def _keep_out_of_queue(self) -> None:
        keys = [key for keys in self._keys_by_row() for key in keys]
        self._session.log.records.append({"kind": "labelled", "judge": self._judge.name, "keys": keys})

    def _judge_every_row(self) -> None:
        judge, source = self._judge, self._session.source_for(self._judge, self.labels)
        rows = run_blocking(judge_rows(judge, self.labels.dataset, blocking=True, source=source))
        if errors := [(row.example.place, row.error) for row in rows if row.error]:
            head = f"{len(errors):,} of {counted(len(rows), 'labelled row')} not judged by {judge.name}."
            # The summary gives the cause of a judgement that failed, but knows nothing of an input that was refused.
            refused = failures((place, error) for place, error in errors if not isinstance(error, NotJudged))
            self._session.log.note("\n".join([head, *refused]), fails_run=True)

    def _under(self, committed: thresholds_file.Committed) -> DecisionEvaluator[Any]:
        """The judge under the committed thresholds. Stale ones are not applied, and fail whatever uses the judge."""
        session, judge, training = self._session, self._judge, committed.training
        dataset, path = self.labels.dataset, self.labels.thresholds
        if stale := committed.staleness(judge, dataset):
            self._set_fit(path, committed, stale)
            return judge
        own = judge.thresholds
        judge = judge.with_thresholds({**own.yes, **committed.yes_at}, {**own.bars, **committed.bars})
        relabelled = not committed.was_fitted_on(dataset)
        stale = self._contradiction(judge, committed) if relabelled else None
        self._set_fit(path, committed, stale)
        if stale:
            return self._judge
        if relabelled or not committed.has_settings(self._goal):
            what = "labels" if relabelled else "calibration settings"
            session.log.note(f"The {what} of {judge.name} have changed since its fit. Run `pytest --evalr-calibrate`.")
        applied = {"boolean_threshold": judge.boolean_threshold, "min_confidence": judge.min_confidence}
        training = training.model_copy(update={"results": {**training.results, **applied}})
        fitted_inputs = frozenset(dataset.split(committed.holdout)[0].labelled().by_input)
        return judge.replace(training=training, fitted_inputs=fitted_inputs)

    def _contradiction(self, judge: DecisionEvaluator[Any], committed: thresholds_file.Committed) -> str | None:
        """Why labels that have changed since the fit no longer bear it out, going by the rows that are recorded."""
        dataset, source = self.labels.dataset, self._session.source_for(judge, self.labels, reported=False)
        rows = run_blocking(judge_rows(judge, dataset.evidence(), blocking=True, source=source))
        recorded = sum(len(dataset.by_input[row.example.input_key]) for row in rows if row.verdict is not None)
        if 2 * recorded < committed.training.train.size:
            return "most of the labelled rows that they were fitted on are gone"
        targets: Any = committed.training.settings["target_agreement"]
        for field in (field for field in judge.fields if field.name in committed.bars):
            right = [cell.label == cell.answer for cell in cells_of(field, rows) if cell.sure]
            target = targets.get(field.name, 0) if isinstance(targets, dict) else targets
            if right and (agreement := sum(right) / len(right)) < target:
                return (
                    f"the labels have changed, and `{field.name}` now agrees with {figure(agreement, target)} of them"
                )
        return None

    def _set_fit(self, path: Path, committed: thresholds_file.Committed, stale: str | None) -> None:
        self._register(CommittedFit(path, committed.fitted_on["model"], stale))

    def _register(self, fit: CommittedFit) -> None:
        registrations = self._session.registrations
        registrations[self._number] = registrations[self._number]._replace(fit=fit)
