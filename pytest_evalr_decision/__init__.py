"""Regression-test LLM output with a recorded, calibrated decision-model judge."""

from importlib import import_module
from typing import TYPE_CHECKING

from .common.garbage import rarely_collecting
from .common.plain_imports import skip_assertion_rewriting

if TYPE_CHECKING:
    from .assertions.agreement import assert_agreement
    from .assertions.cases import Samples
    from .assertions.holds import assert_holds
    from .assertions.matchers import Matcher, at_least, at_most, contains, one_of
    from .assertions.pass_rate import PassRate, assert_pass_rate
    from .assertions.sampling import asample, sample
    from .assertions.snapshot import VerdictSnapshot
    from .assertions.verdict import assert_verdict
    from .calibration.goal import DEFAULT_GRID
    from .calibration.measure import Measurement, measure
    from .calibration.threshold_calibration import ThresholdCalibration
    from .common.errors import (
        BrokenFile,
        CalibrationError,
        EvalrError,
        HandOff,
        InvalidAnswer,
        InvalidInput,
        InvalidLabels,
        InvalidUse,
        MissingRecording,
        NotJudged,
        SecretFound,
        ServiceError,
        StaleThresholds,
        UnsupportedField,
    )
    from .inputs.formatting import Formatter, InputFormatter
    from .inputs.secrets import redact_secrets
    from .judges.backends import DEFAULT_MODEL
    from .judges.decision import Decision, DecisionEvaluator
    from .judges.fallback import Fallback
    from .judges.language import LanguageJudge
    from .labels.dataset import Dataset, Example
    from .schema.field_kinds import MAX_CHOICES
    from .schema.ready_made import Correctness, Faithfulness, Refusal
    from .schema.thresholds import DEFAULT_BOOLEAN_THRESHOLD
    from .schema.training import Training
    from .schema.verdict import Evaluator, Verdict
    from .schema.view import DecisionView, decision_view
    from .session.factory import DecisionJudge

__all__ = [
    "DEFAULT_BOOLEAN_THRESHOLD",
    "DEFAULT_GRID",
    "DEFAULT_MODEL",
    "MAX_CHOICES",
    "BrokenFile",
    "CalibrationError",
    "Correctness",
    "Dataset",
    "Decision",
    "DecisionEvaluator",
    "DecisionJudge",
    "DecisionView",
    "EvalrError",
    "Evaluator",
    "Example",
    "Faithfulness",
    "Fallback",
    "Formatter",
    "HandOff",
    "InputFormatter",
    "InvalidAnswer",
    "InvalidInput",
    "InvalidLabels",
    "InvalidUse",
    "LanguageJudge",
    "Matcher",
    "Measurement",
    "MissingRecording",
    "NotJudged",
    "PassRate",
    "Refusal",
    "Samples",
    "SecretFound",
    "ServiceError",
    "StaleThresholds",
    "ThresholdCalibration",
    "Training",
    "UnsupportedField",
    "Verdict",
    "VerdictSnapshot",
    "asample",
    "assert_agreement",
    "assert_holds",
    "assert_pass_rate",
    "assert_verdict",
    "at_least",
    "at_most",
    "contains",
    "decision_view",
    "measure",
    "one_of",
    "redact_secrets",
    "sample",
]

# Every pytest run imports this package, so each name's module is loaded only when the name is used.
_MODULES = {
    "assertions.agreement": "assert_agreement",
    "assertions.cases": "Samples",
    "assertions.holds": "assert_holds",
    "assertions.matchers": "Matcher at_least at_most contains one_of",
    "assertions.pass_rate": "PassRate assert_pass_rate",
    "assertions.sampling": "asample sample",
    "assertions.snapshot": "VerdictSnapshot",
    "assertions.verdict": "assert_verdict",
    "calibration.measure": "Measurement measure",
    "calibration.goal": "DEFAULT_GRID",
    "calibration.threshold_calibration": "ThresholdCalibration",
    "common.errors": (
        "BrokenFile CalibrationError EvalrError HandOff InvalidAnswer InvalidInput InvalidLabels "
        "InvalidUse MissingRecording NotJudged SecretFound ServiceError StaleThresholds UnsupportedField"
    ),
    "inputs.formatting": "Formatter InputFormatter",
    "inputs.secrets": "redact_secrets",
    "schema.field_kinds": "MAX_CHOICES",
    "schema.ready_made": "Correctness Faithfulness Refusal",
    "schema.thresholds": "DEFAULT_BOOLEAN_THRESHOLD",
    "schema.training": "Training",
    "schema.verdict": "Evaluator Verdict",
    "schema.view": "DecisionView decision_view",
    "judges.decision": "Decision DecisionEvaluator",
    "judges.fallback": "Fallback",
    "judges.language": "LanguageJudge",
    "judges.backends": "DEFAULT_MODEL",
    "labels.dataset": "Dataset Example",
    "session.factory": "DecisionJudge",
}

skip_assertion_rewriting()

if not TYPE_CHECKING:  # A type checker would take this to mean that any name exists.

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names.split():
                with rarely_collecting():
                    value = globals()[name] = getattr(import_module(f"{__name__}.{module}"), name)
                return value
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
