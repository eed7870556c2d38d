"""What a model's name says about it, without building it: replay has no key and does not import pydantic-ai."""

import json
from typing import Any, NamedTuple

from ..common.errors import InvalidUse
from ..common.text import digest

DEFAULT_MODEL = "typesafe:jev-latest"
"""TypeSafe's Jev, the latest version. Pin a version (`typesafe:jev-1.13.0`) once calibrated."""

RECOMMENDED_LOCAL_MODEL = "local:MoritzLaurer/deberta-v3-base-zeroshot-v2.0"

_TRANSPORT_SETTINGS = ("timeout", "max_retries", "extra_headers", "decision_boolean_threshold")


class Backend(NamedTuple):
    """How the models of one prefix differ from any other that pydantic-ai knows."""

    model_class: str | None = None
    """`module:Class`, to build from the rest of the name, where pydantic-ai does not know the prefix."""
    wraps: bool = False
    """The rest of the name is another model's name."""
    on_this_machine: bool = False
    """It has no timeout: its first request may be a download."""
    free: bool = False
    """It has no price by the token."""
    patience: int = 1
    """How many timeouts a request may take, where it waits in the server's queue and for the weights to load."""
    may_call_judges: bool = False
    """Its requests must not hold the places that those judges need."""
    key_variable: str | None = None
    when_absent: str | None = None
    """What to do when the server does not answer, or does not know the model."""
    url: str = "https://judge.invalid/v1/systemone"
    """The address in its recordings. Only TypeSafe's are its own, so that no other model's look like Jev's."""


_BACKENDS = {
    "typesafe": Backend(key_variable="TYPESAFE_API_KEY", url="https://api.typesafe.ai/v1/systemone"),
    "local": Backend(model_class=f"{__package__}.local.model:LocalDecisionModel", on_this_machine=True, free=True),
    "logprobs": Backend(model_class=f"{__package__}.chat.logprobs:LogprobsDecisionModel", wraps=True),
    "votes": Backend(model_class=f"{__package__}.chat.votes:VotesDecisionModel", wraps=True),
    "ollama": Backend(
        free=True,
        patience=10,
        when_absent="Start `ollama serve`, fetch the model with `ollama pull`, or point OLLAMA_HOST at the server.",
    ),
    "evaluator": Backend(may_call_judges=True),
}


def backend_of(name: str) -> Backend:
    return _BACKENDS.get(name.partition(":")[0], Backend())


def provider_of(name: str) -> Backend:
    """The backend that answers in the end: Ollama's for `votes:ollama:llama3.2`."""
    return provider_of(name.partition(":")[2]) if backend_of(name).wraps else backend_of(name)


def model_name(model: Any) -> str:
    """The name as given, or as `{system}:{model}`."""
    if isinstance(model, str) and model.strip():
        return model
    if not (hasattr(model, "system") and hasattr(model, "model_name")):
        raise InvalidUse(f"model= takes a name such as {DEFAULT_MODEL!r} or a pydantic-ai model, not {model!r}.")
    return f"{model.system}:{model.model_name}"


def model_identity(model: Any) -> str:
    """The name, with whatever else keeps this model's answers apart from another's of that name."""
    name = model_name(model)
    if isinstance(model, str):
        return name
    marks = []
    cls = type(model)
    if not cls.__module__.startswith(("pydantic_ai.", "pytest_evalr_decision.")):
        # A test module's package depends on pytest's import mode, so only its own name is used.
        marks.append(f"{cls.__module__.rpartition('.')[2]}.{cls.__qualname__}")
    settings = {key: value for key, value in (model.settings or {}).items() if key not in _TRANSPORT_SETTINGS}
    if settings:
        marks.append(f"settings {digest(json.dumps(settings, sort_keys=True, default=str), 8)}")
    return f"{name} ({', '.join(marks)})" if marks else name


def decision_identity(model: Any) -> str:
    """The same for a judge's model, whose wrappers may hide a class or settings."""
    held = getattr(model, "__dict__", {})
    if type(model).__module__.startswith(f"{__package__}.chat."):
        return f"{model.method}:{decision_identity(model.language_model)}"
    inner = [held["wrapped"]] if "wrapped" in held else held.get("models", []) if _is_fallback(model) else []
    identity, hidden = model_identity(model), [decision_identity(each) for each in inner]
    if hidden in ([identity], [model_name(each) for each in inner]):
        return identity
    return f"{identity} (around {digest(' '.join(hidden), 8)})"


def _is_fallback(model: Any) -> bool:
    return str(getattr(model, "system", "")).startswith("fallback:")


def foreign_model_name(evaluator: object) -> str | None:
    """The language model of a DSPy judge, whose version leaves it out."""
    name = getattr(getattr(evaluator, "lm", None), "model", None)
    return name if isinstance(name, str) else None


def pinned(identity: str, answered: str | None) -> str:
    """The identity that names the version which answered: `typesafe:jev-1.13.0` for `typesafe:jev-latest`."""
    name, space, marks = identity.partition(" (")
    prefixes = name.split(":")[: 2 if backend_of(name).wraps else 1]
    return f"{':'.join(prefixes)}:{answered}{space}{marks}" if answered else identity
