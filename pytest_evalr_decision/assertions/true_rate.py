"""The pass rate with the judge's errors taken out, as its labels show them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from ..common.active import active_session
from ..common.findings import CHECK_FIELD
from ..gates.gate import Gate
from ..judges.judge import Context, run_blocking
from ..judges.judgement import Judgement
from ..stats.rates import Estimate, corrected
from .checks import Expectations
from .judged_cases import JudgedSample

_Values = Mapping[str, Any]


def true_rate(
    gate: Gate, cases: Mapping[str, Sequence[JudgedSample]], wanted: Mapping[str, Expectations]
) -> Estimate | None:
    """`None` if the judge has no labels, or they cannot tell. Then the gate says why."""
    session, judge = active_session(), gate.judge.first
    if not session or judge.registration is None or not (labels := session.registrations[judge.registration].labels):
        return None
    examples = list(labels.dataset.evidence())
    # Nothing is logged: a run that records has already asked for these rows, and the rate gates nothing.
    context = Context(session.source_for(judge, labels), blocking=True)
    judgements = run_blocking(judge.judge_all([example.input for example in examples], context))
    if any(judgement.calls and judgement.calls[0].response.reply is None for judgement in judgements):
        gate.lines.append(f"No corrected rate: some of {labels.name} is not recorded. Run `pytest --evalr-record`.")
        return None
    rows = [(example.labels, _answers(judgement)) for example, judgement in zip(examples, judgements, strict=True)]

    alike: defaultdict[str, list[str]] = defaultdict(list)
    for case, expected in wanted.items():
        alike[repr(sorted((field.name, matcher.text) for field, matcher in expected))].append(case)
    parts = []
    for names in alike.values():
        if (part := _corrected([cases[name] for name in names], wanted[names[0]], rows)) is None:
            gate.lines.append(
                f"No corrected rate: {labels.name} must have rows that are as expected and rows that are not, "
                "which the judge tells apart."
            )
            return None
        parts.append((part.rate, *part.interval))
    rate, low, high = (fmean(each, [len(names) for names in alike.values()]) for each in zip(*parts, strict=True))
    return Estimate(rate, (low, high))


def _corrected(
    cases: Sequence[Sequence[JudgedSample]], expected: Expectations, rows: Sequence[tuple[_Values, _Values]]
) -> Estimate | None:
    """The estimate for cases that all expect the same."""

    def is_good(values: _Values) -> bool:
        return all(field.name in values and matcher.accepts(values[field.name]) for field, matcher in expected)

    def seems_good(sample: JudgedSample) -> bool | None:
        return (
            is_good(_answers(sample.judgement)) if sample.judgement and sample.scores.get(CHECK_FIELD, True) else None
        )

    labelled = [(is_good(given), is_good(said)) for given, said in rows if all(f.name in given for f, _ in expected)]
    good, bad = ([seems for label, seems in labelled if label == side] for side in (True, False))
    return corrected([[seems_good(sample) for sample in samples] for samples in cases], good, bad)


def _answers(judgement: Judgement) -> _Values:
    """What the first model said, sure or not: it is the one whose errors the labels show."""
    verdict = judgement.calls[0].verdict if judgement.calls else None
    return verdict.judged if verdict is not None else {}
