"""From a mapping to the judge's `inputs=` type, with none of its keys left behind."""

from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass
from typing import Any

from pydantic import BaseModel, ValidationError

from ..common.errors import InvalidInput
from ..common.text import listed
from .arrays import is_array_value, plain_array
from .refusals import MAX_DEPTH, Place, fault_in, is_mock, refusal
from .secrets import redact_secrets

_EXTRA = ("extra_forbidden", "unexpected_keyword_argument")


def coerced(input: Any, input_type: type[BaseModel]) -> BaseModel:
    """The mapping as an instance of the type.

    Raises:
        InvalidInput: It is no mapping, is not valid, or has keys that the type would drop.
    """
    name = input_type.__name__
    if not isinstance(input, Mapping):
        raise InvalidInput(f"This judge reads {name} (its inputs=), and was given {type(input).__name__}.")
    input = _prepared(input, ())
    try:
        return input_type.model_validate(input, by_name=True, extra="forbid")
    except ValidationError as error:
        extra = [fault["loc"] for fault in error.errors() if fault["type"] in _EXTRA]
    try:
        model = input_type.model_validate(input, by_name=True)
    except ValidationError as error:
        faults = listed(f"{_dotted(fault['loc'])}: {fault['msg']}" for fault in error.errors())
        raise InvalidInput(f"The mapping is not a valid {name} (the judge's inputs=): {faults}.") from None
    if dropped := [_dotted(place) for place in extra if not _is_provided_for(model, place)]:
        raise InvalidInput(
            f"{name} (the judge's inputs=) has no field for {listed(dict.fromkeys(dropped))}, so the judge would not "
            f'see all of the mapping. Add the field, leave the key out, or set `extra="allow"` in its model_config.'
        )
    return model


def _prepared(value: Any, place: Place) -> Any:
    """Validation would make an empty list of a mock, and refuse NumPy's numbers."""
    if is_mock(value):
        raise InvalidInput(refusal(place, fault_in(value) or ""))
    if len(place) < MAX_DEPTH and type(value) is list:
        return [_prepared(item, (*place, index)) for index, item in enumerate(value)]
    if len(place) < MAX_DEPTH and (type(value) is dict or not place):
        return {name: held if type(held) is str else _prepared(held, (*place, name)) for name, held in value.items()}
    return plain_array(value) if is_array_value(value) and not getattr(value, "ndim", 0) else value


def _dotted(place: tuple[int | str, ...]) -> str:
    return redact_secrets(".".join(map(str, place)))


def _is_provided_for(model: BaseModel, place: tuple[int | str, ...]) -> bool:
    """Whether what holds this key kept it, or says in its own settings what is to become of such keys."""
    owner: Any = model
    for step in place[:-1]:
        # A step that is no member names a branch of a union.
        owner = dict(_members(owner)).get(step, owner)
    settings = getattr(owner, "model_config", None) or getattr(owner, "__pydantic_config__", {})
    return "extra" in settings or place[-1] in dict(_members(owner))


def _members(owner: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(owner, BaseModel):
        for name, info in type(owner).model_fields.items():
            yield name, getattr(owner, name)
            if info.alias:
                yield info.alias, getattr(owner, name)
        if "root" in owner.__dict__ and owner.__pydantic_root_model__:
            yield from _members(owner.__dict__["root"])
    elif is_dataclass(owner):
        yield from ((name, getattr(owner, name)) for name in owner.__dataclass_fields__)
    elif isinstance(owner, Mapping):
        yield from owner.items()
    elif isinstance(owner, list | tuple):
        yield from enumerate(owner)
