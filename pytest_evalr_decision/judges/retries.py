"""Trying a request again. It is done here because some backends ignore `max_retries`, and none waits long."""

from asyncio import sleep
from asyncio import timeout as within_seconds
from collections.abc import Awaitable, Callable

from pydantic_ai.exceptions import (
    ModelAPIError,
    ModelConnectionError,
    ModelHTTPError,
    ModelQuotaExceededError,
    ModelRateLimitError,
    ModelServerError,
    ModelTimeoutError,
    ModelUnavailableError,
)

from .steps import T

ATTEMPTS = 3
RATE_LIMIT_ATTEMPTS = 8
MAX_WAIT = 90.0
"""The most seconds that one judgement spends waiting between attempts."""


def is_rate_limit(error: BaseException) -> bool:
    limited = isinstance(error, ModelRateLimitError) or getattr(error, "status_code", None) == 429
    return limited and not isinstance(error, ModelQuotaExceededError)


def is_transient(error: BaseException) -> bool:
    if isinstance(error, ModelHTTPError) and (error.status_code >= 500 or error.status_code == 408):
        return True
    return is_rate_limit(error) or isinstance(error, ModelConnectionError | ModelServerError | ModelUnavailableError)


async def with_retries(request: Callable[[], Awaitable[T]], name: str, timeout: float | None) -> T:
    """The request's result, after waiting out rate limits and passing failures."""
    waited, limited, failed = 0.0, 0, 0
    while True:
        try:
            return await _within(request, name, timeout)
        except ModelAPIError as error:
            if not is_transient(error):
                raise
            limited, failed = (limited + 1, failed) if is_rate_limit(error) else (limited, failed + 1)
            delay = error.retry_after if error.retry_after is not None else min(0.125 * 2 ** (limited + failed), 8)
            waited += delay
            if limited >= RATE_LIMIT_ATTEMPTS or failed >= ATTEMPTS or waited > MAX_WAIT:
                raise
        await sleep(delay)


async def _within(request: Callable[[], Awaitable[T]], name: str, timeout: float | None) -> T:
    try:
        async with within_seconds(timeout):
            return await request()
    except TimeoutError:
        raise ModelTimeoutError(name, f"no answer within {timeout} s") from None
