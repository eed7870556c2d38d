"""Putting a questionnaire to whoever answers it."""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from typing import Any
from weakref import finalize

from pydantic import BaseModel

from ...common.defaults import DEFAULT_CONCURRENCY, DEFAULT_TIMEOUT
from ...common.errors import InvalidUse
from ...common.frozen_time import monotonic
from ...common.http_bypass import judging
from ..backends import foreign_model_name
from ..judgement import Batch, Request, Response
from ..questionnaire import Questionnaire, Reply
from .agents import LanguageAsker
from .background import map_in_background
from .decisions import DecisionAsker

_askers: dict[int, Callable[[Request, float], Awaitable[Reply]]] = {}
"""Each questionnaire's client, for as long as it lives. An equal one may be built under another key or address."""


class Asker:
    """Asks for the requests of one batch. Make it on the caller's thread, and call it on the background loop."""

    def __init__(self, questionnaire: Questionnaire) -> None:
        self._questionnaire = questionnaire
        self._context = contextvars.copy_context()

    async def __call__(self, request: Request, timeout: float) -> tuple[Reply, float]:
        """A checked reply, and the seconds that it took."""
        questionnaire, started = self._questionnaire, monotonic()
        if questionnaire.respondent == "evaluator":
            # It runs in the caller's context variables, which is where DSPy keeps its settings.
            reply = await asyncio.create_task(_evaluate(questionnaire.model, request), context=self._context.copy())
        else:
            reply = await _asker_of(questionnaire)(request, timeout)
        questionnaire.check(reply)
        return reply, monotonic() - started


async def ask_unrecorded(batch: Batch) -> list[Response]:
    ask = Asker(batch.questionnaire)

    async def respond(request: Request) -> Response:
        try:
            reply, latency = await ask(request, DEFAULT_TIMEOUT)
        except Exception as error:
            return Response(request.rendered, "", "failed", error=error)
        return Response(request.rendered, "", "live", reply, latency=latency)

    return await map_in_background(
        respond, batch.requests, limit=batch.limit or DEFAULT_CONCURRENCY, blocking=batch.blocking
    )


def _asker_of(questionnaire: Questionnaire) -> Callable[[Request, float], Awaitable[Reply]]:
    if id(questionnaire) not in _askers:
        asker = DecisionAsker if questionnaire.respondent == "decision model" else LanguageAsker
        _askers[id(questionnaire)] = asker(questionnaire)
        finalize(questionnaire, _askers.pop, id(questionnaire))
    return _askers[id(questionnaire)]


async def _evaluate(evaluator: Any, request: Request) -> Reply:
    """Another library's evaluator is given the input itself."""
    judging.set(True)
    model = foreign_model_name(evaluator)
    try:
        with request.span.current() if request.span else nullcontext():
            verdict = await evaluator.evaluate(request.input)
    except Exception as error:
        if not any(cls.__name__ == "HandOff" for cls in type(error).__mro__):
            raise
        return {"model": model, "hand_off": {"message": str(error)}, "usage": {}}
    if not isinstance(value := getattr(verdict, "value", None), BaseModel):
        raise InvalidUse(f"{evaluator.name}.evaluate() must return a Verdict, not {type(verdict).__name__}.")
    cost = getattr(verdict, "cost", None)
    return {
        "model": getattr(verdict, "model", None) or model,
        "value": value.model_dump(mode="json", by_alias=False, exclude_unset=True, round_trip=True),
        "confidence": dict(getattr(verdict, "confidence", {})),
        "usage": {} if cost is None else {"cost": cost},
    }
