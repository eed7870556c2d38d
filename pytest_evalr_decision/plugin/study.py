"""A judge with its labels: recording the rows, fitting and loading thresholds, and the run-wide gate."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from ..calibration.settings import ThresholdCalibration
from ..cassettes.recorder import Recorder, Studio
from ..cassettes.store import cassette_for
from ..common.errors import BrokenFile, CalibrationError, InvalidInput, InvalidUse, NotJudged
from ..common.files import replace_file, shown_path
from ..common.text import counted, digest
from ..inputs.secrets import without_known
from ..judges.models import pinned
from ..judges.steps import run

if TYPE_CHECKING:
    from pathlib import Path

    from ..calibration.thresholds_file import Committed
    from ..common.records import FittedField
    from ..judges.base import Judge
    from ..judges.decision import DecisionEvaluator
    from ..judges.source import Source
    from ..labels.dataset import Dataset
    from .runtime import Runtime

_DEFAULT = ThresholdCalibration()


class Study:
    """Every recorded judge has one, so that a gate can give it labels even if it has none of its own."""

    def __init__(
        self,
        runtime: Runtime,
        studio: Studio,
        judge: DecisionEvaluator[Any],
        labels: Any,
        calibration: ThresholdCalibration | None,
    ) -> None:
        if calibration is not None and not isinstance(calibration, ThresholdCalibration):
            raise InvalidUse(f"calibration= takes a ThresholdCalibration, not {calibration!r}.")
        self._runtime, self._studio, self._judge = runtime, studio, judge
        self._calibration = calibration or _DEFAULT
        self.target = self._calibration.target_agreement
        self._dataset = None if labels is None else self._load(labels)
        self.path: Path | None = None
        """The thresholds file."""
        self.labels_name: str | None = None
        if self._dataset is not None:
            file, stem = self._named_after(self._dataset)
            self.path = file.parent / "thresholds" / f"{stem}.json"
            self.labels_name = runtime.relative(file) if self._dataset.path else self._dataset.name
            self._recorder = self._recorder_of(self._dataset)
        judge._study = self

    def is_like(self, other: Study) -> bool:
        """Whether the two may share a thresholds file."""
        mine, theirs = self._judge, other._judge
        if self._runtime.settings.calibrate:
            same_rows = self._dataset == other._dataset
            return same_rows and (mine.version, self._calibration.settings) == (
                theirs.version,
                other._calibration.settings,
            )
        return (mine._subject.model, mine._subject.fingerprint) == (theirs._subject.model, theirs._subject.fingerprint)

    def prepare(self) -> DecisionEvaluator[Any]:
        """Do what the run's options ask, and give the judge under its committed thresholds."""
        runtime, settings, dataset = self._runtime, self._runtime.settings, self._dataset
        if dataset is None or self.path is None:
            return self._judge
        from ..calibration import thresholds_file

        for conflict in dataset.conflicts()[:10]:
            runtime.note(conflict)
        if settings.label_queue:
            self._keep_out_of_queue(dataset)
        if settings.mode != "replay" or settings.prune:
            runtime.once(
                f"rows {self.path} {self._judge.version} {dataset.version}", lambda: self._judge_every_row(dataset)
            )
        if settings.calibrate:
            thresholds_file.load(self.path)  # A file that cannot be read is not overwritten.
            runtime.once(f"fit {self.path}", lambda: self._calibrate(dataset))
        committed = thresholds_file.load(self.path)
        if committed is None and (other := thresholds_file.fitted_alike(self.path, self._judge, dataset)):
            runtime.note(
                f"{self._judge.name} is not calibrated, but {shown_path(other)} was fitted on the same questions and "
                "labels. If the judge was renamed, run `pytest --evalr-calibrate`."
            )
        return self._judge if committed is None else self._calibrated(committed, self.path, dataset)

    def rows(self, labels: Any) -> tuple[Source, Dataset[Any, Any]]:
        if labels is not None:
            dataset = self._load(labels)
            return self._recorder_of(dataset), dataset
        if self._dataset is None:
            raise InvalidUse(f"{self._judge.name} has no labels. Give labels= to decision_judge or to the assertion.")
        return self._recorder, self._dataset

    def gate(self, judge: Judge[Any]) -> None:
        """Apply `--evalr-min-agreement`. Its record decides the run's exit status; no test fails for it."""
        minimum = self._runtime.settings.min_agreement
        if minimum is None or self._dataset is None:
            return
        from ..assertions.agreement import agreement_gate

        def measure() -> None:
            agreement_gate(judge, None, minimum, self._calibration.min_coverage, None, None, "minimum agreement")

        self._runtime.once(f"gate {self.path} {judge.version} {self._dataset.version}", measure)

    def _load(self, labels: Any) -> Dataset[Any, Any]:
        from ..labels.dataset import Dataset

        if isinstance(labels, Dataset):
            return labels
        if not isinstance(labels, str | os.PathLike):
            raise InvalidUse(f"labels= takes a path or a Dataset, not {type(labels).__name__}.")
        path = self._runtime.config.rootpath / labels
        return Dataset.load(path, input_type=self._judge.input_type, verdict_type=self._judge.verdict_type)

    def _named_after(self, dataset: Dataset[Any, Any]) -> tuple[Path, str]:
        """The file that a dataset's cassette and thresholds lie beside, and their name."""
        name = f"{dataset.name}.{self._judge.name}"
        safe = re.sub(r"[^\w.+ -]", "_", name)[:150]
        return dataset.path or self._runtime.caller(), safe if safe == name else f"{safe}-{digest(name, 6)}"

    def _recorder_of(self, dataset: Dataset[Any, Any]) -> Recorder:
        # An output that a test has judged, and a person has then labelled, is found in that test's cassette.
        place = cassette_for(*self._named_after(dataset), self._runtime.test_folders())
        return Recorder(self._studio, lambda: place, labelled=True)

    def _keep_out_of_queue(self, dataset: Dataset[Any, Any]) -> None:
        judge = self._judge
        for example in dataset.labelled():
            with suppress(InvalidInput):
                state = without_known(self._recorder.redact(judge._state(example.input)))
                self._runtime.labelled.add((judge.name, judge._subject.key(state)))

    def _judge_every_row(self, dataset: Dataset[Any, Any]) -> None:
        from ..calibration.measure import failures, judge_rows

        rows = run(judge_rows(self._judge._through(self._recorder), dataset))
        if errors := [(row.example.place, row.error) for row in rows if row.error]:
            head = f"{len(errors):,} of {counted(len(rows), 'labelled row')} not judged by {self._judge.name}."
            # The summary gives the cause of a judgement that failed, but knows nothing of an input that was refused.
            refused = failures((place, error) for place, error in errors if not isinstance(error, NotJudged))
            self._runtime.note("\n".join([head, *refused]), fails_run=True)

    def _calibrate(self, dataset: Dataset[Any, Any]) -> None:
        from ..calibration import thresholds_file
        from ..calibration.optimizer import calibrate

        assert self.path is not None
        judge, runtime = self._judge, self._runtime
        train, held_out = (part.labelled() for part in dataset.split(self._calibration.holdout))
        if not (train and held_out):
            raise CalibrationError(
                f"Cannot calibrate {judge.name}: {counted(len(train) + len(held_out), 'labelled row')} are too few to "
                "fit on some and hold out the rest. Label 100 or more, then run "
                "`pytest --evalr-record --evalr-calibrate`."
            )
        fitted, answered = run(calibrate(self._calibration, judge._through(self._recorder), train, held_out))
        text = thresholds_file.dumps(fitted, answered, dataset)
        try:
            changed = not self.path.exists() or self.path.read_text("utf-8-sig") != text
            if changed:
                replace_file(self.path, text.encode(), scratch=self.path.with_name(f".{self.path.name}.tmp"))
        except OSError as error:
            raise BrokenFile(
                f"Cannot write {shown_path(self.path)}: {error.strerror}. Fix that and run again."
            ) from None
        runtime.wrote(self.path, text)
        assert fitted.training is not None
        by_field: Any = fitted.training.results["fields"]
        runtime.add(
            {
                "kind": "calibration",
                "judge": judge.name,
                "path": runtime.relative(self.path),
                "changed": changed,
                "fitted_rows": len(train),
                "held_out_rows": len(held_out),
                "fields": [_fitted_field(name, fit) for name, fit in by_field.items()],
            }
        )
        if (version := pinned(judge.model_name, answered)) != judge.model_name:
            runtime.note(
                f"{judge.name} was calibrated on {judge.model_name}, an alias that can move. Pin it with "
                f'model="{version}", which needs no new recording.'
            )

    def _calibrated(self, committed: Committed, path: Path, dataset: Dataset[Any, Any]) -> DecisionEvaluator[Any]:
        from ..calibration.staleness import Guarded

        judge, training = self._judge._copy(), committed.training
        stale = committed.staleness(judge, dataset)
        train, held_out = (part.labelled() for part in dataset.split(committed.holdout))
        if stale is None:
            judge = judge.calibrated(
                boolean_threshold=judge._yes_at | committed.yes_at,
                min_confidence={**judge._bars, **committed.bars},
                training=training,
            )
            applied: Any = {"boolean_threshold": judge.boolean_threshold, "min_confidence": judge.min_confidence}
            training.results.update(applied)
            judge._fitted_inputs = lambda: frozenset(train.by_input)
            relabelled = (train.version, held_out.version) != (training.train.version, training.validation.version)
            if relabelled or training.settings != self._calibration.settings:
                what = "labels" if relabelled else "calibration settings"
                self._runtime.note(
                    f"The {what} of {judge.name} have changed since its fit: `pytest --evalr-calibrate`."
                )
        # A test that went on under stale thresholds would store its verdicts as snapshots.
        option = self._runtime.config.option
        defers = not (getattr(option, "update_snapshots", False) or getattr(option, "update_new_snapshots_only", False))
        model = committed.fitted_on["model"]
        judge._guard = partial(Guarded, subject=judge._subject, path=path, model=model, stale=stale, defers=defers)
        return judge._through(judge._source)


def _fitted_field(name: str, fit: dict[str, Any]) -> FittedField:
    return {
        "name": name,
        "yes_threshold": fit["boolean_threshold"],
        "bar": fit["min_confidence"],
        "agreement_before": fit["agreement_before"],
        "agreement_after": fit["agreement_after"],
        "coverage_before": fit["coverage_before"],
        "coverage_after": fit["coverage_after"],
    }
