"""How each decision backend is named, and a loopback stand-in for its wire format, as pydantic-ai reads it."""

import json
from collections.abc import Callable
from typing import NamedTuple

from support.standin import from_marks

KEY = "backend-key-0123456789"
USAGE = {"input_tokens": 300, "output_tokens": 0}


def system_one(body):
    answers = {name: from_marks(body["state"], name, question) for name, question in body["questions"].items()}
    return {"model": body["model"], "answers": answers, "usage": USAGE}


def cloudflare(body):
    return {"success": True, "result": system_one(body)}


def google(body):
    """Its questions are numbered, so the field's name is read from the instructions."""
    answers = {
        number: from_marks(body["input"], json.loads(question["instructions"])["field"], question)
        for number, question in body["questions"].items()
    }
    for answer in answers.values():  # Its numbers are not rounded, and must add up.
        if given := answer.get("probabilities"):
            answer["probabilities"] = {option: p / sum(given.values()) for option, p in given.items()}
        if "score" in answer:
            answer["score"] = sum(int(level) * p for level, p in answer["probabilities"].items())
    return {"answers": answers, "usage": {"total_input_tokens": 300}}


def openai(body):
    def answer(question):
        name, kind = question["name"], question["type"]
        if kind == "predicate":
            return {
                "type": kind,
                "name": name,
                "probability": from_marks(body["input"], name, {"type": "noul"})["noul"],
            }
        options = [option["value"] for option in question["choices"]] if kind == "choice" else question["levels"]
        given = from_marks(body["input"], name, {"type": kind, "criteria": options})
        given.pop("legend", None)
        listed = [
            {"value": value, "probability": p} | ({} if kind == "choice" else {"value": int(value), "label": value})
            for value, p in given["probabilities"].items()
        ]
        return given | {"name": name, "probabilities": listed}

    details = {
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": 300,
    }
    return {"model": body["model"], "answers": list(map(answer, body["questions"])), "usage": USAGE | details}


class Backend(NamedTuple):
    name: str
    answer: Callable
    path: str
    key_variable: str
    url_variable: str
    instance: str | None = None
    """Source that builds the model on `URL`, where no environment variable moves it to loopback."""


BACKENDS = {
    "system-one": Backend("system-one:laya", system_one, "/v1/systemone", "SYSTEM_ONE_API_KEY", "SYSTEM_ONE_BASE_URL"),
    "openai": Backend("openai-decisions:gpt-6-luna", openai, "/decisions", "OPENAI_API_KEY", "OPENAI_BASE_URL"),
    "google": Backend(
        "google-decisions:gemini-decision-1", google, "/v1beta/decisions", "GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL"
    ),
    "openrouter": Backend(
        "openrouter-decisions:typesafe/jev-1.13",
        system_one,
        "/systemone",
        "OPENROUTER_API_KEY",
        "URL",
        "OpenRouterDecisionsModel('typesafe/jev-1.13', provider=OpenRouterProvider(base_url=URL))",
    ),
    "cloudflare": Backend(
        "cloudflare-decisions:@cf/cloudflare/clef",
        cloudflare,
        "/ai/run/@cf/cloudflare/clef",
        "CLOUDFLARE_API_TOKEN",
        "URL",
        "CloudflareDecisionsModel('@cf/cloudflare/clef', provider=CloudflareProvider(base_url=URL))",
    ),
}
