"""From a run's records to its result.

Nothing here depends on the order of the records, or on how many processes logged the same thing.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from typing import TYPE_CHECKING, Any

from .checks import close_passes
from .evidence import with_evidence
from .judgements import JoinedJudgements
from .result import OUTCOMES, SOURCES, Cause, JudgeResult, Note, PytestResults, RunResult

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from ..common.records import GateRecord, JudgementRecord, MovedRecord, NoteRecord, Record

LEAST_SHIFT = 0.005
"""A probability that changes by less than this has not moved."""


def run_result(
    records: Iterable[Record],
    *,
    exit_status: int,
    tests: PytestResults | None = None,
    partial: str | None = None,
    unused: Mapping[str, int] = {},
    pruned: Mapping[str, int] = {},
) -> RunResult:
    """Add up everything that a run logged. The other arguments are those of `RunResult`."""
    notes = []
    by_judge: defaultdict[str, defaultdict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        if record["kind"] == "note":
            notes.append(record)
        else:
            by_judge[record["judge"]][record["kind"]].append(record)
    used = {name: kinds for name, kinds in sorted(by_judge.items()) if set(kinds) != {"judge"}}
    judges = [_judge_result(name, kinds) for name, kinds in used.items()]
    judgements, checks, gates = (
        [record for kinds in used.values() for record in kinds[kind]] for kind in ("judgement", "check", "gate")
    )
    return RunResult(
        exit_status=int(exit_status),
        partial=partial,
        cost=_total([judge.cost for judge in judges if judge.cost is not None]),
        causes=_causes(judgements),
        notes=_notes(notes),
        unused={path: count for path, count in sorted(unused.items()) if count},
        pruned={path: count for path, count in sorted(pruned.items()) if count},
        judges=judges,
        judgements=JoinedJudgements(judgements, checks, gates),
        close_passes=close_passes(checks),
        tests=tests._replace(failed=with_evidence(tests.failed, used)) if tests and tests.failed else tests,
    )


def _judge_result(name: str, kinds: Mapping[str, list[Any]]) -> JudgeResult:
    asked: dict[str, set[tuple[str, str | None, bool]]] = {source: set() for source in SOURCES}
    for record in kinds["judgement"]:
        asked[record["source"]].add((record["key"], record.get("model"), record.get("fallback", False)))
    asked["replayed"] -= asked["recorded"] | asked["live"]
    models = {(model, fallback) for source in ("replayed", "recorded", "live") for _, model, fallback in asked[source]}
    outcomes = Counter([check["outcome"] for check in kinds["check"] if check["by"] != "label"])
    compared = _compared(kinds["moved"])
    model_pairs = {tuple(moved["models"]) for moved in compared}
    return JudgeResult(
        name=name,
        models=sorted(model for model, fallback in models if model and not fallback),
        fallback_models=sorted(model for model, fallback in models if model and fallback),
        sources={source: len(distinct) for source, distinct in asked.items()},
        outcomes={outcome: outcomes[outcome] for outcome in OUTCOMES},
        cost=_total([record["cost"] for record in kinds["judgement"] if "cost" in record]),
        setups=_distinct(kinds["judge"]),
        gates=_gates(kinds["gate"]),
        calibrations=_distinct(kinds["calibration"]),
        compared=len(compared),
        new_models=sorted([before, now] for before, now in model_pairs if before and now and before != now),
        moved=[moved for moved in compared if moved["flipped"] or moved["shift"] >= LEAST_SHIFT],
    )


def _total(costs: list[float]) -> float | None:
    return math.fsum(costs) if costs else None


def _causes(judgements: list[JudgementRecord]) -> list[Cause]:
    distinct = {
        (record["source"], record["cause"], record["judge"], record["key"], record.get("fallback", False))
        for record in judgements
        if "cause" in record
    }
    counts = Counter((source, cause) for source, cause, *_ in distinct)
    return [Cause(source, cause, count) for (source, cause), count in sorted(counts.items())]


def _notes(notes: list[NoteRecord]) -> list[Note]:
    failing = {note["text"] for note in notes if note["fails_run"]}
    others = {note["text"] for note in notes} - failing
    return [Note(text, text in failing) for text in [*sorted(failing), *sorted(others)]]


def _distinct(records: Iterable[Any]) -> list[Any]:
    """The records that differ, whichever test happened to log them."""
    bare = ({key: value for key, value in record.items() if key != "test"} for record in records)
    return [record for _, record in sorted({repr(record): record for record in bare}.items())]


def _gates(gates: list[GateRecord]) -> list[GateRecord]:
    of_tests = [gate for gate in gates if gate["gate"] != "minimum agreement"]
    of_tests.sort(key=lambda gate: (gate.get("test", ""), gate["rows"], repr(gate["conditions"]), gate["message"]))
    return of_tests + _distinct(gate for gate in gates if gate["gate"] == "minimum agreement")


def _compared(records: list[MovedRecord]) -> list[MovedRecord]:
    """The worst comparison of each judgement: those that flipped first, and then by the largest shift."""
    worst: dict[tuple[str, str | None], MovedRecord] = {}
    for moved in sorted(_distinct(records), key=lambda moved: (-len(moved["flipped"]), -moved["shift"])):
        _, model = moved["models"]
        worst.setdefault((moved["key"], model), moved)
    return sorted(worst.values(), key=lambda moved: (not moved["flipped"], -moved["shift"], moved["key"]))
