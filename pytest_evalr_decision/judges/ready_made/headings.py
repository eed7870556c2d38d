"""Whether an English heading, lead-in or fragment claims something by itself, or only names what follows."""

import re

from .passages import Source
from .sentences import words
from .small_talk import COURTESY

_NAMES_NOTHING = frozenset(
    """
    a an the your our of for about in on to yes timing times timeline pricing price prices cost costs fees features
    benefits background history policy process requirements instructions tips notes results impact information details
    options overview summary source sources key main additional important general breakdown list specifics
    """.split()  # noqa: SIM905
)
_BESIDE_THE_POINT = re.compile(r"\[\d+\]|^here(?:\Ws| is| are) (?:the|some)\b(?=.*:$)", re.IGNORECASE)
_ASSERTING = re.compile(
    r"\b(?:is|are|was|were|can|cannot|will|must|have|has|do|does|not|no(?= )|t|never|only|free)\b|\w{3}ed$"
)
_UNFINISHED = re.compile(
    r"^(?:(?:in order )?to|how|what|why|when|where|which|who|if|for|(?:here|below) (?:i?s|are) (?:how|what|why)"
    r"|not (?:quite|really|exactly)$)\b|\b(?:following|follows|below|steps?)\b"
    r"|\b(?:is|are|was|were|be|includes?|including|included|has|have|can|should|must|need|to|by|for|with|that|said)$"
)


def asserts(label: str, source: Source) -> bool:
    """A whole sentence does. So do `Refund approved`, and a phrase whose words no sentence of the source has."""
    said = " ".join(words(_BESIDE_THE_POINT.sub("", label)))
    if label.rstrip("*_").endswith((".", "!")) and said.count(" ") > 1:
        return True
    if _UNFINISHED.search(said):
        clauses = [" ".join(words(clause)) for clause in re.split(r"[,;]| so | and ", label)[:-1]]
        return any(_ASSERTING.search(clause) and not _UNFINISHED.search(clause) for clause in clauses)
    phrases = [[word for word in part.split() if word not in _NAMES_NOTHING] for part in re.split(" and | vs ", said)]
    return _ASSERTING.search(said) is not None or any(
        len(phrase) > 1 and not source.has(*(word for word in phrase if word not in COURTESY)) for phrase in phrases
    )
