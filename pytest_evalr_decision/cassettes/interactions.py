"""A judgement as a VCR interaction: the exchange that a TypeSafe client would have had."""

import json
from typing import Any, NamedTuple

from ..common.text import compact_json
from ..inputs.formatting import State
from ..inputs.secrets import redacted
from ..judges.source import Reply, Subject
from . import cassette

_TYPESAFE = "https://api.typesafe.ai/v1/systemone"
# Other models are not called at any one address, or at all, and their answers must not look like Jev's.
_OTHER = "https://judge.invalid/v1/systemone"


class Asked(NamedTuple):
    model: str
    questions: dict[str, Any]
    state: State


def line_of(subject: Subject, key: str, also: str | None, state: State, reply: Reply) -> str:
    provider, _, name = subject.model.partition(" (")[0].partition(":")
    body = {"state": state, "model": name, "questions": redacted(subject.questions)}
    return cassette.encode(
        {
            "id": cassette.entry_id(key, subject.model_digest),
            **({"also": also} if also else {}),
            "model": subject.model,
            "request": {
                "method": "POST",
                "uri": _TYPESAFE if provider == "typesafe" else _OTHER,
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
