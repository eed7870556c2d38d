"""HTTP/1.1 as bytes, for the clients that are caught where they write to a connection."""

from http.client import responses

import h11

from ..messages import Received, Sent, header_lines, joined


class WrittenRequest:
    """Collects what a client writes."""

    def __init__(self, origin: str) -> None:
        self.raw = bytearray()
        self.sent: Sent | None = None
        """The request, once all of it is written."""
        self._origin = origin
        self._parser = h11.Connection(h11.SERVER)
        self._body = bytearray()

    def write(self, data: bytes) -> None:
        if not (data := bytes(memoryview(data))):
            return
        self.raw += data
        self._parser.receive_data(data)
        while self.sent is None and (event := self._parser.next_event()) is not h11.NEED_DATA:
            if isinstance(event, h11.Request):
                self._head = event
            elif isinstance(event, h11.Data):
                self._body += event.data
            else:
                target, headers = self._head.target.decode(), joined(header_lines(self._head.headers))
                url = target if target.startswith("http") else self._origin + target  # A proxy is given all of it.
                self.sent = Sent(self._head.method.decode(), url, headers, bytes(self._body))


def written(response: Received) -> bytes:
    """The response as a server would write it. It closes the connection, so that no pool keeps our stand-in."""
    status = f"HTTP/1.1 {response.status} {responses.get(response.status, '')}".encode()
    headers = [b": ".join(line) for line in response.raw_headers]
    return b"\r\n".join([status, *headers, b"connection: close", b"", response.body])
