"""The records that a judgement leaves."""

from __future__ import annotations

from operator import itemgetter
from typing import TYPE_CHECKING, Any

from ..common.errors import MissingRecording, NotJudged
from ..inputs.formatting import State, state_excerpt, state_text
from ..inputs.plain_data import plain_input
from ..schema.answers import Reading
from ..schema.fields import shown
from ..schema.structure import verdict_fields
from ..schema.verdict import Verdict, grounds_of
from .source import Served, Source

if TYPE_CHECKING:
    from ..common.records import Answer, JudgementRecord, MovedRecord


def judgement_record(judge: str, key: str, served: Served, *, fallback: bool, labelled: bool) -> JudgementRecord:
    record: JudgementRecord = {
        "kind": "judgement",
        "judge": judge,
        "key": key,
        "source": served.origin,
        "model": served.reply["model"],
        "fallback": fallback,
        "labelled": labelled,
    }
    if served.origin != "replayed" and "cost" in served.reply["usage"]:
        record["cost"] = served.reply["usage"]["cost"]
    return record


def judgement_details(verdict: Verdict[Any], input: Any, input_type: type | None, source: Source) -> Any:
    """What report files and the label queue show of a judgement."""
    grounds = grounds_of(verdict)
    answers: list[Answer] = []
    for name, value in grounds.plain.items():
        likeliest = sorted(verdict.probabilities.get(name, {}).items(), key=itemgetter(1), reverse=True)[:5]
        answers.append(
            {
                "name": name,
                "value": record_value(value),
                "confidence": verdict.confidence.get(name),
                "bar": grounds.bars.get(name),
                "probabilities": [list(pair) for pair in likeliest],
            }
        )
    details = {"text": state_text(grounds.state), "answers": answers}
    if source.log and source.log.wants_inputs and not source.labelled:
        # With no `inputs=`, a labels file holds the rendered text, which renders as itself.
        details["input"] = source.redact(plain_input(input)) if input_type else grounds.state
    return details


def record_value(value: Any) -> Any:
    """A plain value as a record holds it."""
    if isinstance(value, tuple):
        return list(value)
    return value if isinstance(value, int | float | str | None) else str(value)


def failure_record(
    judge: str, key: str, error: NotJudged, state: State | None, *, fallback: bool, labelled: bool
) -> JudgementRecord:
    record: JudgementRecord = {
        "kind": "judgement",
        "judge": judge,
        "key": key,
        "source": "missing" if isinstance(error, MissingRecording) else "failed",
        "cause": error.cause,
        "fallback": fallback,
        "labelled": labelled,
    }
    if state is not None:
        record["text"] = state_text(state)
    return record


def moved_record(judge: str, key: str, served: Served, before: Reading[Any], now: Reading[Any]) -> MovedRecord:
    fields = verdict_fields(type(now.value))
    shifts: dict[str, float] = {}
    flipped = []
    for name, value in now.plain.items():
        old, field = before.plain.get(name), fields[name]
        if field.kind == "number" and field.upper and value is not None and old is not None:
            shifts[name] = abs(value - old) / field.upper
        elif field.scale and value != old:
            flipped.append([name, shown(old), shown(value)])
    for name, distribution in now.probabilities.items():
        earlier = before.probabilities.get(name, {})
        shifts[name] = max(abs(p - earlier.get(option, 0)) for option, p in distribution.items())
    largest = max(shifts, key=shifts.__getitem__, default=None)
    return {
        "kind": "moved",
        "judge": judge,
        "key": key,
        "excerpt": state_excerpt(served.state),
        "models": [(served.previous or {}).get("model"), served.reply["model"]],
        "flipped": flipped,
        "shift": round(shifts[largest], 6) if largest else 0.0,
        "shifted": largest,
    }
