import asyncio
from typing import Literal

import pytest
from pydantic import BaseModel, Field
from pydantic_ai.models.decision import UnsureRoute
from support.scripted import Scripted
from support.standin import from_marks

from pytest_evalr_decision import (
    DEFAULT_GRID,
    CalibrationError,
    Dataset,
    DecisionEvaluator,
    Example,
    InvalidUse,
    ThresholdCalibration,
    assert_agreement,
)


class Inner(BaseModel):
    leans: bool


class Verdicts(BaseModel):
    inner: Inner
    pick: Literal["a", "b"]
    tags: list[Literal["x", "y"]]
    risk: float = Field(ge=0, le=1)
    unlabelled: bool = True


def example(n):
    """A judge that leans to yes, and whose pick is right only when it is very sure."""
    yes, sure = n % 2 == 0, n % 5 != 0
    pick = "a" if n % 3 else "b"
    said = f"{pick}:0.97" if sure else f"{'b' if pick == 'a' else 'a'}:0.8"
    text = f"{n} inner.leans={0.99 if yes else 0.8} pick={said} tags.x={int(yes)} tags.y=0 risk={int(yes)}"
    labels = Verdicts(inner=Inner(leans=yes), pick=pick, tags=["x"] if yes else [], risk=yes)
    return Example(id=str(n), input=text, verdict=labels)


ROWS = Dataset("rows", map(example, range(150)), verdict_type=Verdicts)
TRAIN, VALIDATE = ROWS.split(0.3)


def optimize(judge, train=TRAIN, validate=VALIDATE, **settings):
    return asyncio.run(ThresholdCalibration(**settings).optimize(judge, train=train, validate=validate))


def test_each_field_gets_its_own_thresholds_from_one_request_an_example():
    model = Scripted()
    judge = DecisionEvaluator(Verdicts, model=model, min_confidence=0.7)
    fitted = optimize(judge, target_agreement=0.95)
    assert len(model.requests) == 150
    assert 0.8 < fitted.boolean_threshold["inner.leans"] <= 0.99
    assert fitted.min_confidence["inner.leans"] <= 0.2
    assert 0.8 < fitted.min_confidence["pick"] <= 0.97
    for name in ("tags", "unlabelled"):
        assert (fitted.boolean_threshold[name], fitted.min_confidence[name]) == (0.5, 0.7)
    training = fitted.training
    assert (judge.training, training.optimizer, training.base_version) == (None, "thresholds", judge.version)
    assert (training.train.size, training.validation.version) == (len(TRAIN), VALIDATE.version)
    assert training.score_before < training.score_after == 1
    assert training.results["coverage_after"] < training.results["coverage_before"] == 1
    assert training.settings["grid"] == list(DEFAULT_GRID)
    assert fitted.version != judge.version


def test_a_calibrated_judge_is_gated_only_on_rows_it_was_not_fitted_on():
    fitted = optimize(DecisionEvaluator(Verdicts, model=Scripted(), min_confidence=0.7))
    assert assert_agreement(fitted, ROWS).agreement.n == len(VALIDATE)
    with pytest.raises(InvalidUse, match="each was fitted on"):
        assert_agreement(fitted, TRAIN)


def test_what_the_model_hands_off_is_left_out_of_the_fit():
    def sometimes(state, name, question):
        if state.startswith("1"):
            raise UnsureRoute("scripted-1", "Other", {"Other": 0.1}, 0.5)
        return from_marks(state, name, question)

    assert optimize(DecisionEvaluator(Verdicts, model=Scripted(sometimes))).training.score_after == 1


def test_an_unreachable_target_says_what_is_reachable():
    with pytest.raises(CalibrationError, match=r"pick: the best(.|\n)*target_agreement=0.\d+(.|\n)*would not help"):
        optimize(DecisionEvaluator(Verdicts, model=Scripted()), min_coverage=0.95)
    with pytest.raises(CalibrationError, match=r"More labels would help: about \d+ more"):
        optimize(DecisionEvaluator(Verdicts, model=Scripted()), TRAIN.filter(lambda each: int(each.id) < 20))


def test_sets_must_be_labelled_and_apart():
    judge = DecisionEvaluator(Verdicts, model=Scripted())
    with pytest.raises(ValueError, match="overlap"):
        optimize(judge, ROWS)
    with pytest.raises(ValueError, match="needs labelled examples"):
        optimize(judge, validate=ROWS.filter(lambda each: False))


@pytest.mark.parametrize(
    "settings",
    [
        {"target_agreement": 1.1},
        {"grid": [0.0]},
        {"grid": []},
        {"holdout": 1},
        {"assurance": 1},
        {"max_concurrency": 0},
    ],
)
def test_bad_settings(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        ThresholdCalibration(**settings)
