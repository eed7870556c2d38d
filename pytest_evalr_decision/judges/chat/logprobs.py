"""`logprobs:<name>`: probabilities from the log-probabilities of a one-token answer."""

import math
import re
from typing import Any, NamedTuple

from pydantic_ai import ModelResponse, TextPart
from pydantic_ai.exceptions import ModelHTTPError, UserError
from pydantic_ai.models import Model

from ..prompting.first_token import WORDS, is_decoration, may_begin_prose, spells, why_no_answer, why_prose
from ..prompting.prompts import Prompt
from .model import Chat, ChatDecisionModel, unwrapped

_ALTERNATIVES = 20
"""The most that OpenAI, Ollama and vLLM list for a token."""

_MOST_UNLISTED = 0.25
"""The share of the answers' probability that may be a bound, for answers that are not among the alternatives."""

_CLIENTS = {
    "OpenAIChatModel": "openai",
    "OpenAIResponsesModel": "openai",
    "GoogleModel": "google",
    "HuggingFaceModel": "huggingface",
    "XaiModel": "xai",
}
"""The classes that can ask for log-probabilities, and how their settings' names begin."""

_PROVIDERS = ("openai", "azure", "ollama", "vllm", "deepseek", "fireworks", "together", "cerebras")
"""Those that give them for any model that need not think. Gemini 3 does not, and a router depends on who serves."""

_OLLAMA = {
    "openai_reasoning_effort": "none",  # Its models' profiles do not say which of them think.
    "max_tokens": 4,
    # Its log-probabilities are the model's own, whatever is sampled. These make it write the likeliest token, against
    # its penalty on repeating the prompt, so that what follows a `(` can be read.
    "temperature": 0.0,
    "presence_penalty": -2.0,
}


class _Position(NamedTuple):
    token: str
    alternatives: list[tuple[str, float]]
    """The likeliest tokens here, with their probabilities."""

    @property
    def likeliest(self) -> tuple[str, float]:
        return self.alternatives[0] if self.alternatives else (self.token, 0.0)


class _Start(NamedTuple):
    """The place in a reply where the answers are weighed."""

    token: str
    following: str
    """What comes after the token's word."""
    masses: list[float]
    listed: list[float]


def gives_logprobs(model: Model) -> bool:
    """Whether the model's provider and profile allow them."""
    return model.system in _PROVIDERS and not _obstacle(model)


