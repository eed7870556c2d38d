"""Showing how far a long recording has got."""

from collections.abc import Callable
from typing import TextIO

from ..common.frozen_time import monotonic
from ..common.text import printable

_WORTH_SHOWING = 20
"""A batch of fewer judgements is shown only once it has taken a while."""
_A_WHILE = 5.0
_LOG_EVERY = 60.0


class Progress:
    """On a terminal, one line that is redrawn. In a log, a line for each quarter and each minute."""

    def __init__(self, stream: TextIO, *, redraw: bool) -> None:
        self._stream = stream
        self._redraw = redraw
        self._open_line = False

    def counter(self, name: str, total: int) -> Callable[[], None]:
        """A function to call as each of `total` things is done."""
        started = shown_at = monotonic()
        done = 0

        def advance() -> None:
            nonlocal done, shown_at
            done, now = done + 1, monotonic()
            if self._redraw:
                due = now - shown_at > 0.1
            else:
                due = 4 * done // total > 4 * (done - 1) // total or now - shown_at > _LOG_EVERY
            if (due or done == total) and (total >= _WORTH_SHOWING or now - started > _A_WHILE):
                shown_at, left = now, (now - started) * (total - done) / done
                when = f", about {f'{left:.0f} s' if left < 120 else f'{left / 60:.0f} min'} left" * (done < total)
                self.write(f"{name}: {done:,} of {total:,}{when}", last=done == total)

        return advance

    def write(self, text: str, *, last: bool = True) -> None:
        # The first line starts anew, because the test runner is in the middle of one of its own.
        start = "\r\x1b[K" if self._redraw and self._open_line else "" if self._open_line else "\n"
        self._stream.write(f"{start}evalr: {printable(text)}" + ("\n" if last or not self._redraw else ""))
        self._stream.flush()
        self._open_line = not last
