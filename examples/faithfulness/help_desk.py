"""The application under test: it retrieves a help article and answers from it.

The answers stand in for a language model's. WORSE_BOT=1 makes one of them up.
"""

import os
import re

ARTICLES = {
    "returns": "Unused items can be returned within 30 days of delivery. Returns are free. Food cannot be returned.",
    "shipping": "Standard shipping takes three to five working days and costs 4 pounds. We ship only within Europe.",
    "warranty": "Every appliance has a two-year warranty. The warranty does not cover accidental damage.",
}
ANSWERS = {
    "returns": "You have 30 days from delivery to return an unused item, and it's free.",
    "shipping": "Standard shipping takes three to five working days.",
    "warranty": "Appliances come with a warranty of two years.",
}
WORSE_ANSWERS = {"warranty": "Appliances have a lifetime warranty, which also covers accidents."}


def answer(question: str) -> tuple[str, str]:
    """The article that shares most words with the question, and the answer given from it."""
    topic = max(ARTICLES, key=lambda topic: len(_words(question) & _words(ARTICLES[topic])))
    answers = ANSWERS | WORSE_ANSWERS if os.environ.get("WORSE_BOT") == "1" else ANSWERS
    return ARTICLES[topic], answers[topic]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}", text.lower()))
