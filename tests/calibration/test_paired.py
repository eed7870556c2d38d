from itertools import product

import numpy as np
import pytest
from scipy import stats

from pytest_evalr_decision.stats.paired import compare


def run(rows=200, **wrong):
    """A run in which each field is wrong on the given rows."""
    return {f"{row:03}": {field: row not in where for field, where in wrong.items()} for row in range(rows)}


@pytest.mark.parametrize(("lost", "gained"), [(1, 0), (5, 0), (4, 0), (3, 3), (12, 4), (0, 9), (2600, 2400)])
def test_one_field_gets_the_exact_sign_test(lost, gained):
    rows = lost + gained + 1
    found = compare(run(rows, a=range(gained)), run(rows, a=range(gained, gained + lost)))
    expected = stats.binomtest(lost, lost + gained, alternative="greater").pvalue
    assert found.p_value == pytest.approx(expected)
    assert found.regressed == (expected <= 0.05)
    assert (len(found.broken), len(found.fixed)) == (lost, gained)


def test_one_flip_passes_and_is_listed():
    found = compare(run(a=()), run(a=[7]))
    assert (found.regressed, found.broken, found.regressed_fields) == (False, ["007"], [])


def test_an_unchanged_run_passes():
    assert compare(run(a=[1]), run(a=[1])) == (200, [], [], [], [], 1.0, False, [])


@pytest.mark.parametrize("other_before", [(), range(12), range(100)])
@pytest.mark.parametrize("other_after", [(), range(12)])
def test_no_other_field_hides_twelve_broken_rows(other_before, other_after):
    found = compare(run(a=(), b=other_before), run(a=range(12), b=other_after))
    assert found.regressed
    assert "a" in found.regressed_fields
    assert found.broken == [f"{row:03}" for row in range(12)]
    assert not set(found.broken) & set(found.fixed)


def test_damage_spread_over_the_fields_adds_up():
    found = compare(run(a=(), b=(), c=(), d=()), run(a=range(3), b=range(3, 6), c=range(6, 9), d=()))
    assert (found.regressed, found.regressed_fields) == (True, ["a", "b", "c"])


def test_a_tiny_baseline_fails_when_all_that_was_right_broke():
    found = compare(run(3, a=[0]), run(3, a=range(3)))
    assert (found.regressed, found.regressed_fields) == (True, ["a"])
    assert not compare(run(3, a=()), run(3, a=[0, 1])).regressed
    assert not compare(run(3, a=range(3)), run(3, a=range(3))).regressed


def test_only_rows_and_fields_on_both_sides_are_compared():
    before = {"gone": {"a": True}, "same": {"a": True, "b": True}, "other": {"a": True}}
    after = {"new": {"a": False}, "same": {"a": True, "c": False}, "other": {"c": False}}
    assert compare(before, after) == (1, [], [], ["new", "other"], ["gone", "other"], 1.0, False, [])
    assert compare(before, {}).shared == 0


@pytest.mark.parametrize("seed", range(3))
def test_false_alarms_are_at_most_five_percent_over_every_way_that_chance_could_fall(seed):
    rng = np.random.default_rng(seed)
    pairs = [
        [dict(zip("abc", side, strict=True)) for side in (right.tolist(), (right ^ (rng.random(3) < 0.8)).tolist())]
        for right in rng.random((9, 3)) < 0.5
    ]
    steady = {"steady": dict.fromkeys("abc", True)}
    alarms = [
        compare(
            steady | {str(row): pairs[row][swap] for row, swap in enumerate(swaps)},
            steady | {str(row): pairs[row][1 - swap] for row, swap in enumerate(swaps)},
        ).regressed
        for swaps in product((0, 1), repeat=len(pairs))
    ]
    assert 0 < np.mean(alarms) <= 0.05
