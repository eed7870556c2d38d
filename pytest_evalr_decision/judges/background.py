"""The one event loop on which every request to a model runs.

HTTP clients are tied to a loop, and tests bring many loops or none. A thread of its own also keeps the judge out of
the cassettes and context variables of the application under test.
"""

import asyncio
import atexit
import contextvars
import os
import threading
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from functools import cache

from ..common.http_bypass import as_judge_request
from .steps import REQUEST_THREAD, Steps, T

_starting = threading.Lock()

until_exit = AsyncExitStack()
"""Clients entered here, from the loop, are closed when the process ends."""


def in_background(work: Callable[[], Awaitable[T]]) -> Steps[T]:
    """Run the work on the loop, in an empty context. It is cancelled if the caller stops waiting."""

    async def unpatched() -> T:
        with as_judge_request():
            return await work()

    with _starting:
        loop = _loop(os.getpid())
    future = contextvars.Context().run(asyncio.run_coroutine_threadsafe, unpatched(), loop)
    try:
        yield future
        return future.result()
    finally:
        future.cancel()


@cache
def _loop(pid: int) -> asyncio.AbstractEventLoop:
    """A forked process has no copy of the thread, so there is a loop for each process id."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, name=REQUEST_THREAD, daemon=True)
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

    return loop
