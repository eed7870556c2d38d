"""Asking a model on behalf of a whole run: how many at once, each only once, and when to give up."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Literal
from weakref import WeakValueDictionary

from filelock import AsyncFileLock

from ..common.errors import NotJudged, ServiceError
from ..inputs.secrets import map_text
from ..judges.judgement import Batch, Request, Response
from ..judges.live.asking import Asker
from ..judges.live.background import map_in_background
from ..judges.questionnaire import Questionnaire, Reply
from ..judges.service.errors import counts_towards_giving_up, ends_the_asking, explain_service_error
from .interactions import line_of
from .lookup import Lookup
from .progress import Progress

GIVE_UP_AFTER = 16
"""How many judgements in a row may fail, after their retries, before a model is taken to be down."""


class Asking:
    """Everything but `ask` runs on the background loop."""

    def __init__(self, concurrency: int, timeout: float, shared_folder: Path | None, progress: Progress | None) -> None:
        self._concurrency = concurrency
        self._slots = {may_call_judges: asyncio.Semaphore(concurrency) for may_call_judges in (False, True)}
        self._timeout = timeout
        self._shared = shared_folder
        self._progress = progress
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._stopped: dict[str, str] = {}
        self._failures: Counter[str] = Counter()
        self._loaded: set[str] = set()
        self._unsaved: dict[str, Reply] = {}
        """The answers of a live run, by id, so that it asks once for each."""

    async def ask(
        self,
        batch: Batch,
        lookup: Lookup,
        requests: Sequence[tuple[Request, list[str]]],
        redact: Callable[[str], str],
    ) -> list[Response]:
        """Ask for each request, and store the answer under its keys."""
        asker, model = Asker(batch.questionnaire), batch.questionnaire.identity
        advance = self._progress and self._progress.counter(batch.judge, len(requests))
        if self._progress and batch.questionnaire.backend.on_this_machine and model not in self._loaded:
            self._loaded.add(model)
            self._progress.write(f"loading {model}")

        async def respond(keyed: tuple[Request, list[str]]) -> Response:
            request, keys = keyed
            try:
                async with self._alone(lookup.entry_id(keys[0])):
                    response = await self._respond(asker, lookup, request, keys, redact)
            except NotJudged as error:
                response = Response(request.rendered, keys[0], "failed", error=error)
            if advance:
                advance()
            return response

        # Twice as many as may be in flight, since some only wait for another worker's answer.
        limit = batch.limit or 2 * self._concurrency
        return await map_in_background(respond, requests, limit=limit, blocking=batch.blocking)

    async def _respond(
        self, asker: Asker, lookup: Lookup, request: Request, keys: list[str], redact: Callable[[str], str]
    ) -> Response:
        store, rendered, entry_id = lookup.store, request.rendered, lookup.entry_id(keys[0])
        if entry_id in self._unsaved:
            return Response(rendered, keys[0], "replayed", self._unsaved[entry_id])
        store.catch_up(lookup.path)
        if (response := lookup.replay(keys, rendered)) is not None:
            return response
        previous = lookup.previous(keys)
        store.check_writable(lookup.path)
        reply, latency = await self._reply(asker, lookup.questionnaire, request)
        for name in reply.keys() & {"value", "hand_off"}:
            reply[name] = map_text(reply[name], redact)
        if store.mode == "live":
            self._unsaved[entry_id] = reply
        else:
            store.add(lookup.path, line_of(lookup.questionnaire, keys, rendered.state, reply))
        source: Literal["live", "recorded"] = "live" if store.mode == "live" else "recorded"
        return Response(rendered, keys[0], source, reply, latency=latency, previous=previous)

    @asynccontextmanager
    async def _alone(self, entry_id: str) -> AsyncIterator[None]:
        """Wait until no other task, and no other worker on this machine, is asking for this."""
        async with self._turns.setdefault(entry_id, asyncio.Lock()):
            if self._shared is None:
                yield
            else:
                async with AsyncFileLock(self._shared / entry_id, run_in_executor=False):
                    yield

    async def _reply(self, asker: Asker, questionnaire: Questionnaire, request: Request) -> tuple[Reply, float]:
        model = questionnaire.identity
        marker = self._shared and self._shared / f"stopped-{questionnaire.model_digest}"
        async with self._slots[questionnaire.backend.may_call_judges]:
            if reason := self._stopped.get(model) or (marker and marker.exists() and marker.read_text("utf-8")):
                raise ServiceError(reason)
            try:
                answered = await asker(request, self._timeout)
            except Exception as error:
                self._failures[model] += counts_towards_giving_up(error)
                reason = explain_service_error(model, error, self._timeout)
                if ends_the_asking(error) or self._failures[model] >= GIVE_UP_AFTER:
                    self._stopped[model] = reason
                    if marker:
                        marker.write_text(reason, "utf-8")
                raise ServiceError(reason) from None
            self._failures[model] = 0
            return answered
