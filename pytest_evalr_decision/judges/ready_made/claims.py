"""What an answer claims."""

from collections.abc import Iterator
from functools import partial

from .headings import asserts
from .outline import LONGEST_CONTEXT, Part, outline
from .passages import Source
from .sentences import FEWEST_WORDS, LONGEST_SENTENCE, sentences, words
from .small_talk import answers_itself, less_small_talk, topic


def claims(answer: str, source: Source) -> Iterator[Part]:
    """Its sentences, less small talk and the headings that only name what follows."""
    for part in outline(answer, partial(less_small_talk, source=source, rhetorical=answers_itself(answer)), topic):
        # A short sentence has been joined to its neighbour, where a model would miss it.
        for each in sentences(part.text, LONGEST_SENTENCE, fewest=1):
            short = each != part.text and len(words(each)) < FEWEST_WORDS
            if short and less_small_talk(each, source) and asserts(each, source):
                yield part._replace(text=each)
        is_heading = part.introduces or part.text.rstrip("*_").endswith(":")
        if not is_heading or len(part.text) > LONGEST_CONTEXT or asserts(part.text, source):
            yield part
