"""`votes:<name>`: probabilities from the shares of several sampled answers."""

import re
from collections import Counter
from typing import Any

from pydantic_ai.exceptions import UserError

from ...common.text import excerpt, listed
from ..prompting.first_token import spells, stands_alone
from ..prompting.prompts import Prompt
from .model import Chat, ChatDecisionModel

VOTES = 5
_MOST_SPOILT = 10
"""How many replies to one prompt may be something other than an answer."""

_FIRST_WORD = re.compile(r"[\W_]*(?:(?:the )?(?:answer|option)(?: is)?\W+)?([^\W_]+)(.*)", re.IGNORECASE | re.DOTALL)


class VotesDecisionModel(ChatDecisionModel):
    """Answers from five sampled replies to each question. The model may think first."""

    method = "votes"
    votes = VOTES

    async def _probabilities(self, prompt: Prompt, chat: Chat) -> list[float]:
        counts: Counter[str | None] = Counter()
        while counts.total() - counts[None] < VOTES:
            response = await chat.reply(prompt.text, self._sampling(counts.total()))
            counts[read_vote(response.text or "", prompt.answers)] += 1
            if counts[None] > _MOST_SPOILT:
                raise UserError(
                    f"{self.system}:{self.model_name} did not answer {listed(prompt.answers, 16)} in {counts[None]} "
                    f"of {counts.total()} replies, such as {excerpt(response.text or '')!r}. Use a model that follows "
                    "instructions better, and leave it enough max_tokens to think."
                )
        return [counts[answer] / VOTES for answer in prompt.answers]

    def _sampling(self, number: int) -> dict[str, Any]:
        """Undo any of the model's own settings that would make the votes copies of one."""
        own: Any = self.language_model.settings or {}
        varied = {"temperature": 1.0, "top_p": 1.0, "top_k": 40, "seed": (own.get("seed") or 0) + number}
        # Anthropic needs a limit, and its default is so high that the client would stream the reply.
        limit = {"max_tokens": own.get("max_tokens", 4096)} if self.system == "anthropic" else {}
        return limit | {name: value for name, value in varied.items() if name in own}


def read_vote(reply: str, answers: tuple[str, ...]) -> str | None:
    """The answer that the reply starts with, if it does."""
    found = _FIRST_WORD.match(reply.strip()[:200])
    return next((each for each in answers if found and spells(found[1], each) and stands_alone(each, found[2])), None)
