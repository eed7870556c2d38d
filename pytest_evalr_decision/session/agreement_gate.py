"""An agreement gate on a judge's own labels, or on others."""

from typing import Any

from ..calibration.goal import CalibrationGoal
from ..common.errors import InvalidUse
from ..common.garbage import rarely_collecting
from ..gates.agreement import AgreementResult, Requirements, measure_agreement
from ..gates.gate import Gate
from ..judges.judge import Judge
from ..labels.dataset import Dataset
from ..schema.thresholds import PerField
from .label_files import load_labels
from .registration import Registration
from .session import Session


@rarely_collecting()
def run_agreement_gate(
    session: Session | None,
    gate: Gate,
    labels: Any,
    at_least: PerField | None,
    min_coverage: float,
    max_missed: float | None,
    min_kappa: float | None = None,
    *,
    keep_checks: bool = False,
) -> AgreementResult:
    """Fill in the gate, and log how each row compares with its labels."""
    judge, training = gate.judge, gate.judge.first.training
    session = session if session and session.records(judge) else None
    own = Registration() if session is None or judge.registration is None else session.registrations[judge.registration]
    if labels is None and own.labels is None:
        raise InvalidUse(f"{judge.name} has no labels. Give labels= to decision_judge or to the assertion.")
    source = None
    if session is not None:
        found = own.labels if labels is None and own.labels else load_labels(session, judge.first, labels)
        dataset, source = found.dataset, session.source_for(judge, found)
    elif isinstance(labels, Dataset):
        dataset = labels
    else:
        dataset = Dataset.load(labels, input_type=judge.input_type, verdict_type=judge.verdict_type)
    fitted_to = own.calibration.settings if own.calibration else training.settings if training else {}
    target: Any = fitted_to.get("target_agreement", CalibrationGoal().target_agreement)

    detailed = session is not None and session.settings.detailed
    required = Requirements(target, at_least, min_coverage, max_missed, min_kappa)
    result = measure_agreement(gate, dataset, required, source, own.sealed, detailed=detailed or keep_checks)
    if session is not None and detailed:
        for row, checks in result.listed:
            assert row.verdict is not None
            session.log.add_checks(row.verdict, checks, "label", row.example.place)
    return result


def run_minimum_agreement_gate(session: Session, judge: Judge[Any], minimum: float, goal: CalibrationGoal) -> None:
    """The run's own gate, which belongs to no test."""
    gate = Gate(judge, "minimum agreement")
    result = run_agreement_gate(session, gate, None, minimum, goal.min_coverage, goal.max_missed)
    session.log.records.append(gate.close(result.headline))
