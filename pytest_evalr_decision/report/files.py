"""Report files, chosen by their extension."""

from __future__ import annotations

import gc
from importlib import import_module
from typing import TYPE_CHECKING

from ..common.files import replace_file

if TYPE_CHECKING:
    from pathlib import Path

    from .run import Run

# Imported on use: this module is loaded to check the options, and the page needs Jinja.
_WRITERS = {".html": "page", ".md": "markdown", ".json": "document"}

REPORT_SUFFIXES = tuple(_WRITERS)


def write_report(path: Path, run: Run) -> None:
    """Write the report that the path's extension names, making its folder if need be."""
    writer = _WRITERS.get(path.suffix.lower())
    if writer is None:
        raise ValueError(f"The name of a report must end in one of {', '.join(REPORT_SUFFIXES)}: {path}")
    # A report makes many small lists and keeps them, so the collector would only walk the test session's heap again
    # and again. On a long run that is a third of the time.
    collecting = gc.isenabled()
    gc.disable()
    try:
        text: str = import_module(f"{__package__}.{writer}").render(run)
    finally:
        if collecting:
            gc.enable()
    replace_file(path, text.encode())
