"""Keeping a judge's own requests out of whatever records or guards the application's."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

from .errors import InvalidUse

judging: ContextVar[bool] = ContextVar("judging", default=False)
"""True in a judge's requests, and in the helper threads that inherit their context."""

_VCR_FILTER = "_before_record_request"
"""The one private name of vcrpy's that we use. Its public `force_reset` frees every thread before version 10."""


@contextmanager
def as_judge_request() -> Iterator[None]:
    """Mark the rest of this context's work as a judge's, which the user's own vcrpy cassettes then ignore."""
    judging.set(True)
    if cassette_class := getattr(sys.modules.get("vcr.cassette"), "Cassette", None):
        _ignore_judges(cassette_class)
    yield


@cache
def _ignore_judges(cassette_class: Any) -> None:
    if _VCR_FILTER not in vars(cassette_class("")):
        raise InvalidUse("This vcrpy would record a judge's requests in your own cassettes. Install vcrpy>=8.5,<11.")

    def read(cassette: Any) -> Any:
        return (lambda request: None) if judging.get() else vars(cassette)[_VCR_FILTER]

    def write(cassette: Any, request_filter: Any) -> None:
        vars(cassette)[_VCR_FILTER] = request_filter

    setattr(cassette_class, _VCR_FILTER, property(read, write))
