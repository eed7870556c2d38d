"""A judgement as a VCR interaction: the exchange that a TypeSafe client would have had."""

import json
from typing import Any, NamedTuple

from ..common.text import compact_json
from ..inputs.rendered import State
from ..judges.questionnaire import Questionnaire, Reply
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
    reply: Reply = json.loads(cassette.response_body(line))
    return reply


def asked_in(line: str) -> Asked:
    interaction = cassette.decode(line)
    body = json.loads(interaction["request"]["body"])
    return Asked(interaction["model"], body["questions"], body["state"])
