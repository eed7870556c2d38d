"""The records of a run, and the failure that the running test must end in."""

from __future__ import annotations

from itertools import count
from typing import TYPE_CHECKING, Any, Literal

from ..common.errors import NotJudged
from ..common.findings import overall_outcome

if TYPE_CHECKING:
    from ..common.records import (
        CalibrationRecord,
        CheckRecord,
        FieldCheck,
        GateRecord,
        JudgementRecord,
        MovedRecord,
        Outcome,
        Record,
    )
    from ..schema.verdict import Verdict


class RunLog:
    """Any thread may add to it."""

    def __init__(self) -> None:
        self.test: str | None = None
        """The id of the running test."""
        self.records: list[Record] = []
        self.unreported_gates: list[GateRecord] = []
        """The tests' gates that the test runner has not yet taken."""
        self._numbers = count(1)
        self._failure: Exception | None = None

    def enter(self, test: str | None) -> None:
        """From now on, records are this test's."""
        if test != self.test:
            self.test, self._numbers = test, count(1)

    def add(self, record: JudgementRecord | MovedRecord | CheckRecord | GateRecord | CalibrationRecord) -> None:
        """Add a new record, which belongs to the running test."""
        if self.test is not None:
            record["test"] = self.test
        self.records.append(record)

    def add_checks(
        self,
        verdict: Verdict[Any],
        checks: list[FieldCheck],
        by: Literal["assertion", "case", "label"],
        case: str | None,
    ) -> Outcome:
        """Returns their outcome."""
        outcome = overall_outcome(checks)
        if verdict.reported_as is None:
            return outcome
        judge, key = verdict.reported_as
        record: CheckRecord = {
            "kind": "check",
            "judge": judge,
            "key": key,
            "by": by,
            "outcome": outcome,
            "fields": checks,
        }
        if case is None:
            record["number"] = next(self._numbers)
        else:
            record["case"] = case
        self.add(record)
        return outcome

    def add_gate(self, gate: GateRecord) -> None:
        """Add a test's gate. If some of its rows were not judged, the test fails whatever it does."""
        self.add({**gate, "number": next(self._numbers)})
        self.unreported_gates.append(gate)
        if any(condition["name"] == "judged" and not condition["passed"] for condition in gate["conditions"]):
            self.fail(NotJudged(gate["message"]))

    def note(self, text: str, *, fails_run: bool = False) -> None:
        self.records.append({"kind": "note", "text": text, "fails_run": fails_run})

    def fail(self, error: Exception) -> None:
        """Make sure that the running test fails, whatever it does with the error."""
        self._failure = self._failure or error

    def take_failure(self) -> Exception | None:
        failure, self._failure = self._failure, None
        return failure

    def close(self) -> None:
        """No test is left to fail, so a failure that has come since the last one fails the run."""
        if (failure := self.take_failure()) is not None:
            self.note(f"After the last test, {type(failure).__name__}: {failure}", fails_run=True)

    def take_records(self) -> list[Record]:
        # Sliced and not swapped, since a test's threads may still be adding.
        records = self.records[:]
        del self.records[: len(records)]
        return records
