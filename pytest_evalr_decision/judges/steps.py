"""Judging written once for sync, async and batched callers.

A judgement is a generator that yields a future whenever it has to wait for a model. Replay never yields, so it needs
no thread and no event loop.
"""

import logging
import threading
from collections.abc import Generator, Iterable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any, TypeAlias, TypeVar

from ..common.errors import InvalidUse

REQUEST_THREAD = "evalr-requests"

T = TypeVar("T")
Steps: TypeAlias = Generator[Future[Any], None, T]

progress = logging.getLogger("pytest_evalr_decision.progress")


def run(steps: Steps[T]) -> T:
    """Block until the steps are done."""
    try:
        while True:
            waiting = next(steps)
            if threading.current_thread().name == REQUEST_THREAD:
                raise InvalidUse("Inside an evaluator or a model, call a judge with `await judge.acall(x)`.")
            waiting.exception()
    except StopIteration as stop:
        result: T = stop.value
        return result
    finally:
        steps.close()


async def arun(steps: Steps[T]) -> T:
    """Wait for the steps without blocking the caller's event loop."""
    try:
        while True:
            await _completion(next(steps))
    except StopIteration as stop:
        result: T = stop.value
        return result
    finally:
        steps.close()


def gather(jobs: Iterable[Steps[T]], *, limit: int, total: int, name: str) -> Steps[list[T | Exception]]:
    """Each job's result or error, in order, with at most `limit` of them waiting at a time."""
    results: list[Any] = []
    waiting: dict[int, tuple[Steps[T], Future[Any]]] = {}

    def advance(index: int, job: Steps[T]) -> None:
        try:
            waiting[index] = job, next(job)
        except StopIteration as stop:
            results[index] = stop.value
        except Exception as error:
            results[index] = error

    def drain(down_to: int) -> Steps[None]:
        while len(waiting) > down_to:
            yield _any_of([future for _, future in waiting.values()])
            for index in [index for index, (_, future) in waiting.items() if future.done()]:
                advance(index, waiting.pop(index)[0])
            done = len(results) - len(waiting)
            progress.info("%s: %d of %d", name, done, total, extra={"task": name, "done": done, "total": total})

    try:
        for index, job in enumerate(jobs):
            results.append(None)
            advance(index, job)
            if len(waiting) >= limit:
                yield from drain(limit - 1)
        yield from drain(0)
    finally:
        for job, _ in waiting.values():
            job.close()
    return results


def _any_of(futures: Iterable[Future[Any]]) -> Future[None]:
    """A future that completes, with no result and no error, as soon as one of these does."""
    signal: Future[None] = Future()

    def wake(_: Future[Any]) -> None:
        with suppress(InvalidStateError):
            signal.set_result(None)

    for future in futures:
        future.add_done_callback(wake)
    return signal


async def _completion(future: Future[Any]) -> None:
    import asyncio

    signal = _any_of([future])
    try:
        loop = asyncio.get_running_loop()
    except RuntimeError:
        import anyio.to_thread

        await anyio.to_thread.run_sync(signal.result, abandon_on_cancel=True)
    else:
        await asyncio.wrap_future(signal, loop=loop)
