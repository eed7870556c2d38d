"""Our questions, verdicts and conversations, held to what a real pydantic-ai `Agent` makes of the same things."""

import asyncio
import json
import math
import random
from typing import Literal

import pydantic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, Field, create_model
from pydantic_ai import Agent
from pydantic_ai import messages as m
from pydantic_ai.direct import model_request
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition
from support.field_types import LEAVES, Pair
from support.scripted import Scripted
from support.standin import spread

from pytest_evalr_decision import DecisionEvaluator, InvalidInput
from pytest_evalr_decision.inputs.plain_data import plain_input
from pytest_evalr_decision.inputs.transcripts import load_conversation
from pytest_evalr_decision.schema.questions import describe_questions

# Before 2.13, pydantic does not give an agent the docstring of a plain dataclass. A judge always sends it.
AGENT_LEAVES = [leaf for leaf in LEAVES if leaf[0] is not Pair or not pydantic.VERSION.startswith("2.12.")]
WORDS = st.none() | st.sampled_from(["Is it so?", "Which one?", "Two\n\nlines."])


@st.composite
def verdict_types(draw, depth=2):
    fields = {}
    for index in range(draw(st.integers(1, 4))):
        if depth and draw(st.integers(0, 3)) == 0:
            annotation, default = draw(verdict_types(depth - 1)), ...
        else:
            annotation, default = draw(st.sampled_from(AGENT_LEAVES))
        fields[f"field{index}"] = (annotation, Field(default, description=draw(WORDS)))
    return create_model(f"Level{depth}x{draw(st.integers(0, 10**9))}", __doc__=draw(WORDS), **fields)


def seeded_answers(seed):
    def answer(state, name, question):
        chance = random.Random(f"{seed} {name}")
        if question["type"] == "noul":
            return {"type": "noul", "noul": chance.choice([0.0, 0.3, 0.5, 0.6, 1.0, round(chance.random(), 2)])}
        labels = question["criteria"] if question["type"] == "choice" else map(str, range(len(question["criteria"])))
        weights = {label: chance.random() for label in labels}
        return spread(question, {label: round(w / sum(weights.values()), 2) for label, w in weights.items()})

    return answer


def run_agent(model, output_type, prompt="text", threshold=0.5, instructions=None):
    agent = Agent(model, output_type=output_type, instructions=instructions)
    return asyncio.run(agent.run(prompt, model_settings={"decision_boolean_threshold": threshold}))


@settings(max_examples=150)
@given(verdict_types(), st.integers(), st.sampled_from([0.3, 0.5, 0.6]), WORDS)
def test_verdicts_match_the_agents(verdict_type, seed, threshold, instructions):
    theirs, ours = Scripted(seeded_answers(seed)), Scripted(seeded_answers(seed))
    result = run_agent(theirs, verdict_type, threshold=threshold, instructions=instructions)
    judge = DecisionEvaluator(verdict_type, model=ours, boolean_threshold=threshold, instructions=instructions)
    verdict = judge("text")

    assert verdict.value == result.output
    assert json.dumps(ours.requests) == json.dumps(theirs.requests)
    described = describe_questions(verdict_type, instructions)
    assert described == theirs.requests[0]["questions"]
    assert [list(q.get("criteria", ())) for q in described.values()] == [
        list(q.get("criteria", ())) for q in theirs.requests[0]["questions"].values()
    ]
    margins = result.response.provider_details["confidence"]
    assert verdict.confidence.keys() == margins.keys()
    for name, distribution in verdict.probabilities.items():
        if described.get(name, {}).get("type") == "noul":
            # pydantic-ai reports the scaled distance from the threshold; ours is the probability of the answer.
            said_yes = distribution[True] >= threshold
            yes = threshold + margins[name] * ((1 - threshold) if said_yes else -threshold)
            assert math.isclose(verdict.confidence[name], yes if said_yes else 1 - yes, abs_tol=1e-6)


@pytest.mark.parametrize("plan", ["none:0.9", "pro:0.9"])
def test_a_nested_default_applies_when_nothing_under_it_is_answered(plan):
    class Account(BaseModel):
        plan: Literal["free", "pro"] | None = "free"

    class Ticket(BaseModel):
        account: Account = Account(plan="pro")

    verdict = DecisionEvaluator(Ticket, model=Scripted())(f"account.plan={plan}")
    assert verdict.value == run_agent(Scripted(), Ticket, f"account.plan={plan}").output
    assert verdict.confidence["account.plan"] >= 0.9


class Fine(BaseModel):
    fine: bool


def asked(*parts):
    return m.ModelRequest(parts=list(parts))


def said(*parts):
    return m.ModelResponse(parts=list(parts))


CALL = m.ToolCallPart("lookup", {"order": 7}, "call-1")
RETURN = m.ToolReturnPart("lookup", {"status": "shipped"}, "call-1")
CHAT = [asked(m.SystemPromptPart("Be kind."), m.UserPromptPart("Hi")), said(m.ThinkingPart("Hm."), m.TextPart("Hello"))]
CONVERSATIONS = {
    "chat": CHAT,
    "two turns": [*CHAT, asked(m.UserPromptPart(["Where is", "my order?"])), said(m.TextPart("Here."))],
    "a tool": [*CHAT, asked(m.UserPromptPart("Order?")), said(CALL), asked(RETURN), said(m.TextPart("Shipped."))],
    "a tool at once": [asked(m.UserPromptPart("Order?")), said(CALL), asked(RETURN), said(m.TextPart("Shipped."))],
    "a tool earlier": [asked(m.UserPromptPart("Order?")), said(CALL), asked(RETURN), said(m.TextPart("Yes.")), *CHAT],
    "ends on a prompt": [*CHAT, asked(m.UserPromptPart("Bye"))],
}


@pytest.mark.parametrize("messages", CONVERSATIONS.values(), ids=CONVERSATIONS)
def test_conversations_match_the_agents(messages):
    theirs, ours = Scripted(), Scripted()
    # Not through an agent, which takes a closing text for a failed answer of its own and adds a retry to the state.
    output = ToolDefinition(name="final_result", parameters_json_schema=Fine.model_json_schema(), kind="output")
    parameters = ModelRequestParameters(output_mode="tool", output_tools=[output], allow_text_output=False)
    asyncio.run(model_request(theirs, messages, model_request_parameters=parameters))
    DecisionEvaluator(Fine, model=ours)(messages)
    assert json.dumps(ours.requests) == json.dumps(theirs.requests)
    assert load_conversation(json.loads(m.ModelMessagesTypeAdapter.dump_json(messages))) == plain_input(messages)


def test_a_file_in_a_conversation_is_refused():
    image = m.BinaryContent(b"png", media_type="image/png")
    with pytest.raises(InvalidInput, match="file"):
        plain_input([asked(m.UserPromptPart(["Look", image]))])
