"""The labelling page: one HTML file that loads nothing, in which a person fills in the queue.

It holds the queue's own lines of JSON, and saves them with their labels filled in, so that no input is changed on the
way. It holds nothing that the judge answered.
"""

import re
from collections.abc import Iterator, Sequence
from string import Template
from typing import Any

from ..common.pages import content_policy, style_and_script, template
from ..common.records import FieldWording, Wording
from ..common.text import digest
from ..inputs.conversation import is_rendered_conversation
from ..inputs.transcripts import conversation_in
from .columns import NOTE
from .json_text import dumps
from .picking import Form, Output, Queue

MARKER = '<meta name="generator" content="evalr label queue">'

_SCRIPTS = ("store.js", "output.js", "questions.js", "page.js")


def labelling_page(queue: Queue, rows: Sequence[dict[str, Any]], project: str, suffix: str) -> bytes:
    """The page.

    Args:
        queue: One judge's outputs.
        rows: Each as a row of the queue.
        project: The project's name. A browser carries answers over from one of its queues to the next.
        suffix: What tells this judge's files from the others', if there are others.
    """
    form, wording, names = queue.form, queue.wording, queue.form.columns
    assert wording is not None
    described = dict(zip(form.input_fields or (), wording["inputs"], strict=False))
    data = {
        **wording,
        "key": digest(dumps([form.judge, form.input_fields, suffix if queue.namesake else ""])),
        "project": digest(project),
        "queue": digest(" ".join(output.id for output in queue.outputs)),
        "file": f"labels{suffix}",
        "id": names["example.id"],
        "note": NOTE,
        "inputs": [{"name": n, "column": names[f"input.{n}"], "description": described.get(n)} for n in form.inputs],
        "fields": list(_fields(form, wording)),
    }
    style, script = style_and_script(__package__, "page.css", *_SCRIPTS)
    lines = [
        f'<script type="application/json" data-id="{output.id}">{_inert(row)}\n{_inert(_shown(output))}</script>'
        for output, row in zip(queue.outputs, rows, strict=True)
    ]
    parts = {"style": style, "script": script, "form": _inert(data), "rows": "\n".join(lines)}
    return (
        Template(template(__package__, "page.html"))
        .substitute(parts, marker=MARKER, policy=content_policy(style, script))
        .encode()
    )


def _fields(form: Form, wording: Wording) -> Iterator[dict[str, Any]]:
    for (name, options), words in zip(form.options.items(), wording["fields"], strict=True):
        offered = [_option(option, meaning, words) for option, meaning in zip(options, words["meanings"], strict=True)]
        if form.kinds[name] == "yes_no":
            offered.sort(key=lambda option: not option["value"])
        column = form.columns[f"verdict.{name}"]
        yield {**words, "name": name, "column": column, "kind": form.kinds[name], "options": offered}


def _option(option: Any, meaning: str | None, words: FieldWording) -> dict[str, Any]:
    if option is None:  # In a labels file, `null` means not labelled.
        return {"value": words["none"], "label": (meaning or "None").removesuffix("."), "meaning": None}
    label = ("No", "Yes")[option] if isinstance(option, bool) else str(option)
    return {"value": option, "label": label, "meaning": meaning}


def _shown(output: Output) -> dict[str, Any]:
    """How to draw the cells that are more than a value: the sections of one text, and conversations."""
    shown: dict[str, Any] = {}
    for name, value in output.cells.items():
        if isinstance(value, str) and output.sections:
            shown[name] = {"sections": [{"name": n, "value": value[start:end]} for n, start, end in output.sections]}
        elif is_rendered_conversation(value) and (name == "conversation" or isinstance(value.get("history"), list)):
            shown[name] = {"conversation": None}  # It is the cell itself.
        elif conversation := conversation_in(value):
            shown[name] = {"conversation": conversation}
    return shown


def _inert(data: Any) -> str:
    """JSON that cannot end the element that holds it."""
    return re.sub(r"<(?=[/!])", r"\\u003c", dumps(data))
