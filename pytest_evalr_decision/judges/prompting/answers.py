"""Answer the three kinds of question from the probabilities of a model's first token."""

import math
from collections.abc import Awaitable, Callable, Mapping, Sequence

from pydantic_ai.models.decision import (
    ChoiceAnswer,
    ChoiceQuestion,
    DecisionAnswer,
    DecisionQuestion,
    NoulAnswer,
    NoulQuestion,
    ScoreAnswer,
    ScoreQuestion,
)

from .prompts import LETTERS, Prompt, option_text, pick_one, yes_or_no
from .prose import describe

Ask = Callable[[Sequence[Prompt]], Awaitable[list[list[float]]]]
"""Gives, for each prompt, the probability of each of its answers."""

DECIMALS = 4


async def answer(
    material: str, questions: Mapping[str, DecisionQuestion], ask: Ask, votes: int | None = None
) -> dict[str, DecisionAnswer]:
    """Answer every question, in one round of prompts, or two where a choice has too many options for one prompt.

    Such a choice is asked in heats, and the heats' winners meet in a final. An option's probability is its share of
    its heat, times its heat's share of the final. If `ask` gives shares of so many `votes`, room is left for doubt.
    """
    heats = await _round({name: _first_prompts(material, question) for name, question in questions.items()}, ask)
    finals = await _round(
        {name: [_final(material, questions[name], results)] for name, results in heats.items() if len(results) > 1}, ask
    )
    answers = {}
    for name, question in questions.items():
        [shares] = finals.get(name, [[1.0]])
        probabilities = [share * p for share, heat in zip(shares, heats[name], strict=True) for p in heat]
        answers[name] = decision_answer(
            question, _with_doubt(question, probabilities, votes) if votes else probabilities
        )
    return answers


def _with_doubt(question: DecisionQuestion, shares: list[float], votes: int) -> list[float]:
    """Add one vote, split evenly, so that five of five for yes is 0.92 and not a certainty.

    On a scale it is split among the levels next to the votes: spread over all, it would drag the score to the middle.
    """
    doubted = range(len(shares))
    if isinstance(question, ScoreQuestion):
        voted = [level for level, share in enumerate(shares) if share]
        doubted = doubted[max(voted[0] - 1, 0) : voted[-1] + 2]
    return [(votes * share + (index in doubted) / len(doubted)) / (votes + 1) for index, share in enumerate(shares)]


async def _round(prompts: Mapping[str, list[Prompt]], ask: Ask) -> dict[str, list[list[float]]]:
    if not prompts:
        return {}
    results = iter(await ask([prompt for group in prompts.values() for prompt in group]))
    return {name: [next(results) for _ in group] for name, group in prompts.items()}


def _first_prompts(material: str, question: DecisionQuestion) -> list[Prompt]:
    if isinstance(question, NoulQuestion):
        return [yes_or_no(material, question)]
    return [pick_one(material, question.instructions, heat) for heat in _heats(question)]


def _final(material: str, question: DecisionQuestion, results: list[list[float]]) -> Prompt:
    winners = [heat[result.index(max(result))] for heat, result in zip(_heats(question), results, strict=True)]
    return pick_one(material, question.instructions, winners)


def options_of(question: DecisionQuestion) -> list[str]:
    """How each option of a choice, or each level of a score, reads."""
    if isinstance(question.criteria, dict):
        return [option_text(label, description) for label, description in question.criteria.items()]
    levels = question.criteria if isinstance(question.criteria, list) else []
    return [describe(description) if description else f"level {level}" for level, description in enumerate(levels)]


def _heats(question: DecisionQuestion) -> list[list[str]]:
    """The options in order, in as few groups of nearly equal size as the letters allow."""
    options = options_of(question)
    total = len(options)
    count = math.ceil(total / len(LETTERS))
    return [options[total * heat // count : total * (heat + 1) // count] for heat in range(count)]


def decision_answer(question: DecisionQuestion, probabilities: list[float]) -> DecisionAnswer:
    """The answer that has these probabilities: of yes and no, or of each option."""
    rounded = [round(p, DECIMALS) for p in probabilities]
    if isinstance(question, NoulQuestion):
        return NoulAnswer(noul=rounded[0])
    if isinstance(question, ChoiceQuestion):
        by_label = dict(zip(question.criteria, rounded, strict=True))
        choice = max(by_label, key=by_label.__getitem__)
        return ChoiceAnswer(choice=choice, confidence=by_label[choice], probabilities=by_label)
    return ScoreAnswer(
        score=round(sum(level * p for level, p in enumerate(probabilities)), DECIMALS),
        confidence=max(rounded),
        probabilities=dict(enumerate(rounded)),
        legend=dict(enumerate(question.criteria)),
    )
