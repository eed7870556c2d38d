"""The seam between a judge and where its answers come from: the model itself, or a cassette in front of it."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, TypeAlias

from ..common.errors import InvalidAnswer
from ..common.text import compact_json, digest
from ..inputs.formatting import State
from .steps import Steps

if TYPE_CHECKING:
    from ..common.records import Log

DEFAULT_CONCURRENCY = 8
DEFAULT_TIMEOUT = 30.0

Reply: TypeAlias = dict[str, Any]
"""What is stored of one request: `model`, `usage`, and one of `answers`, `value` and `hand_off`."""

Ask: TypeAlias = Callable[[State, float], Awaitable[Reply]]
"""Sends a state to the model, with a timeout in seconds."""


class Subject:
    """Who is asked, and what. With a state, it identifies a recording."""

    def __init__(self, model: str, questions: dict[str, Any], check: Callable[[Reply], None]) -> None:
        self.model = model
        self.questions = questions
        self._check = check
        self._hash = hashlib.sha256(compact_json(questions).encode("utf-8", "surrogatepass"))
        self.fingerprint = self._hash.hexdigest()[:12]
        self.model_digest = digest(model, 8)

    def check(self, reply: Reply) -> None:
        """Raise `InvalidAnswer` for a reply that does not fit the questions."""
        if not (isinstance(reply, dict) and "model" in reply and isinstance(reply.get("usage"), dict)):
            raise InvalidAnswer("it does not say which model answered")
        if "hand_off" not in reply:
            self._check(reply)

    def key(self, state: State) -> str:
        """Stands for the questions and the state, whichever model is asked."""
        hashed = self._hash.copy()
        hashed.update((f"\0{state}" if isinstance(state, str) else compact_json(state)).encode())
        return hashed.hexdigest()[:32]


class Served(NamedTuple):
    """A checked reply."""

    reply: Reply
    state: State
    """What was judged: the state that was given, less its secrets."""
    key: str
    origin: Literal["replayed", "recorded", "live"]
    latency: float = 0.0
    previous: Reply | None = None
    """The recording that it was asked in place of."""


class Source(Protocol):
    """Gives replies."""

    log: Log | None
    window: int
    """How many judgements of a batch to keep waiting at a time."""
    asks: bool
    labelled: bool
    """Whether it serves the rows of a labels file."""

    def serve(self, subject: Subject, state: State, ask: Ask) -> Steps[Served]: ...

    def redact(self, data: Any) -> Any:
        """JSON data without the secrets that can be told on any machine."""


class Unrecorded:
    """Outside pytest: every judgement is a request, and the model's errors pass through as they are."""

    log: Log | None = None
    window = DEFAULT_CONCURRENCY
    asks = True
    labelled = False

    def serve(self, subject: Subject, state: State, ask: Ask) -> Steps[Served]:
        from .background import in_background

        started = time.perf_counter()
        reply = yield from in_background(lambda: ask(state, DEFAULT_TIMEOUT))
        subject.check(reply)
        return Served(reply, state, "", "live", time.perf_counter() - started)

    def redact(self, data: Any) -> Any:
        return data


class Relay:
    """The base of a source that stands in front of another."""

    def __init__(self, source: Source) -> None:
        self.log, self.window, self.asks, self.labelled = source.log, source.window, source.asks, source.labelled
        self._source = source

    def redact(self, data: Any) -> Any:
        return self._source.redact(data)
