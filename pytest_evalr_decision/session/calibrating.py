"""`--evalr-calibrate` for one judge: fit its thresholds, write their file, and log what changed."""

import re
from typing import Any

from ..calibration import thresholds_file
from ..calibration.goal import CalibrationGoal
from ..calibration.optimizer import calibrate
from ..common.errors import BrokenFile, CalibrationError
from ..common.files import replace_file, shown_path
from ..common.records import FittedField
from ..common.text import counted
from ..judges.backends import pinned
from ..judges.decision import DecisionEvaluator
from ..judges.judge import run_blocking
from ..stats.metrics import FieldMetrics
from .registration import Labels
from .session import Session


def calibrate_and_write(session: Session, judge: DecisionEvaluator[Any], labels: Labels, goal: CalibrationGoal) -> None:
    path = labels.thresholds
    train, held_out = (part.labelled() for part in labels.dataset.split(goal.holdout))
    if goal.holdout and not (train and held_out):
        raise CalibrationError(
            f"Cannot calibrate {judge.name}: {counted(len(train) + len(held_out), 'labelled row')} are too few to "
            "fit on some and hold out the rest. Label 200 or more, then run "
            "`pytest --evalr-record --evalr-calibrate`."
        )
    source = session.source_for(judge, labels)
    fitted, answered, figures, fitted_rows = run_blocking(
        calibrate(goal, judge, train, held_out, blocking=True, source=source)
    )
    text = thresholds_file.dumps(fitted, answered, labels.dataset)
    try:
        changed = not path.exists() or path.read_text("utf-8-sig") != text
        if changed:
            replace_file(path, text.encode(), scratch=path.with_name(f".{path.name}.tmp"))
    except OSError as error:
        raise BrokenFile(f"Cannot write {shown_path(path)}: {error.strerror}. Fix that and run again.") from None
    if session.worker.remote:
        session.worker.written[session.relative(path)] = text
    assert fitted.training is not None
    by_field: Any = fitted.training.results["fields"]
    session.log.add(
        {
            "kind": "calibration",
            "judge": judge.name,
            "path": session.relative(path),
            "changed": changed,
            "fitted_rows": fitted_rows,
            "held_out_rows": len(held_out.evidence()),
            "fields": [_fitted_field(figures.fields[name], fit) for name, fit in by_field.items()],
        }
    )
    if unsure := len(train) - len(train.fair_sample()):
        session.log.note(
            f"The fit of {judge.name} leaves out {counted(unsure, 'row')} that the label queue picked as unsure, "
            "since such rows are no fair sample."
        )
    # Some services answer under a name that cannot be asked for, such as that of the model's file.
    version, family = pinned(judge.model_name, answered), re.sub(r"-(latest|preview)$", "", judge.model_name)
    if re.fullmatch(rf"{re.escape(family)}[-@][\d.-]+", version):
        session.log.note(
            f"{judge.name} was calibrated on {judge.model_name}, an alias that can move. Pin it with "
            f'model="{version}", which needs no new recording.'
        )


def _fitted_field(metrics: FieldMetrics, fit: dict[str, Any]) -> FittedField:
    return {
        "name": metrics.field,
        "yes_threshold": fit["boolean_threshold"],
        "bar": fit["min_confidence"],
        "agreement_before": fit["agreement_before"],
        "agreement_after": fit["agreement_after"],
        "coverage_before": fit["coverage_before"],
        "coverage_after": fit["coverage_after"],
        "missed": [[label, *counts] for label, counts in metrics.missed.items()],
    }
