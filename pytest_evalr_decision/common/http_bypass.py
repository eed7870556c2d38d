"""Keeping a judge's own requests out of whatever records or guards the application's."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar

judging: ContextVar[bool] = ContextVar("judging", default=False)
"""True in a judge's requests, and in the helper threads that inherit their context."""


@contextmanager
def as_judge_request() -> Iterator[None]:
    """Mark the work inside as a judge's, and lift vcrpy's patches for this thread."""
    judging.set(True)
    patch = sys.modules.get("vcr.patch")
    with patch.force_reset() if hasattr(patch, "force_reset") and patch else nullcontext():
        yield
