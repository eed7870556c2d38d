"""Telling the active session what an assertion found."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

from ..common.active import active_session
from ..common.findings import overall_outcome
from ..inputs.redaction import Redaction

if TYPE_CHECKING:
    from collections.abc import Iterable

    from ..common.records import FieldCheck, Outcome
    from ..gates.gate import Gate
    from ..schema.verdict import Verdict
    from ..session.session import Session


def redaction_of(session: Session | None) -> Redaction:
    """The calling test's. Outside a run there are no hooks."""
    return session.caller.redaction if session else Redaction()


def shown_ids(ids: Iterable[str], *, stored: bool) -> dict[str, str]:
    """Each case id after the user's hooks and without secrets, for a report or, if `stored`, for a snapshot."""
    return redaction_of(active_session()).shown_names(ids, stored=stored)


def log_checks(
    verdict: Verdict[Any], checks: list[FieldCheck], by: Literal["assertion", "case"], case: str | None = None
) -> Outcome:
    """Returns the outcome."""
    if verdict.reported_as and (session := active_session()):
        outcome: Outcome = session.log.add_checks(verdict, checks, by, case)
        return outcome
    return overall_outcome(checks)


def close_gate(gate: Gate, headline: str) -> None:
    """Log the gate, and fail the test under this headline if it did not pass."""
    __tracebackhide__ = True
    record = gate.close(headline)
    if (session := active_session()) and session.records(gate.judge):
        session.log.add_gate(record)
    if not record["passed"]:
        raise AssertionError(record["message"])
