"""A judgement as a VCR interaction: the exchange that a TypeSafe client would have had."""

import json
from functools import lru_cache
from typing import Any, NamedTuple

from pydantic_core import from_json

from ..common.text import compact_json
from ..inputs.rendered import State
from ..inputs.secrets import PLACEHOLDER
from ..judges.questionnaire import Questionnaire, Reply, judgement_key
from . import cassette


class Asked(NamedTuple):
    model: str
    questions: dict[str, Any]
    state: State


def line_of(questionnaire: Questionnaire, keys: list[str], state: State, reply: Reply) -> str:
    name = questionnaire.identity.partition(" (")[0].partition(":")[2]
    body = {"state": state, "model": name, "questions": questionnaire.questions}
    return cassette.encode(
        {
            "id": cassette.entry_id(keys[0], questionnaire.model_digest),
            **({"also": keys[1]} if keys[1:] else {}),
            "model": questionnaire.identity,
            "request": {
                "method": "POST",
                "uri": questionnaire.backend.url,
                "headers": {},
                "body": compact_json(body),
            },
            "response": {
                "status": {"code": 200, "message": "OK"},
                "headers": {"content-type": ["application/json"]},
                "body": {"string": compact_json(reply)},
            },
        }
    )


def reply_of(line: str) -> Reply:
    reply: Reply = from_json(cassette.response_body(line))
    return reply


def asked_in(line: str) -> Asked:
    interaction = cassette.decode(line)
    body = json.loads(interaction["request"]["body"])
    return Asked(interaction["model"], body["questions"], body["state"])


def is_intact(line: str, questionnaire: Questionnaire, state: State) -> bool:
    """Whether the questions and the state that a reviewer reads in the line are those that its id stands for."""
    if _in_a_string(f'{{"state":{compact_json(state)},') in line and _quoted(questionnaire.written) in line:
        return True  # As nearly always, and far quicker than parsing it.
    _, questions, state = asked_in(line)
    written = compact_json(questions)
    # Format 1 masked secrets in the questions after it had hashed them.
    return judgement_key(written.encode(), state) == cassette.id_of(line)[:32] or PLACEHOLDER in written


@lru_cache(maxsize=256)
def _quoted(questions: bytes) -> str:
    return _in_a_string(f'"questions":{questions.decode("utf-8", "surrogatepass")}}}')


def _in_a_string(text: str) -> str:
    return compact_json(text)[1:-1]
