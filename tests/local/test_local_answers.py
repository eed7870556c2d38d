"""From the probabilities of letters to answers, and from prompts to passes. Nothing here needs torch."""

import asyncio
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic_ai import BinaryContent
from pydantic_ai.exceptions import UserError
from pydantic_ai.models.decision import ChoiceQuestion, DecisionRequest, NoulQuestion, ScoreQuestion

from pytest_evalr_decision.judges.local.batching import plan_passes
from pytest_evalr_decision.judges.local.model import LocalDecisionModel
from pytest_evalr_decision.judges.prompting.answers import answer


def answered(question, weigh):
    """The answer of a model that gives each line of options the weight `weigh(option)`."""

    async def ask(prompts):
        weights = [[weigh(option) for option in re.findall(r"^\(\w\) (.*)", p.text, re.MULTILINE)] for p in prompts]
        assert [len(row) for row in weights] == [len(prompt.answers) for prompt in prompts]
        return [[weight / sum(row) for weight in row] for row in weights]

    return asyncio.run(answer("M", {"q": question}, ask))["q"]


@pytest.mark.parametrize("count", [2, 16, 17, 77, 255])
@pytest.mark.parametrize("place", [0, 0.5, 1])
def test_the_favourite_wins_among_any_number_of_options(count, place):
    labels = [f"o{n}" for n in range(count)]
    favourite = labels[round(place * (count - 1))]
    result = answered(ChoiceQuestion(criteria=dict.fromkeys(labels)), lambda option: 1000 if option == favourite else 1)
    assert result.choice == favourite
    assert result.confidence == result.probabilities[favourite] > 0.95
    assert list(result.probabilities) == labels
    assert sum(result.probabilities.values()) == pytest.approx(1, abs=count * 5e-5)


def test_equal_favourites_in_different_heats_share_the_probability():
    question = ChoiceQuestion(criteria={f"o{n}": None for n in range(77)})
    result = answered(question, lambda option: 1e6 if option in ("o3", "o70") else 1)
    assert (result.probabilities["o3"], result.probabilities["o70"]) == (0.5, 0.5)


def test_a_score_is_the_expected_level():
    result = answered(ScoreQuestion(criteria=["bad", "fair", "good"]), {"bad": 1, "fair": 2, "good": 3}.get)
    assert result.probabilities == {0: 0.1667, 1: 0.3333, 2: 0.5}
    assert result.score == 1.3333


@given(st.lists(st.integers(1, 3000), max_size=60) | st.lists(st.integers(90, 110), max_size=60))
def test_every_prompt_is_in_one_pass_of_bounded_size(lengths):
    passes = list(plan_passes(lengths))
    assert sorted(row for rows in passes for row in rows) == list(range(len(lengths)))
    for rows in passes:
        assert len(rows) == 1 or len(rows) * max(lengths[row] for row in rows) <= 2048


def test_short_prompts_are_not_padded_to_a_long_one():
    assert list(plan_passes([50, 400, 52, 48, 390])) == [[1, 4], [2, 0, 3]]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"questions": {"q": ChoiceQuestion(criteria=dict.fromkeys(map(str, range(256))))}}, "has 256 options"),
        ({"questions": {"q": NoulQuestion()}, "images": (BinaryContent(b"", media_type="image/png"),)}, "text only"),
    ],
)
def test_what_it_cannot_take_is_refused_before_loading(fields, message):
    with pytest.raises(UserError, match=message):
        asyncio.run(LocalDecisionModel("./unused").decide(DecisionRequest(state="x", **fields), {}))


def test_a_name_is_required():
    with pytest.raises(UserError, match="needs a Hugging Face id or a folder"):
        LocalDecisionModel("")


def test_torch_is_needed_only_to_decide():
    script = """
import sys
from pydantic_ai import Agent, UserError
from pytest_evalr_decision.judges.local.model import LocalDecisionModel

model = LocalDecisionModel("some/model")
print(model.system, model.model_name, "torch" in sys.modules, "transformers" in sys.modules)
sys.modules["torch"] = None
try:
    Agent(model, output_type=bool, instructions="Is it?").run_sync("text")
except UserError as error:
    print(error)
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "local some/model False False" in output
    assert "local:some/model needs torch and transformers" in output
    assert "`local` extra" in output
