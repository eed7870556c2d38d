"""A run's records, added up once for every report.

Nothing here depends on the order of the records, or on how many processes logged the same thing.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

    from ..common.records import (
        CalibrationRecord,
        CheckRecord,
        FieldCheck,
        GateRecord,
        JudgementRecord,
        JudgeRecord,
        MovedRecord,
        Record,
    )

SOURCES = ("replayed", "recorded", "live", "missing", "failed")
OUTCOMES = ("passed", "wrong", "unsure")
CLOSE_MARGIN = 0.05
"""A pass is close when it clears its bar by less than this, and by less than half the way from the bar to 1."""
LEAST_SHIFT = 0.005
"""A probability that changes by less than this has not moved."""


class Run:
    """What a pytest run judged.

    Args:
        records: Everything that the run logged, in any order.
        exit_status: pytest's.
        partial: Why the run did not finish, if it did not.
        unused: How many recordings nothing used, by cassette path.
        pruned: How many recordings were deleted, by cassette path.
    """

    def __init__(
        self,
        records: Sequence[Record],
        *,
        exit_status: int,
        partial: str | None = None,
        unused: Mapping[str, int] = {},
        pruned: Mapping[str, int] = {},
    ) -> None:
        self.exit_status = int(exit_status)
        self.partial = partial
        self.unused = {path: count for path, count in sorted(unused.items()) if count}
        self.pruned = {path: count for path, count in sorted(pruned.items()) if count}

        notes: dict[str, bool] = {}
        by_judge: defaultdict[str, defaultdict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
        for record in records:
            if record["kind"] == "note":
                notes[record["text"]] = record["fails_run"] or notes.get(record["text"], False)
            else:
                by_judge[record["judge"]][record["kind"]].append(record)

        self.notes = sorted(notes.items(), key=lambda note: (not note[1], note[0]))
        """Each note's text and whether it fails the run, those that do first."""
        judges = (JudgeSummary(name, kinds) for name, kinds in sorted(by_judge.items()) if set(kinds) != {"judge"})
        self.judges = list(judges)
        """The judges that did anything, by name."""
        self.cost = _total(judge.cost for judge in self.judges)

        causes: Counter[tuple[str, str]] = Counter()
        for judge in self.judges:
            causes.update(judge.causes)
        self.causes = [(source, cause, count) for (source, cause), count in sorted(causes.items())]
        """`("missing" or "failed", why, how many judgements)`, over all judges."""


class JudgeSummary:
    """What the judges of one name did."""

    def __init__(self, name: str, kinds: defaultdict[str, list[Any]]) -> None:
        self.name = name
        self.setups: list[JudgeRecord] = _distinct(kinds["judge"])
        self.calibrations: list[CalibrationRecord] = _distinct(kinds["calibration"])
        self.gates = _gates(kinds["gate"])
        self.judgements: list[JudgementRecord] = kinds["judgement"]
        """As logged: unordered, and with repeats."""
        self.checks: list[CheckRecord] = kinds["check"]
        """As logged: unordered, and with repeats."""

        asked: dict[str, set[tuple[str, str | None, bool]]] = {source: set() for source in SOURCES}
        causes = set()
        costs = []
        for judgement in self.judgements:
            identity = (judgement["key"], judgement.get("model"), judgement.get("fallback", False))
            asked[judgement["source"]].add(identity)
            if "cost" in judgement:
                costs.append(judgement["cost"])
            if "cause" in judgement:
                causes.add((judgement["source"], judgement["cause"], identity))
        asked["replayed"] -= asked["recorded"] | asked["live"]
        answered = {identity[1:] for source in ("replayed", "recorded", "live") for identity in asked[source]}

        self.sources = {source: len(identities) for source, identities in asked.items()}
        """Distinct judgements by source. One that this run asked for does not also count as replayed."""
        self.models = sorted(model for model, fallback in answered if model and not fallback)
        self.fallback_models = sorted(model for model, fallback in answered if model and fallback)
        self.cost = _total(costs)
        """In US dollars, or `None` when no request had a known price."""
        self.causes = Counter((source, cause) for source, cause, _ in causes)

        self.outcomes = dict.fromkeys(OUTCOMES, 0)
        """Checks of the application's outputs. Labelled rows are the gates' business."""
        self.close: list[tuple[CheckRecord, FieldCheck]] = []
        """Passes that were close to their bar, closest first."""
        for check in self.checks:
            if check["by"] != "label":
                self.outcomes[check["outcome"]] += 1
                if check["outcome"] == "passed":
                    for field in check["fields"]:
                        if is_close(field):
                            self.close.append((check, field))
        self.close.sort(key=lambda pair: (margin(pair[1]), place(pair[0]), pair[0]["key"], repr(pair[1])))

        compared = _compared(kinds["moved"])
        self.compared = len(compared)
        """How many fresh answers had a recorded one beside them."""
        self.flipped = [moved for moved in compared if moved["flipped"]]
        self.shifted = [moved for moved in compared if not moved["flipped"] and moved["shift"] >= LEAST_SHIFT]
        pairs = {tuple(moved["models"]) for moved in compared}
        self.new_models = sorted((before, now) for before, now in pairs if before and now and before != now)

    @property
    def failed(self) -> bool:
        """Whether a gate failed or a judgement was not made."""
        return bool(self.sources["missing"] or self.sources["failed"]) or not all(g["passed"] for g in self.gates)


def margin(field: FieldCheck) -> float:
    """How far the field's probability is above its bar."""
    probability, bar = field["probability"], field["bar"]
    return math.inf if probability is None or bar is None else probability - bar


def is_close(field: FieldCheck) -> bool:
    """Whether a small shift in the probability would put it under its bar."""
    probability, bar = field["probability"], field["bar"]
    if probability is None or bar is None:
        return False
    return probability - bar < CLOSE_MARGIN - 1e-9 and probability - bar < 1 - probability


def place(check: CheckRecord) -> str:
    """Where a check was made: its test, and its case or labelled row."""
    test, case = check.get("test"), check.get("case")
    if case is None:
        return test or "outside a test"
    return f"{test}, case {case}" if test and check["by"] == "case" else case


def _total(costs: Iterable[float | None]) -> float | None:
    known = [cost for cost in costs if cost is not None]
    return math.fsum(known) if known else None


def _distinct(records: list[Any]) -> list[Any]:
    """The records that differ, whichever test happened to log them."""
    bare = ({key: value for key, value in record.items() if key != "test"} for record in records)
    return [record for _, record in sorted({repr(record): record for record in bare}.items())]


def _gates(gates: list[GateRecord]) -> list[GateRecord]:
    of_tests = [gate for gate in gates if gate["gate"] != "minimum agreement"]
    of_tests.sort(key=lambda gate: (gate.get("test", ""), gate["rows"], repr(gate["conditions"]), gate["message"]))
    return of_tests + _distinct([gate for gate in gates if gate["gate"] == "minimum agreement"])


def _compared(records: list[MovedRecord]) -> list[MovedRecord]:
    """One comparison for each judgement, the largest shift first."""
    worst: dict[tuple[str, str | None], MovedRecord] = {}
    for moved in sorted(records, key=lambda m: (-len(m["flipped"]), -m["shift"], repr(m["models"]), m["flipped"])):
        worst.setdefault((moved["key"], moved["models"][-1]), moved)
    return sorted(worst.values(), key=lambda moved: (-moved["shift"], moved["key"], repr(moved["models"])))
