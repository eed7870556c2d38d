"""A model that writes text, read where its reply begins."""

import inspect
from collections.abc import Sequence
from typing import Any

from jinja2 import TemplateError
from pydantic_ai.exceptions import UserError

from ..prompting.first_token import is_decoration, may_begin_prose, spells, why_no_answer, why_prose
from ..prompting.prompts import SYSTEM_PROMPT, Prompt
from .checkpoint import Checkpoint, Encoded
from .loading import LoadError


class GenerativeCheckpoint(Checkpoint[Prompt]):
    """A sequence-to-sequence, chat or plain causal model."""

    def __init__(self, name: str, tokenizer: Any, network: Any) -> None:
        super().__init__(name, tokenizer, network)
        self._has_encoder = bool(network.config.is_encoder_decoder)
        self._first_tokens: dict[str, list[int]] = {}
        for answer in ("yes", "no"):
            self._tokens_that_begin(answer)

    def _tokens(self, prompt: Prompt) -> dict[str, list[int]]:
        for answer in prompt.answers:
            self._tokens_that_begin(answer)
        text = self._defused(prompt.text)
        if self._has_encoder:
            return {"input_ids": self._tokenize(text, special=True)}
        if self._tokenizer.chat_template:
            return {"input_ids": self._tokenize(self._chat(text))}
        return {"input_ids": self._tokenize(f"{text}\nAnswer:", special=True)}

    def _chat(self, text: str) -> str:
        def written(**messages: str) -> str:
            chat = [{"role": role, "content": content} for role, content in messages.items()]
            options = {"tokenize": False, "add_generation_prompt": True, "enable_thinking": False}
            return str(self._tokenizer.apply_chat_template(chat, **options))

        try:
            return written(system=SYSTEM_PROMPT, user=text)
        except TemplateError:  # Some templates have no system role.
            return written(user=f"{SYSTEM_PROMPT}\n\n{text}")

    def probabilities(self, batch: Sequence[Encoded[Prompt]]) -> list[list[float] | UserError]:
        """For each prompt, the probability of each answer given that the reply is one of them."""
        return [self._read(each, (), *rows) for each, rows in zip(batch, self._next_tokens(batch, ()), strict=True)]

    def _read(self, encoded: Encoded[Prompt], begun: tuple[int, ...], row: Any, after: Any) -> list[float] | UserError:
        masses = [row[self._first_tokens[answer]].sum().item() for answer in encoded.prompt.answers]
        if row.isnan().any():
            return masses
        likeliest = int(row.argmax())
        text = self._tokenizer.decode([likeliest])
        fault = why_no_answer(encoded.prompt, masses, text, row[likeliest].item())
        if fault and is_decoration(text) and len(begun) < 2 and len(encoded) + len(begun) < self._limit:
            begun = (*begun, likeliest)
            return self._read(encoded, begun, *self._next_tokens([encoded], begun)[0])
        best = encoded.prompt.answers[masses.index(max(masses))]
        token = max(self._first_tokens[best], key=row.__getitem__)
        word = self._tokenizer.decode([token])
        if not fault and may_begin_prose(encoded.prompt, best) and spells(word, best):
            if best != _probe(encoded.prompt):
                after = self._next_tokens([encoded], (*begun, token))[0][0]
            written = self._tokenizer.decode([token, int(after.argmax())], skip_special_tokens=True)
            fault = why_prose(best, written.removeprefix(word))
        if not fault:
            return [mass / sum(masses) for mass in masses]
        return UserError(
            f"local:{self._name} {fault}. Use a model that answers at once, or serve this one with Ollama and count "
            "its answers with votes:ollama:<name>."
        )

    def _next_tokens(self, batch: Sequence[Encoded[Prompt]], begun: tuple[int, ...]) -> Any:
        """For each prompt, the probabilities of the token after the beginning of its reply, and of the one after that.

        It is one pass, so the first is taken to be the prompt's `_probe`.
        """
        import torch

        device = self._network.device
        replies = [[*begun, self._tokenize(_probe(each.prompt).capitalize())[-1]] for each in batch]
        rows = [each.tokens["input_ids"] for each in batch]
        if self._has_encoder:
            inputs = self._padded([{"input_ids": row} for row in rows])
            start = self._network.generation_config.decoder_start_token_id
            inputs["decoder_input_ids"] = torch.tensor([[start, *reply] for reply in replies], device=device)
            positions = torch.tensor([[len(begun), len(begun) + 1]] * len(batch))
        else:
            whole = [(row + reply)[: self._limit] for row, reply in zip(rows, replies, strict=True)]
            inputs = self._padded([{"input_ids": row} for row in whole])
            positions = torch.tensor([[len(row) + len(begun) - 1, len(row) + len(begun)] for row in rows])
            positions = positions.clamp(max=self._limit - 1)
            if "logits_to_keep" in inspect.signature(self._network.forward).parameters:
                kept, positions = positions.unique(return_inverse=True)
                inputs["logits_to_keep"] = kept.to(device)
        with torch.inference_mode():
            logits = self._network(**inputs, use_cache=False).logits
            return logits[torch.arange(len(batch))[:, None], positions].cpu().double().softmax(2)

    def _tokens_that_begin(self, answer: str) -> list[int]:
        """The first token of each way to write an answer: `yes`, `Yes`, and either after a space or a bracket."""
        if answer not in self._first_tokens:
            found = set()
            for spelling in {answer, answer.capitalize()}:
                behind_bracket = self._tokenize(f"({spelling}")[1:2]
                for token in self._tokenize(spelling)[:1] + self._tokenize(f" {spelling}")[:1] + behind_bracket:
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


def _probe(prompt: Prompt) -> str:
    """The answer that is likeliest to need a look at what follows it."""
    return "no" if "no" in prompt.answers else prompt.answers[0]
