"""Which outputs to label next: those on which people tie, then all that have no label, as a fair sample."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..common.records import JudgeRecord, Record, Wording
from ..inputs.conversation import is_rendered_conversation
from .columns import UNTYPED, column_names
from .identity import canonical, fingerprint


class Form(NamedTuple):
    """What a judge reads and answers. Judges with one name and one form share their labels."""

    judge: str
    input_fields: tuple[str, ...] | None
    options: dict[str, list[Any]]
    kinds: dict[str, str]
    questions: dict[str, str | None]

    @property
    def inputs(self) -> Sequence[str]:
        return UNTYPED if self.input_fields is None else self.input_fields

    @property
    def columns(self) -> dict[str, str]:
        """The name of each column, by its full name."""
        return column_names(self.inputs, self.options)


class Output(NamedTuple):
    """An input that needs a label."""

    fingerprint: str
    cells: dict[str, Any]
    sections: Sequence[Sequence[Any]] = ()
    """Where the fields are in an input that is held as its rendered text."""
    picked: str = "random"

    @property
    def id(self) -> str:
        return f"{self.picked}-{self.fingerprint}"


class Queue(NamedTuple):
    """What one judge has to be labelled."""

    form: Form
    wording: Wording | None
    outputs: list[Output]
    namesake: bool
    """Whether another queue's judge has the same name."""


def pick(records: Sequence[Record]) -> list[Queue]:
    """Every judge's queue. Outputs are in the order of their hash, so that any top part of them is a fair sample."""
    setups = [
        r if r["kind"] == "judge" else r["setup"] for r in records if r["kind"] == "judge" or r["kind"] == "queue"
    ]
    forms = {canonical(form): form for form in map(_form, setups)}
    names = {(setup["judge"], setup["version"]): canonical(_form(setup)) for setup in setups}
    tied: dict[str, dict[str, Output]] = {name: {} for name in forms}
    wordings = {}
    for record in sorted((r for r in records if r["kind"] == "queue"), key=lambda r: canonical(r["wording"])):
        name = canonical(_form(record["setup"]))
        wordings[name] = record["wording"]
        tied[name] |= {(output := _output(input, forms[name])).fingerprint: output for input in record["tied"]}
    unlabelled = _unlabelled(records, forms, names)
    uses = Counter(form.judge.casefold() for form in forms.values())
    queues = []
    for name, form in sorted(forms.items()):
        rest = [output for key, output in sorted(unlabelled[name].items()) if key not in tied[name]]
        outputs = [tied[name][key] for key in sorted(tied[name])] + rest
        queues.append(Queue(form, wordings.get(name), outputs, uses[form.judge.casefold()] > 1))
    return queues


def _unlabelled(
    records: Sequence[Record], forms: dict[str, Form], names: dict[tuple[str, str], str]
) -> dict[str, dict[str, Output]]:
    """The outputs of each form by fingerprint. Neither the judge's answers nor the records' order plays a part."""
    judgements = [record for record in records if record["kind"] == "judgement" and not record.get("fallback")]
    labelled_keys = {record["key"] for record in judgements if record.get("labelled")}
    labelled_keys.update(key for record in records if record["kind"] == "labelled" for key in record["keys"])
    labelled: set[tuple[str, str]] = set()
    found: dict[str, dict[str, Output]] = {name: {} for name in forms}
    for record in judgements:
        if record.get("input") is None:
            continue
        name = names[record["judge"], record["version"]]
        sections = record.get("sections", ()) if record["input"] == record.get("text") else ()
        output = _output(record["input"], forms[name])._replace(sections=sections)
        if record["key"] in labelled_keys:
            labelled.add((name, output.fingerprint))
        else:
            found[name][output.fingerprint] = min(output, found[name].get(output.fingerprint, output), key=repr)
    for name, key in labelled:
        found[name].pop(key, None)
    return found


def _form(judge: JudgeRecord) -> Form:
    inputs, fields = judge["input_fields"], judge["fields"]
    return Form(
        judge["judge"],
        None if inputs is None else tuple(inputs),
        {field["name"]: field["options"] for field in fields},
        {field["name"]: field["kind"] for field in fields},
        {field["name"]: field.get("question") for field in fields},
    )


def _output(input: Any, form: Form) -> Output:
    if form.input_fields is None:
        cells = {"conversation" if is_rendered_conversation(input) else "input": input}
    elif form.input_fields == ("root",) and not (isinstance(input, dict) and "root" in input):
        cells = {"root": input}
    else:
        cells = {name: input[name] for name in form.input_fields if name in input}
    return Output(fingerprint(cells), cells)
