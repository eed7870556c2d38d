"""The records that a judgement leaves."""

from __future__ import annotations

from operator import itemgetter
from typing import TYPE_CHECKING, Any

from ..common.errors import NotJudged
from ..inputs.plain_data import plain_input
from ..inputs.redaction import changed_data
from ..inputs.secrets import PLACEHOLDER, hiding, masked_values, redacted
from ..schema.fields import record_value, shown
from ..schema.structure import verdict_fields

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..common.records import Answer, JudgementRecord, JudgeRecord, MovedRecord
    from ..judges.judge import Judge
    from ..judges.judgement import Judgement
    from ..labels.dataset import Dataset
    from ..schema.verdict import Verdict
    from .caller import Caller
    from .settings import Settings


def judge_record(judge: Judge[Any], labels: str | None) -> JudgeRecord:
    first = judge.first
    results: Any = first.training.results if first.training else {}
    input_fields = getattr(first.input_type, "model_fields", None)
    return {
        "kind": "judge",
        "judge": first.name,
        "version": first.version,
        "model": first.model_name,
        "fallback": judge.fallback_name,
        "labels": labels,
        "calibrated": first.training is not None,
        "fitted": list(results.get("fields", ())),
        "input_fields": None if input_fields is None else list(input_fields),
        "fields": [
            {
                "name": field.name,
                "kind": field.kind,
                "question": redacted(field.question),
                "options": list(field.options),
                "meanings": [redacted(each) for each in field.options.values()] if field.kind == "rubric" else [],
                "yes_threshold": first.thresholds.yes.get(field.name),
                "bar": first.thresholds.bars.get(field.name),
            }
            for field in first.fields
        ],
    }


def judgement_records(
    judge: Judge[Any],
    input: Any,
    judgement: Judgement,
    settings: Settings,
    caller: Caller,
    *,
    labelled: bool,
    visible: bool,
    rows: list[list[str]] | None,
) -> Iterator[JudgementRecord | MovedRecord]:
    """One for each model that was called, and one more where a new answer has an old one beside it."""
    first, detailed = judge.first, settings.detailed
    for response, verdict, previous, fallback in judgement.calls:
        key = judgement.calls[0].response.key
        record: JudgementRecord = {
            "kind": "judgement",
            "judge": first.name,
            "version": first.version,
            "key": key,
            "source": response.source,
            "fallback": fallback,
            "labelled": labelled,
        }
        if isinstance(response.error, NotJudged):
            record["cause"] = response.error.cause
        elif response.reply is not None:
            model, method = response.reply["model"], response.reply.get("method")
            record["model"] = f"{model} via {method}" if method else model
            cost = response.reply["usage"].get("cost")
            if cost is not None and response.source != "replayed":
                record["cost"] = cost
            elif isinstance(cost, int | float) and detailed:
                record["recorded_cost"] = cost
        if rows:
            record["rows"] = rows
        if detailed and visible:
            record.update({"text": response.rendered.text, "sections": response.rendered.offsets()})
            if not isinstance(response.rendered.state, str):
                record["turns"] = response.rendered.turn_offsets()
            record["answers"] = [] if verdict is None else _answers(verdict)
        if settings.label_queue and not labelled:
            # With no `inputs=`, a labels file holds the rendered text, which renders as itself.
            typed = hasattr(first.input_type, "model_fields")
            record["input"] = _fields_to_queue(judge, input, judgement, caller) if typed else response.rendered.state
        yield record
        if verdict is not None and previous is not None and visible:
            yield _moved_record(first.name, key, response.rendered.excerpt, previous, verdict)


def _fields_to_queue(judge: Judge[Any], input: Any, judgement: Judgement, caller: Caller) -> Any:
    """The recording may have masked the value of a variable that this machine does not have."""
    data = changed_data(plain_input(input), caller.redaction.hide)
    recorded, render = judgement.calls[0].response.rendered.text, getattr(judge.first, "render", None)
    if render is None or PLACEHOLDER not in recorded:
        return data
    here = caller.redaction.redact_input(render(input)).text
    return changed_data(data, hiding(masked_values(here, recorded)))


def rows_by_input(dataset: Dataset[Any, Any], caller: Caller) -> dict[int, list[list[str]]]:
    """The place and the id of the rows, by the identity of their input. An id that the file does not give is empty."""
    examples = [(example, key) for key, twins in dataset.by_input.items() for example in twins]
    ids = caller.redaction.hide_each(["" if example.id.startswith(key) else example.id for example, key in examples])
    rows: dict[int, list[list[str]]] = {}
    for (example, _), name in zip(examples, ids, strict=True):
        place = example.place
        rows.setdefault(id(example.input), []).append([name or place, ""] if place == example.id else [place, name])
    return rows


def _answers(verdict: Verdict[Any]) -> list[Answer]:
    answers: list[Answer] = []
    for name, value in verdict.judged.items():
        likeliest = sorted(verdict.probabilities.get(name, {}).items(), key=itemgetter(1), reverse=True)[:5]
        answers.append(
            {
                "name": name,
                "value": record_value(value),
                "confidence": verdict.confidence.get(name),
                "bar": verdict.bar(name),
                "probabilities": list(map(list, likeliest)),
            }
        )
    return answers


def _moved_record(judge: str, key: str, excerpt: str, before: Verdict[Any], now: Verdict[Any]) -> MovedRecord:
    fields = verdict_fields(type(now.value))
    shifts: dict[str, float] = {}
    flipped = []
    for name, value in now.judged.items():
        old, field = before.judged.get(name), fields[name]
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
        "excerpt": excerpt,
        "models": [before.model, now.model],
        "flipped": flipped,
        "shift": round(shifts[largest], 6) if largest else 0.0,
        "shifted": largest,
    }
