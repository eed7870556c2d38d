"""Putting a recorder behind vcrpy's patches of the HTTP clients."""

import inspect
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from typing import Any
from unittest import mock

from vcr.cassette import Cassette
from vcr.patch import patch_cassette
from vcr.stubs import VCRConnection
from vcr.util import read_body

from ...common.http_bypass import judging
from .bodies import json_text, plain_headers
from .lines import Received
from .recorder import Busy, Call, HttpRecorder
from .requests import Sent

_LONGEST_WAIT = 120.0
"""Seconds to wait for another worker's answer to the same request, before sending it too."""
_POLL = 0.02

# vcrpy patches these too. They call the code under test or a mock, which a replay must still run.
_IN_PROCESS = (
    ("WSGITransport", "handle_request"),
    ("ASGITransport", "handle_async_request"),
    ("MockTransport", "handle_request"),
    ("MockTransport", "handle_async_request"),
)
_NETWORK = (("HTTPTransport", "handle_request"), ("AsyncHTTPTransport", "handle_async_request"))


class _Attempt:
    """One passage through a patched client. vcrpy tells a cassette nothing of a request that raises; this does."""

    def __init__(self) -> None:
        self.calls: list[tuple[HttpRecorder, Call]] = []
        self.waiting: Call | None = None
        self.deadline = time.monotonic() + _LONGEST_WAIT

    def __enter__(self) -> None:
        self._token = _attempt.set(self)

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        with suppress(ValueError):  # An abandoned coroutine is closed in another context.
            _attempt.reset(self._token)
        if error is not None:
            for recorder, call in self.calls:
                recorder.abandon(call, error)


_attempt: ContextVar[_Attempt | None] = ContextVar("attempt", default=None)


class _Cassette(Cassette):  # type: ignore[misc]
    """Holds nothing itself: what vcrpy's stubs ask of it goes to the recorder."""

    def __init__(self, recorder: HttpRecorder, ignored_hosts: Collection[str]) -> None:
        super().__init__("evalr", record_mode="new_episodes", before_record_request=self._unless_ignored)
        self._recorder = recorder
        self._ignored_hosts = ignored_hosts

    def _unless_ignored(self, request: Any) -> Any:
        # A judge's model may work in other threads than the judges' own, where vcrpy's patches are lifted.
        by_judge = judging.get() or threading.current_thread().name.startswith("evalr-")
        return None if by_judge or request.host in self._ignored_hosts else request

    def can_play_response_for(self, request: Any) -> bool:
        """Asked only to decide whether to connect early. A request that is sent connects by itself."""
        return self.filter_request(request) is not None

    def find_requests_with_most_matches(self, request: Any) -> list[tuple[Any]]:
        """Asked only for the target of a redirect."""
        return [(request,)]

    def _try_play_response(self, request: Any) -> dict[str, Any] | None:
        if self.filter_request(request) is None:
            return None
        watched = _attempt.get()
        attempt = watched or _Attempt()
        call = attempt.waiting = request.evalr_call = attempt.waiting or self._recorder.begin(_sent(request))
        attempt.calls.append((self._recorder, call))
        response = self._recorder.replay(call, may_wait=watched is not None and time.monotonic() < attempt.deadline)
        attempt.waiting = None
        return response

    def _append_filtered_request(self, request: Any, response: Any) -> None:
        call = getattr(request, "evalr_call", None) or self._redirected(_sent(request))
        body = response["body"].get("string") or b""
        self._recorder.receive(call, Received(response["status"]["code"], plain_headers(response["headers"]), body))

    def _redirected(self, sent: Sent) -> Call:
        """aiohttp follows redirects by itself, and its stub then reports each step as a new request."""
        attempt = _attempt.get()
        unanswered = [call for _, call in attempt.calls if not call.over] if attempt else []
        return unanswered[0] if unanswered else self._recorder.begin(sent)


def _sent(request: Any) -> Sent:
    body = read_body(request) or b""
    if not isinstance(body, bytes | bytearray | memoryview):  # aiohttp's stub gives JSON and forms as they were passed.
        body = (body if isinstance(body, str) else json_text(body)).encode()
    return Sent(request.method.upper(), request.uri, plain_headers(request.headers), bytes(body))


@contextmanager
def patched(recorder: HttpRecorder, ignored_hosts: Collection[str]) -> Iterator[None]:
    """Send the HTTP requests of every thread to the recorder."""
    with ExitStack() as stack:
        originals = [(owner, name, vars(owner)[name]) for owner, name in _transports(_IN_PROCESS)]
        stack.enter_context(patch_cassette(_Cassette(recorder, ignored_hosts)))
        entrances = [(VCRConnection, "getresponse"), *_transports(_NETWORK)]
        if aiohttp := sys.modules.get("aiohttp"):
            entrances.append((aiohttp.ClientSession, "_request"))
        watched = [(owner, name, _watched(owner, name)) for owner, name in entrances]
        for owner, name, method in [*originals, *watched]:
            stack.enter_context(mock.patch.object(owner, name, method))
        yield


def _transports(methods: tuple[tuple[str, str], ...]) -> list[tuple[Any, str]]:
    modules = [sys.modules[name] for name in ("httpx", "httpx2") if name in sys.modules]  # vcrpy has imported them.
    return [(getattr(module, owner), name) for module in modules for owner, name in methods]


def _watched(owner: Any, name: str) -> Callable[..., Any]:
    stub = vars(owner)[name]  # A descriptor, which gives the real method to the judges' thread.

    def send(self: Any, *args: Any, **kwargs: Any) -> Any:
        with _Attempt():
            while True:
                with suppress(Busy):
                    return stub.__get__(self, owner)(*args, **kwargs)
                time.sleep(_POLL)

    async def send_async(self: Any, *args: Any, **kwargs: Any) -> Any:
        import anyio

        with _Attempt():
            while True:
                with suppress(Busy):
                    return await stub.__get__(self, owner)(*args, **kwargs)
                await anyio.sleep(_POLL)

    return send_async if inspect.iscoroutinefunction(inspect.unwrap(getattr(owner, name))) else send
