"""What went wrong with a request, and what to do about it, on one line."""

from pydantic_ai import exceptions

from ...common.errors import EvalrError, InvalidAnswer
from ...common.text import excerpt
from ...inputs.secrets import redacted
from ..backends import provider_of
from .retries import MAX_WAIT, is_rate_limit, is_transient


def ends_the_asking(error: BaseException) -> bool:
    """Whether every other request would get the same refusal."""
    refused = isinstance(error, exceptions.ModelAuthenticationError) and not _is_forbidden(error)
    return refused or isinstance(error, exceptions.ModelQuotaExceededError)


def counts_towards_giving_up(error: BaseException) -> bool:
    """Whether many of these in a row mean that the model cannot be asked."""
    return is_transient(error) or _is_forbidden(error)


def _is_forbidden(error: BaseException) -> bool:
    """A firewall or a content filter answers so for one input, and a service for a key with no access."""
    return getattr(error, "status_code", None) == 403


def is_too_long(error: BaseException) -> bool:
    said = str(getattr(error, "body", None) or error)
    return isinstance(error, exceptions.ModelContextWindowExceededError) or "max_tokens_exceeded" in said


def explain_service_error(model: str, error: BaseException, timeout: float) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    reason = error.body if isinstance(error, exceptions.ModelHTTPError) else getattr(error, "message", None)
    said = excerpt(redacted(str(reason or error)), 400).rstrip(".")
    status = f"HTTP {error.status_code}" if isinstance(error, exceptions.ModelHTTPError) else type(error).__name__
    again = "run `pytest --evalr-record` again, which asks only for what is still missing."
    if _is_forbidden(error):
        return (
            f"{model} refused this request ({status}): {said}. A filter in front of it may block this input. If every "
            "request is refused, the account has no access to the model."
        )
    if isinstance(error, exceptions.ModelAuthenticationError):
        variable = f" in {name}" if (name := provider_of(model).key_variable) else ""
        return f"{model} refused the API key ({status}), so this run asks it nothing more. Check the key{variable}."
    if isinstance(error, exceptions.ModelQuotaExceededError):
        return f"{model} is out of quota ({status}), so this run asks it nothing more. Top it up, then {again}"
    if is_rate_limit(error):
        return (
            f"{model} is rate-limited ({status}) for longer than a request waits (at most {MAX_WAIT:g} s). "
            f"Lower --evalr-concurrency and {again}"
        )
    if isinstance(error, exceptions.ModelTimeoutError):
        timeout *= provider_of(model).patience
        return f"{model} timed out: no answer within {timeout:g} s. Raise evalr_timeout, or {again}"
    if (cure := provider_of(model).when_absent) and (
        status == "HTTP 404" or isinstance(error, exceptions.ModelConnectionError)
    ):
        return f"Cannot ask {model} ({status}): {said}. {cure}"
    if is_transient(error):
        return f"{model} is failing or cannot be reached ({status}). When it is back, {again}"
    if is_too_long(error):
        return (
            f"The input is too long for {model}: {said}. To judge only a part of it, use "
            "formatter=InputFormatter(max_tokens=..., shorten=True)."
        )
    if isinstance(error, InvalidAnswer | exceptions.UnexpectedModelBehavior):
        return f"{model} gave an invalid answer, which was not stored: {said}. To retry, {again}"
    if "ALLOW_MODEL_REQUESTS" in said:
        return f"Cannot ask {model} while pydantic-ai's ALLOW_MODEL_REQUESTS is False. Leave it True when recording."
    if "Network is disabled" in said:
        return f"Cannot ask {model} while the network is blocked. Record without --block-network or its marker."
    if isinstance(error, EvalrError | exceptions.UserError | ImportError):
        return (said if model in said else f"Cannot ask {model}: {said}") + "." * (not said.endswith("?"))
    return f"{model} failed ({status}): {said}. Fix that, then {again}"
