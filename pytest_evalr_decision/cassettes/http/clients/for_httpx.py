"""httpx and httpx2, in the pools of httpcore and httpcore2, and those transports for httpx that have no such pool."""

import importlib
from collections.abc import Callable, Iterator
from contextlib import aclosing, closing
from copy import copy
from types import ModuleType
from typing import Any, NamedTuple

from ..messages import Received, Sent, header_lines, joined, origin
from ..recorder import HttpRecorder
from .exchange import Switch, exchange, exchange_async, letting_through
from .patch import Patch


class _Dialect(NamedTuple):
    """What differs between the requests and responses of httpcore and those of httpx."""

    host: Callable[[Any], str]
    sent: Callable[[Any, bytes], Sent]
    received: Callable[[Any, bytes], Received]
    stream: Callable[[bytes], Any]
    changed: Callable[[Any, bytes, Callable[[bytes], bytes]], Any]
    """A copy of the request with this body, and with a change made to its URL and its headers."""
    response: Callable[[Received], Any]


def pool_patches(switch: Switch, httpcore: ModuleType) -> Iterator[Patch]:
    def sent(request: Any, body: bytes) -> Sent:
        url = request.url
        address = origin(url.scheme.decode(), url.host.decode(), url.port) + url.target.decode()
        return Sent(request.method.decode(), address, joined(header_lines(request.headers)), body)

    def changed(request: Any, body: bytes, change: Callable[[bytes], bytes]) -> Any:
        request = copy(request)
        request.url = copy(request.url)
        request.url.target, request.stream = change(request.url.target), dialect.stream(body)
        request.headers = [(name, change(value)) for name, value in request.headers]
        return request

    dialect = _Dialect(
        changed=changed,
        host=lambda request: request.url.host.decode(),
        sent=sent,
        received=lambda response, body: Received(response.status, header_lines(response.headers), body),
        stream=lambda body: httpcore.Response(200, content=body).stream,
        response=lambda given: httpcore.Response(given.status, headers=given.raw_headers, content=given.body),
    )
    return _patches(switch, dialect, httpcore.ConnectionPool, httpcore.AsyncConnectionPool)


def transport_patches(switch: Switch, transport: type, async_transport: type) -> Iterator[Patch]:
    httpx = importlib.import_module("httpx")

    def changed(request: Any, body: bytes, change: Callable[[bytes], bytes]) -> Any:
        url, headers = change(str(request.url).encode()).decode(), [(k, change(v)) for k, v in request.headers.raw]
        stream = httpx.ByteStream(body)
        made = httpx.Request(request.method, url, headers=headers, stream=stream, extensions=request.extensions)
        made.read()  # A transport may take its `content`.
        return made

    dialect = _Dialect(
        changed=changed,
        host=lambda request: request.url.host,
        sent=lambda sent, body: Sent(sent.method, str(sent.url), joined(header_lines(sent.headers.raw)), body),
        received=lambda response, body: Received(response.status_code, header_lines(response.headers.raw), body),
        stream=httpx.ByteStream,
        response=lambda it: httpx.Response(it.status, headers=it.raw_headers, stream=httpx.ByteStream(it.body)),
    )
    return _patches(switch, dialect, transport, async_transport)


def _patches(switch: Switch, dialect: _Dialect, sender: type, async_sender: type) -> Iterator[Patch]:
    def signed(recorder: HttpRecorder, request: Any, body: bytes) -> Any:
        return dialect.changed(request, recorder.signed(body), recorder.signed)

    def handle(real: Any, self: Any, request: Any) -> Any:
        if (recorder := switch.recorder_for(dialect.host(request))) is None:
            with letting_through():
                return real(self, request)
        body = b"".join(request.stream)
        request.stream = dialect.stream(body)

        def send() -> Received:
            with closing(real(self, signed(recorder, request, body))) as response:
                return dialect.received(response, b"".join(response.stream))

        return dialect.response(exchange(recorder, dialect.sent(request, body), send))

    async def handle_async(real: Any, self: Any, request: Any) -> Any:
        if (recorder := switch.recorder_for(dialect.host(request))) is None:
            with letting_through():
                return await real(self, request)
        body = b"".join([part async for part in request.stream])
        request.stream = dialect.stream(body)

        async def send() -> Received:
            async with aclosing(await real(self, signed(recorder, request, body))) as response:
                return dialect.received(response, b"".join([part async for part in response.stream]))

        return dialect.response(await exchange_async(recorder, dialect.sent(request, body), send))

    yield Patch(sender, "handle_request", handle)
    yield Patch(async_sender, "handle_async_request", handle_async)
