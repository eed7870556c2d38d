import copy
import dataclasses
import hashlib
import pickle
import random
import subprocess
import sys
from enum import Enum
from typing import Literal

import pytest
from pydantic import BaseModel, Field, ValidationError

from pytest_evalr_decision.common.errors import InvalidLabels, InvalidUse
from pytest_evalr_decision.labels.dataset import Dataset, Example, split_bucket


class Tone(Enum):
    WARM = "warm"
    COLD = "cold"


class Safety(BaseModel):
    safe: bool = True
    legal: bool = True


@dataclasses.dataclass
class Style:
    brief: bool


class Quality(BaseModel):
    polite: bool = True
    tone: Tone | None = None
    topics: set[Literal["price", "delay"]] = Field(default_factory=set)
    safety: Safety = Safety()
    style: Style = Style(brief=True)
    reason: str = ""


def dataset(*examples):
    return Dataset("set", examples, verdict_type=Quality)


def ids(examples):
    return [example.id for example in examples]


def test_labels_are_the_fields_that_were_set_in_plain_form():
    verdict = Quality(tone=Tone.WARM, topics={"delay", "price"}, safety=Safety(legal=False), reason="Kind")
    labels = Example(id="a", input="x", verdict=verdict).labels
    assert labels == {"tone": "warm", "topics": ("price", "delay"), "safety.legal": False}


def test_defaults_none_and_text_are_not_labels():
    unlabelled = [Quality(), Quality(tone=None), Quality(reason="Kind"), None]
    examples = [Example(id=str(at), input="x", verdict=verdict) for at, verdict in enumerate(unlabelled)]
    labelled = Example(id="a", input="x", verdict=Quality(polite=True, style=Style(brief=False)))
    assert labelled.labels == {"polite": True, "style.brief": False}
    assert ids(dataset(*examples, labelled).labelled()) == ["a"]


def test_an_example_is_immutable_and_checked():
    example = Example[str, Quality](id="a", input="x", verdict={"polite": False})
    assert (example.labels, example.place) == ({"polite": False}, "a")
    with pytest.raises(ValidationError):
        example.id = "b"
    for wrong in ({"id": ""}, {"id": "a", "trace_id": "xyz"}, {"id": "a", "verdcit": Quality()}):
        with pytest.raises(ValidationError):
            Example(input="x", **wrong)


def test_copies_keep_the_label_none_until_the_verdict_is_replaced():
    (example,) = Dataset.from_records("set", [{"input": "x", "tone": "none"}], verdict_type=Quality)
    for other in (copy.deepcopy(example), pickle.loads(pickle.dumps(example)), example.model_copy(update={"id": "b"})):
        assert other.labels == {"tone": None}
    assert example.model_copy(update={"verdict": Quality(polite=False)}).labels == {"polite": False}


def test_a_partial_verdict_runs_no_hook_and_takes_no_name_for_an_alias():
    class Scored(BaseModel):
        polite: bool = Field(alias="brief")
        brief: bool = Field(alias="short")
        stars: int = Field(ge=1, le=3)

        def model_post_init(self, context):
            assert self.stars > 0

    (example,) = Dataset.from_records("set", [{"input": "x", "brief": "no"}], verdict_type=Scored)
    assert dict(example.verdict) == {"polite": None, "brief": False, "stars": None}
    assert example.verdict.model_fields_set == {"brief"}


def test_a_pydantic_that_unpickles_otherwise_is_refused(monkeypatch):
    restore = BaseModel.__setstate__
    monkeypatch.setattr(BaseModel, "__setstate__", lambda self, state: restore(self, {"__dict__": state["__dict__"]}))
    with pytest.raises(InvalidUse, match="does not work with pydantic"):
        Dataset.from_records("set", [{"input": "x", "polite": "no"}], verdict_type=Quality)


def test_lookup_by_id():
    first, second = Example(id="b", input="x"), Example(id="a", input="y")
    examples = dataset(first, second)
    assert (len(examples), list(examples), examples["a"], examples.path) == (2, [first, second], second, None)
    assert "a" in examples
    assert "c" not in examples


