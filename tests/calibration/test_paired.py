import random
from itertools import product
from statistics import fmean

import pytest
from scipy import stats

from pytest_evalr_decision.stats import rates
from pytest_evalr_decision.stats.paired import compare
from pytest_evalr_decision.stats.scores import Case, expit, logit, score


def run(cases=200, tag=None, samples=1, **wrong):
    """A run in which each field is wrong in the given cases."""
    return {
        f"{case:03}": Case({f: [case not in where] * samples for f, where in wrong.items()}, [tag(case)] if tag else [])
        for case in range(cases)
    }


def scored(probabilities, passes_from=0.7):
    return {str(n): Case({"a": [score(p, passes_from, passed=p >= passes_from)]}) for n, p in enumerate(probabilities)}


def changed(found):
    return [(group.name, group.change) for group in found.groups[1:] if group.change != "no change"]


@pytest.mark.parametrize(("lost", "gained"), [(1, 0), (5, 0), (4, 0), (3, 3), (9, 3), (12, 4), (0, 6), (260, 220)])
def test_passes_alone_get_the_sign_test(lost, gained):
    found = compare(run(600, a=range(gained)), run(600, a=range(gained, gained + lost)))
    expected = stats.binomtest(lost, lost + gained, alternative="greater").pvalue
    assert found.p_value == pytest.approx(expected, abs=1e-9 if lost + gained <= 12 else 0.008)
    assert found.change == ("worse" if expected <= 0.05 else "no change")
    assert (len(found.broken), len(found.fixed)) == (lost, gained)


def test_copies_of_an_output_are_no_more_evidence_than_one():
    once, five_times = (compare(run(a=(), samples=k), run(a=range(4), samples=k)) for k in (1, 5))
    assert five_times == once
    assert rates.estimate([[n < 17] * 5 for n in range(20)]) == rates.estimate([[n < 17] for n in range(20)])


@pytest.mark.parametrize("other_before", [(), range(12), range(100)])
@pytest.mark.parametrize("other_after", [(), range(12)])
def test_no_other_field_hides_twelve_broken_cases(other_before, other_after):
    found = compare(run(a=(), b=other_before), run(a=range(12), b=other_after))
    assert found.change == "worse"
    assert ("a", "worse") in changed(found)
    assert found.broken == [f"{case:03}" for case in range(12)]


def test_damage_spread_over_the_fields_adds_up():
    found = compare(run(a=(), b=(), c=(), d=()), run(a=range(3), b=range(3, 6), c=range(6, 9), d=()))
    assert (found.change, changed(found)) == ("worse", [])


@pytest.mark.parametrize("cases", [120, 1000])
def test_ten_cases_of_one_tag_fail_while_five_others_improve(cases):
    before, after = {"a": range(10, 60, 10)}, {"a": range(10)}
    assert compare(run(cases, **before), run(cases, **after)).change == "no change"
    found = compare(*(run(cases, lambda case: f"t{case // 10}", **wrong) for wrong in (before, after)))
    assert (found.change, changed(found)) == ("worse", [("t0", "worse")])
    assert found.groups[2][:5] == ("tag", "t0", 10, 1, 0)


def test_a_quarter_of_the_cases_counts_however_few_they_are_but_not_a_quarter_of_a_tag():
    assert compare(run(4, a=()), run(4, a=[0])).change == "worse"
    assert compare(run(4, a=[0]), run(4, a=())).change == "better"
    assert compare(run(5, a=()), run(5, a=[0])).change == "no change"
    assert compare(run(20, str, a=()), run(20, str, a=[0])).change == "no change"
    assert compare(run(9, a=range(8)), run(9, a=range(9))).change == "worse"


def test_a_gain_in_one_tag_is_no_improvement_while_the_whole_falls():
    before, after = (run(200, lambda case: f"t{case // 10}", a=wrong) for wrong in (range(10), range(10, 130, 10)))
    found = compare(before, after)
    assert (found.change, changed(found)) == ("no change", [("t0", "better")])


