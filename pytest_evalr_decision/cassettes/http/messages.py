"""A request and a response, whichever client they pass through."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple


class Sent(NamedTuple):
    """A request as the client made it."""

    method: str
    url: str
    headers: Mapping[str, str]
    body: bytes

    @property
    def texts(self) -> list[str]:
        return [self.url, *self.headers.values(), self.body.decode(errors="replace")]


class Received(NamedTuple):
    status: int
    header_lines: list[tuple[str, str]]
    body: bytes

    @property
    def headers(self) -> dict[str, str]:
        return joined(self.header_lines)

    def whole(self) -> "Received":
        """The response as one piece of a stated length, however it arrived."""
        lines = [line for line in self.header_lines if line[0] not in ("transfer-encoding", "connection")]
        if self.body or "content-length" not in self.headers:  # A `HEAD` states the length of what it leaves out.
            lines = [*(line for line in lines if line[0] != "content-length"), ("content-length", str(len(self.body)))]
        return self._replace(header_lines=lines)

    @property
    def raw_headers(self) -> list[tuple[bytes, bytes]]:
        return [(name.encode("latin-1"), value.encode("latin-1", "replace")) for name, value in self.header_lines]


def header_lines(raw: Iterable[tuple[bytes, bytes]]) -> list[tuple[str, str]]:
    return [(name.decode("latin-1").lower(), value.decode("latin-1")) for name, value in raw]


def joined(lines: Iterable[tuple[str, str]]) -> dict[str, str]:
    headers: dict[str, str] = {}
    for name, value in lines:
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    return headers


def origin(scheme: str, host: str, port: int | None) -> str:
    shown_port = "" if port in (None, {"http": 80, "https": 443}.get(scheme)) else f":{port}"
    return f"{scheme}://{f'[{host}]' if ':' in host else host}{shown_port}"
