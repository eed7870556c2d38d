import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field, computed_field
from pydantic_ai.messages import ModelMessage, ModelRequest, UserPromptPart

from pytest_evalr_decision import InputFormatter, InvalidInput
from pytest_evalr_decision.inputs.formatting import estimate_tokens, render


class Thread(BaseModel):
    title: str = Field(description="What it is about", alias="Title")
    turns: list[str] = []
    meta: dict[str, object] = {}
    hidden: str = Field("secret", exclude=True)

    @computed_field
    def size(self) -> int:
        return len(self.turns)


def rendered(input, **options):
    return render(input, None, InputFormatter(**options)).state


def test_each_field_is_a_heading_over_its_value():
    text = rendered(Thread(Title="Café", turns=["a", "b"], meta={"é": None}))
    assert text == '## title: What it is about\nCafé\n\n## turns\na\nb\n\n## meta\n{"é": null}\n\n## size\n2'


def test_strings_and_mappings():
    assert rendered("  as it is\n") == "  as it is\n"
    assert rendered({"request": "Hi", "reply": ""}) == "## request\nHi\n\n## reply\n"


def test_sets_render_the_same_in_every_process():
    program = (
        "from pydantic import BaseModel; from pytest_evalr_decision import InputFormatter\n"
        "class Tagged(BaseModel): tags: set[str]; deep: dict[str, list[frozenset[str]]]\n"
        "print(InputFormatter()(Tagged(tags=set('abcdefgh'), deep={'k': [frozenset('abcdefgh')]})))"
    )
    runs = [
        subprocess.check_output([sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    ]
    assert runs[0] == runs[1]


def test_messages_inside_a_model_lose_their_timestamps():
    class Run(BaseModel):
        messages: list[ModelMessage]

    assert rendered(Run(messages=[ModelRequest(parts=[UserPromptPart("Hi")])])) == "## messages\nuser: Hi"


@pytest.mark.parametrize("empty", ["", " \n", None, [], {}, {"reply": " ", "more": []}])
def test_an_empty_input_is_refused(empty):
    with pytest.raises(InvalidInput, match="empty"):
        rendered(empty)


def test_other_bad_inputs_name_their_cause():
    looped = {}
    looped["self"] = looped
    for input, cause in [(3, "not int"), (["a"], "batch"), ("\ud800", "surrogate"), (looped, "64 levels")]:
        with pytest.raises(InvalidInput, match=cause):
            rendered(input)
    with pytest.raises(InvalidInput, match="formatter="):
        rendered({"thing": object()})
    with pytest.raises(InvalidInput, match="reads Thread"):
        render("text", Thread, InputFormatter())


def test_long_input_is_refused_with_its_size_and_the_limit():
    assert rendered("x" * 90_000)
    with pytest.raises(InvalidInput, match=r"30,001 tokens.*30,000.*shorten=True"):
        rendered("x" * 90_001)


def test_shortening_cuts_the_largest_field_and_spares_the_rest():
    text = rendered({"turns": ["one", "two", "three"], "log": f"start{'x' * 9000}end"}, max_tokens=100, shorten=True)
    assert text.startswith("## turns\none\ntwo\nthree\n\n## log\nstartx")
    assert "x[... shortened ...]x" in text
    assert text.endswith("xend")


def test_a_long_list_keeps_its_first_and_latest_items():
    lines = rendered({"turns": [f"turn {n}" for n in range(1000)]}, max_tokens=40, shorten=True).split("\n")
    assert lines[1:3] == ["turn 0", f"[... {1000 - (len(lines) - 2)} earlier items omitted ...]"]
    assert lines[-2:] == ["turn 998", "turn 999"]


@given(st.dictionaries(st.sampled_from("abc"), st.text() | st.lists(st.text()), min_size=1), st.integers(40, 80))
def test_shortened_text_is_within_budget(fields, budget):
    assert estimate_tokens(InputFormatter(max_tokens=budget, shorten=True)(fields)) <= budget
