"""Building a judge that a session keeps labels and thresholds for."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, overload

from ..calibration.goal import CalibrationGoal
from ..common.errors import EvalrError, InvalidUse
from ..inputs.formatting import InputFormatter
from ..judges.backends import DEFAULT_MODEL
from ..judges.decision import DecisionEvaluator
from ..judges.fallback import Fallback
from ..judges.language import LanguageJudge
from ..schema.thresholds import Thresholds
from .dropped_labels import fit_left_behind
from .labels_path import project_of
from .registration import Registration

if TYPE_CHECKING:
    from opentelemetry.trace import TracerProvider
    from pydantic_ai.models import Model

    from ..calibration.threshold_calibration import ThresholdCalibration
    from ..inputs.formatting import Formatter
    from ..judges.judge import Judge
    from ..labels.dataset import Dataset, LabelPaths
    from ..schema.answers import VerdictT
    from ..schema.thresholds import PerField
    from ..schema.verdict import Evaluator
    from .session import Session

_BY_VALUE = (type, str, float, int, PurePath, InputFormatter)


class DecisionJudge:
    """The type of the `decision_judge` fixture: call it with a verdict type to get a recorded judge."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def __repr__(self) -> str:
        return "<decision_judge>"

    @overload
    def __call__(
        self,
        verdict_type: type[VerdictT],
        *,
        inputs: type[Any] | None = None,
        model: Model | str | None = None,
        labels: LabelPaths | Dataset[Any, VerdictT] | None = None,
        fallback: None = None,
        calibration: ThresholdCalibration | None = None,
        boolean_threshold: PerField | None = None,
        min_confidence: PerField | None = None,
        instructions: str | None = None,
        name: str | None = None,
        formatter: Formatter[Any] | None = None,
        tracer_provider: TracerProvider | None = None,
    ) -> DecisionEvaluator[VerdictT]: ...

    @overload
    def __call__(
        self,
        verdict_type: type[VerdictT],
        *,
        inputs: type[Any] | None = None,
        model: Model | str | None = None,
        labels: LabelPaths | Dataset[Any, VerdictT] | None = None,
        fallback: Model | str | Evaluator[Any, VerdictT],
        calibration: ThresholdCalibration | None = None,
        boolean_threshold: PerField | None = None,
        min_confidence: PerField | None = None,
        instructions: str | None = None,
        name: str | None = None,
        formatter: Formatter[Any] | None = None,
        tracer_provider: TracerProvider | None = None,
    ) -> Fallback[VerdictT]: ...

    def __call__(
        self,
        verdict_type: type[VerdictT],
        *,
        inputs: type[Any] | None = None,
        model: Any = None,
        labels: Any = None,
        fallback: Any = None,
        calibration: ThresholdCalibration | None = None,
        boolean_threshold: PerField | None = None,
        min_confidence: PerField | None = None,
        instructions: str | None = None,
        name: str | None = None,
        formatter: Formatter[Any] | None = None,
        tracer_provider: TracerProvider | None = None,
    ) -> Judge[VerdictT]:
        """A judge whose answers are recorded. The same arguments give the same judge, at no cost.

        Args:
            verdict_type: The Pydantic model whose fields are the questions.
            inputs: The type of what it reads; also the columns of a labels file.
            model: A decision model or its name; by default `--evalr-model`, else Jev.
            labels: People's labels: a path relative to the rootdir, a list with one for each person, or a `Dataset`.
            fallback: A language model, its name, or an evaluator, for what the judge is unsure of.
            calibration: What `--evalr-calibrate` must reach.
            boolean_threshold: The probability at which a field is yes, where none is committed.
            min_confidence: The bar, where none is committed; by default `evalr_min_confidence`.
            instructions: Background that the model reads with every question.
            name: Names the judge in reports, and its files beside the labels.
            formatter: Renders an input as the text to judge.
            tracer_provider: Where its spans go; the global provider by default.
        """
        __tracebackhide__ = True
        shared = (inputs, instructions, formatter, tracer_provider)
        given = (verdict_type, model, labels, fallback, calibration, boolean_threshold, min_confidence, name, *shared)
        key = tuple([None if argument is None else _identity(argument) for argument in given])
        if labels is not None:  # In a monorepo, one path means a file of each project's.
            key += (project_of(self._session.caller.file.parent, self._session.settings.root),)
        if known := self._session.judges.get(key):
            return known[0]
        with self._session.building:
            if key not in self._session.judges:
                options = dict(zip(("inputs", "instructions", "formatter", "tracer_provider"), shared, strict=True))
                try:
                    judge = self._decider(verdict_type, model, boolean_threshold, min_confidence, name, options)
                    # The arguments are kept so that no id in the key is ever reused.
                    self._session.judges[key] = (self._complete(judge, labels, calibration, fallback, options), given)
                except EvalrError as error:
                    self._session.log.fail(error)
                    raise
            return self._session.judges[key][0]

    def _decider(
        self, verdict_type: Any, model: Any, yes: PerField | None, bars: PerField | None, name: str | None, options: Any
    ) -> DecisionEvaluator[Any]:
        settings = self._session.settings
        model = (settings.model or DEFAULT_MODEL) if model is None else model
        judge = DecisionEvaluator(
            verdict_type, model=model, boolean_threshold=yes, min_confidence=bars, name=name, **options
        )
        usual = Thresholds.of(judge.fields, None, settings.min_confidence).bars
        return judge.with_thresholds(judge.thresholds.yes, {**usual, **judge.thresholds.bars})

    def _complete(
        self, judge: DecisionEvaluator[Any], labels: Any, calibration: Any, fallback: Any, options: Any
    ) -> Judge[Any]:
        """The judge, registered, under its committed thresholds, and in front of its fallback."""
        session = self._session
        if calibration is not None and not isinstance(calibration, CalibrationGoal):
            raise InvalidUse(f"calibration= takes a ThresholdCalibration, not {calibration!r}.")
        if isinstance(fallback, str) or (hasattr(fallback, "system") and not hasattr(fallback, "evaluate")):
            fallback = LanguageJudge(judge.verdict_type, model=fallback, **options)

        def with_fallback(first: Judge[Any]) -> Judge[Any]:
            return first if fallback is None else Fallback(first, fallback)

        calibration = calibration or CalibrationGoal()
        judge = judge.replace(registration=len(session.registrations))
        fit = fit_left_behind(session, judge) if labels is None else None
        session.registrations.append(Registration(calibration, fit=fit))
        if labels is None:
            return with_fallback(judge)
        from .labelled_judge import LabelledJudge

        labelled = LabelledJudge(session, judge, labels, calibration)
        try:
            judge = labelled.prepare()
        finally:
            session.describe(with_fallback(judge), labelled.labels.name)
        labelled.gate(with_fallback(judge))
        return with_fallback(judge)


def _identity(argument: Any) -> Any:
    if isinstance(argument, _BY_VALUE):
        return argument
    if isinstance(argument, list | tuple):
        return tuple(map(_identity, argument))
    if isinstance(argument, CalibrationGoal):
        return repr(argument.settings)
    return repr(argument) if isinstance(argument, Mapping) else (id(argument),)
