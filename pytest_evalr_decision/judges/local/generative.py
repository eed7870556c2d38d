"""A model that writes text, read where its reply begins."""

import inspect
from collections.abc import Sequence
from typing import Any

from jinja2 import TemplateError
from pydantic_ai.exceptions import UserError

from ..prompting.first_token import is_decoration, why_no_answer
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
        return [self._read(each, row, ()) for each, row in zip(batch, self._next_token(batch, ()), strict=True)]

    def _read(self, encoded: Encoded[Prompt], row: Any, begun: tuple[int, ...]) -> list[float] | UserError:
        masses = [row[self._first_tokens[answer]].sum().item() for answer in encoded.prompt.answers]
        likeliest = int(row.argmax())
        text = self._tokenizer.decode([likeliest])
        if row.isnan().any() or (fault := why_no_answer(encoded.prompt, masses, text, row[likeliest].item())) is None:
            return [mass / sum(masses) for mass in masses]
        if is_decoration(text) and len(begun) < 2 and len(encoded) + len(begun) < self._limit:
            begun = (*begun, likeliest)
            return self._read(encoded, self._next_token([encoded], begun)[0], begun)
        return UserError(
            f"local:{self._name} {fault}. Use a model that answers at once, or serve this one with Ollama and count "
            "its answers with votes:ollama:<name>."
        )

    def _next_token(self, batch: Sequence[Encoded[Prompt]], begun: tuple[int, ...]) -> Any:
        """For each prompt, the probabilities of the token that follows the beginning of its reply. One pass."""
        import torch

        device = self._network.device
        rows = [each.tokens["input_ids"] + ([] if self._has_encoder else list(begun)) for each in batch]
        inputs = self._padded([{"input_ids": row} for row in rows])
        positions = [len(row) - 1 for row in rows]
        if self._has_encoder:
            start = self._network.generation_config.decoder_start_token_id
            inputs["decoder_input_ids"] = torch.tensor([[start, *begun]] * len(batch), device=device)
            positions = [len(begun)] * len(batch)
        elif "logits_to_keep" in inspect.signature(self._network.forward).parameters:
            kept = sorted(set(positions))
            inputs["logits_to_keep"] = torch.tensor(kept, device=device)
            positions = [kept.index(position) for position in positions]
        with torch.inference_mode():
            logits = self._network(**inputs, use_cache=False).logits
            return logits[list(range(len(batch))), positions].cpu().double().softmax(1)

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
