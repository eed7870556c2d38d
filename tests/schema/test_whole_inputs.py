"""An input is judged whole, or refused with the cause and the cure."""

import asyncio
import base64
import io
from dataclasses import dataclass
from types import MappingProxyType, SimpleNamespace
from typing import Annotated, Any
from unittest.mock import AsyncMock, MagicMock

import numpy as np
import pandas as pd
import pytest
from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, RootModel, SecretStr, computed_field
from pydantic_ai import Agent, BinaryContent, ImageUrl, ModelRequest, ToolReturnPart, UserPromptPart

from pytest_evalr_decision import InputFormatter, InvalidInput
from pytest_evalr_decision.inputs.formatting import render

PNG = b"\x89PNG\r\n\x1a\n" + bytes(30)


class Turn(BaseModel):
    reply: str


class Cited(Turn):
    source: str


class Open(Turn, extra="allow"):
    pass


@dataclass
class Step:
    tool: str


@dataclass
class FailedStep(Step):
    error: str


class Run(BaseModel):
    turns: list[Turn] = []
    steps: dict[str, Step] = {}
    note: Open | None = Field(None, alias="Note")


class Holder(BaseModel):
    held: Any


def text(input, inputs=None, formatter=None):
    return render(input, inputs, formatter or InputFormatter()).text


@pytest.mark.parametrize(
    ("input", "inputs", "key"),
    [
        ({"reply": "Hi", "tool_calls": ["refund"]}, Turn, "tool_calls"),
        ({"turns": [{"reply": "Hi", "tone": "curt"}]}, Run, "turns.0.tone"),
        ({"steps": {"one": {"tool": "refund", "error": "denied"}}}, Run, "steps.one.error"),
    ],
)
def test_a_key_that_the_input_type_would_drop_is_refused(input, inputs, key):
    with pytest.raises(InvalidInput, match=rf"has no field for {key}, .*Add the field"):
        text(input, inputs)


def test_a_type_may_say_what_becomes_of_extra_keys():
    class Picky(Turn, extra="ignore"):
        pass

    assert text({"reply": "Hi", "tone": "curt"}, Open) == "## reply\nHi\n\n## tone\ncurt"
    assert text({"Note": {"reply": "Hi", "tone": "curt"}}, Run).endswith('{"reply": "Hi", "tone": "curt"}')
    assert text({"reply": "Hi", "tone": "curt"}, Picky) == "## reply\nHi"


def test_the_fields_of_a_subclass_are_judged_at_any_depth():
    assert text(Cited(reply="Hi", source="FAQ"), Turn) == "## reply\nHi\n\n## source\nFAQ"
    run = Run(turns=[Cited(reply="Hi", source="FAQ")], steps={"one": FailedStep("refund", "denied")})
    for input in (run, {"run": [run]}, Holder(held=run)):
        assert '{"reply": "Hi", "source": "FAQ"}' in text(input)
        assert '{"tool": "refund", "error": "denied"}' in text(input)


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (MagicMock(), "is a mock.*return value"),
        (MagicMock(spec=str), "is a mock"),
        (MagicMock(spec=Turn), "is a mock"),
        (AsyncMock(), "is a mock"),
        (PNG, "is binary data.*Decode it"),
        (BinaryContent(b"abc", media_type="image/png"), "is an image.*description"),
        (ImageUrl("https://shop.example/receipt.png"), "is an image"),
        (base64.b64encode(PNG).decode(), "is an image"),
        ("data:image/png;base64,AAAA", "is an image"),
        ({"type": "base64", "media_type": "image/webp", "data": "AAAA"}, "is an image"),
        ({"type": "image_url", "image_url": {"url": "https://shop.example/receipt.png"}}, "is an image"),
        ((word for word in "ab"), "is a generator.*list"),
        (io.StringIO("Hi"), "is a StringIO.*Read it first"),
        (SimpleNamespace(text="Hi"), "is a SimpleNamespace.*formatter="),
        (ValueError("Hi"), "is a ValueError"),
        (Step, "is a type"),
        ({1: "one", "1": "won"}, "has keys that are the same as text"),
        ({True: "one", "true": "won"}, "has keys that are the same as text"),
    ],
    ids=lambda each: each if type(each) is str and " " in each else "",
)
def test_what_has_no_faithful_text_is_refused_with_its_place(value, cause):
    for input, place in [({"reply": value}, "reply"), (Holder(held=[{"x": value}]), "held.0.x")]:
        with pytest.raises(InvalidInput, match=f"`{place}` {cause}"):
            text(input)


