"""What the agreement gate and the pass-rate gate share."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from ..calibration.measure import failures
from ..common.errors import InvalidUse, NotJudged
from ..common.records import Condition, GateRecord
from ..common.text import counted
from ..judges.base import Judge
from ..judges.fallback import first_judge
from ..judges.language import as_judge
from .baseline import Results, against_baseline, require_snapshot


class Gate:
    """A gate's record, filled in condition by condition."""

    def __init__(self, judge: Any, kind: Literal["agreement", "pass rate", "minimum agreement"], baseline: Any) -> None:
        if isinstance(judge, type) or not hasattr(judge, "evaluate"):
            raise InvalidUse(f"A gate takes a judge, such as `decision_judge(...)` returns, not {judge!r}.")
        require_snapshot(baseline)
        self.judge: Judge[Any] = as_judge(judge)
        self.lines: list[str] = []
        self._baseline = baseline
        self.record: GateRecord = {
            "kind": "gate",
            "judge": first_judge(self.judge).name,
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

    def require(
        self, name: str, required: float, actual: float | None, field: str | None = None, *, strictly: bool = False
    ) -> Condition:
        """Add a condition. A figure that is undefined does not meet it."""
        margin = None if actual is None else round(actual - required, 12)
        passed = margin is not None and (margin > 0 if strictly else margin >= 0)
        condition: Condition = {"field": field, "name": name, "required": required, "actual": actual, "passed": passed}
        self.record["conditions"].append(condition)
        self.record["passed"] &= passed
        return condition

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
        if (log := self.judge._source.log) and self.record["gate"] != "minimum agreement":
            log.fail(NotJudged("\n".join(self.lines)))
        return False

    def compare_with_baseline(self, results: Results, names: Mapping[str, str]) -> None:
        if self._baseline is not None:
            standing = against_baseline(self._baseline, results, names, sound=self.record["passed"])
            self.record["passed"] &= standing.passed
            self.record["baseline"] = standing.result
            self.lines += standing.lines

    def close(self, failure: str) -> GateRecord:
        """Log the record, under this headline if the gate failed."""
        self.record["message"] = "\n".join(self.lines if self.record["passed"] else [failure, *self.lines])
        if log := self.judge._source.log:
            log.add(self.record)
        return self.record
