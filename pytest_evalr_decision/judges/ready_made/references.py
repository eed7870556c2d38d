"""What an entailment model overlooks when it compares an answer with a reference."""

import re

from .sentences import words

_NUMBER = re.compile(r"(?:(?<![\w-])-)?\d+(?:\.\d+)?")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_FEWEST_DIGITS = 3
"""A shorter number may be spelled out in the answer, and the model tells those apart."""

# After a single comma, `or` mostly gives another name for the same thing: "carbon dioxide, or CO2".
_ALTERNATIVES = re.compile(r"(?:[^,\s]|,[^,.\n]{1,40},)\s{1,2}or\s", re.IGNORECASE)


def misstates_a_number(answer: str, reference: str) -> bool:
    """Whether it has a look-alike in place of one of the reference's numbers. The model takes 2049 for 2048."""
    given, wanted = (set(_NUMBER.findall(_THOUSANDS.sub("", text))) for text in (answer, reference))
    lengths = {len(number) for number in given - wanted if "." not in number}
    return any(
        f"-{number}" in given or (number.isdigit() and len(number) >= _FEWEST_DIGITS and len(number) in lengths)
        for number in wanted - given
    )


def may_hedge(answer: str, reference: str) -> bool:
    """Whether it gives alternatives where the reference has none. To the model, each of them follows from it."""
    return "or" not in words(reference) and _ALTERNATIVES.search(answer) is not None
