import csv
import datetime
import random
from decimal import Decimal
from enum import IntEnum
from typing import Any, Literal

import openpyxl
import pytest
from pydantic import BaseModel, Field, computed_field
from pydantic_ai import messages

from pytest_evalr_decision.common.errors import InvalidLabels
from pytest_evalr_decision.inputs.formatting import InputFormatter
from pytest_evalr_decision.labels.dataset import Dataset, Example

FORMATS = ["set.csv", "set.tsv", "set.json", "set.jsonl", "set.xlsx", "set"]
PIECES = [
    *"=+-@'\"\\,;|\t\n\r \0\x1b\x85\u2028\u2029\ufeff\uffff[{é😀",
    *["\r\n", "007", "1e3", "NA", "null", "TRUE", "none", "word", "\\u0041", "_x000D_", "x005F_", "#N/A", "[]", ""],
]
MESSAGES = [
    messages.ModelRequest([messages.SystemPromptPart("Be brief."), messages.UserPromptPart("Hi")]),
    messages.ModelResponse([messages.TextPart("Hello")]),
    messages.ModelRequest([messages.UserPromptPart("Weather?")]),
    messages.ModelResponse([messages.ThinkingPart("Hm"), messages.ToolCallPart("look", {"b": 1, "a": 2})]),
    messages.ModelRequest([messages.ToolReturnPart("look", {"sky": "blue"})]),
    messages.ModelRequest([messages.RetryFeedbackPart("Again", retry=messages.RetryInfo("model_retry"))]),
]


class Level(IntEnum):
    LOW = -1
    HIGH = 1


class Inner(BaseModel):
    safe: bool = True
    level: Level = Level.LOW


class Quality(BaseModel):
    polite: bool = True
    tone: Literal["none", "=warm", "007", "a, b"] | None = None
    risk: float = Field(0, ge=0, le=1)
    topics: list[Literal["a", "b;c"]] = []
    flags: dict[Literal["x", "y"], bool] = {}
    inner: Inner = Inner()
    reason: str = ""
    quotes: list[str] = []


class Turn(BaseModel):
    id: str
    reference: str | None
    polite: int | None
    anything: Any
    price: Decimal
    day: datetime.date
    tags: set[str]

    @computed_field
    @property
    def size(self) -> int:
        return len(self.id)


def text(rng):
    return "".join(rng.choices(PIECES, k=rng.choice([1, 1, 2, 5])))


def record(rng, id, input):
    verdict = {
        "polite": rng.random() < 0.5,
        "tone": rng.choice(["none", "none_", "=warm", "007", "a, b"]),
        "risk": rng.choice([0, 1e-7, rng.random()]),
        "topics": rng.sample(["a", "b;c"], rng.randrange(3)),
        "flags": {"x": rng.random() < 0.5},
        "inner": rng.choice([{"safe": False}, {"level": -1}]),
        "reason": text(rng),
        "quotes": [text(rng)],
    }
    return {
        "id": id,
        "input": input,
        "verdict": {name: value for name, value in verdict.items() if rng.random() < 0.4},
        "reference": rng.choice([None, None, text(rng), 7, {"a": [text(rng)]}]),
        "trace_id": rng.choice([None, None, "0" * 32]),
        "metadata": rng.choice([{}, {}, {"picked": "unsure", "note": text(rng)}]),
    }


def turn(rng):
    return {
        "id": text(rng),
        "reference": rng.choice([None, text(rng)]),
        "polite": rng.choice([None, -3, 10**20]),
        "anything": rng.choice([None, text(rng), 1.5, True, {"b": 1, "a": text(rng)}]),
        "price": "1.10",
        "day": "2024-01-02",
        "tags": [text(rng), text(rng)],
    }


def untyped(rng):
    return rng.choice([text(rng), text(rng), {"text": text(rng)}, {"conversation": {"text": text(rng)}}])


