"""Showing how far a long recording has got, past pytest's capture."""

from __future__ import annotations

import logging
import os
import time
from typing import TYPE_CHECKING, TextIO

from ..common.text import printable

if TYPE_CHECKING:
    import pytest

_LOGGER = "pytest_evalr_decision.progress"
_WORTH_SHOWING = 20
"""A batch of fewer judgements is shown only once it has taken a while."""
_A_WHILE = 5.0
_LOG_EVERY = 60.0


class Progress(logging.Filter):
    """On a terminal, one line that is redrawn. In a log, a line for each quarter and each minute."""

    def __init__(self, stream: TextIO, *, redraw: bool) -> None:
        super().__init__()
        self._stream = stream
        self._redraw = redraw
        self._task: tuple[str, int] | None = None
        self._started = self._shown_at = 0.0
        self._first = self._shown = 0
        self._open_line = False

    def filter(self, record: logging.LogRecord) -> bool:
        """Show the record and drop it: pytest would list every step under a failing test's captured log."""
        self._show(record)
        return False

    def _show(self, record: logging.LogRecord) -> None:
        if "total" not in vars(record):
            self._write(record.getMessage(), last=True)
            return
        name, done, total = (vars(record)[key] for key in ("task", "done", "total"))
        now = time.monotonic()
        if self._task != (name, total) or done < self._first:
            self._task, self._started, self._first, self._shown, self._shown_at = (name, total), now, done, done, now
        elapsed = now - self._started
        if self._redraw:
            due = now - self._shown_at > 0.1
        else:
            due = 4 * done // total > 4 * self._shown // total or now - self._shown_at > _LOG_EVERY
        if (due or done == total) and (total >= _WORTH_SHOWING or elapsed > _A_WHILE):
            self._shown, self._shown_at = done, now
            left = elapsed * (total - done) / (done - self._first) if total > done > self._first else None
            when = "" if left is None else f", about {f'{left:.0f} s' if left < 120 else f'{left / 60:.0f} min'} left"
            self._write(f"{name}: {done:,} of {total:,}{when}", last=done == total)
        if done == total:
            self._task = None

    def _write(self, text: str, *, last: bool) -> None:
        # The first line starts anew, because pytest is in the middle of one of its own.
        start = "\r\x1b[K" if self._redraw and self._open_line else "" if self._open_line else "\n"
        self._stream.write(f"{start}evalr: {printable(text)}" + ("\n" if last or not self._redraw else ""))
        self._stream.flush()
        self._open_line = not last


def show_progress(config: pytest.Config, *, plain: bool) -> None:
    """Call this while pytest is configuring, when it has lifted its capture of the error stream."""
    stream = os.fdopen(os.dup(2), "w", errors="backslashreplace")
    progress = Progress(stream, redraw=stream.isatty() and not plain)
    logger = logging.getLogger(_LOGGER)
    level = logger.level
    logger.addFilter(progress)
    logger.setLevel(logging.INFO)

    @config.add_cleanup
    def restore() -> None:
        logger.removeFilter(progress)
        logger.setLevel(level)
        stream.close()
