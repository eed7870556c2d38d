"""Telling what kind of field a type is, from its JSON schema, as pydantic-ai does."""

import math
from typing import Annotated, Any

from pydantic import PydanticUserError, TypeAdapter
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import PydanticUndefined

from .fields import Kind, VerdictField

MAX_CHOICES = 255
"""The most options a decision model's choice question offers."""

_MAX_UNMARKED_LEVELS = 10
_NONE_OF_THESE = "None of these."

Schema = dict[str, Any]


class _Generator(GenerateJsonSchema):
    def enum_schema(self, schema: Any) -> JsonSchemaValue:
        # Only pydantic-ai reads members' docstrings, and an enum that asks for it has imported pydantic-ai already.
        if any(base.__module__.startswith("pydantic_ai.") for base in schema["cls"].__mro__):
            from pydantic_ai.tools import GenerateToolJsonSchema

            return GenerateToolJsonSchema().enum_schema(schema)
        return super().enum_schema(schema)


def leaf(path: tuple[str, ...], info: FieldInfo, context: tuple[str, ...]) -> VerdictField:
    """Describe a field that is not a nested model."""
    annotation = Annotated[info.annotation, *info.metadata] if info.metadata else info.annotation
    schema = _schema(annotation)
    # pydantic-ai takes an enum's docstring for the question, but does not look for it inside an optional.
    question = info.description or schema.get("description")
    nulls = [branch for branch in schema.get("anyOf", ()) if branch.get("type") == "null"]
    if optional := len(nulls) == 1 and len(schema["anyOf"]) == 2:
        (inner,) = (branch for branch in schema.pop("anyOf") if branch is not nulls[0])
        schema = inner | schema
    kind, asked, options = _classify(schema)
    if optional:
        asked = asked and kind == "choice"
        if kind == "choice":
            options[None] = nulls[0].get("description") or _NONE_OF_THESE
    enum = schema.get("items") or schema
    if info.description and "enum" in enum and "title" in enum and enum.get("description") not in (None, question):
        context = (*context, f"{enum['title']}: {enum['description']}")
    return VerdictField(
        path,
        kind,
        asked=asked and (kind != "choice" or len(options) <= MAX_CHOICES),
        question=question,
        context=context,
        options=options,
        lower=schema.get("minimum", schema.get("exclusiveMinimum")),
        upper=schema.get("maximum", schema.get("exclusiveMaximum")),
        keyed=schema.get("type") == "object",
        has_default=info.default is not PydanticUndefined,
        default=info.default,
        annotation=annotation,
    )


def lists_its_options(field: VerdictField) -> bool:
    """Whether a choice's own type names the options, which a bounded `int` does not."""
    schema = _schema(field.annotation)
    return any(_options(branch) for branch in (schema, *schema.get("anyOf", ())))


def _schema(annotation: Any) -> Schema:
    if annotation is bool:
        return {"type": "boolean"}
    try:
        schema = TypeAdapter(annotation).json_schema(schema_generator=_Generator)
    except PydanticUserError:
        return {}
    return _inlined(schema, schema.get("$defs", {}), depth=4)


def _inlined(schema: Any, definitions: Schema, depth: int) -> Schema:
    """The schema with its references resolved, as deep as any field that can be asked goes."""
    if not isinstance(schema, dict) or not depth:
        return {}
    resolved: Schema = definitions.get(schema.get("$ref", "").rpartition("/")[2], {}) | schema
    for key in ("items", "propertyNames"):
        if key in resolved:
            resolved[key] = _inlined(resolved[key], definitions, depth - 1)
    if "anyOf" in resolved:
        resolved["anyOf"] = [_inlined(branch, definitions, depth - 1) for branch in resolved["anyOf"]]
    return resolved


def _options(schema: Schema) -> dict[Any, str | None]:
    if "enum" in schema:
        return dict.fromkeys(schema["enum"]) if all(isinstance(o, int | str) for o in schema["enum"]) else {}
    branches = schema.get("anyOf", [schema])
    if all(isinstance(branch.get("const"), int | str) for branch in branches):
        return {branch["const"]: branch.get("description") for branch in branches}
    return {}


def _classify(schema: Schema) -> tuple[Kind, bool, dict[Any, str | None]]:
    """The kind, whether a decision model can fill it, and the options."""
    json_type = schema.get("type")
    if options := _options(schema):
        if all(isinstance(option, bool) for option in options):
            return "yes_no", len(options) == 2, options
        if any(isinstance(option, bool) for option in options):
            return "other", False, {}
        if _is_rubric(schema, options):
            return "rubric", True, dict(sorted(options.items()))
        return "choice", len(options) >= 2, options
    if json_type == "boolean":
        return "yes_no", True, {True: None, False: None}
    if json_type == "integer" and (levels := _whole_numbers(schema)):
        return "choice", len(levels) >= 2, dict.fromkeys(levels)
    if json_type in ("integer", "number"):
        scaled = schema.get("minimum") == 0 and schema.get("maximum", 0) > 0 and "multipleOf" not in schema
        return "number", json_type == "number" and scaled, {}
    if json_type == "array" or schema.get("additionalProperties") == {"type": "boolean"}:
        options = _options(schema.get("items") or schema.get("propertyNames") or {})
        if options and all(isinstance(option, str) for option in options):
            limited = schema.keys() & {"minItems", "maxItems", "minProperties", "maxProperties"}
            return "options", len(options) >= 2 and not limited, options
    return ("text" if json_type == "string" else "other"), False, {}


def _is_rubric(schema: Schema, options: dict[Any, str | None]) -> bool:
    """Consecutive whole numbers, all described, that either carry their bounds or start from 0."""
    if len(options) < 2 or not all(isinstance(level, int) and meaning for level, meaning in options.items()):
        return False
    lowest, highest = min(options), max(options)
    marked = (schema.get("minimum"), schema.get("maximum")) == (lowest, highest)
    return highest - lowest < len(options) and (marked or (lowest == 0 and len(options) <= _MAX_UNMARKED_LEVELS))


def _whole_numbers(schema: Schema) -> range | None:
    """Every value of a bounded `int`, if there are few enough to choose from."""
    lows = [math.ceil(schema["minimum"])] if "minimum" in schema else []
    highs = [math.floor(schema["maximum"])] if "maximum" in schema else []
    lows += [math.floor(schema["exclusiveMinimum"]) + 1] if "exclusiveMinimum" in schema else []
    highs += [math.ceil(schema["exclusiveMaximum"]) - 1] if "exclusiveMaximum" in schema else []
    if not (lows and highs):
        return None
    step = int(schema.get("multipleOf", 1))
    values = range(max(lows) + -max(lows) % step, min(highs) + 1, step)
    return None if values[MAX_CHOICES:] else values