def test_only_cases_and_fields_on_both_sides_are_compared():
    good, bad = [True], [False]
    before = {"gone": Case({"a": good}), "same": Case({"a": good, "b": good}), "other": Case({"a": good})}
    after = {"new": Case({"a": bad}), "same": Case({"a": good, "c": bad}), "other": Case({"c": bad})}
    found = compare(before, after)
    assert (found.change, found.shared, found.added, found.removed) == (
        "no change",
        1,
        ["new", "other"],
        ["gone", "other"],
    )
    assert compare(before, {}).groups == []


@pytest.mark.parametrize(
    ("good", "bad", "passes_from"), [(0.9, 0.1, 0.7), (0.9995, 0.99, 0.998), (0.2, 0.01, 0.05), (0.53, 0.47, 0.5)]
)
def test_a_drop_is_caught_wherever_the_thresholds_are(good, bad, passes_from):
    before, after = (scored([bad] * broken + [good] * (100 - broken), passes_from) for broken in (0, 8))
    assert compare(before, after).change == "worse"
    assert compare(after, before).change == "better"


def test_a_change_of_style_is_no_drop_and_hides_none():
    odds = [random.Random(n).gauss(2, 1.5) for n in range(300)]
    before, restyled = (scored(expit(each + shift) for each in odds) for shift in (0, -0.3))
    found = compare(before, restyled)
    assert len(found.broken) > 10
    assert found.change == "no change"
    assert compare(before, scored(expit(each - 0.3 - 6 * (n < 15)) for n, each in enumerate(odds))).change == "worse"
    assert compare(before, scored(expit(each - 1.2) for each in odds)).change == "worse"


@pytest.mark.parametrize("sure", [0.9, 0.99, 1.0])
def test_some_cases_that_become_unsure_are_not_taken_for_style(sure):
    assert logit(0.75) - logit(0.65) < 0.75
    before, after = (scored([p] * 30 + [sure] * 170) for p in (0.75, 0.65))
    assert compare(before, after).change == "worse"


@pytest.mark.parametrize("seed", range(3))
def test_false_alarms_are_at_most_five_percent_over_every_way_that_chance_could_fall(seed):
    chance = random.Random(seed)
    pairs = [
        [Case({field: [chance.random(), chance.random()] for field in "ab"}, [str(case % 2)]) for _ in range(2)]
        for case in range(7)
    ]
    steady = {f"steady {n}": Case({"a": [True] * 2, "b": [True] * 2}) for n in range(22)}
    changes = [
        compare(*(steady | {str(n): pairs[n][swap ^ side] for n, swap in enumerate(swaps)} for side in (0, 1))).change
        for swaps in product((0, 1), repeat=len(pairs))
    ]
    assert 0 < changes.count("worse") / len(changes) <= 0.05
    assert changes.count("better") / len(changes) <= 0.01


def test_the_interval_is_wilsons_and_narrows_only_as_far_as_samples_differ():
    wilson = stats.binomtest(12, 20).proportion_ci(method="wilson")
    assert rates.estimate([[n < 12] for n in range(20)]).interval == pytest.approx(tuple(wilson))
    low, high = rates.estimate([[True] * 3 + [False] * 2] * 20).interval
    assert wilson.low < low < 0.6 < high < wilson.high


def test_the_corrected_interval_covers_the_truth():
    chance, covered = random.Random(0), []
    for _ in range(400):
        good, bad = ([chance.random() < seems for _ in range(100)] for seems in (0.8, 0.15))
        # A tenth of the outputs are known to be bad, and nine in ten of the others are good.
        outputs = [chance.choices([None, True, False], [0.1, 0.9 * 0.735, 0.9 * 0.265]) for _ in range(200)]
        low, high = rates.corrected(outputs, good, bad).interval
        covered.append(low <= 0.81 <= high)
    assert 0.93 <= fmean(covered) < 0.99
    assert rates.corrected([[True]], [True], []) is None
    assert rates.corrected([[True]], [True, False], [True, False]) is None


@pytest.mark.parametrize(("was", "now"), [(0.95, 0.66), (0.75, 0.65)])
def test_a_few_fixes_do_not_hide_many_cases_that_only_just_fail(was, now):
    before = {str(n): Case({"ok": [was if n < 28 else 0.05 if n < 32 else 0.95]}) for n in range(120)}
    after = {str(n): Case({"ok": [now if n < 28 else 0.95]}) for n in range(120)}
    assert compare(before, after).change == "worse"
