"""Every other client: a connection that no recorder has taken is refused before anything is sent on it."""

import gc
import os
import re
import socket
import ssl
import sys
import traceback
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Any

from .exchange import Switch, is_let_through
from .patch import Patch

_LOOPBACK = {"localhost", "127.0.0.1", "::1"}
_BETWEEN_PROCESSES = re.compile(r"^\x00|pymp-")  # The addresses that `multiprocessing` takes.
_TOOLS = re.compile(r"_?pydev|debugpy|execnet|vscode_pytest|pytest_rerunfailures")
_SENDERS = ((socket.socket, "send"), (socket.socket, "sendall"), (ssl.SSLSocket, "send"))


class _Guard:
    def __init__(self, switch: Switch) -> None:
        self._switch = switch
        self._names: defaultdict[str, list[str]] = defaultdict(list)
        self._opened: dict[int, Any] = {}
        """The address of each connection that a client of this kind has opened, by its file descriptor."""
        self._early = _connections_so_far()
        """The same of those that were opened before the first test, as a module may do when it is imported."""

    def look_up(self, real: Any, host: Any, *args: Any, **kwargs: Any) -> Any:
        """A connection is made to an address, and a host is ignored by its name."""
        found = real(host, *args, **kwargs)
        for *_, address in found if host else ():
            if os.fsdecode(host) not in (names := self._names[address[0]]):
                names.append(os.fsdecode(host))
        return found

    def connect(self, connection: socket.socket, address: Any) -> None:
        self._opened.pop(connection.fileno(), None)
        self._early.pop(connection.fileno(), None)
        if connection.type == socket.SOCK_STREAM and not is_let_through():
            self._opened[connection.fileno()] = address
            try:
                self._check(address, "opens")
            except BaseException:
                connection.close()  # Clients do so only after an `OSError`.
                raise

    def send(self, real: Any, connection: socket.socket, *args: Any, **kwargs: Any) -> Any:
        """An import or an earlier test may have left a connection open in a pool."""
        if (recorder := self._switch.current) is not None:
            if _leads_to(connection, address := self._opened.get(connection.fileno())):
                self._check(address, "uses")
            elif _leads_to(connection, address := self._early.get(connection.fileno())):
                # Nobody saw by what name it was opened, so it may lead to any host that the test ignores.
                is_remote = isinstance(address, tuple) and address[0] not in _LOOPBACK
                if not (is_remote and set(recorder.owner.ignore_hosts) - _LOOPBACK) and not _is_sent_by_a_tool():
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


def _leads_to(connection: socket.socket, address: Any) -> bool:
    """The descriptor may be another socket's by now."""
    if address:
        with suppress(OSError):
            peer = connection.getpeername()
            return bool(peer == address or (isinstance(peer, tuple) and peer[1] == address[1]))
    return False


def _connections_so_far() -> dict[int, Any]:
    """The peer of each open connection, less those that a server in this process has accepted."""
    ends, listening = {}, set()
    for held in gc.get_objects():
        if issubclass(type(held), socket.socket):  # `isinstance` would wake every lazy proxy.
            with suppress(OSError):
                own = held.getsockname()
                port = own[1] if isinstance(own, tuple) else own
                if held.type == socket.SOCK_STREAM:
                    try:
                        ends[held.fileno()] = (port, held.getpeername())
                    except OSError:
                        listening.add(port or None)
    return {descriptor: peer for descriptor, (port, peer) in ends.items() if port not in listening}


def _is_sent_by_a_tool() -> bool:
    """A debugger or a test runner talks to its other half while a test runs."""
    modules = (str(frame.f_globals.get("__name__")) for frame, _ in traceback.walk_stack(sys._getframe()))
    return (
        _TOOLS.match(next(name for name in modules if not name.startswith((__package__, "ssl", "socket")))) is not None
    )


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
