"""One owner's HTTP calls: which are replayed, which are sent, and which answers are stored."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import urlsplit

from ...common.defaults import Mode
from ...common.errors import BrokenFile, MissingRecording, NotJudged, ServiceError
from ...common.text import excerpt
from .. import cassette
from ..cassette import DAMAGE
from ..store import Store
from .bodies import Unreadable, decompressed
from .calls import Call, Issued
from .faults import cure_for, fault_in
from .lines import bad_recording, line_of, response_in
from .lookup import HttpLookup
from .messages import Received, Sent
from .misses import HttpMisses, how_to_ignore
from .ownerless import Ownerless
from .owners import Owner
from .responses import Answer, answer_from, differ, model_in, playable
from .secrets import Scrubber
from .tokens import Signatures
from .turns import Turns


class Busy:
    """Another worker is sending this very request, for a fixture that each sets up. Its answer will do for both."""


@dataclass
class HttpRun:
    """What the marked tests of a process share."""

    store: Store
    mode: Mode
    """Of the application's calls, which are replayed while only the judge is live."""
    shared: Path | None
    note: Callable[[str], None]
    stop: Callable[[NotJudged], NoReturn]
    """Fails the test, and raises."""
    refused: dict[str, ServiceError] = field(default_factory=dict)
    """By server and credentials."""
    issued: Issued = field(default_factory=Issued)
    signatures: Signatures = field(default_factory=Signatures)
    given_tokens: set[str] = field(default_factory=set)
    """The names of the owners that were given a token without its signature."""
    logged_in: set[str] = field(default_factory=set)
    """The names of those that were given a token or a session of any kind."""

    @cached_property
    def misses(self) -> HttpMisses:
        return HttpMisses(self.store)

    @cached_property
    def ownerless(self) -> Ownerless:
        return Ownerless(self.store, self.shared)


