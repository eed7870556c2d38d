"""Where a check was made, and how near it came to failing."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from ..common.findings import needed
from .result import ClosePass

if TYPE_CHECKING:
    from collections.abc import Iterable

    from ..common.records import CheckRecord, FieldCheck

CLOSE_MARGIN = 0.05
"""A pass is close when it has less than this to spare, and less than half the way from what it needs to 1."""


def margin(field: FieldCheck) -> float:
    """How far the field's probability is above what it needs."""
    probability, least = field["probability"], needed(field)
    return math.inf if probability is None or least is None else probability - least


def is_close(field: FieldCheck) -> bool:
    """Whether a small shift in the probability would fail it."""
    if (probability := field["probability"]) is None or (least := needed(field)) is None:
        return False
    return probability - least < CLOSE_MARGIN - 1e-9 and probability - least < 1 - probability


def location(check: CheckRecord) -> str:
    """The check's test, and its case or labelled row."""
    test, case = check.get("test"), check.get("case")
    if case is None:
        return test or "outside a test"
    return f"{test}, case {case}" if test and check["by"] == "case" else case


def close_passes(checks: Iterable[CheckRecord]) -> list[ClosePass]:
    """The distinct close passes among the checks of the application's outputs, closest first."""
    found = {
        (margin(field), check["judge"], location(check), check["key"], repr(field)): ClosePass(check, field)
        for check in checks
        if check["by"] != "label" and check["outcome"] == "passed"
        for field in check["fields"]
        if is_close(field)
    }
    return [found[rank] for rank in sorted(found)]
