"""Telling whether a server has silently cut a prompt to fit its context, as Ollama does.

The reply's only trace of it is the count of prompt tokens, which then no longer depends on the prompt. So where a count
looks like a limit, the prompt is sent once more with a few words added, to see whether the count moves.
A server that sends no true count leaves no trace, so it is trusted only with a prompt that is too short to be cut.
"""

from collections.abc import Awaitable, Callable

from pydantic_ai.exceptions import ModelContextWindowExceededError

from ...inputs.formatting import estimate_tokens

_SMALLEST_CONTEXT = 120
_USUAL_STEP = 512
"""Contexts are mostly multiples of this, give or take the few tokens that a server keeps for itself."""

_MOST_BYTES_A_TOKEN = 6
"""English has about four."""

_USUAL_CONTEXT = 4096
"""What a server is taken to read if nothing else is known: Ollama's default, the smallest in common use."""


class TruncationCheck:
    """What is known of one model's context.

    Args:
        name: The model's name.
        wary: Whether the server is known to cut prompts. Then every count that is the largest so far is checked too.
        context: The model's context in tokens, if its profile says.
    """

    def __init__(self, name: str, *, wary: bool, context: int | None) -> None:
        self._name = name
        self._wary = wary
        self._surely_read = (None if wary else context) or _USUAL_CONTEXT  # Ollama's context is not the model's.
        self._is_limit: dict[int, bool] = {}
        self._untrue = {0}

    async def check(self, prompt: str, tokens: int, count_tokens: Callable[[str], Awaitable[int]]) -> None:
        """Raise `ModelContextWindowExceededError` if the server read only `tokens` of a longer prompt, or may have."""
        if tokens and tokens not in self._is_limit and self._looks_like_a_limit(prompt, tokens):
            stuck = await count_tokens(prompt + " Thank you." * 4) == tokens
            if stuck and await count_tokens("Is snow white?") >= tokens:  # It gives one count for everything.
                self._untrue.add(tokens)
            self._is_limit[tokens] = stuck and tokens not in self._untrue
        if tokens in self._untrue and (size := estimate_tokens(prompt)) > self._surely_read:
            cure = "" if self._wary else ", or pass a model with profile={'context_window': <its context>}"
            raise ModelContextWindowExceededError(
                self._name,
                f"the server does not count the tokens that it reads, so it may have cut these {size:,} or so unseen. "
                f"Keep within {self._surely_read:,}, or have it report its usage{cure}",
            )
        if self._is_limit.get(tokens):
            cure = "OLLAMA_CONTEXT_LENGTH" if self._wary else "its context length"
            raise ModelContextWindowExceededError(
                self._name, f"the server read only {tokens:,} tokens of it. Restart it with {cure} set higher"
            )

    def _looks_like_a_limit(self, prompt: str, tokens: int) -> bool:
        largest = max((count for count, is_limit in self._is_limit.items() if not is_limit), default=0)
        size = len(prompt.encode())
        return (tokens >= _SMALLEST_CONTEXT or estimate_tokens(prompt) > self._surely_read) and (
            (self._wary and tokens > largest) or (tokens + 4) % _USUAL_STEP <= 8 or size > _MOST_BYTES_A_TOKEN * tokens
        )
