"""Holding a verdict against what is expected of it: passed, wrong or unsure, field by field."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias

from pydantic import BaseModel

from ..common.defaults import DEFAULT_MIN_CONFIDENCE
from ..common.errors import InvalidUse
from ..common.text import listed, suggestion
from ..inputs.secrets import redacted
from ..schema.answers import round_probability
from ..schema.fields import VerdictField, shown
from ..schema.structure import verdict_fields
from ..schema.thresholds import DEFAULT_BOOLEAN_THRESHOLD, is_sure
from ..schema.verdict import Verdict
from .matchers import Exactly, Matcher

if TYPE_CHECKING:
    from ..common.records import FieldCheck, Outcome

Expectations: TypeAlias = Sequence[tuple[VerdictField, Matcher]]

_PLAIN = {bool, int, str}


def expectations(verdict_type: type[BaseModel], expected: object, named: Mapping[str, Any]) -> Expectations:
    """Each named field with its matcher. `named` wins over `expected`.

    Raises:
        InvalidUse: No field is named, one is unknown, or a value is impossible.
    """
    given = named if expected is None else expected if type(expected) is dict and not named else None
    if given is not None and _PLAIN.issuperset(types := tuple(map(type, given.values()))):
        return _of_plain_values(verdict_type, tuple(given.items()), types)
    return _expectations(verdict_type, expected, named)


@lru_cache(maxsize=1024)
def _of_plain_values(verdict_type: Any, named: tuple[tuple[str, Any], ...], types: tuple[type, ...]) -> Expectations:
    """Most assertions in a suite are the same few. The types keep `True` apart from `1`."""
    return _expectations(verdict_type, None, dict(named))


def _expectations(verdict_type: type[BaseModel], expected: object, named: Mapping[str, Any]) -> Expectations:
    fields = verdict_fields(verdict_type)
    flat: dict[str, Any] = {}
    expected = expected.value if isinstance(expected, Verdict) else expected
    if isinstance(expected, verdict_type):
        _add_value(fields, "", expected, flat)
    elif isinstance(expected, Mapping):
        _add_named(fields, "", expected, flat)
    elif expected is not None:
        raise InvalidUse(f"What is expected must be a mapping or a {verdict_type.__name__}, not {expected!r}.")
    _add_named(fields, "", named, flat)
    if not flat:
        raise InvalidUse(f"The assertion names no field, so it could not fail. Expect a value of: {listed(fields)}.")
    return [
        (fields[name], (value if isinstance(value, Matcher) else Exactly(value)).bound_to(fields[name]))
        for name, value in flat.items()
    ]


def _add_named(fields: Mapping[str, VerdictField], prefix: str, named: Mapping[str, Any], flat: dict[str, Any]) -> None:
    for part, value in named.items():
        name = f"{prefix}{part}"
        if name in fields:
            flat[name] = value
            continue
        inside = [inner for inner in fields if inner.startswith(f"{name}.")]
        if not inside:
            raise InvalidUse(f"The verdict has no field `{name}`. It has: {listed(fields)}.{suggestion(name, fields)}")
        if isinstance(value, BaseModel):
            _add_value(fields, f"{name}.", value, flat)
        elif isinstance(value, Mapping) and value:
            _add_named(fields, f"{name}.", value, flat)
        else:
            raise InvalidUse(f"`{name}` is a nested model. Give a mapping of its fields: {listed(inside)}.")


def _add_value(fields: Mapping[str, VerdictField], prefix: str, value: BaseModel, flat: dict[str, Any]) -> None:
    """A verdict value expects what a decision model fills, and whatever else it was given. Text is not compared."""
    whole: Any = value
    for part in reversed(prefix.split(".")[:-1]):
        whole = {part: whole}
    for name, field in fields.items():
        if name.startswith(prefix) and field.scale and (field.is_given(whole) or (field.asked and field.has_default)):
            held = field.attribute(whole)
            if field.asked or held is not None:
                flat[name] = held


def check_fields(verdict: Verdict[Any], expected: Expectations, given_bars: Mapping[str, float]) -> list[FieldCheck]:
    """Each expected field's outcome. A bar that is given can be met only by a probability."""
    judged, confidences, distributions = verdict.judged, verdict.confidence, verdict.probabilities
    checks: list[FieldCheck] = []
    for field, matcher in expected:
        name = field.name
        if name not in judged:
            raise InvalidUse(
                f"`{name}` was not judged: {verdict.evaluator} "
                + (
                    "left it out. Remove the field's default, and run `pytest --evalr-rerecord`."
                    if field.asked or not verdict.probabilities
                    else "was not asked it, so it holds its default. Only a language model fills such a field."
                )
            )
        actual = judged[name]
        accepted = matcher.accepts(actual)
        confidence = confidences.get(name)
        distribution = distributions.get(name)
        probability = matcher.probability(field, distribution) if distribution else confidence if accepted else None
        bar = given_bars.get(name, verdict.bar(name, DEFAULT_MIN_CONFIDENCE))
        outcome: Outcome
        if accepted:
            outcome = "passed" if is_sure(probability, bar) else "unsure"
        else:
            against = round_probability(1 - (probability or 0)) if distribution else 0
            outcome = "wrong" if confidence is None or is_sure(max(confidence, against), bar) else "unsure"
        checks.append(
            {
                "name": name,
                "expected": matcher.text,
                "actual": shown(actual),
                "probability": probability,
                "bar": bar,
                "outcome": outcome,
            }
        )
        if outcome != "passed" and field.kind == "rubric" and (meaning := field.options.get(actual)):
            checks[-1]["meaning"] = redacted(meaning)
        if field.kind == "yes_no" and bar is not None:
            yes_at = verdict.boolean_threshold.get(name, DEFAULT_BOOLEAN_THRESHOLD)
            if bar < yes_at or bar < 1 - yes_at:
                # Each answer that is accepted is given from its own probability up.
                starts = {True: yes_at, False: round_probability(1 - yes_at)}
                needs = min((start for answer, start in starts.items() if matcher.accepts(answer)), default=bar)
                if needs > bar:
                    checks[-1]["needs"] = needs
    return checks
