"""The `decision_judge` fixture."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, overload

from ..calibration.settings import ThresholdCalibration
from ..cassettes.recorder import Recorder, Studio
from ..common.errors import InvalidUse
from ..inputs.formatting import InputFormatter
from ..judges.decision import DecisionEvaluator
from ..judges.models import DEFAULT_MODEL
from ..schema.thresholds import by_field, takes_bar
from .study import Study

if TYPE_CHECKING:
    import os

    from opentelemetry.trace import TracerProvider
    from pydantic_ai.models import Model

    from ..common.records import JudgeRecord
    from ..inputs.formatting import Formatter
    from ..judges.base import Judge
    from ..judges.fallback import Fallback
    from ..labels.dataset import Dataset
    from ..schema.answers import VerdictT
    from ..schema.thresholds import PerField
    from ..schema.verdict import Evaluator
    from .runtime import Runtime


_BY_VALUE = (type, str, float, int, PurePath, InputFormatter)


class DecisionJudge:
    """The type of the `decision_judge` fixture: call it with a verdict type to get a recorded judge."""

    def __init__(self, runtime: Runtime) -> None:
        settings = runtime.settings
        self._runtime = runtime
        self._studio = Studio(
            runtime.store,
            runtime,
            concurrency=settings.concurrency,
            timeout=settings.timeout,
            shared=runtime.shared,
            redact_more=runtime.redact_more,
        )
        self._recorder = Recorder(self._studio, runtime.place)
        self._judges: dict[tuple[Any, ...], tuple[Judge[Any], tuple[Any, ...]]] = {}
        self._studies: dict[Any, Study] = {}
        self._lock = threading.RLock()

    def __repr__(self) -> str:
        return "<decision_judge>"

    @overload
    def __call__(
        self,
        verdict_type: type[VerdictT],
        *,
        inputs: type[Any] | None = None,
        model: Model | str | None = None,
        labels: str | os.PathLike[str] | Dataset[Any, VerdictT] | None = None,
        fallback: None = None,
        calibration: ThresholdCalibration | None = None,
        boolean_threshold: PerField | None = None,
        min_confidence: PerField | None = None,
        instructions: str | None = None,
        name: str | None = None,
        formatter: Formatter | None = None,
        tracer_provider: TracerProvider | None = None,
    ) -> DecisionEvaluator[VerdictT]: ...

    @overload
    def __call__(
        self,
        verdict_type: type[VerdictT],
        *,
        inputs: type[Any] | None = None,
        model: Model | str | None = None,
        labels: str | os.PathLike[str] | Dataset[Any, VerdictT] | None = None,
        fallback: Model | str | Evaluator[VerdictT],
        calibration: ThresholdCalibration | None = None,
        boolean_threshold: PerField | None = None,
        min_confidence: PerField | None = None,
        instructions: str | None = None,
        name: str | None = None,
        formatter: Formatter | None = None,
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
        formatter: Formatter | None = None,
        tracer_provider: TracerProvider | None = None,
    ) -> Judge[VerdictT]:
        """A judge whose answers are recorded. The same arguments give the same judge, at no cost.

        Args:
            verdict_type: The Pydantic model whose fields are the questions.
            inputs: The type of what it reads; also the columns of a labels file.
            model: A decision model or its name; by default `--evalr-model`, else Jev.
            labels: People's labels: a path relative to the rootdir, or a `Dataset`.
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
        with self._lock:
            if key not in self._judges:
                options: dict[str, Any] = {
                    "inputs": inputs,
                    "instructions": instructions,
                    "formatter": formatter,
                    "tracer_provider": tracer_provider,
                }
                judge = DecisionEvaluator(
                    verdict_type,
                    model=(self._runtime.settings.model or DEFAULT_MODEL) if model is None else model,
                    boolean_threshold=boolean_threshold,
                    name=name,
                    **options,
                )
                judge = self._with_bars(judge, min_confidence)._through(self._recorder)
                # The arguments are kept so that no id in the key is ever reused.
                self._judges[key] = (
                    self._complete(judge, labels, calibration, _second(verdict_type, fallback, options)),
                    given,
                )
            return self._judges[key][0]

    def _with_bars(self, judge: DecisionEvaluator[VerdictT], given: PerField | None) -> DecisionEvaluator[VerdictT]:
        names = [field.name for field in judge._fields if takes_bar(field)]
        bars = dict.fromkeys(names, self._runtime.settings.min_confidence) | by_field("min_confidence", given, names)
        return judge._with_thresholds(judge._yes_at, bars)

    def _complete(
        self,
        judge: DecisionEvaluator[VerdictT],
        labels: Any,
        calibration: ThresholdCalibration | None,
        second: Evaluator[VerdictT] | None,
    ) -> Judge[VerdictT]:
        study = Study(self._runtime, self._studio, judge, labels, calibration)
        if study.path is not None:
            earlier = self._studies.setdefault(study.path, study)
            if not study.is_like(earlier):
                raise InvalidUse(
                    f"Two different judges named {judge.name} have the same labels, and would share one thresholds "
                    "file. Give each its own name=."
                )
        try:
            judge = study.prepare()
        finally:
            self._runtime.add(_record(judge, study, second))
        whole: Judge[VerdictT] = judge
        if second is not None:
            from ..judges.fallback import Fallback

            whole = Fallback(judge, second)
        study.gate(whole)
        return whole


def _identity(argument: Any) -> Any:
    if isinstance(argument, _BY_VALUE):
        return argument
    if isinstance(argument, ThresholdCalibration):
        return repr(argument.settings)
    return repr(argument) if isinstance(argument, Mapping) else (id(argument),)


def _second(verdict_type: type[VerdictT], fallback: Any, options: dict[str, Any]) -> Evaluator[VerdictT] | None:
    if fallback is None:
        return None
    from ..judges.language import LanguageJudge, as_judge

    if isinstance(fallback, str) or (hasattr(fallback, "system") and not hasattr(fallback, "evaluate")):
        return LanguageJudge(verdict_type, model=fallback, **options)
    return as_judge(fallback)


def _record(judge: DecisionEvaluator[Any], study: Study, second: Evaluator[Any] | None) -> JudgeRecord:
    input_fields = getattr(judge.input_type, "model_fields", None)
    return {
        "kind": "judge",
        "judge": judge.name,
        "version": judge.version,
        "model": judge.model_name,
        "fallback": None if second is None else getattr(second, "model_name", second.name),
        "labels": study.labels_name,
        "calibrated": judge.training is not None,
        "input_fields": None if input_fields is None else list(input_fields),
        "fields": [
            {
                "name": field.name,
                "kind": field.kind,
                "question": field.question,
                "options": list(field.options),
                "yes_threshold": judge._yes_at.get(field.name),
                "bar": judge._bars.get(field.name),
            }
            for field in judge._fields
        ],
    }
