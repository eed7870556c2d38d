"""Keeping Python's garbage collector out of work that makes many objects and keeps them: imports, rows and reports."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_NEW_OBJECTS = 200_000
"""Between two collections. It bounds what a user's formatter or check can leave uncollected."""


@contextmanager
def rarely_collecting() -> Iterator[None]:
    """Otherwise the collector walks every one again and again, which takes longer than making them."""
    usual = gc.get_threshold()
    if not 0 < usual[0] < _NEW_OBJECTS:
        yield
        return
    gc.set_threshold(_NEW_OBJECTS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
