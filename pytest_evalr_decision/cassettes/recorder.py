"""Answering a judge's requests: from the cassette first, then from the model if the run's mode allows it."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING

from ..common.errors import NotJudged
from ..inputs.redaction import Redaction
from ..judges.judgement import Batch, Request, Response
from .lookup import Lookup
from .misses import Misses
from .progress import Progress
from .screening import Screening
from .store import CassettePath, Store

if TYPE_CHECKING:
    from .asking import Asking


class Recorder:
    """There is one for each process.

    Args:
        store: Its cassettes.
        concurrency: The most requests in flight.
        timeout: The seconds that one may take.
        shared_folder: A folder that the run's processes on this machine share, if there are several.
        progress: Where to show how far a batch has got.
    """

    def __init__(
        self, store: Store, *, concurrency: int, timeout: float, shared_folder: Path | None, progress: Progress | None
    ) -> None:
        self._store = store
        self._misses = Misses(store)
        self._settings = (concurrency, timeout, shared_folder, progress)
        self._asking: Asking | None = None
        self._screened: set[object] = set()
        self._lock = threading.Lock()

    async def respond(self, batch: Batch, path: CassettePath, redaction: Redaction) -> list[Response]:
        """A response to each request."""
        screening = Screening(batch.questionnaire, redaction)
        questionnaire = screening.questionnaire
        lookup = Lookup(self._store, path, questionnaire)
        responses = []
        unrecorded: dict[int, tuple[Request, list[str]]] = {}
        for index, given in enumerate(batch.requests):
            try:
                request, keys = screening.screened(given)
                response = lookup.replay(keys, request.rendered)
                if response is None and (older := screening.older_keys(given)):
                    response = lookup.replay(keys + older, request.rendered)
                if response is None:
                    # A replay sends and stores nothing, so once is enough there.
                    if not unrecorded and (self._store.mode != "replay" or questionnaire not in self._screened):
                        screening.check_questions()
                        self._screened.add(questionnaire)
                    unrecorded[index] = (request, keys)
                responses.append(response or Response(request.rendered, keys[0], "missing"))
            except NotJudged as error:
                responses.append(screening.refused(given, error))
        if self._store.mode == "replay":
            for index, (request, _) in unrecorded.items():
                miss = self._misses.explain(path, questionnaire, request.rendered.state, as_fallback=batch.as_fallback)
                responses[index] = responses[index]._replace(error=miss)
        elif unrecorded:
            batch = batch._replace(questionnaire=questionnaire)
            asked = await self._started_asking().ask(batch, lookup, list(unrecorded.values()), redaction.hide)
            for index, response in zip(unrecorded, asked, strict=True):
                responses[index] = response
        return responses

    def _started_asking(self) -> "Asking":
        from .asking import Asking

        with self._lock:
            self._asking = self._asking or Asking(*self._settings)
        return self._asking
