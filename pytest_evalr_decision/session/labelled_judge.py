"""A judge with its labels: recording the rows, fitting and loading thresholds, and the run-wide gate."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ..calibration import thresholds_file
from ..calibration.rows import failures, judge_rows
from ..cassettes.screening import Screening
from ..common.errors import InvalidInput, InvalidUse, NotJudged
from ..common.files import shown_path
from ..common.text import counted
from ..judges.judge import run_blocking
from ..judges.judgement import Request
from .label_files import load_labels
from .registration import CommittedFit, Registration

if TYPE_CHECKING:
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
        committed = thresholds_file.load(path)
        if committed is None and (other := thresholds_file.fitted_alike(path, judge, dataset)):
            session.log.note(
                f"{judge.name} is not calibrated, but {shown_path(other)} was fitted on the same questions and "
                "labels. If the judge was renamed, run `pytest --evalr-calibrate`."
            )
        return judge if committed is None else self._under(committed)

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

    def _keep_out_of_queue(self) -> None:
        judge, keys = self._judge, []
        screening = Screening(judge.questionnaire, self._session.caller.redaction)
        for example in self.labels.dataset.labelled():
            with suppress(InvalidInput, NotJudged):
                request, found_by = screening.screened(Request(example.input, judge.render(example.input), None))
                keys += found_by + screening.older_keys(request)
        self._session.log.records.append({"kind": "labelled", "judge": judge.name, "keys": keys})

    def _judge_every_row(self) -> None:
        judge, source = self._judge, self._session.source_for(self._judge, self.labels.cassette)
        rows = run_blocking(judge_rows(judge, self.labels.dataset, blocking=True, source=source))
        if errors := [(row.example.place, row.error) for row in rows if row.error]:
            head = f"{len(errors):,} of {counted(len(rows), 'labelled row')} not judged by {judge.name}."
            # The summary gives the cause of a judgement that failed, but knows nothing of an input that was refused.
            refused = failures((place, error) for place, error in errors if not isinstance(error, NotJudged))
            self._session.log.note("\n".join([head, *refused]), fails_run=True)

    def _under(self, committed: thresholds_file.Committed) -> DecisionEvaluator[Any]:
        """The judge under the committed thresholds. Stale ones are not applied, and fail whatever uses the judge."""
        session, judge, training = self._session, self._judge, committed.training
        stale = committed.staleness(judge, self.labels.dataset)
        fit = CommittedFit(self.labels.thresholds, committed.fitted_on["model"], stale)
        session.registrations[self._number] = session.registrations[self._number]._replace(fit=fit)
        if stale is not None:
            return judge
        train, held_out = (part.labelled() for part in self.labels.dataset.split(committed.holdout))
        relabelled = (train.version, held_out.version) != (training.train.version, training.validation.version)
        if relabelled or not committed.has_settings(self._goal):
            what = "labels" if relabelled else "calibration settings"
            session.log.note(f"The {what} of {judge.name} have changed since its fit: `pytest --evalr-calibrate`.")
        own = judge.thresholds
        judge = judge.with_thresholds({**own.yes, **committed.yes_at}, {**own.bars, **committed.bars})
        applied = {"boolean_threshold": judge.boolean_threshold, "min_confidence": judge.min_confidence}
        training = training.model_copy(update={"results": {**training.results, **applied}})
        return judge.replace(training=training, fitted_inputs=frozenset(train.by_input))
