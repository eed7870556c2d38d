import math

import pytest
from report_records import HOSTILE, baseline, busy_run, condition, field_result, gate, hostile_run, judgement
from report_schema import read_valid

from pytest_evalr_decision.report.files import REPORT_SUFFIXES, write_report
from pytest_evalr_decision.report.junit import gate_properties
from pytest_evalr_decision.report.summing_up import run_result


def document(folder, records, **run):
    write_report(folder / "report.json", run_result(records, exit_status=1, **run))
    return read_valid(folder / "report.json")


def test_json_holds_everything_and_follows_its_schema(tmp_path):
    records = busy_run()
    report = document(tmp_path, records, unused={"a.yaml": 2})
    assert (report["format"], report["passed"], report["cost"], report["unused"]) == (1, False, 0.0012, {"a.yaml": 2})
    assert report["judges"][0]["gates"] == [record for record in records if record["kind"] == "gate"]
    assert {entry["key"] for entry in report["judgements"]} == {r["key"] for r in records if "key" in r}


def test_json_keeps_text_exactly(tmp_path):
    assert document(tmp_path, hostile_run())["judgements"][0]["text"] == HOSTILE


def test_json_has_no_number_that_json_lacks(tmp_path):
    answer = {"name": "score", "value": math.nan, "confidence": None, "bar": None, "probabilities": []}
    [entry] = document(tmp_path, [judgement("a", answers=[answer])])["judgements"]
    assert entry["calls"][0]["answers"][0]["value"] is None


@pytest.mark.parametrize("suffix", REPORT_SUFFIXES)
def test_an_empty_partial_run_is_written_into_a_new_folder(tmp_path, suffix):
    path = tmp_path / "new" / f"report{suffix.upper()}"
    write_report(path, run_result([], exit_status=2, partial="stopped by Ctrl-C"))
    assert "partial" in path.read_text(encoding="utf-8").lower()
    assert "stopped by Ctrl-C" in path.read_text(encoding="utf-8")


@pytest.mark.parametrize("suffix", REPORT_SUFFIXES)
@pytest.mark.parametrize(
    "rows",
    [[], [[True, True, 0.55, 0.55]], [[True, True, 1.0, 1.0]], [[True, False, None, None]]],
    ids=["no rows", "no sure row", "one row", "no confidence"],
)
def test_a_field_with_little_to_plot_is_still_reported(tmp_path, suffix, rows):
    result = field_result(rows, "sparse")
    records = [gate(condition("agreement", result["metrics"]["agreement"], 0.9, "sparse"), fields=[result])]
    write_report(tmp_path / f"report{suffix}", run_result(records, exit_status=1))
    assert "sparse" in (tmp_path / f"report{suffix}").read_text(encoding="utf-8")


def test_an_unknown_extension_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"\.html, \.md, \.json"):
        write_report(tmp_path / "report.pdf", run_result([], exit_status=0))


def test_junit_properties():
    conditions = (
        condition("agreement", 2 / 3, 0.9),
        condition("commonest label", 2 / 3, 0.6),
        condition("kappa", None, 0.5),
    )
    assert gate_properties(gate(*conditions, baseline=baseline(["a", "b"]))) == [
        ("evalr.quality.gate", "agreement"),
        ("evalr.quality.result", "failed"),
        ("evalr.quality.rows", 60),
        ("evalr.quality.polite.agreement", 0.666667),
        ("evalr.quality.polite.agreement_required", 0.9),
        ("evalr.quality.polite.commonest_label", 0.6),
        ("evalr.quality.polite.kappa_required", 0.5),
        ("evalr.quality.baseline_broken", 2),
        ("evalr.quality.baseline_fixed", 1),
        ("evalr.quality.baseline_p_value", 0.5),
    ]
