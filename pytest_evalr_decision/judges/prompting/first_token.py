"""From the probabilities of a reply's first token to those of the allowed answers."""

import re
from collections.abc import Sequence

from ...common.text import excerpt, listed
from .prompts import Prompt

LEAST_MASS = 0.15
"""The share of the first token's probability that the allowed answers must hold between them."""

_MOST_FOR_ANOTHER_START = 0.5
"""A model that is likelier than this to start with another word has not answered, whatever the rest says."""

WORDS = ("A", "I", "no")
"""The answers that also begin ordinary sentences: `A refund is due`, `I think so`, `No doubt`."""

_END = re.compile(
    r"""[*_`'"]*(?: \s*$ | [ \t]*[\r\n\u2013\u2014] | [)\],;:!<] | \.(?!\w) | [ \t]+-(?!\w)
    | [ \t]*\([^)]*(?:$|\)(?![ \t]*\w))   # `A (warm)`, but not `A (partial) refund`.
    | [ \t]+(?:because|it|the|this|that|they|there)\b )""",
    re.VERBOSE,
)
_SAME_WORD = re.compile(r"[^\W_]|[-/]|['\u2019.]\w")
_ANOTHER = re.compile(
    r"""[*_`'")]*(?: [ ](?:and|or|&)(?!\w)   # `Yes and no`, of which only two words may have been written.
    | \W+(?:and|or|but)(?:[ ]also)?\W+(?:(?i:yes|no)|[A-Z])(?![ ]?\w|['\u2019-])
    | ,[ ]\(?[A-HJ-Z](?=[,.)]|$|[ ](?:and|or)\b) | \? )""",
    re.VERBOSE,
)
_AN_ASIDE = re.compile(r",(?! because)|[ ]?\u2014")


def is_decoration(token: str) -> bool:
    """Whether a reply may start with this and still go on to its answer, as with `(` or `**`."""
    return not token.strip(" \n\t*_`'\"([")


def spells(token: str, answer: str) -> bool:
    """Whether the token is the answer. A letter must be a capital, or the word `a` would pick the first option."""
    word = token.strip(" \n\t*_`'\"()[].,:!")
    return word == answer or (len(answer) > 1 and word.lower() == answer)


def stands_alone(answer: str, following: str) -> bool:
    """Whether an answer that has this after it is the whole answer, and not the first word of something else."""
    goes_on = _ANOTHER.match(following) or (answer == "I" and _AN_ASIDE.match(following))
    return _END.match(following) is not None and not goes_on


def may_begin_prose(prompt: Prompt, answer: str) -> bool:
    """Whether the answer's token is a word too, or the first letter of another option, as `C` is of `Curt`."""
    initial = rf"^\((?!{answer})\w\) {answer}"
    return answer in WORDS or (len(answer) == 1 and re.search(initial, prompt.text, re.I | re.M) is not None)


def why_prose(answer: str, following: str) -> str | None:
    """Why the answer's token, with this after it, is not the answer, if it is not."""
    doubtful = answer in WORDS or _SAME_WORD.match(following) or _ANOTHER.match(following)
    if not doubtful or stands_alone(answer, following):
        return None
    return f"did not start its reply with an answer, but with {excerpt(answer.capitalize() + following, 30)!r}"


def why_no_answer(prompt: Prompt, masses: Sequence[float], likeliest: str, its_mass: float) -> str | None:
    """Why the answers' probabilities must not be scaled up to a total of 1, if they must not."""
    goes_elsewhere = its_mass > max(_MOST_FOR_ANOTHER_START, *masses) and not is_decoration(likeliest)
    if sum(masses) >= LEAST_MASS and not goes_elsewhere:
        return None
    return (
        f"did not start its reply with an answer: {listed(prompt.answers, 16)} had {sum(masses):.1%} of the "
        f"probability between them, and the likeliest start was {excerpt(likeliest, 30)!r}"
    )
