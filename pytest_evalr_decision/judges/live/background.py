"""The one event loop on which every request to a model runs.

HTTP clients are tied to a loop, and tests bring many loops or none. A thread of its own also keeps the judge out of
the cassettes and context variables of the application under test.
"""

import asyncio
import atexit
import contextvars
import os
import threading
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from contextlib import AsyncExitStack, suppress
from functools import cache
from typing import Any, TypeVar

import anyio.to_thread

from ...common.errors import InvalidUse
from ...common.frozen_time import allow_frozen_imports, monotonic
from ...common.http_bypass import as_judge_request

ItemT = TypeVar("ItemT")
T = TypeVar("T")

_starting = threading.Lock()

until_exit = AsyncExitStack()
"""Clients entered here, from the loop, are closed when the process ends."""


async def map_in_background(
    work: Callable[[ItemT], Awaitable[T]], items: Sequence[ItemT], *, limit: int, blocking: bool
) -> list[T]:
    """The work's result for each item, at most `limit` at a time. It is cancelled if the caller stops waiting."""
    results: list[Any] = [None] * len(items)
    waiting = enumerate(items)

    async def worker() -> None:
        for index, item in waiting:
            results[index] = await work(item)

    async def all_workers() -> None:
        with as_judge_request():
            await asyncio.gather(*(worker() for _ in range(min(limit, len(items)))))

    allow_frozen_imports()
    with _starting:
        loop, thread = _loop(os.getpid())
    if blocking and threading.current_thread() is thread:
        raise InvalidUse("Inside an evaluator or a model, call a judge with `await judge.acall(x)`.")
    future = contextvars.Context().run(asyncio.run_coroutine_threadsafe, all_workers(), loop)
    try:
        future.result() if blocking else await _completion(future)
    finally:
        future.cancel()
    return results


async def _completion(future: Future[None]) -> None:
    try:
        loop = asyncio.get_running_loop()
    except RuntimeError:  # Under trio.
        await anyio.to_thread.run_sync(future.result, abandon_on_cancel=True)
    else:
        await asyncio.wrap_future(future, loop=loop)


class _Loop(asyncio.SelectorEventLoop):
    def time(self) -> float:
        return monotonic()


@cache
def _loop(pid: int) -> tuple[asyncio.AbstractEventLoop, threading.Thread]:
    """A forked process has no copy of the thread, so there is a loop for each process id."""
    loop = _Loop()
    thread = threading.Thread(target=loop.run_forever, name="evalr-requests", daemon=True)
    thread.start()

    @atexit.register
    def stop() -> None:
        if os.getpid() != pid:
            return
        with suppress(Exception):
            asyncio.run_coroutine_threadsafe(until_exit.aclose(), loop).result(timeout=2)
        loop.call_soon_threadsafe(loop.stop)
        thread.join(timeout=2)
        if not thread.is_alive():
            loop.close()

    return loop, thread
