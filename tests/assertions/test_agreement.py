import asyncio
from typing import Literal

import pytest
from pydantic import BaseModel, Field
from pydantic_ai import ModelHTTPError
from support.project import labelled_rows
from support.scripted import Scripted
from support.standin import from_marks

from pytest_evalr_decision import Dataset, DecisionEvaluator, Example, InvalidUse, assert_agreement, measure


class Pair(BaseModel):
    good: bool = True
    other: bool = True
    unasked: bool | None = None


def dataset(*groups, verdict_type=Pair):
    """Each group is a count, the judged text and the labels."""
    rows = [(text, labels) for count, text, labels in groups for _ in range(count)]
    examples = [
        Example(id=f"row-{n}", input=f"{n} {text}", verdict=verdict_type.model_construct(**labels))
        for n, (text, labels) in enumerate(rows)
    ]
    return Dataset("rows", examples, verdict_type=verdict_type)


YES, NO = {"good": True}, {"good": False}
SOUND = [(30, "good=0.99", YES), (30, "good=0.01", NO)]
judge = DecisionEvaluator(Pair, model=Scripted())


def test_a_sound_judge_passes_and_only_labelled_asked_fields_count():
    measured = assert_agreement(judge, dataset(*SOUND, (5, "good=0.99", YES | {"unasked": True})))
    assert (list(measured.fields), measured.agreement.score, measured.agreement.n) == (["good"], 1, 65)


def test_always_yes_fails_on_labels_that_are_mostly_yes():
    with pytest.raises(AssertionError, match="no better than always giving the commonest label, True"):
        assert_agreement(judge, dataset((95, "good=0.99", YES), (5, "good=0.99", NO)))


def test_an_input_counts_once_and_its_rows_are_joined_by_majority():
    def copies(rows, *said):
        twins = [Example(id=f"{e.id}-{n}", input=e.input, verdict=say(e)) for e in rows for n, say in enumerate(said)]
        return Dataset("rows", twins, verdict_type=Pair)

    def agree(example):
        return example.verdict

    def differ(example):
        return Pair(good=not example.verdict.good)

    with pytest.raises(AssertionError, match=r"(?s)on 4 rows.*leaves out 36 rows.*too few sure rows \(4\)"):
        assert_agreement(judge, copies(dataset((2, "good=0.99", YES), (2, "good=0.01", NO)), *[agree] * 10))
    measured = assert_agreement(judge, copies(dataset(*SOUND), differ, agree, agree))
    assert (measured.agreement.n, measured.agreement.score) == (60, 1)


def test_a_cap_that_is_not_shown_says_how_many_labels_would_show_it():
    with pytest.raises(AssertionError, match=r"lets through 1 of 10 .* Label about 3 more of that kind"):
        assert_agreement(judge, dataset((30, "good=0.99", YES), (9, "good=0.01", NO), (1, "good=0.99", NO)))
    assert_agreement(judge, dataset((30, "good=0.99", YES), (12, "good=0.01", NO), (1, "good=0.99", NO)))


def test_two_sure_rows_of_62_fail():
    rows = dataset((1, "good=0.99", YES), (1, "good=0.01", NO), (60, "good=0.6", YES))
    with pytest.raises(AssertionError, match=r"coverage 0.03 is below the required 0.50"):
        assert_agreement(judge, rows)
    with pytest.raises(AssertionError, match=r"too few sure rows \(2\) .* 0.99: even a faultless judge needs 230"):
        assert_agreement(judge, rows, at_least=0.99, min_coverage=0.03, max_missed=None)


def test_rare_bad_outputs_that_pass_fail_a_gate_whose_agreement_is_high():
    rows = dataset((130, "good=0.99", YES), (8, "good=0.99", NO), (7, "good=0.01", NO))
    with pytest.raises(AssertionError, match=r"rows.\ngood: lets through 8 of 15 outputs labelled no. That is over"):
        assert_agreement(judge, rows)
    assert assert_agreement(judge, rows, max_missed=None).fields["good"].missed == {False: (8, 15), True: (0, 130)}


