"""Telling whether a server has silently cut a prompt to fit its context, as Ollama does.

The reply's only trace of it is the count of prompt tokens, which then no longer depends on the prompt. So where a count
looks like a limit, the prompt is sent once more with a few words added, to see whether the count moves.
"""

from collections.abc import Awaitable, Callable

from pydantic_ai.exceptions import ModelContextWindowExceededError

_SMALLEST_CONTEXT = 120
_USUAL_STEP = 512
"""Contexts are mostly multiples of this, give or take the few tokens that a server keeps for itself."""

_MOST_BYTES_A_TOKEN = 6
"""English has about four."""


class TruncationCheck:
    """What is known of one model's context.

    Args:
        name: The model's name.
        wary: Whether the server is known to cut prompts. Then every count that is the largest so far is checked too.
    """

    def __init__(self, name: str, *, wary: bool) -> None:
        self._name = name
        self._wary = wary
        self._is_limit: dict[int, bool] = {}

    async def check(self, prompt: str, tokens: int, count_tokens: Callable[[str], Awaitable[int]]) -> None:
        """Raise `ModelContextWindowExceededError` if the server read only `tokens` of a longer prompt."""
        if tokens not in self._is_limit and self._looks_like_a_limit(prompt, tokens):
            stuck = await count_tokens(prompt + " Thank you." * 4) == tokens
            # A server that gives one count for everything has not cut anything.
            self._is_limit[tokens] = stuck and await count_tokens("Is snow white?") < tokens
        if self._is_limit.get(tokens):
            cure = "OLLAMA_CONTEXT_LENGTH" if self._wary else "its context length"
            raise ModelContextWindowExceededError(
                self._name, f"the server read only {tokens:,} tokens of it. Restart it with {cure} set higher"
            )

    def _looks_like_a_limit(self, prompt: str, tokens: int) -> bool:
        largest = max((count for count, is_limit in self._is_limit.items() if not is_limit), default=0)
        return tokens >= _SMALLEST_CONTEXT and (
            (self._wary and tokens > largest)
            or (tokens + 4) % _USUAL_STEP <= 8
            or len(prompt.encode()) > _MOST_BYTES_A_TOKEN * tokens
        )
