import pytest
from report_records import choice_rows, field_result, yes_no_rows

from pytest_evalr_decision.report import plot_data, plots
from pytest_evalr_decision.report.plot_data import Row

ROWS = [Row("a", "a", 0.95, None), Row("a", "b", 0.95, None), Row("b", "b", 0.8, None), Row("b", "a", 0.4, None)]


def test_rows_with_one_confidence_are_kept_together_and_unanswered_rows_lower_coverage():
    assert plot_data.cuts(ROWS, 5) == [(0.95, 2 / 5, 1 / 2), (0.8, 3 / 5, 2 / 3), (0.4, 4 / 5, 2 / 4)]


def test_the_chosen_bar_lies_on_the_curve():
    field = field_result(yes_no_rows(60))
    plot = plots.trade_off(field, plot_data.rows_of(field))
    assert plot["chosen"] in plot["points"]


def test_the_reliability_diagram_shows_the_calibration_error_that_the_gate_reports():
    result = field_result(choice_rows(["a", "b", "c"], 200), scale="categorical")
    bins = plot_data.reliability(plot_data.rows_of(result))
    gaps = [held.rows * abs(held.confidence - held.agreement) for held in bins]
    assert sum(gaps) / 200 == pytest.approx(result["metrics"]["expected_calibration_error"])


def test_each_label_has_its_own_side_of_the_histogram():
    rows = [[True, True, 1.0, 1.0], [True, True, 0.97, 0.97], [False, True, 0.6, 0.6]]
    field = field_result(rows, bar=0.8)
    plot = plots.yes_spread(field, plot_data.rows_of(field), 0.5)
    assert [[(bar["low"], bar["count"]) for bar in plot[side]] for side in ("yes", "no")] == [[(0.95, 2)], [(0.6, 1)]]
    assert plot["band"] == (plot["x"](0.2), plot["x"](0.8))


def test_sets_of_options_agree_in_any_order():
    assert plot_data.by_label([Row(["a", "b"], ["b", "a"], 0.9, None), Row([], ["a"], 0.8, None)]) == [
        ("(none)", [(0.8, False)]),
        ("a, b", [(0.9, True)]),
    ]


def test_confusion_follows_the_options_and_lists_the_commonest_mistake_first():
    confusion = plot_data.confusion([["a", "a", 9], ["a", "b", 1], ["b", "c", 4]], ["c", "unused", "b", "a"])
    assert confusion.names == ["c", "b", "a"]
    assert confusion.mistakes == [("b", "c", 4), ("a", "b", 1)]