class HttpRecorder:
    """Safe to use from any thread."""

    def __init__(self, run: HttpRun, owner: Owner) -> None:
        self.owner = owner
        self.replays = run.mode == "replay"
        self.signed = run.signatures.put_back
        self._run = run
        self._store = run.store
        self._lock = threading.RLock()
        self._turns = Turns()
        self._lookup = HttpLookup(run.store, run.ownerless, owner, run.mode)
        self._faults: dict[str, tuple[Call, ServiceError, int | None]] = {}
        self._held: list[str] = []

    def begin(self, sent: Sent) -> Call:
        if "upgrade" in sent.headers:
            self.refuse(urlsplit(sent.url).hostname or "", "opens a WebSocket")
        sent = self._run.signatures.put_back_in(sent)
        call = Call(sent, self.owner, self._run.issued, self._run.signatures.holders_in(sent))
        call.turn = self._turns.take(call.keys[0])
        return call

    def refuse(self, host: str, what: str, cure: str = "Mock it") -> None:
        """Fail for a connection that cannot be recorded, while recording too: its replay could not pass."""
        if self._run.mode != "live":
            cure = f"{cure}, or to let it through, {how_to_ignore(host)}."
            self._run.stop(MissingRecording(f"The test {what} to {excerpt(host)}, which cannot be recorded. {cure}"))

    def replay(self, call: Call, *, may_wait: bool) -> Received | Busy | None:
        """The recorded response, or `None` if the request is to be sent. After `Busy`, call again in a while."""
        try:
            if (response := self._recorded(call)) is None:
                self._allow(call)
                if self._store.writable:
                    if may_wait and not self._reserve(call):
                        return Busy()
                    self._store.catch_up(self.owner.home)
                    response = self._recorded(call)
        except NotJudged as error:
            self._end(call, answered=False)
            self._run.stop(error)
        if response is not None:
            self._end(call, answered=True)
        return response

    def receive(self, call: Call, received: Received) -> Received:
        """Store the response to a request that was sent, unless it is an error. Returns what the application gets."""
        status, headers, body = received.status, received.headers, received.body
        try:
            body = decompressed(body, headers)
            fault = fault_in(call.sent.method, status, headers, body, self.owner.keep_statuses)
        except Unreadable as error:
            fault = str(error)
        if fault is not None:
            quotable = status >= 400 and status != 401  # A refusal may quote a part of the key.
            said = excerpt(Scrubber(call.clean).document(body.decode(errors="replace")), 200) if quotable else ""
            self._failed(call, f"{fault} ({said})" if said else fault, status)
            return received
        try:
            answer = answer_from(call, received._replace(body=body))
            stored = self._keep(call, answer)
        except NotJudged as error:
            self._end(call, answered=True)
            self._run.stop(error)
        self._end(call, answered=True)
        self._run.signatures.remember(answer.signed, stored.get("tokens", ()))
        if self._run.mode == "live":
            return answer.given
        self._note_login(stored)
        return self._run.signatures.withhold(answer.signed, answer.given)

    def abandon(self, call: Call, error: BaseException) -> None:
        """The request got no response."""
        if not call.over:
            while isinstance(error, BaseExceptionGroup):
                error = error.exceptions[0]
            said = excerpt(call.clean(f"{type(error).__name__}: {error}"), 200).rstrip(":")
            self._failed(call, f"no answer ({said})", None)

    def unfixed(self) -> ServiceError | None:
        """The first error since the last call that no retry has made good. A replay would have nothing to give."""
        with self._lock:
            faults, self._faults = list(self._faults.values()), {}
        for call, error, status in faults:
            if status == 401 and call.sender:
                self._run.refused[call.sender] = error
        return faults[0][1] if faults else None

    def finish(self, *, passed: bool) -> None:
        """Store the answers that held credentials. A test that failed on the real ones must not pass without them."""
        with self._lock:
            held, self._held = self._held, []
        for line in held if passed else ():
            self._store.add(self.owner.home, line)

    def _recorded(self, call: Call) -> Received | None:
        store, mode = self._store, self._run.mode
        if (found := self._lookup.find(call)) is None:
            return None
        outdated = mode == "live" or (mode == "rerecord" and not store.is_fresh(found))
        try:
            stored = response_in(found)
            response = playable(stored, call.sent)
        except (BrokenFile, *DAMAGE):
            if outdated:
                return None
            raise bad_recording(found) from None
        call.previous = stored
        if outdated:
            store.used[found.cassette.path].add(cassette.id_of(found.line))
            return None
        store.use(self.owner.home, found)
        self._note_login(stored)
        # A stored token is a placeholder, and the requests that follow may have to be sent with a real one.
        return None if stored.get("gave_token") and not self.replays else response

    def _note_login(self, stored: Mapping[str, Any]) -> None:
        if stored.get("tokens"):
            self._run.given_tokens.add(self.owner.name)
        if stored.get("tokens") or stored.get("gave_token"):
            self._run.logged_in.add(self.owner.name)

    def _allow(self, call: Call) -> None:
        if self.replays:
            with self._lock:
                raise self._run.misses.explain(self.owner.home, call.recorded, call.turn)
        if call.sender and (refusal := self._run.refused.get(call.sender)) is not None:
            raise ServiceError(str(refusal), refusal.cause)
        self._store.check_writable(self.owner.home)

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

    def _keep(self, call: Call, answer: Answer) -> Mapping[str, Any]:
        """Returns the response that a replay will give."""
        self._run.issued.add(answer.issued)
        if call.previous is not None:
            if self._run.mode == "record" and not differ(call.previous, answer.stored):
                return call.previous
            before, now = model_in(call.previous), model_in(answer.stored)
            if before and now and before != now:
                self._run.note(f"{call.request.name} was answered by {before}, and now by {now}.")
        if self._run.mode != "live":
            line = line_of(call.keys, call.turn, call.recorded, answer.stored)
            if answer.issued:
                with self._lock:
                    self._held.append(line)
            else:
                self._store.add(self.owner.home, line)
        return answer.stored

    def _failed(self, call: Call, fault: str, status: int | None) -> None:
        cure = cure_for(fault, status)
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
                self._turns.give_back(call.keys[0], call.turn)
        if call.lock is not None:
            call.lock.release()
