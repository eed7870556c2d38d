"""The session that judges and assertions report to. A test runner installs one; outside a run there is none."""

from collections.abc import Callable, Iterable
from threading import Thread, current_thread
from typing import Any
from weakref import WeakKeyDictionary

_openers: list[Callable[[], Any]] = []
_refused: WeakKeyDictionary[Thread, Callable[[], Exception]] = WeakKeyDictionary()


def install_session(opener: Callable[[], Any]) -> Callable[[], None]:
    """Make `opener()` the active session, for every thread. Returns what undoes it. Runs may nest."""
    _openers.append(opener)
    return lambda: _openers.remove(opener)


def refuse_threads(threads: Iterable[Thread], refusal: Callable[[], Exception]) -> None:
    """These have outlived their run. Outside any other, they get an error in place of no session."""
    _refused.update(dict.fromkeys(threads, refusal))


def active_session() -> Any:
    """The innermost run's `Session`, or `None`."""
    if _openers:
        return _openers[-1]()
    if refusal := _refused.get(current_thread()):
        raise refusal()
    return None