def test_too_few_of_one_label_say_how_many_more():
    with pytest.raises(AssertionError, match=r"too few rows labelled no \(3\) .* Label 4 more of that kind"):
        assert_agreement(judge, dataset((40, "good=0.99", YES), (3, "good=0.01", NO)))


def test_no_sure_row_fails_even_with_no_floor():
    with pytest.raises(AssertionError, match="unsure of all 9 rows"):
        assert_agreement(judge, dataset((9, "good=0.6", YES)), at_least=0, min_coverage=0)


def test_a_row_on_the_bar_is_sure():
    assert assert_agreement(judge, dataset((11, "good=0.7", YES), (11, "good=0.3", NO))).agreement.coverage == 1


def test_one_row_lost_to_an_outage_fails():
    def flaky(state, name, question):
        if state.startswith("7 "):
            raise ModelHTTPError(400, "scripted-1")
        return from_marks(state, name, question)

    with pytest.raises(AssertionError, match=r"1 of 60 rows not judged:\n.*row-7"):
        assert_agreement(DecisionEvaluator(Pair, model=Scripted(flaky)), dataset(*SOUND))
    measured = asyncio.run(measure(DecisionEvaluator(Pair, model=Scripted(flaky)), dataset(*SOUND)))
    assert (list(measured.errors), len(measured.verdicts), measured.fields["good"].missing) == (["row-7"], 59, 1)
    assert measured.stats[0].n == 59


def test_a_measurement_has_latency_and_cost(online):
    rows = dataset((4, "good=0.99", YES))
    measured = asyncio.run(measure(DecisionEvaluator(Pair), rows))
    (stats,) = measured.stats
    latencies = sorted(verdict.latency for verdict in measured.verdicts.values())
    assert (stats.p50_latency, stats.p95_latency) == (latencies[1], latencies[3])
    assert (stats.mean_latency, stats.total_cost) == pytest.approx((sum(latencies) / 4, 4 * 300 * 0.042e-6))
    assert (stats.mean_cost, measured.dataset_version) == (stats.total_cost / 4, rows.version)


def test_one_bad_field_among_good_ones_fails():
    both = [(25, "good=0.99 other=0.99", YES | {"other": True}), (25, "good=0.01 other=0.01", NO | {"other": False})]
    rows = dataset(*both, (10, "good=0.99 other=0.98", YES | {"other": False}))
    with pytest.raises(AssertionError, match=r"other: agreement 0.83 is below the required 0.90") as failure:
        assert_agreement(judge, rows)
    for part in ("95% interval", "kappa 0.676", "true negative rate", "Brier", "False -> True: 10", "row-50: labelled"):
        assert part in str(failure.value)
    assert "good:" not in str(failure.value)
    assert_agreement(judge, rows, at_least={"other": 50 / 60}, max_missed=0.5)
    with pytest.raises(AssertionError, match=r"kappa 0.68 is below"):
        assert_agreement(judge, rows, at_least=0.8, min_kappa=0.7)


def test_ratings_get_no_partial_credit_and_floats_are_scored_by_distance():
    class Rated(BaseModel):
        stars: int = Field(ge=1, le=5)
        risk: float = Field(ge=0, le=10)
        tags: list[Literal["a", "b"]]

    groups = [(10, f"stars=3:0.9 risk=0.{n} tags.b=0", {"stars": n, "risk": n + 0.5, "tags": ["a"]}) for n in (2, 3, 4)]
    found = asyncio.run(
        measure(DecisionEvaluator(Rated, model=Scripted()), dataset(*groups, verdict_type=Rated))
    ).fields
    assert (found["stars"].agreement, found["stars"].within_one) == (pytest.approx(1 / 3), 1)
    assert (found["risk"].agreement, found["tags"].agreement) == (pytest.approx(0.95), 1)


def test_gates_that_cannot_measure_are_errors():
    with pytest.raises(InvalidUse, match="has no labels"):
        assert_agreement(judge)
    with pytest.raises(InvalidUse, match="nothing can be gated"):
        assert_agreement(judge, dataset((3, "text", {})))
    with pytest.raises(InvalidUse, match="at_least names `other`"):
        assert_agreement(judge, dataset(*SOUND), at_least={"other": 0.5})
    with pytest.raises(InvalidUse, match="snapshot"):
        assert_agreement(judge, dataset(*SOUND), baseline="yes")


