"""Which judged outputs to label next: all that have no label, in an order that makes any top part a fair sample."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ..common.records import JudgeRecord, Record
from .identity import canonical, fingerprint, is_rendered_conversation


class Form(NamedTuple):
    """What a judge reads and answers. Judges with one name and one form share their labels."""

    judge: str
    input_fields: tuple[str, ...] | None
    options: dict[str, list[Any]]
    kinds: dict[str, str]


class Output(NamedTuple):
    """A judged input that has no label."""

    fingerprint: str
    cells: dict[str, Any]
    picked: str = "random"

    @property
    def id(self) -> str:
        return f"{self.picked}-{self.fingerprint}"


def pick(records: Sequence[Record]) -> list[tuple[Form, list[Output]]]:
    """Every judge with its unlabelled outputs, by hash. Neither its answers nor the records' order plays a part."""
    by_judge = {(record["judge"], record["version"]): _form(record) for record in records if record["kind"] == "judge"}
    distinct = {canonical(form): form for form in by_judge.values()}
    names = sorted(distinct)
    forms = [distinct[name] for name in names]
    places = {judge: names.index(canonical(form)) for judge, form in by_judge.items()}
    judgements = [record for record in records if record["kind"] == "judgement" and not record.get("fallback")]
    labelled_keys = {record["key"] for record in judgements if record.get("labelled")}
    labelled_keys.update(key for record in records if record["kind"] == "labelled" for key in record["keys"])
    labelled: set[tuple[int, str]] = set()
    found: list[dict[str, dict[str, Any]]] = [{} for _ in forms]
    for record in judgements:
        if record.get("input") is None:
            continue
        at = places[record["judge"], record["version"]]
        cells = _cells(record["input"], forms[at])
        key = fingerprint(cells)
        if record["key"] in labelled_keys:
            labelled.add((at, key))
        elif key not in found[at] or repr(cells) < repr(found[at][key]):
            found[at][key] = cells
    for at, key in labelled:
        found[at].pop(key, None)
    return [
        (form, [Output(key, outputs[key]) for key in sorted(outputs)])
        for form, outputs in zip(forms, found, strict=True)
    ]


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
