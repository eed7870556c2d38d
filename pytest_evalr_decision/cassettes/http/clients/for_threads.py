"""A thread, or a pool's task, works for whoever started it."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any

from ....common.http_bypass import judging
from ..cases import current_case
from .patch import Patch

_CARRIED: tuple[ContextVar[Any], ...] = (judging, current_case)


def patches() -> Iterator[Patch]:
    def start(real: Any, thread: Any) -> None:
        if any(variable.get() for variable in _CARRIED):
            thread.run = _carrying(thread.run)
        real(thread)

    def submit(real: Any, pool: Any, work: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        return real(pool, _carrying(work), *args, **kwargs)

    yield Patch(threading.Thread, "start", start)
    yield Patch(ThreadPoolExecutor, "submit", submit)


def _carrying(work: Callable[..., Any]) -> Callable[..., Any]:
    values = [(variable, variable.get()) for variable in _CARRIED]

    def carried(*args: Any, **kwargs: Any) -> Any:
        for variable, value in values:
            variable.set(value)
        return work(*args, **kwargs)

    return carried
