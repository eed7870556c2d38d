"""Asking a model on behalf of a whole run: how many at once, each only once, and when to give up."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from weakref import WeakValueDictionary

from filelock import AsyncFileLock

from ..common.errors import EvalrError, InvalidAnswer, ServiceError
from ..common.text import excerpt
from ..inputs.formatting import State
from ..inputs.secrets import redacted
from ..judges.source import Ask, Reply, Subject

GIVE_UP_AFTER = 16
"""How many judgements in a row may fail, after their retries, before a model is taken to be down."""


class Asking:
    """Used only from the background loop."""

    def __init__(self, concurrency: int, timeout: float, shared: Path | None) -> None:
        self._slots = asyncio.Semaphore(concurrency)
        # Another library's evaluator may itself wait for one of our judges, so it must not hold that judge's slot.
        self._evaluator_slots = asyncio.Semaphore(concurrency)
        self._timeout = timeout
        self._shared = shared
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._stopped: dict[str, str] = {}
        self._failures: Counter[str] = Counter()

    @asynccontextmanager
    async def alone(self, entry_id: str) -> AsyncIterator[None]:
        """Wait until no other task, and no other worker on this machine, is asking for this."""
        async with self._turns.setdefault(entry_id, asyncio.Lock()):
            if self._shared is None:
                yield
            else:
                async with AsyncFileLock(self._shared / entry_id, run_in_executor=False):
                    yield

    async def ask(self, subject: Subject, state: State, ask: Ask) -> tuple[Reply, float]:
        """A checked reply, and the seconds that it took.

        Raises:
            ServiceError: With one line on what went wrong and what to do.
        """
        model = subject.model
        async with self._evaluator_slots if model.startswith("evaluator:") else self._slots:
            if (reason := self._stopped.get(model) or self._stopped_elsewhere(subject)) is not None:
                raise ServiceError(reason)
            started = time.perf_counter()
            try:
                reply = await ask(state, self._timeout)
                subject.check(reply)
            except Exception as error:
                raise ServiceError(self._failed(subject, error)) from None
            self._failures[model] = 0
            return reply, time.perf_counter() - started

    def _stopped_elsewhere(self, subject: Subject) -> str | None:
        marker = self._shared / f"stopped-{subject.model_digest}" if self._shared else None
        return (marker.read_text("utf-8") or None) if marker and marker.exists() else None

    def _failed(self, subject: Subject, error: Exception) -> str:
        from pydantic_ai import exceptions

        from ..judges.retries import is_transient

        model = subject.model
        self._failures[model] += is_transient(error)
        refused = isinstance(error, exceptions.ModelAuthenticationError | exceptions.ModelQuotaExceededError)
        message = _explained(model, error, self._timeout)
        if refused or self._failures[model] >= GIVE_UP_AFTER:
            self._stopped[model] = message
            if self._shared:
                (self._shared / f"stopped-{subject.model_digest}").write_text(message, "utf-8")
        return message


def _explained(model: str, error: BaseException, timeout: float) -> str:
    from pydantic_ai import exceptions

    from ..judges.retries import MAX_WAIT, is_rate_limit, is_transient

    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    reason = error.body if isinstance(error, exceptions.ModelHTTPError) else getattr(error, "message", None)
    said = excerpt(redacted(str(reason or error)), 400).rstrip(".")
    status = f"HTTP {error.status_code}" if isinstance(error, exceptions.ModelHTTPError) else type(error).__name__
    again = "run `pytest --evalr-record` again, which asks only for what is still missing."
    if isinstance(error, exceptions.ModelAuthenticationError):
        variable = " in TYPESAFE_API_KEY" if model.startswith("typesafe:") else ""
        return f"{model} refused the API key ({status}), so this run asks it nothing more. Check the key{variable}."
    if isinstance(error, exceptions.ModelQuotaExceededError):
        return f"{model} is out of quota ({status}), so this run asks it nothing more. Top it up, then {again}"
    if is_rate_limit(error):
        return (
            f"{model} is rate-limited ({status}) for longer than a request waits (at most {MAX_WAIT:g} s). "
            f"Lower --evalr-concurrency and {again}"
        )
    if isinstance(error, exceptions.ModelTimeoutError):
        return f"{model} timed out: no answer within {timeout:g} s. Raise evalr_timeout, or {again}"
    if is_transient(error):
        return f"{model} is failing or cannot be reached ({status}). When it is back, {again}"
    if isinstance(error, exceptions.ModelContextWindowExceededError) or "max_tokens_exceeded" in said:
        return f"The input is too long for {model}: {said}. Use formatter=InputFormatter(max_tokens=..., shorten=True)."
    if isinstance(error, InvalidAnswer | exceptions.UnexpectedModelBehavior):
        return f"{model} gave an invalid answer, which was not stored: {said}. To retry, {again}"
    if "ALLOW_MODEL_REQUESTS" in said:
        return f"Cannot ask {model} while pydantic-ai's ALLOW_MODEL_REQUESTS is False. Leave it True when recording."
    if "Network is disabled" in said:
        return f"Cannot ask {model} while the network is blocked. Record without --block-network or its marker."
    if isinstance(error, EvalrError | exceptions.UserError | ImportError):
        return (said if model in said else f"Cannot ask {model}: {said}") + "." * (not said.endswith("?"))
    return f"{model} failed ({status}): {said}. Fix that, then {again}"
