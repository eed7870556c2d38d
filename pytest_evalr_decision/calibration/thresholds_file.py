"""The committed thresholds of one judge, and what they were fitted on."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..common.errors import BrokenFile, InvalidInput
from ..common.files import shown_path
from ..common.text import compact_json, digest
from ..inputs.formatting import InputFormatter
from ..judges.backends import pinned
from ..judges.decision import DecisionEvaluator
from ..labels.dataset import Dataset
from ..schema.thresholds import FOLDS
from ..schema.training import Training
from .goal import DEFAULT_GRID, DEFAULT_MAX_MISSED, CalibrationGoal

FORMAT = 2
MAX_BYTES = 10 * 1024**2

_SAMPLES = 4
_FIGURES = ("agreement", "coverage")


@dataclass(frozen=True)
class Committed:
    """A thresholds file, read."""

    judge: str
    training: Training
    yes_at: dict[str, float]
    bars: dict[str, float]
    holdout: float
    fitted_on: dict[str, Any]

    def was_fitted_on(self, dataset: Dataset[Any, Any]) -> bool:
        train, held_out = (part.labelled() for part in dataset.split(self.holdout))
        return (train.version, held_out.version) == (self.training.train.version, self.training.validation.version)

    def shares_rows_with(self, dataset: Dataset[Any, Any]) -> bool:
        return any(f"{digest(key, 10)}:" in self.fitted_on["samples"] for key in dataset.by_input)

    def has_settings(self, goal: CalibrationGoal) -> bool:
        """Whether it was fitted to this goal. Format 1 knew no `max_missed`, and its default holdout was 0.3."""
        fitted = self.training.settings
        if "max_missed" in fitted:
            return fitted == goal.settings
        asked = goal.settings | {"holdout": goal.holdout or 0.3}
        return any(fitted | {"max_missed": cap} == asked for cap in (None, DEFAULT_MAX_MISSED))

    def staleness(self, judge: DecisionEvaluator[Any], dataset: Dataset[Any, Any]) -> str | None:
        """What has changed about the judge since the fit, as far as can be told without an answer."""
        fitted, model = self.fitted_on, judge.questionnaire.identity
        if fitted["questions"] != judge.questionnaire.fingerprint:
            return "the questions or instructions have changed"
        moving = re.search(r"(latest|preview)( \(|$)", model) and pinned(model, "-") == pinned(fitted["model"], "-")
        if not moving and model not in (fitted["model"], fitted["asked_as"]):
            return f"the model has changed from {fitted['model']} to {model}"
        samples = dict(sample.split(":") for sample in fitted["samples"].split())
        rendered = _samples(judge, dataset, samples)
        if fitted["rendering"] != _rendering(judge) or any(
            samples.get(key, now) != now for key, now in rendered.items()
        ):
            return "the inputs are rendered differently"
        return None


def dumps(judge: DecisionEvaluator[Any], answered: str | None, dataset: Dataset[Any, Any]) -> str:
    """The file for a calibrated judge."""
    assert judge.training is not None
    training = judge.training.model_dump()
    fields = {
        name: {key: fit[key] for key in ("boolean_threshold", "min_confidence") if fit[key] is not None}
        | {figure: [_rounded(fit[f"{figure}_before"]), _rounded(fit[f"{figure}_after"])] for figure in _FIGURES}
        for name, fit in training["results"]["fields"].items()
    }
    sections = {
        "fields": fields,
        "folds": {name: fit["folds"] for name, fit in training["results"]["fields"].items() if "folds" in fit},
        "settings": {name: value for name, value in training["settings"].items() if value != list(DEFAULT_GRID)},
        "fitted_on": {
            "model": pinned(judge.questionnaire.identity, answered),
            "asked_as": judge.questionnaire.identity,
            "questions": judge.questionnaire.fingerprint,
            "rendering": _rendering(judge),
            "samples": " ".join(f"{key}:{state}" for key, state in _samples(judge, dataset, None).items()),
            "base_version": training["base_version"],
            "train": training["train"],
            "validation": training["validation"],
        },
    }
    # One line for each field and each fact, so that a diff shows just what moved.
    blocks = [
        f'  "{title}": {{\n' + ",\n".join(f"    {_json(k)}: {_json(v)}" for k, v in section.items()) + "\n  }"
        for title, section in sections.items()
        if section
    ]
    return ",\n".join([f'{{\n  "format": {FORMAT}', f'  "judge": {_json(judge.name)}', *blocks]) + "\n}\n"


def load(path: Path) -> Committed | None:
    """The file's content, or `None` if there is no file.

    Raises:
        BrokenFile: It is damaged, or of a newer format.
    """
    name = shown_path(path)
    try:
        with path.open("rb") as file:
            data = json.loads(file.read(MAX_BYTES))
        if data["format"] not in (1, FORMAT):
            raise BrokenFile(f"{name} has format {data['format']}, newer than {FORMAT}. Upgrade pytest-evalr-decision.")
        return _committed(data)
    except FileNotFoundError:
        return None
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise BrokenFile(
            f"The thresholds file {name} is damaged, cut short or has merge conflict markers. Delete it and run "
            "`pytest --evalr-calibrate`, which asks the model for nothing."
        ) from None


def _committed(data: dict[str, Any]) -> Committed:
    fields, fitted_on = data["fields"], data["fitted_on"]
    yes_at = {name: fit["boolean_threshold"] for name, fit in fields.items() if "boolean_threshold" in fit}
    bars = {name: fit["min_confidence"] for name, fit in fields.items() if "min_confidence" in fit}
    holdout, folds = CalibrationGoal(**data["settings"]).holdout, data.get("folds", {})
    folds = {name: each for name, each in folds.items() if name in fields}
    pairs = [pair for each in folds.values() for pair in each]
    facts = [fitted_on[name] for name in ("model", "asked_as", "questions", "rendering", "samples")]
    if not (
        all(0 < number < 1 for number in [*yes_at.values(), *(yes for yes, _ in pairs if yes is not None)])
        and all(0 <= bar <= 1 for bar in [*bars.values(), *(bar or 0 for _, bar in pairs)])
        and all(
            len(each) == FOLDS and (yes is not None) == (name in yes_at)
            for name, each in folds.items()
            for yes, _ in each
        )
        and (holdout or bars.keys() <= folds.keys())
        and all(isinstance(fact, str) for fact in facts)
        and re.fullmatch(r"(\w+:\w+ ?)*", fitted_on["samples"])
    ):
        raise ValueError
    by_field = {
        name: {"boolean_threshold": yes_at.get(name), "min_confidence": bars.get(name)}
        | {f"{f}_{when}": value for f in _FIGURES for when, value in zip(("before", "after"), fit[f], strict=True)}
        | ({"folds": folds[name]} if name in folds else {})
        for name, fit in fields.items()
    }

    def mean(figure: str) -> float | None:
        known: list[float] = [value for fit in by_field.values() if (value := fit[figure]) is not None]
        return sum(known) / len(known) if known else None

    results: dict[str, Any] = {"fields": by_field} | {
        name: mean(name) for name in ("coverage_before", "coverage_after")
    }
    training = Training(
        optimizer="thresholds",
        settings=data["settings"] | {"grid": data["settings"].get("grid", list(DEFAULT_GRID))},
        base_version=fitted_on["base_version"],
        train=fitted_on["train"],
        validation=fitted_on["validation"],
        score_before=mean("agreement_before"),
        score_after=mean("agreement_after"),
        results=results,
    )
    return Committed(str(data["judge"]), training, yes_at, bars, holdout, fitted_on)


def _rendering(judge: DecisionEvaluator[Any]) -> str:
    return digest(compact_json(judge.rendering))


def _samples(judge: DecisionEvaluator[Any], dataset: Dataset[Any, Any], wanted: Iterable[str] | None) -> dict[str, str]:
    """How some labelled inputs are rendered, by their hashes. It shows a change inside a formatter or a serializer."""

    def rendered(key: str) -> str:
        try:
            return compact_json(judge.render(inputs[key]).state)
        except InvalidInput:
            return ""

    inputs = {digest(key, 10): twins[0].input for key, twins in dataset.by_input.items()}
    keys = sorted(inputs)
    samples = {
        key: digest(rendered(key), 6) for key in (keys[:_SAMPLES] if wanted is None else wanted) if key in inputs
    }
    if type(judge.formatter) is not InputFormatter:
        # A user's formatter may change for only a few rows, so all of them together are one more sample.
        samples[digest("".join(keys), 10)] = digest("".join(map(rendered, keys)), 6)
    return samples


def _rounded(figure: float | None) -> float | None:
    return None if figure is None else round(figure, 3)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
