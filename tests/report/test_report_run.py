import json
import random
import subprocess
import sys

import pytest
from report_records import (
    asserted,
    busy_run,
    calibration,
    check,
    condition,
    every_report,
    gate,
    judgement,
    moved,
    note,
    setup,
)

from pytest_evalr_decision.report.summing_up import run_result
from pytest_evalr_decision.report.terminal import summary_lines


def judge_of(*records):
    [judge] = run_result(records, exit_status=0).judges
    return judge


def test_a_judgement_that_was_recorded_and_then_replayed_counts_as_recorded():
    records = judgement("a"), judgement("a", "recorded", cost=0.25), judgement("b"), judgement("b")
    judge = judge_of(*records)
    assert judge.sources == {"replayed": 1, "recorded": 1, "live": 0, "missing": 0, "failed": 0}
    [call] = run_result(records, exit_status=0).judgements[0].calls
    assert (call.source, call.cost) == ("recorded", 0.25)


def test_a_judgement_that_two_workers_paid_for_counts_once_and_costs_twice():
    judge = judge_of(judgement("a", "live", cost=0.25), judgement("a", "live", cost=0.5))
    assert (judge.sources["live"], judge.cost) == (1, 0.75)


def test_a_miss_is_not_hidden_by_a_replay_from_another_cassette():
    run = run_result([*asserted("a", 0.9), judgement("a", "missing", cause="No recording.")], exit_status=1)
    assert run.causes == [("missing", "No recording.", 1)]
    assert [entry.status for entry in run.judgements] == ["missing"]


def test_a_hand_off_is_two_answers_to_one_input():
    run = run_result([judgement("a", fallback=True, model="language-1"), judgement("a")], exit_status=0)
    [judge], [entry] = run.judges, run.judgements
    assert (judge.models, judge.fallback_models, judge.sources["replayed"]) == (["stand-in-1"], ["language-1"], 2)
    assert [call.model for call in entry.calls] == ["stand-in-1", "language-1"]


def test_labelled_rows_are_not_counted_among_the_outputs():
    judge = judge_of(check("a"), check("b", "unsure", by="case"), check("c", "wrong", by="label"))
    assert judge.outcomes == {"passed": 1, "wrong": 0, "unsure": 1}


def test_what_every_worker_logs_counts_once():
    shared = [setup(), calibration(), note("Once."), gate(condition("agreement", 1, 0.9), gate="minimum agreement")]
    run = run_result([record | {"test": test} for record in shared for test in ("a", "b")], exit_status=0)
    [judge] = run.judges
    assert [len(records) for records in (judge.setups, judge.calibrations, judge.gates, run.notes)] == [1, 1, 1, 1]


def test_a_judge_that_was_only_built_is_left_out():
    assert run_result([setup()], exit_status=0).judges == []


@pytest.mark.parametrize(
    ("probability", "bar", "close"),
    [
        (0.7, 0.7, True),
        (0.74, 0.7, True),
        (0.75, 0.7, False),
        (0.98, 0.97, True),
        (0.999, 0.97, False),
        (1, None, False),
    ],
)
def test_which_passes_are_close(probability, bar, close):
    assert bool(run_result([check("a", probability=probability, bar=bar)], exit_status=0).close_passes) is close


def test_the_largest_shift_comes_first_and_rounding_is_no_shift():
    judge = judge_of(moved("a", 0.1), moved("b", 0.3), moved("b", 0.0), moved("c", 0.0001))
    assert (judge.compared, [record["key"] for record in judge.shifted]) == (3, ["b", "a"])


def test_judgements_come_worst_first():
    entries = run_result(busy_run(), exit_status=1).judgements
    assert [(entry.key, entry.status) for entry in entries] == [
        ("rude", "wrong"),
        ("curt", "wrong"),
        ("new", "missing"),
        ("torn", "unsure"),
        ("row", "disagrees"),
        ("near", "close"),
        ("good", "passed"),
        ("other", "unchecked"),
    ]


def test_the_surest_disagreement_comes_first():
    records = [check(key, "wrong", sure, by="label") for key, sure in (("a", 0.8), ("b", 0.99))]
    assert [entry.key for entry in run_result(records, exit_status=0).judgements] == ["b", "a"]


def test_no_report_depends_on_the_order_of_the_records(tmp_path):
    records = busy_run()
    records += [judgement("near"), judgement("near", "recorded", cost=0.1), check("near", "unsure", test="another")]
    records += [setup(version="v2"), gate(condition("coverage", 0.9, 0.5)), moved("rude", 0.2), moved("curt", 0.2)]
    records += [judgement("good", version="v2"), judgement("good", sections=[["reply", 6, 10]])]
    expected = every_report(run_result(records, exit_status=1), tmp_path)
    for seed in range(3):
        shuffled = json.loads(json.dumps(random.Random(seed).sample(records, len(records))))
        assert every_report(run_result(shuffled, exit_status=1), tmp_path) == expected


def test_the_summary_imports_nothing_heavy():
    modules = ", ".join(f"pytest_evalr_decision.report.{name}" for name in ("summing_up", "terminal", "junit", "files"))
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {"jinja2", "numpy", "pydantic", "pydantic_ai", "pytest"}.isdisjoint(loaded)
    assert [name for name in loaded if name.endswith("_report")] == []


def test_the_summary_joins_no_judgements():
    records = [record | {"answers": "unreadable"} for record in (judgement("a"), judgement("a"))]
    result = run_result(records, exit_status=0)
    assert summary_lines(result, verbosity=2, width=80)
    with pytest.raises(TypeError):
        list(result.judgements)
