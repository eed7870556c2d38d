"""A loaded model: prompts in, the probabilities of their answers out."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic_ai.exceptions import ModelContextWindowExceededError, ModelRequestRejectedError, UserError

PromptT = TypeVar("PromptT")

_NO_LIMIT = 10**9
"""A tokenizer with no stated length reports an absurdly large one."""

_MOST_UNREADABLE = 0.1
"""The share of an input's letters that may be missing from the model's vocabulary."""


@dataclass(frozen=True)
class Encoded(Generic[PromptT]):
    """A prompt, and the network's inputs for it by name."""

    prompt: PromptT
    tokens: dict[str, list[int]]

    def __len__(self) -> int:
        return len(self.tokens["input_ids"])


class Checkpoint(ABC, Generic[PromptT]):
    """The tokenizer and the weights of one model. Use it from one thread: tokenizers are not thread-safe."""

    def __init__(self, name: str, tokenizer: Any, network: Any) -> None:
        self._name, self._tokenizer, self._network = name, tokenizer, network
        config = self._network.config
        self._limit = min(
            self._tokenizer.model_max_length or _NO_LIMIT,
            getattr(config.get_text_config(), "max_position_embeddings", None) or _NO_LIMIT,
            getattr(config, "n_positions", None) or _NO_LIMIT,
        )
        added = [token.content for token in self._tokenizer.added_tokens_decoder.values() if token.special]
        control = sorted(token for token in {*added, *self._tokenizer.all_special_tokens} if len(token) > 1)
        self._control = re.compile("|".join(map(re.escape, control)) or "(?!)")
        self._readable: dict[str, bool] = {}

    def check_readable(self, material: str) -> None:
        """Refuse a text that the tokenizer would turn into unknown tokens, leaving the model to judge a blank."""
        letters = [character for character in material if character.isalpha()]
        for letter in set(letters) - self._readable.keys():
            self._readable[letter] = self._tokenizer.unk_token_id not in self._tokenize(letter)
        unreadable = [letter for letter in letters if not self._readable[letter]]
        if len(unreadable) > _MOST_UNREADABLE * len(letters):
            raise ModelRequestRejectedError(
                self._name,
                f"{self._name} cannot read {len(unreadable):,} of the input's {len(letters):,} letters, "
                f"such as {unreadable[0]!r}. Use a model that knows the language.",
            )

    def encode(self, prompt: PromptT) -> Encoded[PromptT]:
        """Tokenize a prompt whole, or refuse it."""
        encoded = Encoded(prompt, self._tokens(prompt))
        if len(encoded) > self._limit:
            raise ModelContextWindowExceededError(
                self._name,
                f"The input and its question take {len(encoded):,} tokens, and {self._name} reads at most "
                f"{self._limit:,}. Shorten the input or the options, or use a model with a longer context.",
            )
        return encoded

    @abstractmethod
    def probabilities(self, batch: Sequence[Encoded[PromptT]]) -> list[list[float] | UserError]:
        """For each prompt, the probability of each answer, or why there is none."""

    @abstractmethod
    def _tokens(self, prompt: PromptT) -> dict[str, list[int]]: ...

    def _defused(self, text: str) -> str:
        """Judged text that spells a control token, such as `</s>`, must not act as one."""
        return self._control.sub(lambda token: f"{token[0][0]} {token[0][1:]}", text)

    def _padded(self, rows: Sequence[dict[str, list[int]]]) -> dict[str, Any]:
        """Padding goes on the right, where it shifts no position and a causal model never looks."""
        import torch

        masked = [row | {"attention_mask": [1] * len(row["input_ids"])} for row in rows]
        width, fill = max(len(row["input_ids"]) for row in rows), {"input_ids": self._tokenizer.pad_token_id or 0}
        return {
            name: torch.tensor(
                [row[name] + [fill.get(name, 0)] * (width - len(row[name])) for row in masked],
                device=self._network.device,
            )
            for name in masked[0]
        }

    def _tokenize(self, text: str, *, special: bool = False) -> list[int]:
        return list(self._tokenizer(text, add_special_tokens=special, truncation=False, verbose=False)["input_ids"])
