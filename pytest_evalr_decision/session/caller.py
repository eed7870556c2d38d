"""On whose behalf a session is judging."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ..inputs.redaction import Redaction


class Caller(NamedTuple):
    """A test, a fixture, or a test module that is being imported."""

    file: Path
    """The module whose cassette holds its recordings."""
    test: str | None = None
    redaction: Redaction = Redaction()
    """With the hooks that apply to that module."""
    is_unrecorded: Callable[[], object] = bool
    """Whether judges that the session did not build are left to ask their models directly."""
