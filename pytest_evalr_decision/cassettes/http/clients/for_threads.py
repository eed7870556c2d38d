"""A thread, or a pool's task, works for whoever started it, until another gives it work."""

import socket
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from queue import Queue
from typing import Any
from weakref import WeakKeyDictionary

from ....common.http_bypass import judging
from ..cases import current_case
from ..recorder import HttpRecorder
from .exchange import Switch, started_by
from .patch import Patch

_Values = list[tuple[ContextVar[Any], Any]]
_CARRIED: tuple[ContextVar[Any], ...] = (judging, current_case)


def patches(switch: Switch) -> Iterator[Patch]:
    def inherited() -> _Values:
        # A shared fixture's thread, such as a server's, also works for the unmarked tests that use it.
        test = switch.recorder if switch.recorder and not switch.recorder.owner.is_fixture else None
        return [*((variable, variable.get()) for variable in _CARRIED), (started_by, started_by.get() or test)]

    def start(real: Any, thread: Any) -> None:
        values = inherited()
        if any(value for _, value in values):
            thread.run = _carrying(thread.run, values)
        real(thread)

    def submit(real: Any, pool: Any, work: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        return real(pool, _carrying(work, inherited()), *args, **kwargs)

    senders: WeakKeyDictionary[Queue[Any], deque[HttpRecorder | None]] = WeakKeyDictionary()

    def put(real: Any, queue: Queue[Any], item: Any) -> None:
        real(queue, item)
        senders.setdefault(queue, deque()).append(switch.current)

    def get(real: Any, queue: Queue[Any]) -> Any:
        """A worker that one test happened to start does each job for the test that queued it."""
        waiting, sender = senders.get(queue, deque()), None
        item = real(queue)
        while len(waiting) > len(queue.queue):
            sender = waiting.popleft()
        if sender and started_by.get():
            started_by.set(sender)
        return item

    def accept(real: Any, listener: socket.socket) -> Any:
        """A server works for whichever test calls it."""
        started_by.set(None)
        return real(listener)

    yield Patch(Queue, "_put", put)  # The two that a subclass overrides: they run under the queue's lock.
    yield Patch(Queue, "_get", get)
    yield Patch(socket.socket, "accept", accept)
    yield Patch(threading.Thread, "start", start)
    yield Patch(ThreadPoolExecutor, "submit", submit)


def _carrying(work: Callable[..., Any], values: _Values) -> Callable[..., Any]:
    def carried(*args: Any, **kwargs: Any) -> Any:
        for variable, value in values:
            variable.set(value)
        return work(*args, **kwargs)

    return carried
