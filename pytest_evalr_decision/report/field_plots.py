"""Which plots each of a judge's fields has in the HTML report."""

from collections.abc import Sequence
from typing import Any

from ..common.records import FieldResult, FieldSetup, GateRecord
from . import plot_data, plots
from .result import Judgement, JudgeResult
from .wording import question

_FEWEST_FOR_A_SPREAD = 10


def field_plots(judge: JudgeResult, judgements: Sequence[Judgement]) -> dict[str, list[dict[str, Any]]]:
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
    for judgement in judgements if confidences else ():
        if judgement.judge == judge.name and judgement.calls:
            for answer in judgement.calls[0].answers:
                if answer["name"] in confidences and answer["confidence"] is not None:
                    confidences[answer["name"]].append(answer["confidence"])
    others = [
        {"setup": setups[name], "plot": plots.confidence_spread(held)}
        for name, held in confidences.items()
        if len(held) >= _FEWEST_FOR_A_SPREAD
    ]
    return {"measured": measured, "others": others}


def _measured(field: FieldResult, setup: FieldSetup | None, gate: GateRecord) -> dict[str, Any]:
    is_number = setup is not None and setup["kind"] == "number"
    rows = plot_data.rows_of(field)
    yes_spread = plots.yes_spread(field, rows, setup["yes_threshold"] if setup else None)
    cells = [] if is_number else field["metrics"]["confusion"]
    return {
        "result": field,
        "gate": gate,
        "question": question(setup) if setup else None,
        "commonest": plot_data.shown(field["metrics"]["commonest"]),
        "trade_off": plots.trade_off(field, rows),
        "reliability": plots.reliability(rows),
        "yes_spread": yes_spread,
        "strips": [] if yes_spread else plots.strips(rows),
        "scatter": plots.scatter(rows) if is_number else None,
        "confusion": plot_data.confusion(cells, setup["options"] if setup else []),
    }
