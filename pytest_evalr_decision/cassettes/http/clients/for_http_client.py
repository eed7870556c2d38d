"""`http.client`, and so urllib, urllib3, requests, botocore and httplib2. Their classes stay the same objects."""

import io
from collections.abc import Iterator
from contextlib import closing
from http.client import HTTPConnection, HTTPResponse, ImproperConnectionState
from typing import Any
from urllib.parse import urlsplit

from ..messages import Received, origin
from ..recorder import HttpRecorder
from .exchange import Switch, exchange, letting_through
from .patch import Patch
from .wire import WrittenRequest, written


class _StandInSocket:
    """Takes the place of a connection's socket for one request."""

    def __init__(self, connection: Any, recorder: HttpRecorder) -> None:
        self._connection = connection
        self._recorder = recorder
        self._real = connection.sock
        self._request = WrittenRequest(
            origin("https" if connection.default_port == 443 else "http", *_server(connection))
        )
        self._response = b""
        self.sendall = self._request.write

    def settimeout(self, seconds: float | None) -> None:
        if self._real is not None:
            self._real.settimeout(seconds)

    def close(self) -> None:
        if self._real is not None:
            self._real.close()

    def makefile(self, mode: str) -> io.BufferedReader:
        return io.BufferedReader(io.BytesIO(self._response))

    def answer(self) -> None:
        if (sent := self._request.sent) is None:
            raise ImproperConnectionState("The request is shorter than its headers say.")
        self._response = written(exchange(self._recorder, sent, lambda: self._send(sent.method)))

    def _send(self, method: str) -> Received:
        connection = self._connection
        connection.sock = self._real
        try:
            if connection.sock is None:
                connection.connect()
            connection.sock.sendall(self._recorder.signed(bytes(self._request.raw)))
            with closing(HTTPResponse(connection.sock, method=method)) as response:
                response.begin()
                lines = [(name.lower(), value) for name, value in response.getheaders()]
                return Received(response.status, lines, response.read())
        finally:
            self._real, connection.sock = connection.sock, self


def patches(switch: Switch) -> Iterator[Patch]:
    def connect(real: Any, connection: Any) -> Any:
        """Some clients connect before they say what for. A request that is sent connects by itself."""
        if switch.recorder_for(_server(connection)[0]) is None:
            with letting_through():
                return real(connection)
        connection.is_verified = True  # Or urllib3 warns of a certificate that it has yet to see.
        return None

    def putrequest(real: Any, connection: Any, method: str, url: str, *args: Any, **kwargs: Any) -> None:
        real(connection, method, url, *args, **kwargs)
        host = urlsplit(url).hostname if url.startswith("http") else None
        if recorder := switch.recorder_for(host or _server(connection)[0]):
            connection.sock = _StandInSocket(connection, recorder)
            connection._expect_header_set = False  # Or botocore waits for leave to send the body.
        elif connection.sock is None and switch.current is not None:
            with letting_through():  # The host is ignored, though the proxy that leads to it may not be.
                connection.connect()

    def getresponse(real: Any, connection: Any) -> Any:
        if isinstance(connection.sock, _StandInSocket):
            try:
                connection.sock.answer()
            except BaseException:
                connection.close()
                raise
        return real(connection)

    yield Patch(HTTPConnection, "putrequest", putrequest)
    yield Patch(HTTPConnection, "getresponse", getresponse)
    yield from (Patch(kind, "connect", connect) for kind in set(_family(HTTPConnection)) if "connect" in vars(kind))


def _server(connection: Any) -> tuple[str, int]:
    if connection._tunnel_host:
        return connection._tunnel_host, connection._tunnel_port
    return connection.host, connection.port


def _family(kind: type[HTTPConnection]) -> Iterator[type[HTTPConnection]]:
    if not kind.__module__.startswith("vcr."):  # Its stubs hold a real connection, which is the one to catch.
        yield kind
        for child in kind.__subclasses__():
            yield from _family(child)
