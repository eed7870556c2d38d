"""The requests of a language model that acts as a decision model."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, ClassVar, Self

from pydantic_ai import ModelRequest, ModelResponse, SystemPromptPart, UserPromptPart
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model, infer_model
from pydantic_ai.models.decision import DecisionModelSettings, DecisionRequest, DecisionResponse
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.usage import RequestUsage

from ..prompting.answers import answer
from ..prompting.model import PromptedDecisionModel
from ..prompting.prompts import SYSTEM_PROMPT, Prompt
from ..prompting.prose import describe_state
from ..service.retries import transport_settings, with_retries
from .truncation import TruncationCheck


class ChatDecisionModel(PromptedDecisionModel):
    """Asks one prompt after another, so that a decision is one request in flight and a server can cache its input.

    Each request has the `timeout` setting to itself, and is retried by itself.

    Args:
        model: A pydantic-ai language model, or its name.
    """

    method: ClassVar[str]
    """The prefix that names this way of asking."""
    votes: ClassVar[int | None] = None
    """How many votes a probability is the share of, if it is one."""

    def __init__(self, model: Model | str) -> None:
        super().__init__()
        self.language_model = infer_model(model)
        self._truncation = TruncationCheck(
            self.model_name, wary=self.system == "ollama", context=self.language_model.context_window
        )

    @property
    def model_name(self) -> str:
        return self.language_model.model_name

    @property
    def system(self) -> str:
        return self.language_model.system

    @property
    def base_url(self) -> str | None:
        return self.language_model.base_url

    async def __aenter__(self) -> Self:
        await self.language_model.__aenter__()
        return self

    async def __aexit__(self, *error: Any) -> bool | None:
        return await self.language_model.__aexit__(*error)

    async def decide(self, request: DecisionRequest, model_settings: DecisionModelSettings) -> DecisionResponse:
        """Answer each question with prompts of its own.

        Raises:
            UserError: The model gives no probabilities in this way.
            ModelContextWindowExceededError: The input and a question do not fit the model's context.
        """
        self.check(request)
        chat = Chat(self.language_model, model_settings.get("timeout"), self._truncation)

        async def ask(prompts: Sequence[Prompt]) -> list[list[float]]:
            return [await self._probabilities(prompt, chat) for prompt in prompts]

        answers = await answer(describe_state(request.state), request.questions, ask, self.votes)
        return DecisionResponse(
            answers=answers, model_name=chat.responses[-1].model_name or self.model_name, usage=chat.usage()
        )

    @abstractmethod
    async def _probabilities(self, prompt: Prompt, chat: "Chat") -> list[float]:
        """The probability of each of the prompt's answers."""


class Chat:
    """The requests of one decision."""

    def __init__(self, model: Model, timeout: Any, truncation: TruncationCheck) -> None:
        self._model = model
        self._timeout = timeout if isinstance(timeout, int | float) else None
        self._truncation = truncation
        self.responses: list[ModelResponse] = []

    async def reply(self, text: str, settings: dict[str, Any]) -> ModelResponse:
        """The model's reply to a prompt that it has read whole."""

        async def count_tokens(other: str) -> int:
            return (await self._send(other, settings)).usage.input_tokens

        response = await self._send(text, settings)
        await self._truncation.check(text, response.usage.input_tokens, count_tokens)
        return response

    def usage(self) -> RequestUsage:
        """The total. Each request is priced by itself, since a price can depend on a request's size."""
        total = sum((response.usage for response in self.responses), RequestUsage())
        total.cost = None
        with suppress(LookupError, ValueError):  # A model that the price table does not know.
            total.cost = sum(each.usage.cost or each.cost().total_price for each in self.responses) or None
        return total

    async def _send(self, text: str, settings: dict[str, Any]) -> ModelResponse:
        model = self._model
        sent: Any = settings | transport_settings(unwrapped(model), self._timeout)
        messages = [ModelRequest([SystemPromptPart(SYSTEM_PROMPT), UserPromptPart(text)])]
        response = await with_retries(
            lambda: model_request(model, messages, model_settings=sent, instrument=False),
            model.model_name,
            self._timeout and self._timeout + 1,
        )
        self.responses.append(response)
        return response


def unwrapped(model: Model) -> Model:
    """The model inside any wrappers."""
    while isinstance(model, WrapperModel):
        model = model.wrapped
    return model
