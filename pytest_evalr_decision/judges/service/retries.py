"""Trying a request again. It is done here because some backends ignore `max_retries`, and none waits long."""

from asyncio import sleep
from asyncio import timeout as within_seconds
from collections.abc import Awaitable, Callable
from typing import TypeVar

from pydantic_ai import exceptions
from pydantic_ai.models import Model
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, wait_exponential

T = TypeVar("T")

ATTEMPTS = 3
MAX_WAIT = 90.0
"""The most seconds that one judgement spends waiting between attempts. Rate limits go by the minute."""

_PASSING = exceptions.ModelConnectionError | exceptions.ModelServerError | exceptions.ModelUnavailableError
_backoff = wait_exponential(0.25, max=20)


def is_rate_limit(error: BaseException | None) -> bool:
    limited = isinstance(error, exceptions.ModelRateLimitError) or getattr(error, "status_code", None) == 429
    return limited and not isinstance(error, exceptions.ModelQuotaExceededError)


def is_transient(error: BaseException) -> bool:
    if isinstance(error, exceptions.ModelHTTPError) and (error.status_code >= 500 or error.status_code == 408):
        return True
    return is_rate_limit(error) or isinstance(error, _PASSING)


def transport_settings(model: Model, timeout: float | None) -> dict[str, float]:
    """Settings that leave the retrying to `with_retries`, as far as the model takes them."""
    wanted: dict[str, float] = {"max_retries": 0} | ({"timeout": timeout} if timeout else {})
    return {name: value for name, value in wanted.items() if name not in model.unsupported_settings}


async def with_retries(request: Callable[[], Awaitable[T]], name: str, timeout: float | None) -> T:
    """The request's result, after waiting out rate limits and passing failures."""
    failures = 0

    async def attempt() -> T:
        try:
            async with within_seconds(timeout):
                return await request()
        except TimeoutError:
            raise exceptions.ModelTimeoutError(name, f"no answer within {timeout} s") from None

    def gives_up(state: RetryCallState) -> bool:
        nonlocal failures
        failures += not is_rate_limit(_error(state))
        return failures >= ATTEMPTS or state.idle_for + state.upcoming_sleep > MAX_WAIT

    retrying = AsyncRetrying(sleep, gives_up, _wait, retry_if_exception(is_transient), reraise=True)
    return await retrying(attempt)


def _wait(state: RetryCallState) -> float:
    told: float | None = getattr(_error(state), "retry_after", None)
    return max(told or 0, _backoff(state))


def _error(state: RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None
