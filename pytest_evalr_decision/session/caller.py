"""On whose behalf a session is judging."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from ..inputs.secrets import without_shapes


class Caller(NamedTuple):
    """A test, a fixture, or a test module that is being imported."""

    file: Path
    """The module whose cassette holds its recordings."""
    test: str | None = None
    hooks: Sequence[Callable[[str], object]] = ()
    """The user's `pytest_evalr_redact` functions that apply to that module."""
    unrecorded: bool = False
    """Whether judges that the session did not build are left to ask their models directly."""

    def redact(self, text: str) -> str:
        """Apply the user's hooks."""
        for hook in self.hooks:
            changed = hook(text)
            text = changed if isinstance(changed, str) else text
        return text

    def clean(self, text: str) -> str:
        """The text as it is judged and stored."""
        return self.redact(without_shapes(text))
