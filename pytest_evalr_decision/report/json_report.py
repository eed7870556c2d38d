"""The JSON report, written and read. `report.schema.json` describes it."""

import json
from collections.abc import Iterable
from importlib.resources import files
from typing import Any

from ..common.errors import BrokenFile
from ..common.text import excerpt, printable
from .checks import close_passes
from .result import Call, Cause, FailedTest, Judgement, JudgeResult, Note, PytestResults, RunResult, Section

FORMAT = 1

_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode


def render(result: RunResult) -> str:
    """The whole result, with one judge or judgement on a line."""
    tests = result.tests
    document = {
        "format": FORMAT,
        "passed": result.exit_status == 0,
        "exit_status": result.exit_status,
        "partial": result.partial,
        "tests": tests and tests._asdict() | {"failed": [test._asdict() for test in tests.failed]},
        "cost": result.cost,
        "causes": [{"source": source, "cause": cause, "count": count} for source, cause, count in result.causes],
        "notes": [note._asdict() for note in result.notes],
        "unused": result.unused,
        "pruned": result.pruned,
        "comparison": result.comparison,
        "judges": [judge._asdict() for judge in result.judges],
        "judgements": [
            judgement._asdict() | {"calls": [call._asdict() for call in judgement.calls]}
            for judgement in result.judgements
        ],
    }
    members = []
    for name, value in document.items():
        items = value if isinstance(value, list) else []
        text = "[\n    " + ",\n    ".join(map(strict_json, items)) + "\n  ]" if items else strict_json(value)
        members.append(f'  "{name}": {text}')
    return "{\n" + ",\n".join(members) + "\n}\n"


def strict_json(value: object) -> str:
    """ASCII JSON that any parser reads: a number that JSON lacks, which an input may hold, becomes null."""
    try:
        return _encode(value)
    except ValueError:
        return _encode(_loads(json.dumps(value)))


def parse(data: bytes, name: str) -> RunResult:
    """The result in a JSON report. Members that a later release has added are left out.

    Raises:
        BrokenFile: The data is damaged, of a newer format, or no report. The message calls it `name`.
    """
    document = _checked(data, name)
    judgements = [_judgement(judgement) for judgement in document["judgements"]]
    return RunResult(
        **_members(document, ("exit_status", "partial", "cost", "unused", "pruned", "comparison")),
        causes=[Cause(cause["source"], cause["cause"], cause["count"]) for cause in document["causes"]],
        notes=[Note(**_members(note, Note._fields)) for note in document["notes"]],
        judges=[JudgeResult(**_members(judge, JudgeResult._fields)) for judge in document["judges"]],
        judgements=judgements,
        close_passes=close_passes(check for judgement in judgements for check in judgement.checks),
        tests=_tests(document["tests"]) if document.get("tests") else None,
    )


def _tests(tests: dict[str, Any]) -> PytestResults:
    failed = [FailedTest(**_members(test, FailedTest._fields)) for test in tests["failed"]]
    return PytestResults(tests["counts"], failed, tests["xfailed"])


def _judgement(judgement: dict[str, Any]) -> Judgement:
    return Judgement(**_members(judgement, Judgement._fields))._replace(
        sections=[Section(*section) for section in judgement.get("sections", ())],
        turns=[Section(*turn) for turn in judgement.get("turns", ())],
        rows=judgement.get("rows", []),
        calls=[Call(**_members(call, Call._fields)) for call in judgement["calls"]],
    )


def _members(data: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """`None` stands for a member that was added to the format after the report was written."""
    return {name: data.get(name) for name in names}


def _checked(data: bytes, name: str) -> dict[str, Any]:
    import fastjsonschema

    def broken(fault: str, cure: str = f"Write it again with `pytest --evalr-report={name}`.") -> BrokenFile:
        return BrokenFile(printable(f"{name} {fault}. {cure}"))

    other_file = "Name a file that `pytest --evalr-report=report.json` wrote."
    try:
        document = _loads(data)
    except (ValueError, RecursionError) as error:
        raise broken(f"is damaged, or is not a JSON report ({excerpt(str(error), 100)})", other_file) from None
    if not (isinstance(document, dict) and document.keys() >= {"format", "exit_status"}):
        raise broken("is not a report of pytest-evalr-decision", other_file)
    if isinstance(document["format"], int) and document["format"] > FORMAT:
        fault = f"is a report of format {document['format']}, and this release reads format {FORMAT}"
        raise broken(fault, "Upgrade pytest-evalr-decision.")
    # fastjsonschema knows `prefixItems` by its older name.
    schema = (files(__package__) / "report.schema.json").read_text("utf-8").replace('"prefixItems"', '"items"')
    try:
        fastjsonschema.validate(json.loads(schema), document)
    except fastjsonschema.JsonSchemaValueException as error:
        raise broken(f"is damaged: {excerpt(error.message.replace('data', 'report', 1), 200)}") from None
    for case in (case for judge in document["judges"] for gate in judge["gates"] for case in gate.get("cases", ())):
        if len({frozenset(sample["scores"]) for sample in case["samples"]}) > 1:
            raise broken(f"is damaged: the samples of case {excerpt(case['case'])} have different fields")
    return document


def _loads(text: str | bytes) -> Any:
    return json.loads(text, parse_constant=lambda _: None)
