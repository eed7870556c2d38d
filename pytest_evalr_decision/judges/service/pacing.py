"""Keeping concurrent requests out of step.

Requests that start together are answered together, and then each waits for the processor work of all the others before
its place is free again. A few milliseconds apart, each waits only for its own.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ...common.frozen_time import monotonic

_WIDEST_GAP = 0.012


class Pace:
    """Used only from the background loop."""

    def __init__(self) -> None:
        self._next_start = 0.0
        self._latency = 0.0
        self._running = 0

    @asynccontextmanager
    async def request(self) -> AsyncIterator[None]:
        """Wait a moment if another has just started. The gap is too small ever to hold the requests' rate down."""
        self._running += 1
        try:
            now = monotonic()
            start = max(now, self._next_start)
            self._next_start = start + min(_WIDEST_GAP, self._latency / (2 * self._running))
            if start > now:
                await asyncio.sleep(start - now)
            yield
            self._latency = monotonic() - start
        finally:
            self._running -= 1
