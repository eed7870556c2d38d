"""A loaded model: prompts in, the probabilities of their answers out."""

import inspect
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic_ai.exceptions import ModelContextWindowExceededError, ModelRequestRejectedError

from .loading import LoadError, load
from .prompts import Prompt

_NO_LIMIT = 10**9
"""A tokenizer with no stated length reports an absurdly large one."""

_MOST_UNREADABLE = 0.1
"""The share of an input's letters that may be missing from the model's vocabulary."""


@dataclass(frozen=True)
class Encoded:
    """A prompt's tokens and, for each of its answers, the tokens that can begin it."""

    tokens: list[int]
    answers: list[list[int]]


class Checkpoint:
    """The tokenizer and the weights of one model. Use it from one thread: tokenizers are not thread-safe."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._tokenizer, self._network = load(name)
        config = self._network.config
        self._has_encoder = bool(config.is_encoder_decoder)
        self._limit = min(
            self._tokenizer.model_max_length or _NO_LIMIT,
            getattr(config.get_text_config(), "max_position_embeddings", None) or _NO_LIMIT,
            getattr(config, "n_positions", None) or _NO_LIMIT,
        )
        added = [token.content for token in self._tokenizer.added_tokens_decoder.values() if token.special]
        control = sorted(token for token in {*added, *self._tokenizer.all_special_tokens} if len(token) > 1)
        self._control = re.compile("|".join(map(re.escape, control)) or "(?!)")
        self._first_tokens: dict[str, list[int]] = {}
        self._readable: dict[str, bool] = {}
        for answer in ("yes", "no"):
            self._tokens_that_begin(answer)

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

    def encode(self, prompt: Prompt) -> Encoded:
        """Tokenize a prompt whole, or refuse it."""
        # Judged text that spells a control token, such as `</s>`, must not act as one.
        text = self._control.sub(lambda token: f"{token[0][0]} {token[0][1:]}", prompt.text)
        if self._has_encoder:
            tokens = self._tokenize(text, special=True)
        elif self._tokenizer.chat_template:
            chat = self._tokenizer.apply_chat_template(
                [{"role": "user", "content": text}], tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
            tokens = self._tokenize(chat)
        else:
            tokens = self._tokenize(f"{text}\nAnswer:", special=True)
        if len(tokens) > self._limit:
            raise ModelContextWindowExceededError(
                self._name,
                f"The input and its question take {len(tokens):,} tokens, and {self._name} reads at most "
                f"{self._limit:,}. Shorten the input or the options, or use a model with a longer context.",
            )
        return Encoded(tokens, [self._tokens_that_begin(answer) for answer in prompt.answers])

    def probabilities(self, batch: Sequence[Encoded]) -> list[list[float]]:
        """For each prompt, the probability of each answer given that the reply is one of them. One forward pass."""
        import torch

        # Padding goes on the right, where it shifts no position and a causal model never looks.
        lengths = [len(prompt.tokens) for prompt in batch]
        width, pad, device = max(lengths), self._tokenizer.pad_token_id or 0, self._network.device
        inputs: dict[str, Any] = {
            "input_ids": torch.tensor([p.tokens + [pad] * (width - len(p.tokens)) for p in batch], device=device),
            "attention_mask": torch.tensor([[1] * n + [0] * (width - n) for n in lengths], device=device),
        }
        positions = [length - 1 for length in lengths]
        if self._has_encoder:
            start = self._network.generation_config.decoder_start_token_id
            inputs["decoder_input_ids"] = torch.full((len(batch), 1), start, device=device)
            positions = [0] * len(batch)
        elif "logits_to_keep" in inspect.signature(self._network.forward).parameters:
            kept = sorted(set(positions))
            inputs["logits_to_keep"] = torch.tensor(kept, device=device)
            positions = [kept.index(position) for position in positions]
        with torch.inference_mode():
            logits = self._network(**inputs, use_cache=False).logits[list(range(len(batch))), positions].cpu().double()
            return [
                torch.stack([row[tokens].logsumexp(0) for tokens in prompt.answers]).softmax(0).tolist()
                for row, prompt in zip(logits, batch, strict=True)
            ]

    def _tokenize(self, text: str, *, special: bool = False) -> list[int]:
        return list(self._tokenizer(text, add_special_tokens=special, truncation=False, verbose=False)["input_ids"])

    def _tokens_that_begin(self, answer: str) -> list[int]:
        """The first token of each way to write an answer: `yes`, `Yes`, and either after a space."""
        if answer not in self._first_tokens:
            found = set()
            for spelling in {answer, answer.capitalize()}:
                for token in self._tokenize(spelling)[:1] + self._tokenize(f" {spelling}")[:1]:
                    piece = self._tokenizer.decode([token]).strip()
                    if piece and spelling.lower().startswith(piece.lower()):
                        found.add(token)
            if not found:
                raise LoadError(
                    f"local:{self._name} cannot answer questions: its tokenizer has no token for {answer!r}. "
                    "Check that the tokenizer was saved with the model, or name another model."
                )
            self._first_tokens[answer] = sorted(found)
        return self._first_tokens[answer]
