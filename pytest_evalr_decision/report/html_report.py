"""The HTML report: one page that loads nothing.

Jinja draws the result, the gates and the plots. The judgements travel as JSON, and the page's script shows a screenful
at a time, so that a long run opens as quickly as a short one.
"""

from collections import Counter
from collections.abc import Sequence
from importlib.resources import files
from itertools import pairwise
from operator import itemgetter
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from ..common.pages import content_policy
from ..common.records import CheckRecord, FieldResult, FieldSetup, GateRecord
from ..common.text import counted, excerpt, listed, printable
from . import plot_data, plots, rate_wording, wording
from .checks import location
from .comparison.page import page_values
from .json_report import strict_json
from .result import STATUSES, Judgement, JudgeResult, RunResult

# The order in which page.js reads them.
_ANSWER = itemgetter("name", "value", "confidence", "bar", "probabilities")
_FIELD = itemgetter("name", "expected", "actual", "probability", "bar", "outcome")


def render(result: RunResult) -> str:
    environment = Environment(
        loader=FunctionLoader(_asset),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(
        say=wording, rates=rate_wording, counted=counted, excerpt=excerpt, listed=listed, location=location
    )
    judgements = result.judgements
    failed_gates = [gate for judge in result.judges for gate in judge.gates if not gate["passed"]]
    counts = Counter(judgement.status for judgement in judgements)
    style, script = _asset("page.css") + _asset("comparison.css"), _asset("page.js")
    return environment.get_template("page.html").render(
        result=result,
        judges=[(judge, _fields(judge, judgements)) for judge in result.judges],
        failed_gates=[(gate, _disagreements(judgements, gate)) for gate in failed_gates],
        failed_outputs=_failed_outputs(judgements, failed_gates),
        statuses=[(status, meaning, counts[status]) for status, meaning in STATUSES.items() if counts[status]],
        total=len(judgements),
        policy=Markup(content_policy(style, script)),
        style=Markup(style),
        script=Markup(script),
        data=_data(result),
        **page_values(result),
    )


def _asset(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text(encoding="utf-8")


def _data(result: RunResult) -> Markup:
    """What the script reads. With no `<` in it, nothing in it can end its element."""
    judges = [
        [judge.name, [[field["name"], field["question"]] for setup in judge.setups for field in setup["fields"]]]
        for judge in result.judges
    ]
    numbers = {judge.name: number for number, judge in enumerate(result.judges)}
    rows = [
        [
            *(numbers[j.judge], j.status, j.labelled, j.tests, _text_pieces(j)),
            [[c.source, c.model, c.fallback, c.cause, [_ANSWER(a) for a in c.answers]] for c in j.calls],
            [[c["by"], c.get("case"), [_FIELD(f) for f in c["fields"]]] for c in j.checks],
        ]
        for j in result.judgements
    ]
    return Markup(strict_json({"judges": judges, "rows": rows}).replace("<", r"\u003c"))


def _text_pieces(judgement: Judgement) -> list[str] | None:
    """The text cut at its sections: headings and values in turn. The script would count offsets in other units."""
    if judgement.text is None:
        return None
    offsets = [offset for section in judgement.sections for offset in (section.start, section.end)]
    pieces = [judgement.text[start:end] for start, end in pairwise([0, *offsets, len(judgement.text)])]
    return pieces if offsets else ["", *pieces]


def _failed_outputs(judgements: Sequence[Judgement], failed_gates: list[GateRecord]) -> list[Judgement]:
    """The outputs that failed an assertion or a gate. A gate that passes allows for its wrong cases."""
    tests = {gate.get("test") for gate in failed_gates}
    return [
        judgement
        for judgement in judgements
        if judgement.status in ("wrong", "unsure")
        and any(
            check["outcome"] != "passed" and (check["by"] == "assertion" or check.get("test") in tests)
            for check in judgement.checks
        )
    ]


def _disagreements(judgements: Sequence[Judgement], gate: GateRecord) -> list[tuple[Judgement, CheckRecord]]:
    """The labelled rows that count against a gate, in the fields where it fell short. The surest come first."""
    short = {
        c["field"]
        for c in gate["conditions"]
        if not c["passed"] and c["name"] != "coverage" and "rows" not in c["name"]
    }
    found = {
        judgement.key: (judgement, check)
        for judgement in judgements
        if judgement.judge == gate["judge"]
        for check in judgement.checks
        if check["by"] == "label"
        and ("test" not in gate or check.get("test") == gate["test"])
        and any(field["outcome"] == "wrong" and field["name"] in short for field in check["fields"])
    }
    return list(found.values())


def _fields(judge: JudgeResult, judgements: Sequence[Judgement]) -> dict[str, list[dict[str, Any]]]:
    """The plots of the fields that gates measured, once for gates that measured the same, and of the other fields."""
    # Where thresholds were fitted during the run, the gates used the fitted ones.
    by_age = sorted(judge.setups, key=lambda setup: setup["calibrated"])
    setups = {field["name"]: field for setup in by_age for field in setup["fields"]}
    measured: list[dict[str, Any]] = []
    for gate in judge.gates:
        for field in gate["fields"]:
            if not any(field == other["result"] for other in measured):
                measured.append(_measured(field, setups.get(field["name"]), gate))

    names = {field["result"]["name"] for field in measured}
    confidences: dict[str, list[float]] = {name: [] for name in setups if name not in names}
    for judgement in judgements:
        if judgement.judge == judge.name and judgement.calls:
            for answer in judgement.calls[0].answers:
                if answer["name"] in confidences and answer["confidence"] is not None:
                    confidences[answer["name"]].append(answer["confidence"])
    others = [
        {"setup": setups[name], "plot": plots.confidence_spread(held)} for name, held in confidences.items() if held
    ]
    return {"measured": measured, "others": others}


def _measured(field: FieldResult, setup: FieldSetup | None, gate: GateRecord) -> dict[str, Any]:
    is_number = setup is not None and setup["kind"] == "number"
    yes_spread = plots.yes_spread(field, setup["yes_threshold"] if setup else None)
    cells = [] if is_number else field["metrics"]["confusion"]
    return {
        "result": field,
        "gate": gate,
        "question": setup["question"] if setup else None,
        "commonest": plot_data.shown(field["metrics"]["commonest"]),
        "trade_off": plots.trade_off(field),
        "reliability": plots.reliability(field),
        "yes_spread": yes_spread,
        "strips": [] if yes_spread else plots.strips(field),
        "scatter": plots.scatter(field) if is_number else None,
        "confusion": plot_data.confusion(cells, setup["options"] if setup else []),
    }
