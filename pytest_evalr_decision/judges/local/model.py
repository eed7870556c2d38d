"""The pydantic-ai decision model behind `local:<Hugging Face id or folder>`."""

import asyncio
from collections.abc import Sequence

from pydantic_ai.exceptions import UserError
from pydantic_ai.models.decision import (
    DecisionModel,
    DecisionModelSettings,
    DecisionRequest,
    DecisionResponse,
    NoulQuestion,
)
from pydantic_ai.usage import RequestUsage

from .answers import answer
from .batching import batcher_for
from .loading import LoadError
from .prompts import Prompt
from .prose import describe_state

_MOST_OPTIONS = 255


class LocalDecisionModel(DecisionModel[None]):
    """Answers from the token probabilities of a sequence-to-sequence, chat or plain causal model on this machine.

    Nothing is imported or loaded until the first decision. Concurrent decisions share forward passes, from any event
    loop. The `timeout` setting is not applied: there is no service to wait for, and a first call may be a download.

    Args:
        name: A Hugging Face id, such as `google/flan-t5-large`, or a folder written by `save_pretrained`.
    """

    max_choice_options = _MOST_OPTIONS
    max_score_levels = _MOST_OPTIONS
    reads_sections = True
    """A judge sends it an input's fields apart, as `{"sections": [...]}`, and not as one text."""

    def __init__(self, name: str) -> None:
        if not name.strip():
            raise UserError("`local:` needs a Hugging Face id or a folder, as in local:google/flan-t5-large.")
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
        self._check(request)
        material = describe_state(request.state)
        usage = RequestUsage()

        async def ask(prompts: Sequence[Prompt]) -> list[list[float]]:
            reading = await asyncio.wrap_future(batcher_for(self._name).submit(material, prompts))
            usage.input_tokens += reading.tokens
            return reading.probabilities

        try:
            answers = await answer(material, request.questions, ask)
        except LoadError as error:
            # Remembered, so that hundreds of rows do not each wait for the same download to fail.
            self._load_failure = str(error)
            raise
        return DecisionResponse(answers=answers, model_name=self._name, usage=usage)

    def _check(self, request: DecisionRequest) -> None:
        if self._load_failure is not None:
            raise LoadError(self._load_failure)
        if request.images:
            raise UserError(f"local:{self._name} reads text only. Leave the images out, or use another model.")
        for name, question in request.questions.items():
            if not isinstance(question, NoulQuestion) and not 1 <= len(question.criteria) <= _MOST_OPTIONS:
                raise UserError(
                    f"Question {name!r} has {len(question.criteria)} options; "
                    f"local:{self._name} takes 1 to {_MOST_OPTIONS}."
                )
