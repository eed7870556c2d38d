"""What the agreement gate and the pass-rate gate share."""

from collections.abc import Sequence
from typing import Any, Literal

from ..calibration.rows import failures
from ..common.errors import InvalidUse
from ..common.records import GateRecord
from ..common.text import counted
from ..judges.judge import Judge
from ..judges.language import as_judge


class Gate:
    """A gate's record, filled in condition by condition."""

    def __init__(self, judge: Any, kind: Literal["agreement", "pass rate", "minimum agreement"]) -> None:
        if isinstance(judge, type) or not hasattr(judge, "evaluate"):
            raise InvalidUse(f"A gate takes a judge, such as `decision_judge(...)` returns, not {judge!r}.")
        self.judge: Judge[Any] = as_judge(judge)
        self.lines: list[str] = []
        self.record: GateRecord = {
            "kind": "gate",
            "judge": self.judge.first.name,
            "version": self.judge.first.version,
            "gate": kind,
            "rows": 0,
            "held_out": False,
            "passed": True,
            "conditions": [],
            "fields": [],
            "parts": [],
            "hand_off_rate": None,
            "baseline": None,
            "message": "",
        }

    def require(self, name: str, required: float, actual: float) -> bool:
        """Add a condition on the gate as a whole. Returns whether it is met."""
        passed = round(actual - required, 12) >= 0
        self.record["conditions"].append(
            {"field": None, "name": name, "required": required, "actual": actual, "passed": passed}
        )
        self.record["passed"] &= passed
        return passed

    def require_judged(self, noun: str, errors: Sequence[tuple[str, Exception]]) -> bool:
        """Fail the gate if any row has no verdict. Returns whether all have one."""
        if not errors:
            return True
        rows = self.record["rows"]
        self.require("judged", 1.0, 1 - len(errors) / rows)
        self.lines += [f"{len(errors):,} of {counted(rows, noun)} not judged:", *failures(errors)]
        place, first = errors[0]
        if "\n" in str(first):
            self.lines += [f"The first, {place}:", str(first)]
        return False

    def close(self, failure: str) -> GateRecord:
        """The finished record, under this headline if the gate failed."""
        self.record["message"] = "\n".join(self.lines if self.record["passed"] else [failure, *self.lines])
        return self.record
