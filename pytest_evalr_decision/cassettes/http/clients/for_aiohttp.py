"""aiohttp, at its connector: it builds requests, follows redirects and parses responses as it always does."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import closing
from typing import Any

from ..messages import Received, header_lines, origin
from .exchange import Switch, exchange_async, letting_through
from .patch import Patch
from .wire import WrittenRequest, written


class _StandInTransport(asyncio.Transport):
    def __init__(self, request: WrittenRequest) -> None:
        super().__init__()
        self.over = asyncio.Event()
        """Set when the client has no more to write."""
        self._request = request

    def write(self, data: Any) -> None:
        self._request.write(data)
        if self._request.sent is not None:
            self.over.set()

    def writelines(self, pieces: Iterable[Any]) -> None:
        self.write(b"".join(pieces))

    def is_closing(self) -> bool:
        return False

    def close(self) -> None:
        """There is nothing to release, and nothing to hold back."""

    abort = pause_reading = resume_reading = close


def patches(switch: Switch, aiohttp: Any) -> Iterator[Patch]:
    class Handler(aiohttp.client_proto.ResponseHandler):  # type: ignore[misc]
        def __init__(self, request: Any, answer: Callable[[WrittenRequest], Awaitable[Received]]) -> None:
            super().__init__(asyncio.get_running_loop())
            self._written = WrittenRequest(origin(request.url.scheme, request.url.raw_host, request.url.port))
            self._stand_in = _StandInTransport(self._written)
            self._answer = answer
            self._wants_leave = "expect" in request.headers
            self.connection_made(self._stand_in)

        def set_exception(self, *args: Any, **kwargs: Any) -> None:
            self._stand_in.over.set()
            super().set_exception(*args, **kwargs)

        async def read(self) -> Any:
            if self._wants_leave:
                self._wants_leave = False
                self.data_received(b"HTTP/1.1 100 Continue\r\n\r\n")
            else:
                await self._stand_in.over.wait()
                if self._written.sent is not None:
                    self.data_received(written(await self._answer(self._written)))
            return await super().read()

    async def connect(real: Any, connector: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
        if (recorder := switch.recorder_for(request.url.raw_host)) is None:
            with letting_through():
                return await real(connector, request, *args, **kwargs)

        async def send(raw: bytes) -> Received:
            with closing(await real(connector, request, *args, **kwargs)) as connection:
                protocol = connection.protocol
                protocol.set_response_params(
                    skip_payload=request.method == "HEAD", read_until_eof=True, auto_decompress=False
                )
                connection.transport.write(raw)
                head, body = await protocol.read()
                while head.code < 200:
                    head, body = await protocol.read()
                return Received(head.code, header_lines(head.raw_headers), await body.read())

        async def answer(whole: WrittenRequest) -> Received:
            assert whole.sent is not None
            return await exchange_async(recorder, whole.sent, lambda: send(recorder.signed(bytes(whole.raw))))

        loop = asyncio.get_running_loop()
        return aiohttp.connector.Connection(connector, request.connection_key, Handler(request, answer), loop)

    yield Patch(aiohttp.BaseConnector, "connect", connect)
