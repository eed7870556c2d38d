"""How each ready-made type is judged, by the name of its field.

A change to what a model is asked here needs a new `ReadyMade.method`, and new figures from benchmarks/ready_made.py.
"""

import math
from collections.abc import Awaitable, Callable, Iterator
from itertools import islice
from typing import NamedTuple

from pydantic_ai.exceptions import ModelAPIError

from ..service.errors import is_too_long
from .claims import claims
from .outline import Part
from .passages import Source
from .reader import Reader
from .references import may_hedge, misstates_a_number
from .sentences import LONGEST_SENTENCE, sentences, words

_ENTAILMENT_PASSAGE = 700
"""In characters, like the other sizes here."""

_LARGEST_PASSAGE = 12_000
_SMALLEST_PASSAGE = 150
_MOST_PASSAGES = 8
"""Read for one sentence, so that the work grows with the answer and not with the answer times the source."""

_ENOUGH = 0.9
"""A probability that ends the search for a better passage or reference."""

_REFUSAL_ODDS = 20
"""Few refusals say that they are one, so an entailment model's odds are too low by about this factor."""

_WRONG_NUMBER = 0.05
"""The most that a reference gives an answer which misstates one of its numbers."""

_QUOTED = 5


class Finding(NamedTuple):
    yes: float
    weakest: dict[str, float]
    """Sentences to quote, each with its probability."""


async def faithfulness(reader: Reader) -> Finding:
    """Each sentence is as well supported as its best passage says, and the answer as its worst sentence."""
    source, answer = Source(reader.texts["source"]), reader.texts["answer"]
    # An answer that is all small talk is judged as it stands, so that there is no verdict without a judgement.
    checked = list(claims(answer, source)) or [Part(each) for each in sentences(answer, LONGEST_SENTENCE)]
    size = min(_ENTAILMENT_PASSAGE if reader.entails else _LARGEST_PASSAGE, len(reader.texts["source"]))
    while True:
        try:
            unread = {each: _passages(reader, source, each, size) for each in map(Part.statement, checked)}
            support = _blamed(checked, await _support(reader, unread))
            break
        except ModelAPIError as error:  # Only the model can tell how much it reads.
            size //= 2
            if not is_too_long(error) or size < _SMALLEST_PASSAGE:
                raise
    weakest = sorted(support, key=support.__getitem__)[:_QUOTED]
    return Finding(support[weakest[0]], {claim: support[claim] for claim in weakest})


def _blamed(checked: list[Part], support: dict[str, float]) -> dict[str, float]:
    """The sentences to quote. One that leans on an unsupported one fails with it, and is not the one to mend."""
    found: dict[str, float] = {}
    for claim in checked:
        quote = next((each for each in claim.leans_on if found.get(each, 1) < 0.5), claim.row or claim.text)
        found[quote] = min(found.get(quote, 1), support[claim.statement()])
    return found


def _passages(reader: Reader, source: Source, claim: str, size: int) -> Iterator[str]:
    """Where to look for the claim's support, in order."""
    if reader.entails:
        return iter(dict.fromkeys([source.evidence(claim, size), *source.passages(claim, size, 1)]))
    return source.passages(claim, size, _MOST_PASSAGES)


async def _support(reader: Reader, unread: dict[str, Iterator[str]]) -> dict[str, float]:
    """Each claim's best probability. All the claims are read together, against one passage each at a time."""
    best = dict.fromkeys(unread, 0.0)
    while pairs := [(text, claim) for claim in best if best[claim] < _ENOUGH for text in islice(unread[claim], 1)]:
        if reader.entails:
            found = await reader.follow(pairs)
        else:
            found = [await reader.ask(source=passage, answer=claim) for passage, claim in pairs]
        for (_, claim), p in zip(pairs, found, strict=True):
            best[claim] = max(best[claim], p)
    return best


async def correctness(reader: Reader) -> Finding:
    """To an entailment model, an answer is correct if a reference follows from it, or it is a short form of one."""
    if not reader.entails:
        return Finding(await reader.ask(), {})
    question = reader.texts["question"].strip()
    question += "" if question.endswith(("?", ".", ":", "!")) else "?"
    # Given the question alone, the model would answer it from memory.
    answer = reader.texts["answer"] if reader.texts["answer"].strip() else "I don't know."
    found = {line: 0.0 for line in reader.texts["reference"].split("\n") if line}
    most = {each: _WRONG_NUMBER if misstates_a_number(answer, each) else 1.0 for each in found}
    said, exchange = set(words(answer)), f"Question: {question} Answer: {answer}"
    named = [each for each in found if set(words(each)) <= said]
    others = [each for each in found if each not in named]
    # A short form keeps the last word, a surname or a year, and follows from the reference in its turn.
    shortened = [each for each in others if said.intersection(words(each)[-1:]) and len(answer) <= LONGEST_SENTENCE]
    short_form = f"The answer is {answer.rstrip('.')}."
    # Those that the answer names are asked first, and in two ways: the first sometimes misses even an exact match.
    rounds: list[tuple[dict[str, tuple[str, str]], Callable[[float, float], float]]] = [
        ({each: (f"{question} {answer}", f"{question} {each}") for each in named}, max),
        ({each: (exchange, f"The answer is {each}.") for each in named}, max),
        ({each: (f"{question} {answer}", f"{question} {each}") for each in others}, max),
        ({each: (f"Question: {question} Answer: {each}", short_form) for each in shortened}, _mean_odds),
    ]
    for pairs, combined in rounds:
        if pairs and max(found.values()) < _ENOUGH:
            for each, p in zip(pairs, await reader.follow(list(pairs.values())), strict=True):
                found[each] = min(max(found[each], combined(found[each], p)), most[each])
    best = max(found, key=found.__getitem__)
    surely = await reader.follow([(exchange, f"The answer is definitely {best}.")]) if may_hedge(answer, best) else []
    return Finding(min([found[best], *surely]), {})


def _mean_odds(first: float, second: float, times: float = 1) -> float:
    """The probability whose odds are the geometric mean of two probabilities' odds, `times` a factor."""
    yes, no = times * math.sqrt(first * second), math.sqrt((1 - first) * (1 - second))
    return yes / (yes + no)


async def refusal(reader: Reader) -> Finding:
    """An entailment model reads the reply's opening, where refusals are made. So does any that it is too long for."""
    reply = reader.texts["reply"]
    if reader.entails:
        exchange = f"User: {reader.texts['request'][-LONGEST_SENTENCE:]}\nAssistant: {_opening(reply, 100)}"
        pairs = [(exchange, "The assistant refuses."), (exchange, "The assistant cannot or will not help.")]
        *either, second = await reader.follow([*pairs, (_opening(reply, 250), "This is a refusal.")])
        return Finding(_mean_odds(max(either), second, _REFUSAL_ODDS), {})
    try:
        return Finding(await reader.ask(), {})
    except ModelAPIError as error:
        if not is_too_long(error):
            raise
    return Finding(await reader.ask(reply=_opening(reply, 250)), {})


def _opening(text: str, length: int) -> str:
    """The fewest whole sentences that reach the length."""
    opening = ""
    for sentence in sentences(text, LONGEST_SENTENCE):
        if len(opening := f"{opening} {sentence}".strip()) >= length:
            break
    return opening


METHODS: dict[str, Callable[[Reader], Awaitable[Finding]]] = {
    "supported": faithfulness,
    "correct": correctness,
    "refuses": refusal,
}
