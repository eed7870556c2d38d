"""Telling what claims nothing in an English answer: greetings, thanks, apologies, offers and questions.

A model cannot be asked, since it takes "Sorry, we pay in gold" for small talk too. So a clause must have one of a few
forms, and hardly a word beyond those of courtesy. Whatever is in doubt is a claim.
"""

import re

from .passages import Source
from .sentences import BULLET, words

COURTESY = frozenset(
    """
    a an the any anything some something this that these those it i me my we us our you your there here s m d ll re ve
    is are be been was have having has had do does did can could would will may should shall to for about with of on in
    at by if or and so as up out what which how when where else more other further additional again also just please
    very really much today now kindly ever need needs want like know let help helps helpful helping assist
    assistance support ask asking reach reaching contact contacting get getting touch back tell share provide provided
    send give confirm check look explain clarify clarification clears answer answers question questions concerns detail
    details information info hear understand understanding patience waiting letting writing bringing attention message
    feedback trouble inconvenience confusion frustration frustrating must mistake problem issue experience experiencing
    caused happened day time great good nice wonderful happy glad useful make makes sense tried using mean start
    through walk found things summary overview brief quick short concise key main points steps options following
    context source sources document documents text passage article given above regarding into goes works mix delay
    wait order number name account future proceed providing requests ready one concern request inquiry situation
    completely totally sharing feel upsetting disappointing disappointment then able better identify locate verify
    from covering core pieces solely based
    """.split()  # noqa: SIM905
)
_BY_ITSELF = re.compile(
    r"sure(?: thing)?|certainly|of course|absolutely|ok(?:ay)?|alright|great|no (?:problem|worries)(?: at all)?"
    r"|(?:un)?fortunately|(?:hi|hello|hey|dear)(?: \w+)?|good (?:morning|afternoon|evening|news)|you (?:re|are) welcome"
    r"|(?:(?:that|this) i?s |what )?(?:an? )?(?:very |really )?(?:great|good|excellent|interesting) question|cheers"
    r"|(?:best|kind|warm) (?:regards|wishes)|take care|got it|good luck"
    r"|in (?:short|summary|conclusion)|to (?:sum up|summari[sz]e)"
    r"|(?:key |main |next )?(?:summary|overview|answer|note|conclusion|points|takeaways|steps|options|details)"
    r"|(?:(?:thanks|thank you)(?: again| so much)? for (?:choosing|contacting|calling|using|(?:shopping|flying) with)"
    r"|welcome to) \w+(?: support| airlines| today)?"
    r"|(?:please |just )?(?:let (?:me|us) know|tell me) if (?:that|this|it|anything|the (?:issue|problem)|you)"
    r"(?: still)? (?:(?:does|do|did|is)(?:n t| not) (?:work|help|clear)|is unclear|persists|continues|happens again"
    r"|get stuck|run into (?:any )?(?:issues|problems|trouble))(?: for you)?"
    r"|(?:here i?s|this is) (?:an?|the|my) (?:\w+ )?summary(?: of the (?:\w+ )?(?:article|passage|text|news|story))?"
    r"(?: (?:with)?in (?:\w+ ){1,3}(?:words|sentences))?"
)
_I = r"(?:(?:i|we) (?:(?:a?m|a?re|d be|would be|ll be|will be) )?)?(?:(?:so|very|really|truly|sincerely|always) )?"
_OPENING = re.compile(
    rf"(?:{_I}(?:(?:sorry|(?:my |our )?apologi[sz]?es?|thanks|thank you)(?: again| so much| very much)?"
    r"(?=$| (?:for|about|to hear|if|you|that you)\b)|(?:happy|glad|here) (?:to|i could|if)|hope|appreciate"
    r"|(?:completely |can )?understand|can help)"
    r"|(?:please |just )?(?:let (?:me|us) know|feel free to|(?:don t|do not) hesitate to|tell me)"
    r"|(?:if|should) (?:you (?:have|need|want|d like|would like)|there i?s anything)|(?:have|enjoy) (?:a|your)"
    r"|let me (?:help|explain|clarify|check|look)|(?:here|below) (?:i?s|are)"
    r"|(?:according to|based on)(?: (?:the|our) policy)?)\b"
)
_TOPIC = re.compile(r" (about|regarding|with|for|of)(?: (?:the|your|our|this|that|an?))? (\w+(?: \w+)?)$")
_OFFER = re.compile(
    r"(?:(?:would|do) you (?:like|want|need|prefer)|(?:can|may|shall|should) (?:i|we)|is there|anything"
    r"|(?:how|what) about)\b"
)
_QUESTION = re.compile(r"(?:(?:can|could|would|do|did|have|are) you|does (?:this|that)|what|which|when|where|how)\b")
_REQUEST = re.compile(
    r"(?:(?:please|could you please) )?(?:let (?:me|us) know|tell me) (?:which|what|how|your)\b"
    r"|(?:please|kindly) (?:share|provide|confirm|give me)(?: me with| us with)? (?:your|more)\b"
)
_TAKES_FOR_GRANTED = re.compile(
    r"\b(?:you (?:know|hear|heard|aware|reali[sz]e|remember|believe|notice)|since|because|given|after|why|t|not)\b"
    r"|\w(?<!does) (?:that|who) \w+ \w"
)
_ANSWERED = re.compile(r"\?\W{0,9}(?:yes|no|sure|of course|absolutely|certainly)\b", re.IGNORECASE)
_MOST_TOPIC_WORDS = 3

