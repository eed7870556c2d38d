"""What `comparison.html` needs."""

from typing import Any

from ..result import RunResult
from . import phrases
from .headline import headline, run_change
from .text_changes import marked

_MOST_CASES = 300
"""On the whole page. A gate shows three at least."""


def page_values(result: RunResult) -> dict[str, Any]:
    gates = result.comparison["gates"] if result.comparison else []
    return {
        "headline": headline(result),
        "is_worse": run_change(result) == "worse",
        "comparing": phrases,
        "marked": marked,
        "most_moves": max(_MOST_CASES // max(sum(bool(gate["moves"]) for gate in gates), 1), 3),
    }
