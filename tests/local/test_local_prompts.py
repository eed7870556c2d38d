"""How states and questions are worded. Nothing here needs torch."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field
from pydantic_ai.models.decision import NoulCriteria, NoulQuestion

from pytest_evalr_decision.inputs.formatting import InputFormatter
from pytest_evalr_decision.judges.prompting.prompts import option_text, pick_one, yes_or_no
from pytest_evalr_decision.judges.prompting.prose import describe_state


def sent(input):
    return {"sections": [section._asdict() for section in InputFormatter().render(input).sections]}


def test_a_heading_inside_a_field_does_not_split_it():
    assert describe_state(sent({"reply": "Do this.\n\n## Steps\nOne."})) == 'Reply: "Do this.\n  \n  ## Steps\n  One."'


@given(st.lists(st.text('"\\\n\r\u2028 :B'), min_size=2, max_size=2))
def test_judged_text_cannot_end_its_field_or_start_a_line(texts):
    prose = describe_state(dict(zip("ab", texts, strict=True)))
    assert [line[:4] for line in prose.splitlines() if not line.startswith("  ")] == ['A: "', 'B: "']
    assert re.fullmatch(r'A: "(\\.|[^"\\])*"\nB: "(\\.|[^"\\])*"', prose, re.DOTALL)


def test_fields_of_an_input_are_labelled_and_quoted():
    class Turn(BaseModel):
        first_request: str = Field(description="what the customer wrote")
        reply: str

    state = sent(Turn(first_request="Help!", reply="One.\n\nTwo."))
    assert describe_state(state) == 'First request (what the customer wrote): "Help!"\nReply: "One.\n  \n  Two."'


def test_an_empty_field_is_kept():
    state = sent({"draft": "", "user request": "Help!", "reply": ""})
    assert describe_state(state) == 'Draft: ""\nUser request: "Help!"\nReply: ""'


def test_plain_text_is_quoted_whole():
    assert describe_state("Intro\n\n## usage\nRun it.") == 'Text: "Intro\n  \n  ## usage\n  Run it."'


def test_a_conversation_is_prose_in_order():
    state = {
        "done": [
            {"tool_call": {"name": "find", "args": {"order_id": 7, "with": {"items": True}}}},
            {"tool_return": {"name": "find", "content": '{"status": "sent", "items": [{"sku": "a"}], "note": null}'}},
            {"assistant": "It was sent."},
        ],
        "text": "Where is it?",
        "history": [{"system": "Be brief."}, {"user": "Hi"}, {"tool_call": {"name": "greet", "args": {}}}],
    }
    assert describe_state(state).splitlines() == [
        'System prompt: "Be brief."',
        'User: "Hi"',
        'Assistant calls the tool greet with: "nothing"',
        'User: "Where is it?"',
        'Assistant calls the tool find with: "order id: 7, with: (items: true)"',
        'The tool find returns: "status: sent, items: ((sku: a)), note: none"',
        'Assistant: "It was sent."',
    ]


def test_a_tool_result_that_only_looks_like_json_is_kept():
    state = {"history": [{"tool_return": {"name": "log", "content": "[warn] disk full"}}]}
    assert describe_state(state) == 'The tool log returns: "[warn] disk full"'


def test_an_object_that_is_no_conversation_loses_no_key():
    assert describe_state({"history": ["a", "b"], "age": 3}) == 'History: "a; b"\nAge: "3"'


def test_framing_comes_first_and_the_question_last():
    instructions = {
        "field": "tone.polite",
        "context": ["tone: How it sounds"],
        "question": "Is it polite?",
        "goal": "Judge a reply.",
        "background": "We sell shoes",
    }
    question = NoulQuestion(instructions=instructions, criteria=NoulCriteria(true="Courteous", false="Rude."))
    prompt = yes_or_no("MATERIAL", question)
    assert prompt.answers == ("yes", "no")
    assert prompt.text == (
        "We sell shoes. Judge a reply.\n\n"
        "MATERIAL\n\n"
        "tone: How it sounds.\nYes means: Courteous.\nNo means: Rude.\nIs it polite? Answer yes or no."
    )


@pytest.mark.parametrize(
    ("instructions", "asked"),
    [
        ("Is it late?", "Is it late?"),
        ({"field": "on_topic"}, 'Does "on topic" apply?'),
        ({"field": "tags", "question": "What is in it?", "option": "joke"}, 'What is in it? Does "joke" apply?'),
        ({"field": "tags", "option": "joke: a pun"}, 'Consider the tags. Does "joke: a pun" apply?'),
    ],
)
def test_yes_or_no_wording(instructions, asked):
    assert yes_or_no("M", NoulQuestion(instructions=instructions)).text == f"M\n\n{asked} Answer yes or no."


def test_a_claim_is_not_said_twice():
    criteria = NoulCriteria(true="The output apologises.", false="That is not so.")
    question = NoulQuestion(instructions="Is it true that the output apologises?", criteria=criteria)
    assert yes_or_no("M", question).text == "M\n\nIs it true that the output apologises? Answer yes or no."


def test_options_are_lettered_in_order():
    options = [option_text("card_lost", None), option_text("other", "Anything else")]
    prompt = pick_one("M", {"field": "intent"}, options)
    assert prompt.answers == ("A", "B")
    assert "What is the intent?\nOptions:\n(A) card lost\n(B) other: Anything else\n" in prompt.text
