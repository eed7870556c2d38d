"""Live requests to a decision model. The agent builds the questions, and each model under it is asked from here."""

import copy
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import BaseModel
from pydantic_ai.models import Model
from pydantic_ai.models.decision import (
    DecisionAnswer,
    DecisionHandOff,
    DecisionModel,
    DecisionRequest,
    DecisionResponse,
    NoulAnswer,
    ScoreAnswer,
)

from ...inputs.rendered import RenderedInput
from ...schema.ready_made import ready_made
from ...schema.view import decision_view
from ..backends import backend_of
from ..chat.model import ChatDecisionModel
from ..judgement import Request
from ..local.model import LocalDecisionModel
from ..prompting.answers import DECIMALS
from ..prompting.model import PromptedDecisionModel
from ..questionnaire import Questionnaire, Reply
from ..ready_made.methods import METHODS
from ..ready_made.reader import Reader
from ..service.retries import transport_settings, with_retries
from .agents import AgentAsker, subclass
from .models import as_decision_model, build_model


@dataclass
class _Call:
    """One judgement, as it passes through the agent."""

    rendered: RenderedInput
    timeout: float
    reply: Reply = field(default_factory=dict)


_call: ContextVar[_Call] = ContextVar("call")


class DecisionAsker(AgentAsker):
    """Asks a decision model the view's questions, and keeps its raw answers."""

    def __init__(self, questionnaire: Questionnaire) -> None:
        self._ready_made = ready_made(questionnaire.verdict_type)
        model = as_decision_model(build_model(questionnaire.model), self._tapped)
        view = _unvalidated(decision_view(questionnaire.verdict_type).model)
        super().__init__(questionnaire, model, view, questionnaire.instructions, retries=0)

    async def __call__(self, request: Request, timeout: float) -> Reply:
        call = _Call(request.rendered, timeout)
        _call.set(call)
        try:
            result = await self._run(request, None)
        except DecisionHandOff as error:
            details = {"message": error.message, "route": error.route, "probability": error.probability}
            return {"model": error.model_name, "hand_off": details, "usage": {}}
        return call.reply | {"usage": self._usage([result.response])}

    def _tapped(self, model: DecisionModel[Any]) -> Model:
        """A copy that keeps the backend's class, with its limits and profile, and whose `decide` is ours."""

        async def decide(request: DecisionRequest, model_settings: Any) -> DecisionResponse:
            call = _call.get()
            response, notes = await self._decide(model, request, model_settings, call)
            answers = {name: _wire(answer) for name, answer in sorted(response.answers.items())}
            method = {"method": model.method} if isinstance(model, ChatDecisionModel) else {}
            call.reply = {"model": response.model_name, "answers": answers, **method, **notes}
            return response

        tapped = copy.copy(model)
        vars(tapped)["decide"] = decide
        return tapped

    async def _decide(
        self, model: DecisionModel[Any], request: DecisionRequest, settings: Any, call: _Call
    ) -> tuple[DecisionResponse, dict[str, Any]]:
        """The answers, and what else is to be recorded with them."""

        async def once(request: DecisionRequest, rendered: RenderedInput) -> DecisionResponse:
            return await _ask(model, request, rendered, settings, call.timeout)

        if self._ready_made is None:
            return await once(request, call.rendered), {}
        entailment = model if isinstance(model, LocalDecisionModel) and await model.entails() else None
        reader = Reader(call.rendered, request, once, entailment)
        yes, weakest = await METHODS[self._ready_made.field](reader)
        answers: dict[str, DecisionAnswer] = {self._ready_made.field: NoulAnswer(noul=round(yes, DECIMALS))}
        response = DecisionResponse(answers=answers, model_name=reader.model_name, usage=reader.usage)
        return response, {"weakest": {text: round(p, DECIMALS) for text, p in weakest.items()}} if weakest else {}


async def _ask(
    model: DecisionModel[Any], request: DecisionRequest, rendered: RenderedInput, own: Any, timeout: float
) -> DecisionResponse:
    """One decision, within its time, and tried again if it fails in passing."""
    if rendered.sections and isinstance(model, PromptedDecisionModel):
        request = replace(request, state={"sections": [section._asdict() for section in rendered.sections]})
    backend = backend_of(model.system)
    settings: Any = {**own, **transport_settings(model, timeout * backend.patience)}
    if isinstance(model, ChatDecisionModel):  # It makes several requests, and times and retries each.
        return await model.decide(request, settings)
    limit = None if backend.on_this_machine else timeout + 1
    return await with_retries(lambda: model.decide(request, settings), model.model_name, limit)


def _unvalidated(view: type[BaseModel]) -> type[BaseModel]:
    """The view, asking the same questions. The verdict is read from the raw answers, so the agent's is not built."""

    def skip(cls: type[BaseModel], data: Any, handler: Any) -> BaseModel:
        return cls.model_construct()

    return subclass(view, skip)


def _wire(answer: DecisionAnswer) -> dict[str, Any]:
    """An answer in the protocol's shape, in one order: Jev's own varies."""
    if isinstance(answer, NoulAnswer):
        return {"type": "noul", "noul": float(answer.noul)}
    probabilities = {str(option): float(p) for option, p in sorted(answer.probabilities.items())}
    spread = {"confidence": float(answer.confidence), "probabilities": probabilities}
    if isinstance(answer, ScoreAnswer):
        legend = {str(level): meaning for level, meaning in sorted(answer.legend.items())}
        return {"type": "score", "score": float(answer.score), **spread, "legend": legend}
    return {"type": "choice", "choice": answer.choice, **spread}
