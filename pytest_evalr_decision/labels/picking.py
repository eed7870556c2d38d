"""Which judged outputs to label next, and in what order."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ..common.records import JudgementRecord, JudgeRecord, Record
from ..common.text import digest
from .identity import canonical, fingerprint, is_rendered_conversation

RANDOM_SHARE = 1 / 3


class Form(NamedTuple):
    """What a judge reads and answers. Judges with one name and one form share their labels."""

    judge: str
    input_fields: tuple[str, ...] | None
    options: dict[str, list[Any]]
    kinds: dict[str, str]


class Output(NamedTuple):
    """A judged input that has no label."""

    picked: str
    fingerprint: str
    cells: dict[str, Any]

    @property
    def id(self) -> str:
        return f"{self.picked}-{self.fingerprint}"


def pick(records: Sequence[Record]) -> list[tuple[Form, list[Output]]]:
    """Every judge with its unlabelled outputs, most useful first. The order of the records plays no part."""
    by_judge = {(record["judge"], record["version"]): _form(record) for record in records if record["kind"] == "judge"}
    distinct = {canonical(form): form for form in by_judge.values()}
    names = sorted(distinct)
    forms = [distinct[name] for name in names]
    places = {judge: names.index(canonical(form)) for judge, form in by_judge.items()}
    judgements = [record for record in records if record["kind"] == "judgement" and not record.get("fallback")]
    labelled_keys = {record["key"] for record in judgements if record.get("labelled")}
    labelled_keys.update(key for record in records if record["kind"] == "labelled" for key in record["keys"])
    labelled: set[tuple[int, str]] = set()
    found: list[dict[str, tuple[Any, dict[str, Any]]]] = [{} for _ in forms]
    for record in judgements:
        if record.get("input") is None or not record.get("answers"):
            continue
        at = places[record["judge"], record["version"]]
        cells = _cells(record["input"], forms[at])
        key, rank = fingerprint(cells), (_doubt(record), repr(cells))
        if record["key"] in labelled_keys:
            labelled.add((at, key))
        elif key not in found[at] or rank < found[at][key][0]:
            found[at][key] = (rank, cells)
    for at, key in labelled:
        found[at].pop(key, None)
    return [(form, _ordered(outputs)) for form, outputs in zip(forms, found, strict=True)]


def _form(judge: JudgeRecord) -> Form:
    inputs, fields = judge["input_fields"], judge["fields"]
    return Form(
        judge["judge"],
        None if inputs is None else tuple(inputs),
        {field["name"]: field["options"] for field in fields},
        {field["name"]: field["kind"] for field in fields},
    )


def _cells(input: Any, form: Form) -> dict[str, Any]:
    if form.input_fields is None:
        return {"conversation" if is_rendered_conversation(input) else "input": input}
    if form.input_fields == ("root",) and not (isinstance(input, dict) and "root" in input):
        return {"root": input}
    return {name: input[name] for name in form.input_fields if name in input}


def _doubt(record: JudgementRecord) -> tuple[float, float]:
    """Lowest for what is under its bar, the least sure first; then for what is nearest above it."""
    sure = [(answer["confidence"], answer["bar"]) for answer in record["answers"]]
    return min(
        ((max(0.0, level - (0.5 if bar is None else bar)), level) for level, bar in sure if level is not None),
        default=(1.0, 1.0),
    )


def _ordered(found: dict[str, tuple[Any, dict[str, Any]]]) -> list[Output]:
    """The random share is chosen and ordered by hash alone, so that any top part of it is a fair sample too."""
    random = {key for key in found if int(digest(f"picked\0{key}", 8), 16) < RANDOM_SHARE * 2**32}
    shares = {
        "random": sorted(random),
        "unsure": sorted(found.keys() - random, key=lambda key: (found[key][0][0], key)),
    }
    spaced = [((at + 0.5) / len(keys), picked, key) for picked, keys in shares.items() for at, key in enumerate(keys)]
    return [Output(picked, key, found[key][1]) for _, picked, key in sorted(spaced)]
