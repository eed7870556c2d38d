import pytest
from pydantic import BaseModel
from support.scripted import Scripted

from pytest_evalr_decision import DecisionEvaluator, InvalidUse, assert_pass_rate


class Quality(BaseModel):
    polite: bool


judge = DecisionEvaluator(Quality, model=Scripted())
POLITE = {"polite": True}


def test_unsure_is_not_a_pass():
    outputs = {"good": "polite=0.9", "fine": "polite=0.8", "vague": "polite=0.6", "rude": "polite=0.1"}
    found = assert_pass_rate(judge, outputs, POLITE, at_least=0.5)
    assert (found.rate, list(found.outcomes.values())) == (0.5, ["passed", "passed", "unsure", "wrong"])
    with pytest.raises(
        AssertionError, match=r"Pass rate 0.50 is below the required 0.51: 2 of 4(.|\n)*rude(.|\n)*vague"
    ):
        assert_pass_rate(judge, outputs, POLITE, at_least=0.51)


def test_what_is_expected_may_differ_by_case():
    assert assert_pass_rate(judge, ["polite=1", "polite=0"], [POLITE, Quality(polite=False)], at_least=1).rate == 1
    by_id = {"polite": {"polite": False}, 7: POLITE}
    assert assert_pass_rate(judge, {7: "polite=1", "polite": "polite=0"}, by_id, at_least=1).rate == 1


def test_an_error_is_never_averaged_away():
    with pytest.raises(AssertionError, match=r"1 of 100 cases not judged:\n.*empty"):
        assert_pass_rate(judge, [*map(str, range(99)), ""], POLITE, at_least=0.5)


@pytest.mark.parametrize(
    ("outputs", "expected", "floor", "cause"),
    [
        ([], POLITE, 0.5, "no outputs"),
        (["a"], POLITE, None, "at_least= or baseline="),
        (["a"], POLITE, 90, "from 0 to 1"),
        (["a"], {}, 0.5, "names no field"),
        (["a"], {"polit": True}, 0.5, "no field `polit`"),
        ("text", POLITE, 0.5, "not str"),
        (["a", "b"], [POLITE], 0.5, "2 outputs, but 1 expectation"),
        ({"a": "a", "b": "b"}, {"a": POLITE}, 0.5, "not both: b"),
        ({1: "a", "1": "b"}, POLITE, 0.5, "distinct"),
    ],
)
def test_misuse(outputs, expected, floor, cause):
    with pytest.raises(InvalidUse, match=cause):
        assert_pass_rate(judge, outputs, expected, at_least=floor)


def test_with_a_baseline(project):
    project.module("""
        def test_rate(decision_judge, snapshot):
            broken = int(os.environ.get("BROKEN", 0))
            outputs = {f"case-{n}": f"reply {n} polite={0.02 if n < broken else 0.98}" for n in range(200)}
            assert_pass_rate(decision_judge(Quality), outputs, {"polite": True}, at_least=0.9, baseline=snapshot)
    """)
    project.jev.latency = 0.05
    project.record("--snapshot-update").assert_outcomes(passed=1)
    assert project.jev.most_at_once > 1
    stored = project.read("__snapshots__/test_app.ambr")

    missed = project.run("--snapshot-update", env={"BROKEN": "1"})
    assert missed.ret == 1
    missed.stdout.fnmatch_lines(["*1 of 200 cases not judged*"])
    project.record(env={"BROKEN": "1"}).assert_outcomes(passed=1)
    worse = project.record(env={"BROKEN": "12"})
    worse.assert_outcomes(failed=1)
    worse.stdout.fnmatch_lines([f"*broken (12): {', '.join(sorted(f'case-{n}' for n in range(12)))}*"])
    project.record("--snapshot-update", env={"BROKEN": "30"}).assert_outcomes(failed=1)
    assert project.read("__snapshots__/test_app.ambr") == stored

    project.run("--snapshot-update", env={"BROKEN": "12"}).assert_outcomes(passed=1)
    project.run(env={"BROKEN": "12"}).assert_outcomes(passed=1)