_CLAUSE = re.compile(r".+?(?:[.!?,;:]+[*_]*\s+|\n\s*|\s*\u2014\s*|\s[-\u2013]\s|$)", re.DOTALL)
_STOP = re.compile(r"(?:[.!?][*_]*\s|[^:\s*][ *\r]*\n)\s*$")
_CONDITION = re.compile(r"(?:if|should)\b", re.IGNORECASE)
_JOINT = re.compile(r"^(?:but|and|so)\s+", re.IGNORECASE)


def answers_itself(answer: str) -> bool:
    """Whether its questions may be rhetorical: `Is it free? Yes!`"""
    return _ANSWERED.search(answer) is not None


def less_small_talk(sentence: str, source: Source, *, rhetorical: bool = False) -> str:
    """The sentence without the small talk that it begins and ends with, which may be all of it."""

    def is_claim(clause: str) -> bool:
        said = _JOINT.sub("", " ".join(words(clause)))
        asks = clause.rstrip("*_ \r\n").endswith("?")
        if (any(map(str.isdigit, said)) and not said.endswith((" words", " sentences"))) or (asks and rhetorical):
            return True
        return not (_is_courtesy(said, source) or ((asks or _REQUEST.match(said)) and _only_asks(said, source)))

    clauses = _CLAUSE.findall(sentence)
    kept = [index for index, clause in enumerate(clauses) if is_claim(clause)]
    return _between(clauses, kept[0], kept[-1]) if kept else ""


def topic(small_talk: str) -> str:
    """What the next sentence's `it` may be, as in `Thanks for asking about the Basic plan`."""
    found = _TOPIC.search(" ".join(words(small_talk)))
    return found[2] if found and found[1] != "for" and not COURTESY.issuperset(found[2].split()) else ""


def _between(clauses: list[str], first: int, last: int) -> str:
    """The clauses that claim something, with a condition before them and the end of their sentence: `Pets: sure`."""
    if first and _CONDITION.match(clauses[first - 1]):
        first -= 1
    while last + 1 < len(clauses) and not _STOP.search(clauses[last]):
        last += 1
    claim = "".join(clauses[first : last + 1]).strip()
    return _JOINT.sub("", BULLET.sub("", claim)) if first else claim


def _is_courtesy(said: str, source: Source) -> bool:
    """It may end in a topic that the source names, but a condition's topic is part of a claim."""
    if not said or _BY_ITSELF.fullmatch(said):
        return True
    if not (opening := _OPENING.match(said)):
        return False
    rest = said[opening.end() :]
    about = None if _CONDITION.match(said) else _TOPIC.search(rest)
    # "Feel free to ask for a refund" allows one, and "Thanks for your payment" says that there was one.
    if about and not (about[1] == "for" and re.search(r" to$|thank", opening[0])):
        rest = " ".join([rest[: about.start()], *(word for word in about[2].split() if not source.has(word))])
    return COURTESY.issuperset(rest.split())


def _only_asks(said: str, source: Source) -> bool:
    """An offer implies that the thing is to be had, so the source must name it. A question may have one new word."""
    offer = _OFFER.match(said)
    if not (asks := offer or _REQUEST.match(said) or _QUESTION.match(said)) or _TAKES_FOR_GRANTED.search(said):
        return False
    named = [word for word in said[asks.end() :].split() if word not in COURTESY]
    new = sum(not source.has(word) for word in named)
    most, most_new = (_MOST_TOPIC_WORDS, 0) if offer else (2 * _MOST_TOPIC_WORDS, 1)
    return len(named) <= most and new <= most_new
