"""Building a Pydantic model from values that are already known to be right."""

from typing import Any, TypeVar

from pydantic import VERSION, BaseModel

from .errors import InvalidUse

ModelT = TypeVar("ModelT", bound=BaseModel)


def unvalidated(
    cls: type[ModelT], values: dict[str, Any], given: set[str], private: dict[str, Any] | None = None
) -> ModelT:
    """Fill a model as pickle does. `model_construct` is slower than validating, and runs `model_post_init`."""
    instance = object.__new__(cls)
    instance.__setstate__({"__dict__": values, "__pydantic_fields_set__": given, "__pydantic_private__": private})
    if instance.model_fields_set is not given:
        raise InvalidUse(f"This release does not work with pydantic {VERSION}. Upgrade pytest-evalr-decision.")
    return instance


def private_value(model: BaseModel, name: str) -> Any:
    """A private attribute. Reading it as one takes ten times as long, since pydantic finds it in `__getattr__`."""
    return (model.__pydantic_private__ or {})[name]
