"""The session that judges and assertions report to. A test runner installs one; outside a run there is none."""

from collections.abc import Callable
from typing import Any

_openers: list[Callable[[], Any]] = []


def install_session(opener: Callable[[], Any]) -> Callable[[], None]:
    """Make `opener()` the active session, for every thread. Returns what undoes it. Runs may nest."""
    _openers.append(opener)
    return lambda: _openers.remove(opener)


def active_session() -> Any:
    """The innermost run's `Session`, or `None`."""
    return _openers[-1]() if _openers else None
