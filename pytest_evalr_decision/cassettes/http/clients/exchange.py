"""One request's way through the recorder, the same for every client."""

import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from ....common.http_bypass import judging
from ..calls import Call
from ..messages import Received, Sent
from ..recorder import Busy, HttpRecorder
from ..telemetry import accepted, is_telemetry

_POLL = 0.02
_MOST_POLLS = 6000
"""How long to wait for another worker's answer to the same request, before sending it too."""

_let_through: ContextVar[bool] = ContextVar("let_through", default=False)
started_by: ContextVar[HttpRecorder | None] = ContextVar("started_by", default=None)
"""The recorder of the test that started this thread, or gave a pool this task."""


@contextmanager
def letting_through() -> Iterator[None]:
    """What is inside may reach the network."""
    token = _let_through.set(True)
    try:
        yield
    finally:
        with suppress(ValueError):  # An abandoned coroutine is closed in another context.
            _let_through.reset(token)


def is_let_through() -> bool:
    return judging.get() or _let_through.get()


class Switch:
    """Which recorder takes the requests of every thread. With none, the clients are left alone."""

    def __init__(self) -> None:
        self.recorder: HttpRecorder | None = None
        self.reached: set[tuple[str, ...]] | None = None
        """If it is a set, it gains the names of each host that is reached while there is no recorder."""

    @property
    def current(self) -> HttpRecorder | None:
        """A thread that outlives its marked test keeps that test's recorder."""
        return started_by.get() or self.recorder

    def recorder_for(self, *names: str) -> HttpRecorder | None:
        """The recorder that takes what is sent to the host of these names."""
        if is_let_through():
            return None
        if (recorder := self.current) is None and (reached := self.reached) is not None:
            reached.add(names)
        return None if recorder is None or any(map(recorder.owner.ignores, names)) else recorder


def exchange(recorder: HttpRecorder, sent: Sent, send: Callable[[], Received]) -> Received:
    """The response for the application: the recorded one, or what comes of calling `send`."""
    if is_telemetry(sent):
        if not recorder.replays:
            with letting_through(), suppress(Exception):
                send()
        return accepted(sent).whole()
    with _calling(recorder, sent) as call:
        polls = 0
        while isinstance(response := recorder.replay(call, may_wait=polls < _MOST_POLLS), Busy):
            polls += 1
            time.sleep(_POLL)
        if response is None:
            with letting_through():
                received = send()
            response = recorder.receive(call, received)
    return response.whole()


async def exchange_async(recorder: HttpRecorder, sent: Sent, send: Callable[[], Awaitable[Received]]) -> Received:
    import anyio

    if is_telemetry(sent):
        if not recorder.replays:
            with letting_through(), suppress(Exception):
                await send()
        return accepted(sent).whole()
    with _calling(recorder, sent) as call:
        polls = 0
        while isinstance(response := recorder.replay(call, may_wait=polls < _MOST_POLLS), Busy):
            polls += 1
            await anyio.sleep(_POLL)
        if response is None:
            with letting_through():
                received = await send()
            response = recorder.receive(call, received)
    return response.whole()


@contextmanager
def _calling(recorder: HttpRecorder, sent: Sent) -> Iterator[Call]:
    call = recorder.begin(sent)
    try:
        yield call
    except BaseException as error:
        recorder.abandon(call, error)
        raise
