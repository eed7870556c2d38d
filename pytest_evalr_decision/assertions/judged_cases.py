"""Judging every sample of every case, and what the paired test and the reports keep of that."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from ..common.errors import InvalidUse
from ..common.findings import CHECK_FIELD, finding, needed, overall_outcome
from ..common.rate_records import CaseResult, SampleResult
from ..common.records import FieldCheck, Outcome
from ..common.text import compact_json, digest, excerpt
from ..gates.gate import Gate
from ..judges.judge import run_blocking
from ..judges.judgement import Judgement
from ..schema.fields import VerdictField
from ..schema.thresholds import DEFAULT_BOOLEAN_THRESHOLD
from ..schema.verdict import Verdict
from ..stats.scores import PASS_MARK, Case, Score, score
from .cases import is_empty
from .checks import Expectations, check_fields
from .reporting import log_checks


class JudgedSample(NamedTuple):
    """One output. An empty one has no judgement and no checks."""

    judgement: Judgement | None
    checks: Sequence[FieldCheck]
    scores: dict[str, Score]

    @property
    def verdict(self) -> Verdict[Any] | None:
        return self.judgement.verdict if self.judgement else None

    @property
    def outcome(self) -> Outcome:
        return overall_outcome(self.checks) if self.judgement else "wrong"

    def lines(self) -> list[str]:
        """Why it did not pass."""
        if (verdict := self.verdict) is None:
            return ["  wrong  the output is empty"]
        lines = [f"  | {verdict.input.excerpt if verdict.input else ''}"]
        lines += [f"  {c['outcome']:7}{c['name']}: {finding(c)}" for c in self.checks if c["outcome"] != "passed"]
        return lines + [f"  {line}" for line in verdict.written_reasons()]


def judge_cases(
    gate: Gate,
    outputs: Mapping[str, Sequence[Any]],
    wanted: Mapping[str, Expectations],
    check: Callable[..., Any] | None,
) -> dict[str, list[JudgedSample]] | None:
    """Each case's samples or, if any could not be judged, `None`, with the gate failed."""
    said = {
        (case, n): each for case, samples in outputs.items() for n, each in enumerate(samples) if not is_empty(each)
    }
    met = {place: _meets(check, output, place[0]) for place, output in said.items()} if check else {}
    judgements = dict(zip(said, run_blocking(gate.judge.run(list(said.values()), blocking=True)), strict=True))
    gate.record["rows"] = len(outputs)
    errors = {case: judgement.error for (case, _), judgement in judgements.items() if judgement.error}
    if not gate.require_judged("case", list(errors.items())):
        return None

    def judged(case: str, number: int) -> JudgedSample:
        if (judgement := judgements.get((case, number))) is None:
            names = [field.name for field, _ in wanted[case]] + ([CHECK_FIELD] if check else [])
            return JudgedSample(None, (), dict.fromkeys(names, False))
        verdict = judgement.result()
        checks = check_fields(verdict, wanted[case], {})
        scores = {c["name"]: _score(verdict, field, c) for (field, _), c in zip(wanted[case], checks, strict=True)}
        if check:
            scores[CHECK_FIELD] = met[case, number]
            checks.append(_as_field(passed=met[case, number]))
        log_checks(verdict, checks, "case", case)
        return JudgedSample(judgement, checks, scores)

    return {case: [judged(case, number) for number in range(len(samples))] for case, samples in outputs.items()}


def _meets(check: Callable[[Any], Any], output: Any, case: str) -> bool:
    try:
        result = check(output)
    except Exception as error:
        error.add_note(f"Raised by check= on an output of case {excerpt(case, 200)}.")
        raise
    if inspect.iscoroutine(result):
        result.close()
        raise InvalidUse("check= takes a plain function that returns whether the output is right, not an async one.")
    return bool(result)


def _as_field(*, passed: bool) -> FieldCheck:
    outcome: Outcome = "passed" if passed else "wrong"
    return {
        "name": CHECK_FIELD,
        "expected": "True",
        "actual": str(passed),
        "probability": None,
        "bar": None,
        "outcome": outcome,
    }


def _score(verdict: Verdict[Any], field: VerdictField, check: FieldCheck) -> Score:
    passed, least = check["outcome"] == "passed", needed(check) or 0.0
    yes_at = verdict.boolean_threshold.get(field.name, DEFAULT_BOOLEAN_THRESHOLD)
    # Under another threshold, a list's probability does not tell how near its options came to theirs.
    if field.kind == "options" and yes_at != DEFAULT_BOOLEAN_THRESHOLD:
        return passed
    return score(check["probability"], least if field.kind == "yes_no" else max(least, 0.5), passed=passed)


def scored(samples: Sequence[JudgedSample], tags: Sequence[str]) -> Case:
    """The case as the paired test reads it."""
    texts = sorted(compact_json(_said(sample.verdict)) for sample in samples)
    scores = {field: [sample.scores[field] for sample in samples] for field in samples[0].scores}
    return Case(scores, tags, digest("\n".join(texts), 8))


def _said(verdict: Verdict[Any] | None) -> list[str]:
    """What was judged, without the headings, which are the judge's own."""
    if verdict is None or verdict.input is None:
        return []
    return [section.text for section in verdict.input.sections] or [verdict.input.text]


def case_result(name: str, case: Case, samples: Sequence[JudgedSample]) -> CaseResult:
    results = [sample_result(sample.verdict, sample.checks, sample.scores) for sample in samples]
    return {"case": name, "tags": list(case.tags), "outputs": case.outputs, "samples": results}


def sample_result(verdict: Verdict[Any] | None, checks: Sequence[FieldCheck], scores: dict[str, Score]) -> SampleResult:
    return {
        "key": verdict.reported_as[1] if verdict is not None and verdict.reported_as else None,
        "passed": min(scores.values()) >= PASS_MARK,
        "scores": scores,
        "probabilities": {check["name"]: check["probability"] for check in checks},
    }
