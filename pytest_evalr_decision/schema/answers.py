"""From a model's raw answers to a verdict's value: one function for live runs, replay and calibration."""

import math
from collections.abc import Mapping
from typing import Any, Generic, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from ..common.errors import InvalidAnswer
from .fields import VerdictField
from .questions import Questions
from .structure import Group, structure

VerdictT = TypeVar("VerdictT", bound=BaseModel)

Answers = dict[str, dict[str, Any]]
"""Answers by question name, in the shape of the Decisions protocol."""

# Jev rounds each number to two decimals.
_ROUNDING = 0.005 + 1e-6


class Reading(NamedTuple, Generic[VerdictT]):
    """What the answers say under given thresholds."""

    value: VerdictT
    plain: dict[str, Any]
    confidence: dict[str, float]
    probabilities: dict[str, dict[Any, float]]


def round_probability(probability: float) -> float:
    """A computed probability without float noise, so that 1 - 0.07 meets a bar of 0.93."""
    return round(probability * 1e12) / 1e12 if probability < 1 else 1.0


def probability_of(field: VerdictField, distribution: Mapping[Any, float], value: Any) -> float:
    """The probability of one plain value. A list's options are separate questions, so theirs multiply."""
    if field.kind != "options":
        return distribution.get(value, 0.0)
    return round_probability(
        math.prod(p if option in value else round_probability(1 - p) for option, p in distribution.items())
    )


def check_answers(questions: Questions, answers: Answers) -> None:
    """Refuse answers that are not a probability, or a distribution over what was offered, for every question."""
    for name, question in questions.items():
        try:
            fits = _fits(question, answers[name])
        except (KeyError, TypeError, AttributeError):
            fits = False
        if not fits:
            raise InvalidAnswer(f"the answer to `{name}` is missing, does not fit the question or contradicts itself")


def _fits(question: dict[str, Any], answer: dict[str, Any]) -> bool:
    if question["type"] == "noul":
        return type(answer["noul"]) in (float, int) and bool(0 <= answer["noul"] <= 1)
    offered, probabilities = question["criteria"], answer["probabilities"]
    shares = probabilities.values()
    if not (
        0 <= answer["confidence"] <= 1
        and min(shares, default=-1) >= 0
        and max(shares) <= 1
        and abs(sum(shares) - 1) <= _ROUNDING * len(offered)
        and len(probabilities) == len(offered)
    ):
        return False
    if question["type"] == "choice":
        likeliest = probabilities[answer["choice"]] >= max(shares) - 2 * _ROUNDING
        return bool(probabilities.keys() == offered.keys() and likeliest)
    levels = range(len(offered))
    expected = sum(level * probabilities[str(level)] for level in levels)
    return bool(0 <= answer["score"] <= levels[-1] and abs(answer["score"] - expected) <= _ROUNDING * (1 + sum(levels)))


def read_answers(verdict_type: type[VerdictT], answers: Answers, yes_at: Mapping[str, float]) -> Reading[VerdictT]:
    """Read checked answers under each field's yes threshold.

    Raises:
        InvalidAnswer: The verdict type's own validators reject the result.
    """
    found: list[tuple[VerdictField, Any, dict[Any, float] | None]] = []
    data = _fill(structure(verdict_type), answers, yes_at, found)
    try:
        value = verdict_type.model_validate(data, strict=False, by_alias=False, by_name=True)
    except ValidationError as error:
        reasons = "; ".join(problem["msg"] for problem in error.errors())
        raise InvalidAnswer(
            f"{verdict_type.__name__} rejects the judge's answers {data}: {reasons}. Each field is answered by "
            "itself, so relax the validator or assert the rule in the test."
        ) from None
    plains, confidence, probabilities = {}, {}, {}
    for field, answered, distribution in found:
        # A default or a validator may have put another value in the answer's place.
        held = field.attribute(value)
        plain = answered if held is answered else field.read(value)
        if distribution is not None:
            if plain is not answered and not _possible(field, plain):
                plain = answered
            if None in distribution and field.has_default:
                _credit_default(field, distribution, plain if answered is None else None)
            probabilities[field.name] = distribution
            confidence[field.name] = probability_of(field, distribution, plain)
        plains[field.name] = plain
    return Reading(value, plains, confidence, probabilities)


def _possible(field: VerdictField, plain: Any) -> bool:
    if field.kind == "options":
        return isinstance(plain, tuple)
    return isinstance(plain, int | str | None) and plain in field.options


def _credit_default(field: VerdictField, distribution: dict[Any, float], applied: Any) -> None:
    """Picking "none of these" gives the default, so its probability counts towards that."""
    default = getattr(field.default, "value", field.default) if applied is None else applied
    if default is not None and _possible(field, default):
        distribution[default] = round_probability(distribution[default] + distribution.pop(None))


def _fill(group: Group, answers: Answers, yes_at: Mapping[str, float], found: list[Any]) -> dict[str, Any]:
    """The data to validate the group from. Each leaf's plain answer and distribution are added to `found`."""
    data: dict[str, Any] = {}
    for name, (info, node) in group.members.items():
        if isinstance(node, Group):
            inner = _fill(node, answers, yes_at, found)
            asked = any(field.asked for field in node.leaves())
            if _has_answer(node, inner) or info.is_required() or (asked and info.default_factory):
                data[name] = inner
        elif node.asked:
            answered, distribution = _answer(node, answers, yes_at)
            found.append((node, answered, distribution))
            if node.kind == "options":
                data[name] = {option: option in answered for option in node.options} if node.keyed else list(answered)
            elif answered is not None or not node.has_default:
                data[name] = answered
    return data


def _has_answer(group: Group, data: dict[str, Any]) -> bool:
    nodes = ((group.members[name].node, held) for name, held in data.items())
    return any(not isinstance(node, Group) or _has_answer(node, held) for node, held in nodes)


def _answer(field: VerdictField, answers: Answers, yes_at: Mapping[str, float]) -> tuple[Any, dict[Any, float] | None]:
    name = field.name
    if field.kind == "yes_no":
        yes = answers[name]["noul"]
        return yes >= yes_at[name], {True: yes, False: round_probability(1 - yes)}
    if field.kind == "options":
        each = {option: answers[f"{name}.{option}"]["noul"] for option in field.options}
        return tuple(option for option, yes in each.items() if yes >= yes_at[name]), each
    answer = answers[name]
    if field.kind == "number":
        return answer["noul"] * field.upper, None
    given = answer["probabilities"]
    if field.kind == "choice":
        return field.labels[answer["choice"]], {option: given[label] for label, option in field.labels.items()}
    # A rubric's value is the level nearest to the expected score, which need not be the likeliest.
    levels = list(field.options)
    return levels[int(answer["score"] + 0.5)], {level: given[str(index)] for index, level in enumerate(levels)}
