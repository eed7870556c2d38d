"""The pydantic-ai decision model behind `local:<Hugging Face id or folder>`."""

import asyncio
from collections.abc import Sequence
from typing import Any

from pydantic_ai.exceptions import UserError
from pydantic_ai.models.decision import DecisionModelSettings, DecisionRequest, DecisionResponse
from pydantic_ai.usage import RequestUsage

from ..backends import RECOMMENDED_LOCAL_MODEL
from ..prompting.answers import answer
from ..prompting.model import PromptedDecisionModel
from ..prompting.prose import describe_state
from .batching import batcher_for
from .entailment import answer_by_entailment
from .loading import LoadError


class LocalDecisionModel(PromptedDecisionModel):
    """Answers with an entailment, sequence-to-sequence, chat or plain causal model on this machine.

    Nothing is imported or loaded until the first decision. Concurrent decisions share forward passes, from any event
    loop. The `timeout` setting is not applied: there is no service to wait for, and a first call may be a download.

    Args:
        name: A Hugging Face id, such as `google/flan-t5-large`, or a folder written by `save_pretrained`.
    """

    def __init__(self, name: str) -> None:
        if not name.strip():
            raise UserError(f"`local:` needs a Hugging Face id or a folder, as in {RECOMMENDED_LOCAL_MODEL}.")
        super().__init__()
        self._name = name
        self._load_failure: str | None = None

    def __repr__(self) -> str:
        return f"LocalDecisionModel({self._name!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LocalDecisionModel) and other._name == self._name

    def __hash__(self) -> int:
        return hash(self._name)

    @property
    def model_name(self) -> str:
        return self._name

    @property
    def system(self) -> str:
        return "local"

    async def decide(self, request: DecisionRequest, model_settings: DecisionModelSettings) -> DecisionResponse:
        """Answer each question with a prompt of its own.

        Raises:
            UserError: The `local` extra is missing, the model cannot be loaded, or it cannot take the request.
            ModelContextWindowExceededError: The input and a question do not fit the model's context.
            ModelRequestRejectedError: The input is in a script that the model's tokenizer does not have.
        """
        self.check(request)
        material, usage = describe_state(request.state), RequestUsage()
        way = answer_by_entailment if await self.entails() else answer
        answers = await way(material, request.questions, lambda prompts: self.read(material, prompts, usage))
        return DecisionResponse(answers=answers, model_name=self._name, usage=usage)

    async def read(self, material: str, prompts: Sequence[Any], usage: RequestUsage) -> list[list[float]]:
        """The probabilities of each prompt's answers. The tokens are added to `usage`."""
        reading = await asyncio.wrap_future(batcher_for(self._name).submit(material, prompts))
        usage.input_tokens += reading.tokens
        return reading.probabilities

    async def entails(self) -> bool:
        """Whether it is an entailment model."""
        if self._load_failure is not None:
            raise LoadError(self._load_failure)
        try:
            return await asyncio.wrap_future(batcher_for(self._name).entails())
        except LoadError as error:
            # Remembered, so that hundreds of rows do not each wait for the same download to fail.
            self._load_failure = str(error)
            raise
