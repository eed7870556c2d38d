"""From what `model=` was given to the pydantic-ai model that is asked."""

import copy
import os
import pkgutil
from collections.abc import Callable
from typing import Any

from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model, infer_model
from pydantic_ai.models.decision import DecisionModel
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.providers import Provider, infer_provider

from ..backends import DEFAULT_MODEL, RECOMMENDED_LOCAL_MODEL, backend_of
from ..chat.logprobs import LogprobsDecisionModel, gives_logprobs
from ..chat.model import unwrapped
from ..chat.votes import VotesDecisionModel

_NO_JUDGE = (
    "It has no key. Name another judge in pytest.ini (or give --evalr-model in every run), then record again: "
    "(1) a language model that you already use, as in `evalr_model = ollama:llama3.2` or openai:gpt-4.1-mini; "
    f"(2) a small model on this machine, with the `local` extra and `evalr_model = {RECOMMENDED_LOCAL_MODEL}`; "
    "(3) or keep Jev, and set TYPESAFE_API_KEY"
)


def build_model(model: Model | str) -> Model:
    """The model that a name stands for."""
    if not isinstance(model, str):
        return model
    backend, rest = backend_of(model), model.partition(":")[2]
    if model == DEFAULT_MODEL and not os.environ.get("TYPESAFE_API_KEY"):
        raise UserError(_NO_JUDGE)
    if ":" not in model and model != "test":  # pydantic-ai's own TestModel.
        raise UserError(f"{model} names no provider. Put one before it, as in ollama:{model} or openai:{model}.")
    if backend.model_class is None:
        return _inferred(model)
    if backend.wraps and ":" not in rest:
        raise UserError(f"{model} names no provider. Write it as in {model.partition(':')[0]}:ollama:llama3.2.")
    inner = build_model(rest) if backend.wraps else rest
    if isinstance(inner, DecisionModel):
        raise UserError(f"{rest} gives probabilities by itself. Name it without {model.partition(':')[0]}:.")
    built: Model = pkgutil.resolve_name(backend.model_class)(inner)
    return built


def _inferred(name: str) -> Model:
    try:
        return infer_model(name, _ollama if name.startswith("ollama:") else infer_provider)
    except UserError as error:
        if error.message.startswith("Unknown model"):
            raise UserError(
                f"{error.message.rstrip('.')}. Check the provider before the colon: it is ollama, openai, anthropic, "
                "google, local, typesafe or another that pydantic-ai knows"
            ) from None
        # Its advice for someone with no key is its test model, which makes its answers up.
        raise UserError(error.message.partition(" To try Pydantic AI")[0]) from None


def _ollama(name: str) -> Provider[Any]:
    """Where pydantic-ai is told to look, or else where Ollama's own command does."""
    from pydantic_ai.providers.ollama import OllamaProvider

    if url := os.environ.get("OLLAMA_BASE_URL"):
        return OllamaProvider(url if "/" in url.rstrip("/").partition("://")[2] else f"{url.rstrip('/')}/v1")
    host = os.environ.get("OLLAMA_HOST", "").rstrip("/") or "127.0.0.1"
    if "://" not in host:
        host = f"http://{host}" if host.rpartition(":")[2].isdigit() else f"http://{host}:11434"
    return OllamaProvider(f"{host}/v1")


def as_decision_model(model: Model, change: Callable[[DecisionModel[Any]], Model]) -> Model:
    """The model with `change` applied to each decision model in it. A language model is first made into one.

    Wrappers are copied, so that the user's instances stay as they were.
    """
    if isinstance(model, DecisionModel):
        return change(model)
    if not isinstance(unwrapped(model), DecisionModel | FallbackModel):
        return change((LogprobsDecisionModel if gives_logprobs(model) else VotesDecisionModel)(model))
    other = copy.copy(model)
    if isinstance(other, FallbackModel):
        other.models = [as_decision_model(inner, change) for inner in other.models]
    elif isinstance(other, WrapperModel):
        other.wrapped = as_decision_model(other.wrapped, change)
    return other


def models_in(model: Model) -> list[Model]:
    """The models that may answer for this one."""
    inner = unwrapped(model)
    return [each for part in inner.models for each in models_in(part)] if isinstance(inner, FallbackModel) else [inner]
