"""`assert_verdict`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from ..common.errors import InvalidUse
from ..schema.structure import verdict_fields
from ..schema.thresholds import PerField, by_field
from ..schema.verdict import Verdict, as_verdict
from .checks import check_fields, expectations
from .explain import explanation
from .reporting import log_checks


def assert_verdict(
    verdict: Verdict[Any],
    expected: Mapping[str, Any] | BaseModel | None = None,
    /,
    *,
    min_confidence: PerField | None = None,
    **fields: Any,
) -> None:
    """Fail unless each named field matches, with a probability at or above its threshold.

    Args:
        verdict: What a judge returned.
        expected: A mapping of field to value or matcher, or a value of the verdict type.
        min_confidence: The threshold for this assertion, in place of the judge's.
        **fields: More fields to expect.

    Raises:
        AssertionError: A field is wrong, or the judge is unsure of it.
        ValueError: No field is named, or one is unknown, was not judged or cannot have that value.
    """
    __tracebackhide__ = True
    if not isinstance(verdict, Verdict):
        if not (isinstance(getattr(verdict, "value", None), BaseModel) and hasattr(verdict, "evaluator")):
            raise InvalidUse(
                f"assert_verdict takes what `judge(x)` or `await judge.acall(x)` returns, not {type(verdict).__name__}."
            )
        verdict = as_verdict(verdict)
    wanted = expectations(type(verdict.value), expected, fields)
    bars = {}
    if min_confidence is not None:
        # A scaled float is itself a probability, so one bar for several fields is about the others.
        names = [field.name for field, _ in wanted if field.kind != "number"] or [field.name for field, _ in wanted]
        by_name = isinstance(min_confidence, Mapping)
        bars = by_field("min_confidence", min_confidence, verdict_fields(type(verdict.value)) if by_name else names)
    checks = check_fields(verdict, wanted, bars)
    if log_checks(verdict, checks, "assertion") != "passed":
        raise AssertionError(explanation(verdict, checks))