def reloaded(dataset, path):
    dataset.save(path)
    return Dataset.load(path, input_type=dataset.input_type, verdict_type=dataset.verdict_type)


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(("input_type", "make"), [(Turn, turn), (None, untyped)])
def test_whatever_is_saved_loads_back_equal(tmp_path, name, input_type, make):
    rng = random.Random(name)
    ids = dict.fromkeys(text(rng) or "unsure-0123456789abcdef" for _ in range(100))
    records = [record(rng, id, make(rng)) for id in ids]
    dataset = Dataset.from_records("set", records, input_type=input_type, verdict_type=Quality)
    loaded = reloaded(dataset, tmp_path / name)
    assert (loaded.name, loaded.version) == ("set", dataset.version)
    assert [(e.id, e.input, type(e.input), e.labels, e.verdict, e.reference, e.metadata) for e in loaded] == [
        (e.id, e.input, type(e.input), e.labels, e.verdict, e.reference, e.metadata) for e in dataset
    ]


@pytest.mark.parametrize("name", ["set.csv", "set.jsonl"])
@pytest.mark.parametrize("length", [2, 3, 6])
def test_conversations_and_mappings_are_judged_the_same_after_saving(tmp_path, name, length):
    class Run(BaseModel):
        history: list[messages.ModelMessage]

    run = MESSAGES[:length]
    for input_type, input in [(None, run), (Run, Run(history=run)), (None, {"z": "last", "a": {"y": 1, "x": 2}})]:
        examples = [Example(id="a", input=input, verdict=Quality(polite=True))]
        (loaded,) = reloaded(Dataset("set", examples, input_type=input_type, verdict_type=Quality), tmp_path / name)
        assert repr(InputFormatter()(loaded.input)) == repr(InputFormatter()(input))


def simple(*texts, description=""):
    examples = [Example(id=f"row{at}", input=text, verdict=Quality(polite=True)) for at, text in enumerate(texts)]
    return Dataset("set", examples, verdict_type=Quality, description=description)


def test_ordinary_text_is_saved_as_it_is(tmp_path):
    simple("Order 12, please", "a\\b").save(tmp_path / "set.csv")
    assert (tmp_path / "set.csv").read_bytes() == (
        b"id,input,polite,tone,risk,topics,flags,inner.safe,inner.level\n"
        b'row0,"Order 12, please",yes,,,,,,\n'
        b"row1,a\\b,yes,,,,,,\n"
    )


def test_no_cell_is_a_formula_or_too_long(tmp_path):
    dataset = simple("=1+1", "+1", "-x", "@a", "\t=1", "=😀" * 15_000)
    assert reloaded(dataset, tmp_path / "set.csv") == reloaded(dataset, tmp_path / "set.xlsx") == dataset
    with (tmp_path / "set.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert not any(cell.startswith(("=", "+", "-", "@", "\t")) for cell in cells)
    assert max(len(cell.encode("utf-16-le")) // 2 for cell in cells) <= 32_767
    sheet = openpyxl.load_workbook(tmp_path / "set.xlsx").active
    assert {cell.data_type for row in sheet for cell in row if cell.value} == {"s"}


def test_a_folder_keeps_its_revisions(tmp_path):
    old, new = simple("a"), simple("b", description="Second")
    old.save(tmp_path / "set")
    loaded = reloaded(new, tmp_path / "set")
    assert (loaded, loaded.description) == (new, "Second")
    assert Dataset.load(tmp_path / "set" / f"{old.version}.jsonl", verdict_type=Quality) == old


def test_what_would_not_load_back_is_not_written(tmp_path):
    class Lossy(BaseModel):
        text: str
        hidden: str = Field(exclude=True)

    examples = [Example(id="a", input=Lossy(text="a", hidden="b"), verdict=Quality(polite=True))]
    with pytest.raises(InvalidLabels, match="no column 'hidden'"):
        Dataset("set", examples, input_type=Lossy, verdict_type=Quality).save(tmp_path / "set.csv")
    with pytest.raises(InvalidLabels, match="extension"):
        simple("a").save(tmp_path / "set.txt")
    assert not list(tmp_path.iterdir())