def test_rows_picked_for_being_unsure_are_not_measured():
    picked = Example(id="picked", input="good=0.99", verdict=Pair(good=False), metadata={"picked": "unsure"})
    assert assert_agreement(judge, Dataset("rows", [*dataset(*SOUND), picked], verdict_type=Pair)).agreement.n == 60


GATE = """
@pytest.fixture(scope="session")
def judge(decision_judge):
    return decision_judge(Quality, inputs=Turn, labels="labels.csv")

def test_uses_it(judge):
    assert_verdict(judge(Turn(request="Hi", reply="Hello")), polite=True)

def test_unrelated():
    assert True is not False
"""


@pytest.mark.parametrize("workers", [[], ["-n", "2"]], ids=["serial", "xdist"])
def test_the_run_wide_minimum(project, workers):
    project.module(GATE)
    project.labels(labelled_rows(80))
    assert project.record().ret == 0
    assert project.run("--evalr-min-agreement=0.8", *workers).ret == 0
    failed = project.run("--evalr-min-agreement=0.999", *workers)
    failed.assert_outcomes(passed=2)
    assert failed.ret == 1
    assert failed.text.count("fails the agreement gate") == 1


def test_the_run_wide_minimum_from_the_ini_file(project):
    project.module(GATE)
    project.labels(labelled_rows(80))
    project.record()
    project.ini("evalr_min_agreement = 0.999")
    assert project.run().ret == 1
    assert project.run("--evalr-min-agreement=0.8").ret == 0
    assert project.run("--collect-only").ret == 0
    nothing = project.run("--evalr-min-agreement=0.8", "-k", "unrelated")
    assert nothing.ret == 1
    nothing.stdout.fnmatch_lines(["*Nothing to gate*"])
    project.labels(labelled_rows(81))
    unrecorded = project.run("--evalr-min-agreement=0.8")
    assert unrecorded.ret == 1
    unrecorded.stdout.fnmatch_lines(["*1 of 81 rows not judged*"])


def test_labels_given_to_the_assertion_are_recorded_beside_them(project):
    project.module("""
        def test_gate(decision_judge):
            assert_agreement(decision_judge(Quality, inputs=Turn), "data/more.csv", at_least=0.8)
    """)
    (project.path / "data").mkdir()
    project.labels(labelled_rows(40), "data/more.csv")
    project.record().assert_outcomes(passed=1)
    assert "data/cassettes/more.quality-decision.yaml" in project.files()
    project.run().assert_outcomes(passed=1)


def test_a_baseline_catches_rows_that_became_wrong_or_unsure(project):
    project.module("""
        def test_gate(decision_judge, snapshot):
            assert_agreement(decision_judge(Quality, inputs=Turn, labels="labels.csv"), at_least=0.6, baseline=snapshot)
    """)
    rows = [{"id": f"r{n}", "request": "Hi", "reply": f"{n} polite={n % 2}", "polite": n % 2} for n in range(100)]
    project.labels(rows)
    project.record().stdout.fnmatch_lines(["*no baseline*"])
    project.run("--snapshot-update").assert_outcomes(passed=1)

    def after(broken, p):
        project.labels([row | {"reply": f"{row['id']} polite={p}"} if row["id"] in broken else row for row in rows])
        return project.record()

    one = after({"r1"}, 0.01)
    one.assert_outcomes(passed=1)
    one.stdout.fnmatch_lines(["*r1 (labels.csv:3)*"])
    many = after({f"r{n}" for n in range(1, 17, 2)}, 0.6)
    many.assert_outcomes(failed=1)
    many.stdout.fnmatch_lines(["*Worse than the baseline in polite: 8 of 100 rows broke*"])
    project.run("--snapshot-update").assert_outcomes(failed=1)

    project.labels(rows[:60] + [row | {"id": f"new-{row['id']}"} for row in rows[60:]])
    project.run().stdout.fnmatch_lines(["*Gone since the baseline: 40 rows*"])
    project.labels([row | {"id": f"new-{row['id']}"} for row in rows])
    project.run().stdout.fnmatch_lines(["*shares no row*"])
