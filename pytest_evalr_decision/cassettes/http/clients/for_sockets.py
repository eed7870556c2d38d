"""Every other client: a connection that no recorder has taken is refused before anything is sent on it."""

import os
import re
import socket
import ssl
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Any

from .exchange import Switch, is_let_through
from .patch import Patch

_LOOPBACK = {"localhost", "127.0.0.1", "::1"}
_BETWEEN_PROCESSES = re.compile(r"^\x00|pymp-")  # The addresses that `multiprocessing` takes.
_SENDERS = ((socket.socket, "send"), (socket.socket, "sendall"), (ssl.SSLSocket, "send"))


class _Guard:
    def __init__(self, switch: Switch) -> None:
        self._switch = switch
        self._names: defaultdict[str, list[str]] = defaultdict(list)
        self._opened: dict[int, Any] = {}
        """The address of each connection that a client of this kind has opened, by its file descriptor."""

    def look_up(self, real: Any, host: Any, *args: Any, **kwargs: Any) -> Any:
        """A connection is made to an address, and a host is ignored by its name."""
        found = real(host, *args, **kwargs)
        for *_, address in found if host else ():
            if os.fsdecode(host) not in (names := self._names[address[0]]):
                names.append(os.fsdecode(host))
        return found

    def connect(self, connection: socket.socket, address: Any) -> None:
        self._opened.pop(connection.fileno(), None)
        if connection.type == socket.SOCK_STREAM and not is_let_through():
            self._opened[connection.fileno()] = address
            try:
                self._check(address, "opens")
            except BaseException:
                connection.close()  # Clients do so only after an `OSError`.
                raise

    def send(self, real: Any, connection: socket.socket, *args: Any, **kwargs: Any) -> Any:
        """An earlier test may have left a connection open in a pool."""
        if self._switch.recorder is not None and (address := self._opened.get(connection.fileno())):
            with suppress(OSError):
                peer = connection.getpeername()  # The descriptor may be another socket's by now.
                if peer == address or (isinstance(peer, tuple) and peer[1] == address[1]):
                    self._check(address, "uses")
        return real(connection, *args, **kwargs)

    def _check(self, address: Any, verb: str) -> None:
        if isinstance(address, tuple):
            host, what = os.fsdecode(address[0]), f"{verb} a connection on port {address[1]}"
        elif _BETWEEN_PROCESSES.search(os.fsdecode(address)):
            return
        else:
            host, what = "localhost", f"{verb} a Unix socket"
        names = [host, *self._names.get(host, ())]
        recorders = [self._switch.recorder_for(name) for name in {*names, *(_LOOPBACK if host in _LOOPBACK else ())}]
        if recorders[0] and all(recorders):
            recorders[0].refuse(names[-1], what)


_guards: list[_Guard] = []


@contextmanager
def guarding_sockets(switch: Switch) -> Iterator[None]:
    _listen()
    with ExitStack() as stack:
        _guards.append(guard := _Guard(switch))
        stack.callback(_guards.remove, guard)
        stack.enter_context(Patch(socket, "getaddrinfo", guard.look_up).applied())
        for kind, name in _SENDERS:
            stack.enter_context(Patch(kind, name, guard.send).applied())
        yield


@cache
def _listen() -> None:
    """An audit hook sees every connection, however early its class was imported and whoever else patches it."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        # On Windows, `socketpair` connects to itself for each event loop.
        if event == "socket.connect" and _guards and not sys._getframe(1).f_code.co_name.endswith("socketpair"):
            _guards[-1].connect(*arguments)

    sys.addaudithook(hook)
