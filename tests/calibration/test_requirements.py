from dataclasses import replace

import pytest

from pytest_evalr_decision.stats.fit import Rule
from pytest_evalr_decision.stats.metrics import field_metrics
from pytest_evalr_decision.stats.requirements import Demand, Measured, requirements

RULE = Rule(target=0.9, assurance=0.9, min_coverage=0.5, max_missed=0.3, grid=(0.5,), refine=True)


def figures(yes, no, let_through=0):
    """Of a judge that is sure of every row, and wrong only about some of those labelled no."""
    labels, answers = [True] * yes + [False] * no, [True] * (yes + let_through) + [False] * (no - let_through)
    return field_metrics("f", "binary", labels, answers, [None] * len(labels), [True] * len(labels))


def unmet(measured, at_least=0.9, max_missed=0.3):
    return [each.name for each in requirements(measured, Demand(at_least, 0.5, max_missed)) if not each.passed]


@pytest.mark.parametrize(("at_least", "rows"), [(0.9, 22), (0.95, 45), (0.99, 230), (1, 2302)])
def test_a_faultless_judge_needs_enough_rows(at_least, rows):
    assert unmet(Measured(figures(rows - 10, 10)), at_least) == []
    assert unmet(Measured(figures(rows - 11, 10)), at_least) == ["sure rows"]


def test_the_cap_must_hold_on_new_data():
    assert unmet(Measured(figures(274, 26, 4))) == []
    assert unmet(Measured(figures(274, 26, 5))) == ["missed no bound"]
    assert unmet(Measured(figures(274, 26, 8))) == ["missed no"]
    assert unmet(Measured(figures(274, 6))) == ["rows labelled no"]
    assert unmet(Measured(figures(274, 26, 8)), max_missed=None) == []


def test_what_a_fit_has_shown_need_only_be_borne_out():
    def fitted(in_use, **demand):
        return unmet(Measured(figures(50, 50, 20), RULE, in_use), **demand)

    assert fitted(figures(65, 35, 10)) == []
    assert fitted(figures(50, 50, 11)) == ["agreement"]
    assert fitted(figures(100, 100, 10), at_least=0.92) == []
    assert fitted(figures(100, 100, 10), at_least=0.93) == ["agreement bound"]
    assert fitted(figures(100, 100, 10), max_missed=0.12) == ["missed no bound"]


def test_a_fit_with_no_assurance_is_gated_on_its_cross_fitted_figures():
    rule = replace(RULE, assurance=None)
    assert unmet(Measured(figures(50, 50, 11), rule, figures(50, 50)), max_missed=None) == ["agreement"]


def test_fitting_rows_count_as_evidence_only_up_to_the_fits_target():
    measured = Measured(figures(4, 6), replace(RULE, max_missed=None), fitting=figures(100, 100))
    assert unmet(measured) == []
    assert unmet(measured, at_least=0.95) == ["sure rows"]
    assert unmet(measured._replace(fitting=figures(100, 20, 10))) == ["missed no bound"]


def test_a_fit_has_shown_nothing_of_other_labels():
    def changed(in_use):
        assert unmet(Measured(in_use, RULE, in_use)) == []
        return unmet(Measured(in_use, RULE, in_use, as_fitted=False))

    assert changed(figures(100, 100, 10)) == []
    assert changed(figures(70, 2)) == ["rows labelled no"]
    assert changed(figures(173, 31, 8)) == ["missed no bound"]
    assert changed(figures(50, 50, 9)) == ["agreement bound"]


@pytest.mark.parametrize(("unsure", "sure", "passes"), [(20, 0, True), (16, 4, True), (15, 5, False), (6, 0, False)])
def test_a_judge_that_is_sure_of_one_answer_must_be_unsure_of_the_other_rows(unsure, sure, passes):
    labels, kept = [True] * 60 + [False] * (sure + unsure), [True] * (60 + sure) + [False] * unsure
    metrics = field_metrics("f", "binary", labels, [True] * len(labels), [None] * len(labels), kept)
    assert unmet(Measured(metrics), max_missed=None) == ([] if passes else ["commonest label"])