class LogprobsDecisionModel(ChatDecisionModel):
    """Answers from the log-probabilities of the reply's first token: one request for each question."""

    method = "logprobs"

    def __init__(self, model: Model | str) -> None:
        super().__init__(model)
        if obstacle := _obstacle(self.language_model):
            raise self._refusal(obstacle)
        client = _client(self.language_model)
        self._wanted: dict[str, Any] = {
            f"{client}_logprobs": True,
            f"{client}_top_logprobs": _ALTERNATIVES,
            # Some servers scale the log-probabilities by the temperature, and at 0 would give only certainties.
            "temperature": 1.0,
            "thinking": False,
            "max_tokens": 16,  # OpenAI takes no fewer.
        }
        if self.system == "ollama":
            self._wanted |= _OLLAMA

    async def _probabilities(self, prompt: Prompt, chat: Chat) -> list[float]:
        start = await self._start(prompt, chat, self._wanted)
        best, written = prompt.answers[start.masses.index(max(start.masses))], start
        if may_begin_prose(prompt, best) and not spells(start.token, best) and self._wanted["temperature"]:
            # Another token was sampled, and only what follows this one tells whether it is an answer.
            written = await self._start(prompt, chat, self._wanted | {"temperature": 0.0})
        fault = why_prose(best, written.following) if spells(written.token, best) else None
        answers = is_decoration(written.token) or any(spells(written.token, answer) for answer in prompt.answers)
        if not answers and best in WORDS and len(best) == 1:  # Among the starts of sentences, `A` is one too.
            fault = f"did not start its reply with an answer, but with {written.token!r}"
        if fault:
            raise self._refusal(fault)
        return self._with_unlisted(start.masses, start.listed)

    async def _start(self, prompt: Prompt, chat: Chat, settings: dict[str, Any]) -> _Start:
        try:
            response = await chat.reply(prompt.text, settings)
        except ModelHTTPError as error:
            if error.status_code in (400, 403, 422) and "logprob" in str(error.body).lower():
                raise self._refusal(f"refused to give log-probabilities (HTTP {error.status_code})") from None
            raise
        positions = _positions(response)
        if not (positions and positions[0].alternatives):
            raise self._refusal("sent no log-probabilities")
        for index, position in enumerate(positions):
            token, alternatives = position
            masses = [sum(p for other, p in alternatives if spells(other, answer)) for answer in prompt.answers]
            if not (fault := why_no_answer(prompt, masses, *position.likeliest)):
                following = _following(token, positions[index + 1 :], response.text or "")
                return _Start(token, following, masses, [p for _, p in alternatives])
            if not is_decoration(token):
                break
        raise self._refusal(str(fault))

    def _with_unlisted(self, masses: list[float], listed: list[float]) -> list[float]:
        """An answer that is not listed is not impossible. It gets the most that it could have had."""
        if sum(listed) > 1.05:
            raise self._refusal("sent log-probabilities that add up to more than 1")
        missing = masses.count(0)
        bound = min(*listed, max(1 - sum(listed), 0) / missing) if missing else 0
        total = sum(masses) + bound * missing
        if bound * missing > _MOST_UNLISTED * total:
            raise self._refusal(f"listed too few alternatives ({len(listed)}) to weigh the answers")
        return [(mass or bound) / total for mass in masses]

    def _refusal(self, reason: str) -> UserError:
        name = f"{self.system}:{self.model_name}"
        return UserError(f"{name} {reason}, so no probability can be read. Count its votes instead: votes:{name}")


def _following(token: str, later: list[_Position], text: str) -> str:
    """The rest of the reply or, where that began by chance, the token that the model thought likeliest."""
    if later and later[0].token != later[0].likeliest[0]:
        rest = later[0].likeliest[0]
    else:
        rest = text.partition(token.lstrip())[2] if token.strip() else ""
    return re.sub(r"^\W*\w+", "", token) + rest


def _client(model: Model) -> str | None:
    return next((_CLIENTS[cls.__name__] for cls in type(unwrapped(model)).__mro__ if cls.__name__ in _CLIENTS), None)


def _obstacle(model: Model) -> str | None:
    if _client(model) is None:
        return "has no log-probabilities"
    return "always thinks before it answers" if model.profile.get("thinking_always_enabled") else None


def _positions(response: ModelResponse) -> list[_Position]:
    """The reply's tokens, from whichever shape the provider gives them in."""
    holders: list[Any] = [response, *(part for part in response.parts if isinstance(part, TextPart))]
    given: Any = next((found for each in holders if (found := (each.provider_details or {}).get("logprobs"))), [])
    if isinstance(given, dict) and "content" not in given:  # Google's.
        tops = [top["candidates"] for top in given.get("top_candidates") or ()]
        chosen = given.get("chosen_candidates") or [top[0] for top in tops if top]
        # It leaves out a number that is 0.
        return [_position(token, top, "log_probability", 0.0) for token, top in zip(chosen, tops, strict=False)]
    entries = given["content"] if isinstance(given, dict) else given
    # JSON has no minus infinity, so a server writes it as null.
    return [_position(entry, entry["top_logprobs"], "logprob", -math.inf) for entry in entries]


def _position(chosen: dict[str, Any], top: list[dict[str, Any]] | None, key: str, absent: float) -> _Position:
    alternatives = [
        (each["token"] or "", math.exp(absent if each[key] is None else min(each[key], 1))) for each in top or ()
    ]
    return _Position(chosen["token"] or "", sorted(alternatives, key=lambda each: -each[1]))
