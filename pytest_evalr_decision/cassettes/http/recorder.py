"""One test's HTTP calls: which are replayed, which are sent, and which answers are stored."""

import threading
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn
from urllib.parse import urlsplit

from ...common.errors import BrokenFile, NotJudged, ServiceError
from ...common.text import digest, excerpt
from ...inputs.secrets import hiding, known_secrets, without_shapes
from .. import cassette
from ..cassette import DAMAGE
from ..store import CassettePath, Found, Store
from .bodies import Unreadable, as_json, decompressed
from .cases import current_case
from .faults import NEVER_KEPT, fault_in
from .lines import line_id, line_of, playable, stored_response
from .messages import Received, Sent
from .requests import Request, stored_form
from .secrets import Scrubber, credentials_in, is_distinctive

if TYPE_CHECKING:
    from filelock import BaseFileLock

    from .misses import HttpMisses


class Busy:
    """Another worker is sending this very request. Its answer will do for both."""


@dataclass
class HttpRun:
    """What the marked tests of a process share."""

    store: Store
    shared: Path | None
    redact_more: Callable[[str], str]
    note: Callable[[str], None]
    refused: dict[str, ServiceError] = field(default_factory=dict)
    """By server and credentials."""

    @cached_property
    def misses(self) -> "HttpMisses":
        from .misses import HttpMisses

        return HttpMisses(self.store)


class Turns:
    """Numbers the repeats of each request. One that fails gives its number back, for the retry to take."""

    def __init__(self, place: CassettePath) -> None:
        self.place = place
        self.taken: defaultdict[str, set[int]] = defaultdict(set)

    def take(self, key: str) -> int:
        taken = self.taken[key]
        turn = len(taken) if max(taken, default=-1) < len(taken) else min(set(range(len(taken))) - taken)
        taken.add(turn)
        return turn


@dataclass
class Call:
    """One attempt at a request."""

    sent: Sent
    request: Request
    keys: list[str]
    """Of the request without this machine's secrets and, if that differs, with them."""
    turns: Turns
    turn: int
    hide: Callable[[str], str]
    lock: "BaseFileLock | None" = None
    previous: dict[str, Any] | None = None
    over: bool = False

    @property
    def id(self) -> str:
        return line_id(self.keys[0], self.turn)

    @property
    def sender(self) -> str:
        parts = urlsplit(self.sent.url)
        return digest(" ".join([parts.netloc, parts.query, *credentials_in(self.sent.headers)]))


