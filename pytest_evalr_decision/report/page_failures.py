"""What the HTML report opens on: each failed test with its evidence, and whatever failed the run besides."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ..common.findings import CLAIMS_JUDGE
from ..common.records import CheckRecord, FieldCheck, GateRecord
from . import wording
from .evidence import short_fields
from .result import FailedTest, Judgement, RunResult

_IN_FULL = 20
"""How many tests of a group are shown with their evidence. The others have a line each."""
_SAMPLES = 3


class Sample(NamedTuple):
    """A judgement that counts against a test. One that was not made has no check."""

    judgement: Judgement
    check: CheckRecord | None
    fields: list[FieldCheck]


class Failure(NamedTuple):
    test: FailedTest
    linked: bool
    """Whether the list has any judgement of it."""
    in_full: bool
    gates: Sequence[GateRecord]
    samples: Sequence[Sample]


class Failures(NamedTuple):
    groups: list[tuple[str, str, list[Failure]]]
    """What each points to, and why."""
    gates: list[tuple[GateRecord, list[Sample]]]
    """Those that failed the run, though no test."""
    any: bool
    claims: dict[tuple[str, str], str | None]
    """What `assert_holds` asked, by the judge's version and the field that it named after the claim."""


def failures(result: RunResult) -> Failures:
    by_evidence = wording.by_evidence(result)
    gates: defaultdict[str | None, list[GateRecord]] = defaultdict(list)
    for gate in (gate for judge in result.judges for gate in judge.gates if not gate["passed"]):
        gates[gate.get("test") if result.tests else None].append(gate)
    by_key = {(each.judge, each.key): each for each in result.judgements} if by_evidence else {}
    ranks = {key: rank for rank, key in enumerate(by_key)}
    linked = {test for judgement in by_key.values() for test in judgement.tests}

    def failure(test: FailedTest, *, in_full: bool) -> Failure:
        keys = sorted(((judge, key) for judge, key in test.judgements), key=ranks.__getitem__) if in_full else []
        samples = _samples([by_key[key] for key in keys], test.test, gates[test.test])
        return Failure(test, test.test in linked, in_full, gates[test.test], samples)

    groups = [
        (suspect, reason, [failure(test, in_full=index < _IN_FULL) for index, test in enumerate(tests)])
        for suspect, reason, tests in by_evidence
    ]
    of_run = [
        (gate, _samples([j for j in result.judgements if j.judge == gate["judge"] and j.checks], None, [gate]))
        for gate in gates[None]
    ]
    claims = {
        (setup["version"], field["name"]): field["question"]
        for judge in result.judges
        if judge.name == CLAIMS_JUDGE
        for setup in judge.setups
        for field in setup["fields"]
    }
    failed = any([groups, of_run, result.causes, *(note.fails_run for note in result.notes)])
    return Failures(groups, of_run, failed, claims)


def _samples(judgements: Sequence[Judgement], test: str | None, gates: Sequence[GateRecord]) -> list[Sample]:
    """The worst few. Of labelled rows, those where the judge is surest, in the fields where its gate fell short."""
    short = {field for gate in gates for field in short_fields(gate)}
    samples = []
    for judgement in judgements:
        if not judgement.checks and judgement.status in ("missing", "failed"):
            samples.append(Sample(judgement, None, []))
        for check in judgement.checks:
            fields = [field for field in check["fields"] if field["outcome"] != "passed"]
            if check["by"] == "label" and short:
                fields = [field for field in fields if field["outcome"] == "wrong" and field["name"] in short]
            if fields and (check.get("test") == test if test else check["by"] == "label"):
                samples.append(Sample(judgement, check, fields))
                break
        if len(samples) == _SAMPLES:
            break
    return samples
