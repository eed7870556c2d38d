"""A thread, or a pool's task, works for whoever started it."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any

from ....common.http_bypass import judging
from ..cases import current_case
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

    yield Patch(threading.Thread, "start", start)
    yield Patch(ThreadPoolExecutor, "submit", submit)


def _carrying(work: Callable[..., Any], values: _Values) -> Callable[..., Any]:
    def carried(*args: Any, **kwargs: Any) -> Any:
        for variable, value in values:
            variable.set(value)
        return work(*args, **kwargs)

    return carried