@pytest.mark.parametrize("formatter", [None, lambda input: f"{input}"])
@pytest.mark.parametrize("inputs", [None, Run])
def test_a_mock_is_refused_however_it_would_be_rendered(inputs, formatter):
    for input in (MagicMock(), MagicMock(spec=Run), MagicMock(spec=str), {"turns": MagicMock()}):
        with pytest.raises(InvalidInput, match=r"a mock|given MagicMock"):
            text(input, inputs, formatter)


def test_extra_and_computed_fields_are_checked_too():
    class Streamed(Turn):
        @computed_field
        def words(self) -> Any:
            return iter(self.reply.split())

    for input, cause in [(Open(reply="Hi", image=PNG), "`image`"), (Streamed(reply="Hi"), "`words`")]:
        with pytest.raises(InvalidInput, match=cause):
            text(input)


def test_a_field_that_is_excluded_or_has_a_serializer_is_left_to_its_author():
    class Upload(Turn):
        key: SecretStr = Field(exclude=True)
        image: Annotated[bytes, PlainSerializer(lambda data: f"{len(data)} bytes")]

    assert text(Upload(reply="Hi", key="k", image=PNG)) == "## reply\nHi\n\n## image\n38 bytes"


def test_slips_name_their_cure():
    async def bot():
        return "Hi"

    with pytest.raises(InvalidInput, match="coroutine that was never awaited"):
        text(forgotten := bot())
    forgotten.close()
    with pytest.raises(InvalidInput, match=r"`output`, or its `all_messages\(\)`"):
        text(asyncio.run(Agent("test").run("Hi")))
    with pytest.raises(InvalidInput, match="`reply` is a SimpleNamespace"):
        text("Hi", formatter=lambda input: {"reply": SimpleNamespace()})
    with pytest.raises(InvalidInput, match="is an image"):
        text("data:image/png;base64,AAAA")


def test_nothing_is_lost_from_a_conversation():
    with pytest.raises(InvalidInput, match=r"`lookup\.content\.order` is a mock"):
        text([ModelRequest([UserPromptPart("Hi"), ToolReturnPart("lookup", {"order": MagicMock()})])])


@pytest.mark.parametrize(
    ("value", "plain"),
    [
        ("café".encode(), "café"),
        ("data: none so far", "data: none so far"),
        (MappingProxyType({"a": 1}), {"a": 1}),
        ({"a": 1}.keys(), ["a"]),
        (RootModel[set[str]](set("cab")), ["a", "b", "c"]),
        ([np.int64(3), np.bool_(True), np.float32(0.1), np.float64(0.1), np.str_("a")], [3, True, 0.1, 0.1, "a"]),
        (np.array([[0.1, 2]], dtype="float32"), [[0.1, 2.0]]),
        (np.array(7), 7),
        (np.datetime64("2026-01-02T03:04:05.000000006"), "2026-01-02T03:04:05.000000006"),
        ({np.int64(1): "a"}, {1: "a"}),
        ([pd.NA, pd.NaT, pd.Timestamp("2026-01-02")], [None, None, "2026-01-02T00:00:00"]),
        (pd.Series(["a", None]), ["a", None]),
        (pd.Series({"a": 1, "b": 2}), {"a": 1, "b": 2}),
        (pd.DataFrame({"n": [1, 2], "p": [0.5, None]}), [{"n": 1, "p": 0.5}, {"n": 2, "p": None}]),
        (pd.DataFrame({"id": [7], "n": [1]}).set_index("id"), {7: {"n": 1}}),
    ],
    ids=lambda each: type(each).__name__,
)
def test_values_are_judged_as_the_plain_ones_that_they_are(value, plain):
    class Typed(BaseModel):
        model_config = ConfigDict(arbitrary_types_allowed=True)
        held: type(value)

    expected = text({"held": plain})
    assert text({"held": value}) == text(Holder(held=value)) == text(Typed(held=value)) == expected


def test_a_row_of_a_table_is_a_mapping():
    table = pd.DataFrame({"reply": ["Hi"], "stars": [3]})
    assert text(table.iloc[0]) == text({"reply": "Hi", "stars": 3})
    assert text(table[["reply"]].iloc[0], Turn) == text(Turn(reply="Hi"))
    with pytest.raises(InvalidInput, match="several rows or columns named reply"):
        text({"table": table[["reply", "reply"]]})


def test_a_mock_in_an_f_string_is_refused_but_a_reply_may_speak_of_one():
    client = MagicMock()
    with pytest.raises(InvalidInput, match="holds a mock"):
        render({"reply": f"Dear Ann, {client.complete().text}"}, None, InputFormatter())
    reply = "You see <MagicMock name='a' id='1234'> since it has no return value."
    assert render(reply, None, InputFormatter()).text == reply
