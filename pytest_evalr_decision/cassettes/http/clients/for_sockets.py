"""Every other client: a connection or a datagram that no recorder has taken is refused before anything is sent."""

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
from weakref import WeakKeyDictionary

from ..recorder import HttpRecorder
from .exchange import Switch, is_let_through
from .patch import Patch

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_BETWEEN_PROCESSES = re.compile(r"^\x00|pymp-")  # The addresses that `multiprocessing` takes.
_TOOLS = re.compile(r"_?pydev|debugpy|execnet|vscode_pytest|pytest_rerunfailures")
_SENDERS = {socket.socket: ("send", "sendall", "sendfile"), ssl.SSLSocket: ("send", "write")}
_TELEMETRY = {514, "/dev/log", 6831, 6832, 8125}  # Where syslog, Jaeger and StatsD take datagrams.


class _Guard:
    def __init__(self, switch: Switch) -> None:
        self._switch = switch
        self._names: defaultdict[str, list[str]] = defaultdict(list)
        self._opened: dict[int, Any] = {}
        """The address of each connection that a client of this kind has opened, by its file descriptor."""
        self._early = _connections_so_far()
        """The same of those that were opened before the first test, as a module may do when it is imported."""
        self._looked_up: set[str] = set()
        self._listeners: WeakKeyDictionary[socket.socket, int | str] = WeakKeyDictionary()
        """The sockets of this process that wait for metrics or logs."""

    def look_up(self, real: Any, host: Any, *args: Any, **kwargs: Any) -> Any:
        """A connection is made to an address, and a host is ignored by its name."""
        found = real(host, *args, **kwargs)
        for *_, address in found if host else ():
            if os.fsdecode(host) not in (names := self._names[address[0]]):
                names.append(os.fsdecode(host))
        return found

    def bind(self, listener: socket.socket, address: Any) -> None:
        if isinstance(listener, socket.socket) and (place := _telemetry_place(listener, address)) is not None:
            self._listeners[listener] = place

    def connect(self, connection: socket.socket, address: Any) -> None:
        self._opened.pop(connection.fileno(), None)
        self._early.pop(connection.fileno(), None)
        if is_let_through():
            return
        self._opened[connection.fileno()] = address
        if connection.type == socket.SOCK_STREAM:  # Connecting any other kind sends nothing.
            try:
                self._check(connection, address, "opens")
            except BaseException:
                connection.close()  # Clients do so only after an `OSError`.
                raise

    def send(self, real: Any, connection: socket.socket, *args: Any, **kwargs: Any) -> Any:
        """An import or an earlier test may have left a connection open in a pool."""
        if address := self._peer(connection):
            if self._drops(connection, address):
                return len(args[0])
            self._check(connection, address, "uses")
        return real(connection, *args, **kwargs)

    def send_to(self, real: Any, connection: socket.socket, data: bytes, *rest: Any) -> Any:
        return len(data) if rest and self._drops(connection, rest[-1]) else real(connection, data, *rest)

    def send_parts(self, real: Any, connection: socket.socket, parts: Any, *rest: Any) -> Any:
        parts, address = list(parts), rest[2] if len(rest) > 2 and rest[2] else self._peer(connection)
        return len(b"".join(parts)) if address and self._drops(connection, address) else real(connection, parts, *rest)

    def send_message(self, connection: socket.socket, address: Any) -> None:
        if address := address or self._peer(connection):
            self._check(connection, address, "uses")

    def _peer(self, connection: socket.socket) -> Any:
        """The address that it is connected to, unless a recorder, a server or a debugger has it."""
        if self._switch.current is None and self._switch.reached is None:
            return None
        if _leads_to(connection, address := self._opened.get(connection.fileno())):
            return address
        if _leads_to(connection, address := self._early.get(connection.fileno())) and not _is_sent_by_a_tool():
            if isinstance(address, tuple) and isinstance(address[0], str) and address[0] not in _LOOPBACK:
                self._find_names(connection, address[0])
            return address
        return None

    def _find_names(self, connection: socket.socket, address: str) -> None:
        """Nobody saw by what name it was opened. TLS has it, or else an ignored name may lead to the same address."""
        if name := getattr(connection, "server_hostname", None):
            self._names[address] += [] if name in self._names[address] else [name]
        elif recorder := self._switch.recorder_for(address, *self._names[address]):
            for host in set(recorder.owner.ignore_hosts).difference(_LOOPBACK, self._looked_up):
                with suppress(OSError, UnicodeError):
                    if not re.search(r"[*?[]", host):
                        self.look_up(socket.getaddrinfo, host, None)
                self._looked_up.add(host)

    def _drops(self, connection: socket.socket, address: Any) -> bool:
        """Metrics and logs get no answer, so a test can do without sending them, unless it listens for them."""
        if (place := _telemetry_place(connection, address)) is None or self._recorder_for(address) is None:
            return False
        return not any(at == place and listener.fileno() >= 0 for listener, at in list(self._listeners.items()))

    def _check(self, connection: socket.socket, address: Any, verb: str) -> None:
        if not (recorder := self._recorder_for(address)):
            return
        if not isinstance(address, tuple):
            recorder.refuse("localhost", f"{verb} a Unix socket")
        else:
            what = f"{verb} a connection" if connection.type == socket.SOCK_STREAM else "sends a datagram"
            recorder.refuse(self._names_of(address)[0], f"{what} on port {address[1]}")

    def _recorder_for(self, address: Any) -> HttpRecorder | None:
        if isinstance(address, tuple):
            # Other families, such as netlink's, talk to the kernel.
            return self._switch.recorder_for(*self._names_of(address)) if isinstance(address[0], str | bytes) else None
        return None if _BETWEEN_PROCESSES.search(os.fsdecode(address)) else self._switch.recorder_for(*_LOOPBACK)

    def _names_of(self, address: tuple[Any, ...]) -> list[str]:
        """The latest first."""
        host = os.fsdecode(address[0])
        return [*self._names.get(host, [])[::-1], host, *(_LOOPBACK if host in _LOOPBACK else ())]


def _telemetry_place(connection: socket.socket, address: Any) -> int | str | None:
    """The port or the path, if datagrams of metrics or logs usually go there."""
    if connection.type != socket.SOCK_DGRAM:
        return None
    where = address[1] if isinstance(address, tuple) and address[1:] else address
    return where if isinstance(where, int | str) and where in _TELEMETRY else None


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
        stack.enter_context(Patch(socket.socket, "sendto", guard.send_to).applied())
        if hasattr(socket.socket, "sendmsg"):  # Windows has none.
            stack.enter_context(Patch(socket.socket, "sendmsg", guard.send_parts).applied())
        for kind, names in _SENDERS.items():
            for name in names:
                stack.enter_context(Patch(kind, name, guard.send).applied())
        yield


@cache
def _listen() -> None:
    """An audit hook sees every connection and datagram, however early its class was imported and whoever patches it."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        # On Windows, `socketpair` connects to itself for each event loop.
        if event == "socket.connect" and _guards and not sys._getframe(1).f_code.co_name.endswith("socketpair"):
            _guards[-1].connect(*arguments)
        elif event in ("socket.sendto", "socket.sendmsg") and _guards:
            _guards[-1].send_message(*arguments)
        elif event == "socket.bind" and _guards:
            _guards[-1].bind(*arguments)

    sys.addaudithook(hook)
