"""Answering a judge's requests: from the cassette first, then from the model if the run's mode allows it."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ..common.errors import NotJudged
from ..inputs.secrets import without_known
from ..judges.judgement import Batch, Response
from .lookup import Lookup
from .misses import Misses
from .progress import Progress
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
        self._lock = threading.Lock()

    async def respond(self, batch: Batch, path: CassettePath, redact: Callable[[str], str]) -> list[Response]:
        """A response to each request. `redact` is applied to all text before it is judged or stored."""
        questionnaire, lookup = batch.questionnaire, Lookup(self._store, path, batch.questionnaire)
        responses, unrecorded = [], {}
        for index, request in enumerate(batch.requests):
            rendered = request.rendered.with_text_changed(redact)
            keys = [questionnaire.key(rendered.state)]
            try:
                response = lookup.replay(keys, rendered)
                # Another machine may not know these secrets, so a recording is found with them and without.
                if response is None and (clean := rendered.with_text_changed(without_known)) is not rendered:
                    rendered, keys = clean, [questionnaire.key(clean.state), *keys]
                    response = lookup.replay(keys, rendered)
            except NotJudged as error:
                response = Response(rendered, keys[0], "failed", error=error)
            if response is None:
                unrecorded[index] = (request._replace(rendered=rendered), keys)
            responses.append(response or Response(rendered, keys[0], "missing"))
        if self._store.mode == "replay":
            for index, (request, _) in unrecorded.items():
                miss = self._misses.explain(path, questionnaire, request.rendered.state)
                responses[index] = responses[index]._replace(error=miss)
        elif unrecorded:
            asked = await self._started_asking().ask(batch, lookup, list(unrecorded.values()), redact)
            for index, response in zip(unrecorded, asked, strict=True):
                responses[index] = response
        return responses

    def _started_asking(self) -> "Asking":
        from .asking import Asking

        with self._lock:
            self._asking = self._asking or Asking(*self._settings)
        return self._asking