class HttpRecorder:
    """Safe to use from any thread. `stop` must fail the test, and raise."""

    def __init__(
        self,
        run: HttpRun,
        place: CassettePath,
        ignored: Collection[str],
        kept: Collection[int],
        stop: Callable[[NotJudged], NoReturn],
    ):
        self.turns = Turns(place)
        """Replaced while a fixture that outlives the test is at work."""
        self._run = run
        self._store = run.store
        self._ignored = ignored
        self._kept = kept
        self._stop = stop
        self._lock = threading.RLock()
        self._tokens: frozenset[str] = frozenset()
        self._faults: dict[str, tuple[Call, ServiceError, int | None]] = {}

    def ignores(self, host: str) -> bool:
        return host.lower() in self._ignored

    def begin(self, sent: Sent) -> Call:
        hide = hiding([*known_secrets(), *filter(is_distinctive, credentials_in(sent.headers))])
        # Another machine may not know these secrets, so a recording is found by the request with them and without.
        request = with_secrets = stored_form(sent, Scrubber(clean := self._cleaner()))
        if any(hide(text) != text for text in (request.uri, request.body, request.body.replace("\\", ""))):
            request = stored_form(sent, Scrubber(lambda text: hide(clean(text))))
        keys = list(dict.fromkeys([request.key, with_secrets.key]))
        if case := current_case.get():
            keys = [digest(case + key, 32) for key in keys]
        with self._lock:
            return Call(sent, request, keys, self.turns, self.turns.take(keys[0]), hide)

    def replay(self, call: Call, *, may_wait: bool) -> Received | Busy | None:
        """The recorded response, or `None` if the request is to be sent. After `Busy`, call again in a while."""
        try:
            if (response := self._recorded(call)) is None:
                self._allow(call)
                if self._store.writable:
                    if may_wait and not self._reserve(call):
                        return Busy()
                    self._store.catch_up(call.turns.place)
                    response = self._recorded(call)
        except NotJudged as error:
            self._end(call, answered=False)
            self._stop(error)
        if response is not None:
            self._end(call, answered=True)
        return response

    def receive(self, call: Call, received: Received) -> Received:
        """Store the response to a request that was sent, unless it is an error."""
        given = received
        try:
            received = received._replace(body=decompressed(received.body, received.headers))
            fault = fault_in(call.sent.method, received.status, received.headers, received.body, self._kept)
        except Unreadable as error:
            fault = str(error)
        clean = self._cleaner()
        scrubber = Scrubber(lambda text: call.hide(clean(text)))
        if fault is not None:
            quotable = received.status >= 400 and received.status != 401  # A refusal may quote a part of the key.
            said = excerpt(scrubber.document(received.body.decode(errors="replace")), 200) if quotable else ""
            self._failed(call, f"{fault} ({said})" if said else fault, received.status)
            return given
        response = stored_response(call.sent, received, scrubber)
        with self._lock:
            self._tokens |= set(filter(is_distinctive, scrubber.tokens))
        try:
            self._keep(call, response)
        except BrokenFile as error:
            self._stop(error)
        finally:
            self._end(call, answered=True)
        return given

    def abandon(self, call: Call, error: BaseException) -> None:
        """The request got no response."""
        if not call.over:
            while isinstance(error, BaseExceptionGroup):
                error = error.exceptions[0]
            said = excerpt(call.hide(self._cleaner()(f"{type(error).__name__}: {error}")), 200).rstrip(":")
            self._failed(call, f"no answer ({said})", None)

    def unfixed(self) -> ServiceError | None:
        """The first error since the last call that no retry has made good. A replay would have nothing to give."""
        with self._lock:
            faults, self._faults = list(self._faults.values()), {}
        for call, error, status in faults:
            if status == 401:
                self._run.refused[call.sender] = error
        return faults[0][1] if faults else None

    def _cleaner(self) -> Callable[[str], str]:
        """What is the same on every machine. A token that the test was given is a placeholder in a replay."""
        hide_tokens = hiding(self._tokens)
        return lambda text: self._run.redact_more(without_shapes(hide_tokens(text)))

    def _recorded(self, call: Call) -> Received | None:
        store, place, suffix = self._store, call.turns.place, call.id[32:]

        def same_turn(found: Found) -> bool:
            return cassette.id_of(found.line).endswith(suffix)

        fresh = None
        if store.mode == "rerecord":
            fresh = store.search(place, call.keys, lambda found: same_turn(found) and store.is_fresh(found))
        if (found := fresh or store.exact(place, call.id) or store.search(place, call.keys, same_turn)) is None:
            return None
        outdated = store.mode in ("rerecord", "live") and fresh is None
        try:
            stored = cassette.decode(found.line)["response"]
            response = playable(stored, call.sent)
        except DAMAGE:
            if outdated:
                return None
            cure = "Restore it from git, or delete that line and run `pytest --evalr-record`."
            raise cassette.broken(found.cassette.path, f"has a bad recording, {call.id}", cure) from None
        call.previous = stored
        if outdated:
            store.used[found.cassette.path].add(cassette.id_of(found.line))
            return None
        store.use(place, found)
        # A stored token is a placeholder, and the requests that follow may have to be sent with a real one.
        return None if stored.get("gave_token") and store.mode != "replay" else response

    def _allow(self, call: Call) -> None:
        if self._store.mode == "replay":
            with self._lock:
                raise self._run.misses.explain(call.turns.place, call.request, call.turn)
        if (refusal := self._run.refused.get(call.sender)) is not None:
            raise ServiceError(str(refusal), refusal.cause)

    def _reserve(self, call: Call) -> bool:
        if self._run.shared is not None:
            from filelock import FileLock, Timeout

            lock = FileLock(self._run.shared / call.id, thread_local=False)
            try:
                lock.acquire(blocking=False)
            except Timeout:
                return False
            call.lock = lock
        return True

    def _keep(self, call: Call, response: dict[str, Any]) -> None:
        if call.previous is not None:
            if self._store.mode == "record":
                return
            before, now = _model_in(call.previous), _model_in(response)
            if before and now and before != now:
                self._run.note(f"{call.request.name} was answered by {before}, and now by {now}.")
        if self._store.mode != "live":
            self._store.add(call.turns.place, line_of(call.keys, call.turn, call.request, response))

    def _failed(self, call: Call, fault: str, status: int | None) -> None:
        if status == 401:
            cure = "Check the API key: this run sends no more requests with it."
        elif status is not None and status >= 400 and status not in NEVER_KEPT:
            cure = f"If that is the answer under test, use `@pytest.mark.evalr_cassette(keep_statuses=[{status}])`."
        elif "Network is disabled" in fault:
            cure = "Record without --block-network or its marker."
        else:
            cure = "Run `pytest --evalr-record` again, which sends only what is still missing."
        error = ServiceError(
            f"{excerpt(call.request.name, 200)} got {fault}. Errors are never recorded. {cure}",
            f"Requests to {call.request.host} got {fault.partition(' (')[0]}. {cure}",
        )
        with self._lock:
            self._faults[call.id] = (call, error, status)
            self._end(call, answered=False)

    def _end(self, call: Call, *, answered: bool) -> None:
        with self._lock:
            call.over = True
            if answered:
                self._faults.pop(call.id, None)
            else:
                call.turns.taken[call.keys[0]].discard(call.turn)
        if call.lock is not None:
            call.lock.release()


def _model_in(response: dict[str, Any]) -> str | None:
    body = as_json(response["body"]["string"])
    return excerpt(body["model"]) if isinstance(body, dict) and isinstance(body.get("model"), str) else None
