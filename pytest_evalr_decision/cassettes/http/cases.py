"""Which case and sample of a test the application is working on."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

current_case: ContextVar[str] = ContextVar("current_case", default="")


@contextmanager
def calls_of_case(case_id: object, sample_index: int) -> Iterator[None]:
    """The calls made inside, and in the tasks and threads that start inside, belong to this sample of this case."""
    token = current_case.set(f"{current_case.get()}{case_id!r} {sample_index} ")
    try:
        yield
    finally:
        current_case.reset(token)