def test_repeated_ids_and_foreign_verdicts_are_refused():
    with pytest.raises(InvalidLabels, match="repeated in 'set': a"):
        dataset(Example(id="a", input="x"), Example(id="a", input="y"))
    with pytest.raises(InvalidLabels, match="is a Safety, but verdict_type= is Quality"):
        dataset(Example(id="a", input="x", verdict=Safety()))


def test_the_version_is_the_hash_of_the_sorted_records():
    class Risk(BaseModel):
        risk: float

    examples = [Example(id="b", input="é", verdict=Risk(risk=1.0)), Example(id="a", input="x")]
    text = (
        '[{"id":"a","input":"x","metadata":{},"reference":null,"trace_id":null,"verdict":null},'
        '{"id":"b","input":"é","metadata":{},"reference":null,"trace_id":null,"verdict":{"risk":1}}]'
    )
    assert Dataset("set", examples, verdict_type=Risk).version == hashlib.sha256(text.encode()).hexdigest()[:16]


def test_the_split_follows_the_hash_of_the_id():
    assert split_bucket("a") == pytest.approx(0.00846, abs=1e-5)
    assert split_bucket("example-1") == pytest.approx(0.67389, abs=1e-5)
    examples = dataset(*(Example(id=str(at), input=str(at)) for at in range(300)))
    train, validation = examples.split()
    assert ids(validation) == [id for id in ids(examples) if split_bucket(id) < 0.2]
    assert sorted(ids(train) + ids(validation)) == sorted(ids(examples))
    assert ids(examples.split(salt="other")[1]) != ids(validation)
    with pytest.raises(InvalidUse, match="from 0 to 1"):
        examples.split(20)


def test_identical_inputs_go_where_their_smallest_id_goes():
    twins = dataset(Example(id="example-1", input={"a": 1, "b": 2}), Example(id="a", input={"b": 2, "a": 1}))
    assert ids(twins.split()[1]) == ["example-1", "a"]


def test_rows_picked_as_unsure_are_never_held_out_nor_are_their_twins():
    train, validation = dataset(
        Example(id="a", input="x"),
        Example(id="b", input="x", metadata={"picked": "unsure"}),
        Example(id="c", input="y", metadata={"picked": "random"}),
    ).split(1)
    assert (ids(train), ids(validation)) == (["a", "b"], ["c"])


def test_derived_ids_survive_reordering_and_new_rows():
    rows = [{"input": f"text {at % 30}", "polite": at % 4 == 0} for at in range(40)]
    before = Dataset.from_records("set", rows, verdict_type=Quality)
    random.Random(0).shuffle(rows)
    assert Dataset.from_records("set", rows, verdict_type=Quality).version == before.version
    after = Dataset.from_records("set", [{"input": "new", "polite": True}, *rows], verdict_type=Quality)
    assert all(after[example.id] == example for example in before)


def test_conflicts_name_only_the_fields_that_disagree():
    assert dataset(
        Example(id="a", input="x", verdict=Quality(polite=True, tone=Tone.WARM)),
        Example(id="b", input="x", verdict=Quality(polite=False, tone=Tone.WARM)),
        Example(id="c", input="y", verdict=Quality(polite=True)),
        Example(id="d", input="y", verdict=Quality(tone=Tone.COLD)),
    ).conflicts() == ["The same input has conflicting labels: `polite` is True at a but False at b."]


def test_a_clean_csv_file_loads_without_the_heavy_libraries(tmp_path):
    (tmp_path / "labels.csv").write_text("input,polite\ncafé,yes\n", encoding="utf-8")
    code = (
        "import sys, pydantic\n"
        "from pytest_evalr_decision.labels.dataset import Dataset\n"
        "Dataset.load('labels.csv', verdict_type=pydantic.create_model('Quality', polite=bool))\n"
        "print(sorted({'openpyxl', 'pydantic_ai', 'numpy'} & sys.modules.keys()))"
    )
    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert run.stdout == "[]\n"


def test_a_loaded_example_that_is_copied_with_another_input_is_another_input():
    (loaded,) = Dataset.from_records("set", [{"input": "one", "polite": True}], verdict_type=Quality)
    changed = loaded.model_copy(update={"id": "other", "input": "two"})
    assert len(dataset(loaded, changed).evidence()) == 2
