"""`sample`: running the application over its cases, several at a time."""

import asyncio
import inspect
import os
import threading
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextvars import copy_context
from functools import cache, partial
from typing import Any, NamedTuple, TypeVar

from ..cassettes.http.cases import calls_of_case
from ..common.active import active_session
from ..common.defaults import DEFAULT_CONCURRENCY
from ..common.errors import InvalidUse
from ..common.text import counted, excerpt, listed
from .cases import Samples, by_id

IdT = TypeVar("IdT")
InputT = TypeVar("InputT")

_ERRORS_SHOWN = 12


class _Result(NamedTuple):
    case: Any
    number: int
    output: Any = None
    error: BaseException | None = None


def sample(
    app: Callable[[InputT], Any], cases: Mapping[IdT, InputT], *, samples: int = 1, concurrency: int | None = None
) -> dict[IdT, Samples[Any]]:
    """Run the application on every case, for `assert_pass_rate`. It works in sync and async tests, with no `await`.

    Under `evalr_cassette`, each sample of each case has its own recorded calls.

    Args:
        app: A sync or async function from one input to what the judge reads.
        cases: The inputs, by case id.
        samples: How many times to run each case.
        concurrency: How many run at a time; by default `evalr_concurrency`. At 1, a sync function stays in this thread.

    Raises:
        AssertionError: The application raised. Every case is tried first.
    """
    __tracebackhide__ = True
    return _sample(app, cases, samples, concurrency, _own_loop)


async def asample(
    app: Callable[[InputT], Any], cases: Mapping[IdT, InputT], *, samples: int = 1, concurrency: int | None = None
) -> dict[IdT, Samples[Any]]:
    """`sample` on the test's own event loop, for an application that uses what async fixtures opened there."""
    __tracebackhide__ = True
    loop = asyncio.get_running_loop()
    return await asyncio.to_thread(_sample, app, cases, samples, concurrency, lambda: loop)


def _sample(
    app: Callable[[Any], Any],
    cases: Mapping[Any, Any],
    samples: int,
    concurrency: int | None,
    loop: Callable[[], asyncio.AbstractEventLoop],
) -> dict[Any, Samples[Any]]:
    __tracebackhide__ = True
    session = active_session()
    if concurrency is None:
        concurrency = session.settings.concurrency if session else DEFAULT_CONCURRENCY
    for name, count in (("samples", samples), ("concurrency", concurrency)):
        if type(count) is not int or count < 1:
            raise InvalidUse(f"{name} must be a whole number from 1, not {count!r}.")
    if not callable(app):
        raise InvalidUse(f"sample() takes the application as a function of one input, not {type(app).__name__}.")
    inputs = by_id("cases", cases)

    def run(case: Any, number: int) -> _Result:
        try:
            with calls_of_case(str(case), number):
                output = app(_own_copy(inputs[case]))
                if inspect.isawaitable(output):
                    output = asyncio.run_coroutine_threadsafe(_awaited(output), loop()).result()
        except (Exception, SystemExit) as error:
            return _Result(case, number, error=error)
        except BaseException as error:  # Such as `pytest.fail` and a timeout, which must end the test now.
            if type(error).__name__ in ("Skipped", "XFailed"):  # One case must not excuse the gate on all of them.
                return _Result(case, number, error=error)
            error.add_note(f"In case {excerpt(str(case), 200)}.")
            raise
        return _Result(case, number, output)

    jobs = [partial(run, case, number) for case in inputs for number in range(samples)]
    advance = session.progress.counter("samples", len(jobs)) if session and session.progress else lambda: None
    results: dict[Any, list[_Result]] = {case: [] for case in inputs}
    for result in _finishing(jobs, concurrency):
        results[result.case].append(result)
        advance()
    for each in results.values():
        each.sort(key=lambda result: result.number)
    _require_outputs(results)
    return {case: Samples([result.output for result in each]) for case, each in results.items()}


def _finishing(jobs: Sequence[Callable[[], _Result]], concurrency: int) -> Iterator[_Result]:
    """The jobs' results as they come. An interruption starts no more, and waits for none that hangs."""
    if concurrency == 1:
        yield from (job() for job in jobs)
        return
    pool = ThreadPoolExecutor(concurrency, "evalr-sample")
    try:
        for future in as_completed([pool.submit(copy_context().run, job) for job in jobs]):
            if future.exception() is not None:
                pool.shutdown(cancel_futures=True)  # Or a job that is under way would fail a later test.
            yield future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _own_copy(input: Any) -> Any:
    """Applications often append to the messages that they are given, and one sample must not see another's."""
    if type(input) is dict:
        return {key: _own_copy(value) for key, value in input.items()}
    return [_own_copy(item) for item in input] if type(input) is list else input


async def _awaited(output: Awaitable[Any]) -> Any:
    try:
        return await output
    except SystemExit as error:  # It would stop the loop, and every other sample would wait for ever.
        raise RuntimeError(f"The application exited with {error.code!r}.") from error


_starting = threading.Lock()


def _own_loop() -> asyncio.AbstractEventLoop:
    """One loop for the whole process, since a client's open connections belong to the loop that first used them."""
    with _starting:
        return _started_loop(os.getpid())


@cache
def _started_loop(pid: int) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="evalr-application", daemon=True).start()
    return loop


def _require_outputs(results: Mapping[Any, Sequence[_Result]]) -> None:
    __tracebackhide__ = True
    errors = {
        case: found for case, each in results.items() if (found := [r.error for r in each if r.error is not None])
    }
    if not errors:
        return
    lines = [f"The application raised in {len(errors):,} of {counted(len(results), 'case')}:"]
    for case, found in list(errors.items())[:_ERRORS_SHOWN]:
        share = f" ({len(found)} of {len(results[case])} samples)" if len(results[case]) > 1 else ""
        lines.append(f"  {excerpt(str(case), 200)}{share}: {type(found[0]).__name__}: {excerpt(str(found[0]), 600)}")
    if others := list(errors)[_ERRORS_SHOWN:]:
        lines.append(f"  and also: {listed(others, 50)}")
    raise AssertionError("\n".join(lines)) from next(iter(errors.values()))[0]
