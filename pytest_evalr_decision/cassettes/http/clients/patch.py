"""Putting a function of ours around another library's."""

import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple


class Patch(NamedTuple):
    owner: Any
    name: str
    around: Callable[..., Any]
    """Called with the real function, then with its arguments."""

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Raises `AttributeError` if the library no longer has the name."""
        real, around = getattr(self.owner, self.name), self.around

        def patched(*args: Any, **kwargs: Any) -> Any:
            return around(real, *args, **kwargs)

        async def patched_async(*args: Any, **kwargs: Any) -> Any:
            return await around(real, *args, **kwargs)

        wrapper: Any = functools.wraps(real)(patched_async if inspect.iscoroutinefunction(around) else patched)
        with suppress(ValueError):  # A function written in C may have none.
            wrapper.__signature__ = inspect.signature(real)  # respx reads it.
        setattr(self.owner, self.name, wrapper)
        try:
            yield
        finally:
            setattr(self.owner, self.name, real)
