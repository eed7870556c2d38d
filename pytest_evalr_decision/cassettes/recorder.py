"""A judge's source of answers under pytest: the cassette first, then the model if the run's mode allows it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..common.errors import InvalidAnswer
from ..inputs.formatting import State
from ..inputs.secrets import map_text, without_known, without_shapes
from ..judges.models import pinned
from ..judges.source import Ask, Reply, Served, Subject
from ..judges.steps import Steps
from . import cassette
from .interactions import asked_in, line_of, reply_of
from .store import CassettePath, Found, Store

if TYPE_CHECKING:
    from ..common.records import Log
    from .asking import Asking
    from .misses import Misses

DAMAGE = (ValueError, KeyError, TypeError, AttributeError, RecursionError)
"""What reading a damaged line can raise."""


class Studio:
    """What all the recorders of a process share."""

    def __init__(
        self,
        store: Store,
        log: Log,
        *,
        concurrency: int,
        timeout: float,
        shared: Path | None,
        redact_more: Callable[[str], str],
    ) -> None:
        self.store = store
        self.log = log
        self.concurrency = concurrency
        self.timeout = timeout
        self.shared = shared
        """A folder that the run's processes on this machine share, if there are several."""
        self.unsaved: dict[str, Reply] = {}
        """The answers of a live run, by id, so that it asks once for each."""
        self._redact_more = redact_more

    def redact_text(self, text: str) -> str:
        return self._redact_more(without_shapes(text))

    @cached_property
    def asking(self) -> Asking:
        from .asking import Asking

        return Asking(self.concurrency, self.timeout, self.shared)

    @cached_property
    def misses(self) -> Misses:
        from .misses import Misses

        return Misses(self.store)


class Recorder:
    """Serves answers from, and records them in, whichever cassette `place` names at the time."""

    def __init__(self, studio: Studio, place: Callable[[], CassettePath], *, labelled: bool = False) -> None:
        self.log: Log | None = studio.log
        self.window = 2 * studio.concurrency
        self.asks = studio.store.mode != "replay"
        self.labelled = labelled
        self._studio = studio
        self._store = studio.store
        self._place = place
        self._asks_again = studio.store.mode in ("rerecord", "live")

    def redact(self, data: Any) -> Any:
        return map_text(data, self._studio.redact_text)

    def serve(self, subject: Subject, state: State, ask: Ask) -> Steps[Served]:
        place = self._place()
        state = self.redact(state)
        key = subject.key(state)
        if not self._asks_again:
            found = self._store.exact(place, cassette.entry_id(key, subject.model_digest))
            if found is not None:
                return self._replayed(place, found, subject, state)
        # Another machine may not know these secrets, so a recording is found by the state with them and without.
        clean = without_known(state)
        keys = [subject.key(clean), key] if clean is not state else [key]
        if (served := self._already(place, subject, keys, clean)) is not None:
            return served
        if not self.asks:
            raise self._studio.misses.explain(place, subject, clean)

        from ..judges.background import in_background

        return (yield from in_background(lambda: self._ask(place, subject, keys, clean, ask)))

    async def _ask(self, place: CassettePath, subject: Subject, keys: list[str], state: State, ask: Ask) -> Served:
        store, entry_id = self._store, cassette.entry_id(keys[0], subject.model_digest)
        asking = self._studio.asking  # Made here, on the one loop, so that two threads cannot each make their own.
        async with asking.alone(entry_id):
            store.catch_up(place)
            if (served := self._already(place, subject, keys, state)) is not None:
                return served
            previous = self._previous(place, subject, keys) if self._asks_again else None
            reply, latency = await asking.ask(subject, state, ask)
            for name in reply.keys() & {"value", "hand_off"}:
                reply[name] = without_known(self.redact(reply[name]))
            if store.mode == "live":
                self._studio.unsaved[entry_id] = reply
            else:
                store.add(place, line_of(subject, keys[0], keys[1] if keys[1:] else None, state, reply))
        return Served(reply, state, keys[0], "live" if store.mode == "live" else "recorded", latency, previous)

    def _already(self, place: CassettePath, subject: Subject, keys: list[str], state: State) -> Served | None:
        """An answer that saves asking: any recording, or when asking again, one that this run has got."""
        if (reply := self._studio.unsaved.get(cassette.entry_id(keys[0], subject.model_digest))) is not None:
            return Served(reply, state, keys[0], "replayed")
        found = self._find(place, subject, keys, fresh=self._asks_again)
        return None if found is None else self._replayed(place, found, subject, None)

    def _find(self, place: CassettePath, subject: Subject, keys: list[str], *, fresh: bool) -> Found | None:
        def wanted(found: Found) -> bool:
            if fresh and not self._store.is_fresh(found):
                return False
            if cassette.id_of(found.line).endswith(subject.model_digest):
                return True
            try:
                # What an alias answered as some version is that version's answer too.
                return pinned(cassette.decode(found.line)["model"], reply_of(found.line)["model"]) == subject.model
            except DAMAGE:
                return False

        return self._store.search(place, keys, wanted)

    def _previous(self, place: CassettePath, subject: Subject, keys: list[str]) -> Reply | None:
        if (found := self._find(place, subject, keys, fresh=False)) is None:
            return None
        self._store.used[found.cassette.path].add(cassette.id_of(found.line))
        try:
            reply = reply_of(found.line)
            subject.check(reply)
        except (InvalidAnswer, *DAMAGE):
            return None
        return reply

    def _replayed(self, place: CassettePath, found: Found, subject: Subject, state: State | None) -> Served:
        entry_id = cassette.id_of(found.line)
        try:
            reply = reply_of(found.line)
            subject.check(reply)
            state = asked_in(found.line).state if state is None else state
        except (InvalidAnswer, *DAMAGE) as error:
            fault = error if isinstance(error, InvalidAnswer) else "it cannot be parsed"
            cure = "Restore it from git, or delete that line and run `pytest --evalr-record`."
            raise cassette.broken(found.cassette.path, f"has a bad recording, {entry_id}: {fault}", cure) from None
        self._store.use(place, found)
        return Served(reply, state, entry_id[:32], "replayed")
