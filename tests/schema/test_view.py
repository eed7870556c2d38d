import enum
from datetime import date
from typing import Annotated, Literal

import pytest
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, create_model, field_validator, model_validator
from pydantic_ai import Rubric, UseEnumMemberDocstrings
from support.scripted import Scripted

from pytest_evalr_decision import MAX_CHOICES, DecisionEvaluator, InvalidAnswer, UnsupportedField, decision_view


class Tone(enum.Enum):
    warm = "warm"
    curt = "curt"


def judged(verdict_type, text="text", **options):
    return DecisionEvaluator(verdict_type, model=Scripted(), **options)(text)


@pytest.mark.parametrize(
    ("annotation", "in_view"),
    [
        (bool, bool),
        (Tone, Tone),
        (Literal["a", "b"], Literal["a", "b"]),
        (Annotated[int, Field(ge=1, le=5)], Literal[1, 2, 3, 4, 5]),
        (Annotated[int, Field(gt=0, lt=4)], Literal[1, 2, 3]),
        (Annotated[int, Field(ge=1, le=30, multiple_of=10)], Literal[10, 20, 30]),
        (Annotated[int, Field(ge=1, le=2)] | None, Literal[1, 2] | None),
        (Annotated[int, Field(ge=1, le=MAX_CHOICES)], Literal[tuple(range(1, 256))]),
        (Annotated[float, Field(ge=0, le=10)], float),
    ],
)
def test_what_the_view_keeps(annotation, in_view):
    verdict_type = create_model("Review", __doc__="Grade it.", field=(annotation, Field(description="How?")))
    view = decision_view(verdict_type)
    assert (view.decided, view.left_out) == (("field",), ())
    assert (view.model.__name__, view.model.__doc__) == ("ReviewDecision", "Grade it.")
    assert (view.model.model_fields["field"].annotation, view.model.model_fields["field"].description) == (
        in_view,
        "How?",
    )
    assert isinstance(judged(verdict_type).value, verdict_type)


@pytest.mark.parametrize(
    "annotation",
    [
        str,
        int,
        date,
        bool | None,
        Literal["only"],
        Literal[tuple(range(256))],
        Annotated[int, Field(ge=0, le=255)],
        Annotated[int, Field(ge=0, le=10**30)],
        Annotated[int, Field(ge=1, le=255)] | None,
        Annotated[float, Field(ge=1, le=5)],
        Annotated[float, Field(ge=0, lt=1)],
        Annotated[float, Field(gt=0, le=1)],
        Annotated[float, Field(ge=0, le=1)] | None,
        Rubric(["a", "b"]) | None,
        list[str],
        list[Literal[1, 2]],
        Annotated[list[Tone], Field(max_length=1)],
        dict[str, bool],
        create_model("Inner", flag=(bool, ...)) | None,
    ],
)
def test_what_the_view_leaves_out(annotation):
    with pytest.raises(UnsupportedField, match=r"`field`.*default.*language model"):
        decision_view(create_model("Required", ok=(bool, ...), field=(annotation, ...)))
    defaulted = create_model("Defaulted", ok=(bool, ...), field=(annotation, None))
    assert (decision_view(defaulted).decided, decision_view(defaulted).left_out) == (("ok",), ("field",))
    assert judged(defaulted).value.field is None


def test_nested_models_keep_what_can_be_filled():
    class Inner(BaseModel):
        stars: int = Field(ge=1, le=3)
        note: str = "unset"

    class Unfillable(BaseModel):
        flag: bool
        note: str

    class Outer(BaseModel):
        inner: Inner
        other: Unfillable = Unfillable(flag=False, note="default")
        again: "Outer | None" = None

    assert decision_view(Outer).decided == ("inner.stars",)
    assert judged(Outer, "inner.stars=2:0.9").value == Outer(inner=Inner(stars=2))


def test_a_type_with_nothing_to_ask_is_refused():
    with pytest.raises(UnsupportedField, match="no field that the judge can be asked"):
        DecisionEvaluator(create_model("Words", text=(str, "")))
    with pytest.raises(UnsupportedField, match="Pydantic model class"):
        DecisionEvaluator(bool)


def test_nesting_has_a_limit():
    nested = create_model("Leaf", flag=(bool, ...))
    for depth in range(17):
        nested = create_model(f"Level{depth}", inner=(nested, ...))
    with pytest.raises(UnsupportedField, match="more than 16"):
        decision_view(nested)


def test_aliases_and_strict_types_use_python_names():
    class Aliased(BaseModel):
        model_config = ConfigDict(strict=True, alias_generator=str.upper, extra="forbid")
        is_polite: bool = Field(alias="isPolite")
        tone: Tone
        tones: set[Tone]

    verdict = judged(Aliased, "is_polite=0.1 tone=curt:0.8 tones.curt=0")
    assert (verdict.value.is_polite, verdict.value.tone, verdict.value.tones) == (False, Tone.curt, {Tone.warm})
    assert verdict.confidence == {"is_polite": 0.9, "tone": 0.8, "tones": 0.95}


def test_validators_run_once_on_the_finished_verdict():
    calls = []

    def seen(value):
        calls.append(value)
        return value

    class Checked(BaseModel):
        flag: Annotated[bool, AfterValidator(seen)]
        tones: list[Annotated[Tone, AfterValidator(seen)]]
        _also = field_validator("flag")(seen)

    judged(Checked, "tones.curt=0")
    assert calls == [True, True, Tone.warm]


def test_a_validator_that_rejects_costs_one_request():
    class Never(BaseModel):
        flag: bool

        @model_validator(mode="after")
        def refuse(self):
            raise ValueError("not allowed")

    model = Scripted()
    with pytest.raises(InvalidAnswer, match="not allowed"):
        DecisionEvaluator(Never, model=model)("text")
    assert len(model.requests) == 1


def test_confidence_is_of_the_value_that_a_validator_put_in():
    class Flipped(BaseModel):
        flag: Annotated[bool, AfterValidator(lambda flag: not flag)]

    verdict = judged(Flipped, "flag=0.9")
    assert (verdict.value.flag, verdict.confidence) == (False, {"flag": 0.1})


def test_a_rubric_is_as_sure_as_its_level_is_likely():
    graded = create_model("Graded", level=(Rubric(["low", "middle", "high"]), ...))
    verdict = judged(graded, "level=0:0.45,1:0,2:0.55", min_confidence=0.5)
    assert (verdict.value.level, verdict.confidence, verdict.unsure) == (1, {"level": 0}, ("level",))


class Unmarked(UseEnumMemberDocstrings, enum.IntEnum):
    low = 0
    """Low."""
    high = 1
    """High."""


def test_described_levels_are_scored_without_a_deprecation_warning():
    model = Scripted()
    verdict = DecisionEvaluator(create_model("Graded", level=(Unmarked, ...)), model=model)("level=1:0.9")
    assert (verdict.value.level, model.requests[0]["questions"]["level"]["type"]) == (Unmarked.high, "score")


def test_picking_none_counts_towards_the_default():
    verdict = judged(create_model("Plan", plan=(Literal["free", "pro"] | None, "free")), "plan=none:0.5,free:0.4")
    assert (verdict.value.plan, verdict.probabilities) == ("free", {"plan": {"free": 0.9, "pro": 0.1}})
