"""`assert_holds`: plain claims about an output, with no verdict type and no fixture."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from pydantic import BaseModel, Field, WithJsonSchema, create_model

from ..common.active import active_session
from ..common.defaults import DEFAULT_MIN_CONFIDENCE
from ..common.errors import InvalidUse, SecretFound
from ..common.findings import CLAIMS_JUDGE
from ..common.text import digest, excerpt
from ..inputs.content import is_blank
from ..inputs.redaction import Redaction
from ..judges.backends import DEFAULT_MODEL
from ..judges.decision import DecisionEvaluator
from ..schema.thresholds import share
from ..session.factory import DecisionJudge
from .checks import Expectations, check_fields, expectations
from .explain import explanation
from .reporting import log_checks, redaction_of

if TYPE_CHECKING:
    from pydantic_ai.models import Model

    from ..schema.verdict import Verdict

_NEXT = {
    "wrong": (
        "Fix the application, then run `pytest --evalr-record` to judge its new output.\n"
        "If the judge is at fault, reword the claim, or try another model=."
    ),
    "unsure": (
        "The judge is not sure enough to decide. Make the claim more specific, give the facts as context=,\n"
        "or try another model=."
    ),
}
# How a claim starts that has a subject of its own: `the reply`, `Paris is` or `Ann gets`, but not `Offers`.
_PLAIN_START = r"(?i:the|an?|its?|this|that|there|they|no|nothing|all|every|each|any|both) "
_SENTENCE = _PLAIN_START + r"|\S+ (?:is|are|was|were|has|have) |[A-Z]\S*(?<!s)(?<!ly)(?<!n't) "


class _Claims(NamedTuple):
    verdict_type: type[BaseModel]
    expected: Expectations
    titles: dict[str, str]
    """How a failure quotes each field."""


def assert_holds(
    output: Any,
    *claims: str,
    never: str | Iterable[str] = (),
    context: Any = None,
    min_confidence: float | None = None,
    model: Model | str | None = None,
) -> Verdict[Any]:
    """Fail unless the judge is sure that every claim is true of the output. It makes one request, which is recorded.

    Args:
        output: What the application gave: text, a conversation, or anything else that a judge reads.
        *claims: What the output does, such as `"apologises"`, or whole sentences about it.
        never: Claims that must be false.
        context: What the judge needs to know, such as the request or the source.
        min_confidence: The threshold; by default `evalr_min_confidence`.
        model: The judge's model or its name; by default `--evalr-model`, else Jev.

    Returns:
        The verdict. It has a yes-or-no field for each claim, named by its words: `offers_a_refund`.

    Raises:
        AssertionError: A claim is wrong, or the judge is unsure of it.
    """
    __tracebackhide__ = True
    session = active_session()
    redaction = redaction_of(session)
    never = (never,) if isinstance(never, str) or not isinstance(never, Iterable) else never
    try:
        asked = _asked(_written(claims, redaction), _written(never, redaction), tuple(redaction.allowed))
        bar = None if min_confidence is None else share("min_confidence", min_confidence)
    except (InvalidUse, SecretFound) as error:
        if session:
            session.log.fail(error)
        raise
    if session:
        judge = DecisionJudge(session)(asked.verdict_type, model=model, min_confidence=bar, name=CLAIMS_JUDGE)
    else:
        bar, model = DEFAULT_MIN_CONFIDENCE if bar is None else bar, model or DEFAULT_MODEL
        judge = DecisionEvaluator(asked.verdict_type, model=model, min_confidence=bar, name=CLAIMS_JUDGE)
    # An empty output goes alone, to be refused: beside its context it would break no `never`.
    alone = context is None or is_blank(output)
    verdict: Verdict[Any] = judge({"output": output} if alone else {"context": context, "output": output})
    checks = check_fields(verdict, asked.expected, {})
    if log_checks(verdict, checks, "assertion") != "passed":
        raise AssertionError(explanation(verdict, checks, titles=asked.titles, next_steps=_NEXT))
    return verdict


def _written(claims: Iterable[object], redaction: Redaction) -> tuple[str, ...]:
    """The claims after the user's hooks."""
    written = []
    for claim in claims:
        if not isinstance(claim, str):
            cure = " Unpack it: `*claims`." if isinstance(claim, list | tuple) else ""
            raise InvalidUse(f'A claim is text, such as "apologises", not {type(claim).__name__}.{cure}')
        written.append(redaction.redact(claim))
    return tuple(written)


@lru_cache(maxsize=4096)
def _asked(claims: tuple[str, ...], never: tuple[str, ...], allowed: tuple[re.Pattern[str], ...]) -> _Claims:
    holds, fails = ([" ".join(claim.split()) for claim in each] for each in (claims, never))
    wanted = dict.fromkeys(holds, True) | dict.fromkeys(fails, False)
    if not wanted:
        raise InvalidUse('assert_holds has no claim, so it could not fail. Add one: assert_holds(reply, "apologises").')
    for claim in wanted:
        Redaction(allowed=allowed).refuse_secret(claim, "A claim")
        if not any(map(str.isalnum, claim)):
            raise InvalidUse('A claim has no words. Say what the output does, such as "apologises".')
        if claim in holds and claim in fails:
            raise InvalidUse(f'"{excerpt(claim)}" is both a claim and in never=, so the test could not pass.')
    # Sorted, so that reordering the claims, or moving one to `never`, voids no recording.
    verdict_type, names = _verdict_type(tuple(sorted(wanted)))
    expected = expectations(verdict_type, {names[claim]: value for claim, value in wanted.items()}, {})
    titles = {names[claim]: f'{"" if value else "never "}"{excerpt(claim, 300)}"' for claim, value in wanted.items()}
    return _Claims(verdict_type, expected, titles)


@lru_cache(maxsize=4096)
def _verdict_type(claims: tuple[str, ...]) -> tuple[type[BaseModel], dict[str, str]]:
    """The type, and each claim's field. Any change to their wording voids every user's recordings."""
    names: dict[str, str] = {}
    for claim in claims:
        name = "_".join(re.findall(r"[^\W_]+", claim.lower()))
        if len(name) > 60 or name in names.values() or hasattr(BaseModel, name) or name.startswith("model_"):
            name = f"claim_{name[:48]}_{digest(claim, 6)}"
        names[claim] = name
    fields: dict[str, Any] = {name: _field(claim) for claim, name in names.items()}
    return create_model("Claims", **fields), names


def _field(claim: str) -> Any:
    """A yes-or-no field. An entailment model reads the meaning of its yes, which is the claim as a statement."""
    whole = re.match(_SENTENCE, claim) or claim.endswith("?")
    statement = f"{claim[0].upper()}{claim[1:]}" if whole else f"The output {claim[0].lower()}{claim[1:]}"
    statement += "" if statement.endswith((".", "!", "?")) else "."
    meanings = [{"const": True, "description": statement}, {"const": False, "description": "That is not so."}]
    criteria = WithJsonSchema({"type": "boolean", "anyOf": meanings})
    # A name keeps its capital. A small model answered this form better than the statement after "Is this true?".
    clause = claim if whole and not re.match(_PLAIN_START, claim) else f"{statement[0].lower()}{statement[1:]}"
    question = statement if claim.endswith("?") else f"Is it true that {clause.rstrip('.!')}?"
    return Annotated[bool, criteria, Field(description=question)]
