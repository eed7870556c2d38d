"""The JSON report. `report.schema.json` describes it."""

import json
from typing import Any

from .judgements import judgements
from .run import JudgeSummary, Run

FORMAT = 1

_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode


def render(run: Run) -> str:
    """The whole run, with one judge or judgement on a line."""
    document = {
        "format": FORMAT,
        "passed": run.exit_status == 0,
        "exit_status": run.exit_status,
        "partial": run.partial,
        "cost": run.cost,
        "causes": [{"source": source, "cause": cause, "count": count} for source, cause, count in run.causes],
        "notes": [{"text": text, "fails_run": fails_run} for text, fails_run in run.notes],
        "unused": run.unused,
        "pruned": run.pruned,
        "judges": [_judge(judge) for judge in run.judges],
        "judgements": judgements(run),
    }
    members = []
    for name, value in document.items():
        is_long = isinstance(value, list) and value
        text = "[\n    " + ",\n    ".join(map(strict_json, is_long)) + "\n  ]" if is_long else strict_json(value)
        members.append(f'  "{name}": {text}')
    return "{\n" + ",\n".join(members) + "\n}\n"


def strict_json(value: object) -> str:
    """ASCII JSON that any parser reads: a number that JSON lacks, which an input may hold, becomes null."""
    try:
        return _encode(value)
    except ValueError:
        return _encode(json.loads(json.dumps(value), parse_constant=lambda _: None))


def _judge(judge: JudgeSummary) -> dict[str, Any]:
    moved = [{key: value for key, value in m.items() if key != "test"} for m in judge.flipped + judge.shifted]
    return {
        "name": judge.name,
        "models": judge.models,
        "fallback_models": judge.fallback_models,
        "sources": judge.sources,
        "outcomes": judge.outcomes,
        "cost": judge.cost,
        "setups": judge.setups,
        "gates": judge.gates,
        "calibrations": judge.calibrations,
        "compared": judge.compared,
        "new_models": judge.new_models,
        "moved": moved,
    }
