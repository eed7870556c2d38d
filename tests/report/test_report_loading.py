"""A JSON report read back as the run's result."""

import json
import random
from pathlib import Path

import pytest
from report_records import (
    HOSTILE,
    asserted,
    busy_run,
    every_report,
    hostile_run,
    judgement,
    moved,
    pytest_results,
    with_fields,
)
from report_schema import read_valid

from pytest_evalr_decision import BrokenFile
from pytest_evalr_decision.report.files import load_report, write_report
from pytest_evalr_decision.report.summing_up import run_result

FORMAT_1 = Path(__file__).parents[1] / "formats/1"


def repeats_and_fields():
    fields = with_fields(request="\N{PILE OF POO}", reply="## Steps")
    return [*2 * asserted("near", 0.72, **fields), moved("near", 0.1, test="a"), judgement("x", "failed", cause="No.")]


def holds(whole, part):
    """Whether JSON data has all of other data, though its objects may have more members."""
    if isinstance(part, dict):
        return all(name in whole and holds(whole[name], value) for name, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


@pytest.fixture
def report(tmp_path):
    write_report(tmp_path / "report.json", run_result(busy_run(), exit_status=1))
    return tmp_path / "report.json"


@pytest.mark.parametrize("records", [list, busy_run, hostile_run, repeats_and_fields])
def test_a_loaded_report_is_the_result_and_gives_the_same_reports(tmp_path, records):
    tests = pytest_results(HOSTILE, "test_a.py::test_gate", xfailed=["a"], message=HOSTILE)
    result = run_result(
        records(), exit_status=2, tests=tests, partial=HOSTILE, unused={"b": 1, "a": 2}, pruned={"c": 3}
    )
    written = every_report(result, tmp_path)
    read_valid(tmp_path / "report.json")
    loaded = load_report(tmp_path / "report.json")
    assert loaded == result
    assert every_report(loaded, tmp_path / "again") == written


def test_a_report_of_the_first_release_loads_whole(tmp_path):
    reports = every_report(load_report(FORMAT_1 / "report.json"), tmp_path)
    assert holds(read_valid(tmp_path / "report.json"), read_valid(FORMAT_1 / "report.json"))
    assert reports[".md"].startswith(b"## evalr: no change, and passed\n")
    pytest.LineMatcher([line for line, _ in reports[0]]).fnmatch_lines(["  test_* passed*"])


def test_members_of_a_later_release_are_ignored(report):
    expected = load_report(report)
    document = json.loads(report.read_text())
    first = document["judgements"][0]
    for holder in (document, document["judges"][0], document["notes"][0], first, first["calls"][0]):
        holder["added"] = 1
    report.write_text(json.dumps(document))
    assert load_report(report) == expected


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 2', "*report.json is a report of format 2, * Upgrade pytest-evalr-decision."),
        ('"format": 1', '"format": "1"', "*report.json is damaged: report.format must be *"),
        ('"judges"', '"jugdes"', "*report.json is damaged: report must contain *judges* Write it again with *"),
        ('"status":"wrong"', '"status":"odd"', "*is damaged: report.judgements?0?.status must be one of *"),
        ('"sections":[]', '"sections":[["a","b",1]]', "*is damaged: report.judgements?0?.sections?0??1? must be *"),
        ('"shift":0.6', '"shift":NaN', "*is damaged: report.judges?0?.moved?0?.shift must be number*"),
        ("  ]\n}", "", "*report.json is damaged, or is not a JSON report (*line *). Name a file that *"),
    ],
)
def test_a_damaged_or_newer_report_is_refused(report, old, new, message):
    report.write_text(report.read_text().replace(old, new))
    with pytest.raises(BrokenFile) as error:
        load_report(report)
    pytest.LineMatcher([str(error.value)]).fnmatch_lines([message])


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("thresholds/labels.quality-decision.json", "*decision.json is not a report of pytest-evalr-decision. Name *"),
        ("labels.csv", "*labels.csv is damaged, or is not a JSON report *"),
        ("absent.json", "The report *absent.json cannot be read: No such file or directory. Check the path."),
        ("cassettes", "The report *cassettes cannot be read: *"),
    ],
)
def test_another_file_is_refused(name, message):
    with pytest.raises(BrokenFile) as error:
        load_report(FORMAT_1 / name)
    pytest.LineMatcher([str(error.value)]).fnmatch_lines([message])


@pytest.mark.parametrize("data", [b"", b"[]", b"null", b"[" * 100_000, random.Random(0).randbytes(200)], ids=len)
def test_other_data_is_refused(report, data):
    report.write_bytes(data)
    with pytest.raises(BrokenFile, match=r"is not a (JSON )?report"):
        load_report(report)
