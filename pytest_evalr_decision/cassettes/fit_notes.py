"""The line in the labels' cassette that says that a fit was made, so that thresholds cannot go missing unseen."""

import re
from collections.abc import Iterable
from pathlib import Path

from ..common.files import replace_file
from . import cassette
from .journal import Journal

_START = "# Calibrated: thresholds/"
_HEAD_BYTES = 4096


def noted_fits(path: Path) -> list[str]:
    """The names of the thresholds files that were fitted on this cassette."""
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES).decode(errors="replace")
    except OSError:
        return []
    return re.findall(rf"(?m)^{_START}(.+\.json)\s*$", head)


def note_lines(names: Iterable[str]) -> list[str]:
    return [_START + name for name in sorted(set(names))]


def note_fit(path: Path, name: str) -> None:
    """Add the line, if the cassette lacks it.

    Raises:
        BrokenFile: The cassette cannot be read or written.
    """
    if path.exists() and name not in noted_fits(path):
        journal = Journal(path.parent)
        try:
            with journal.locked():
                data = cassette.dump(cassette.load(path), note_lines([*noted_fits(path), name]))
                replace_file(path, data, scratch=journal.scratch)
        except OSError as error:
            raise cassette.broken(path, f"cannot be written ({error.strerror})", "Fix that and run again.") from None
