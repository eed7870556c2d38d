import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import binom

from pytest_evalr_decision.calibration.goal import CalibrationGoal
from pytest_evalr_decision.calibration.refusal import refusal
from pytest_evalr_decision.schema.thresholds import FOLDS
from pytest_evalr_decision.stats.bounds import most_missed
from pytest_evalr_decision.stats.fit import Answers, Fit, Rule, cross_fit, fit
from pytest_evalr_decision.stats.shortfall import Shortfall, shortfall

GRID = tuple(i / 20 for i in range(1, 20))
ASSURED = Rule(target=0.9, assurance=0.9, min_coverage=0.5, max_missed=None, grid=GRID, refine=True)
PLAIN = replace(ASSURED, assurance=None)
CAPPED = replace(ASSURED, max_missed=0.3)

seeded = settings(max_examples=60, derandomize=True, deadline=None, database=None)
rules = st.builds(
    Rule,
    target=st.sampled_from([0.6, 0.8, 0.9, 1.0]),
    assurance=st.sampled_from([None, 0.5, 0.9]),
    min_coverage=st.sampled_from([0.0, 0.5, 1.0]),
    max_missed=st.sampled_from([None, 0.1, 0.3]),
    grid=st.sampled_from([GRID, (0.3, 0.6, 0.9)]),
    refine=st.booleans(),
)


@st.composite
def judged(draw, options):
    """Rows of (probabilities, labels) from a judge of any skill and lean, with ties and certainties among them."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    odds = rng.normal(
        draw(st.sampled_from([0, -3])), draw(st.sampled_from([1, 4])), (draw(st.integers(1, 90)), options)
    )
    stated = expit(draw(st.sampled_from([1, 4])) * odds + draw(st.sampled_from([0, 2, -2])))
    labels = rng.random(odds.shape) < expit(odds)
    return list(zip(stated.round(draw(st.sampled_from([1, 2, 9]))).tolist(), labels.tolist(), strict=True))


def answers(kind, rows, bar=0.7):
    probabilities, labels = np.array([p for p, _ in rows], float), np.array([label for _, label in rows], bool)
    return Answers(kind, probabilities, labels, Fit(None if kind == "choice" else 0.5, bar))


def outcome(kind, rows, rule, bar):
    return fit(answers(kind, rows, bar), rule) or shortfall(answers(kind, rows, bar), rule)


def yes_no(rows, rule=ASSURED, bar=0.7):
    return outcome("yes_no", rows, rule, bar)


def one_option(rows, rule):
    return yes_no([(p, label) for (p,), (label,) in rows], rule)


def options(rows, rule=ASSURED):
    return outcome("options", rows, rule, 0.7)


def choice(rows, rule=ASSURED, bar=0.7):
    return outcome("choice", rows, rule, bar)


def kept_by(found, rows):
    """The (label, answer) of each kept row, worked out one row at a time as a judge does."""
    kept = []
    for probabilities, label in rows:
        confidence = math.prod(p if p >= found.yes_threshold else round(1 - p, 12) for p in probabilities)
        if round(confidence, 12) >= (found.bar or 0):
            kept.append((tuple(label), tuple(p >= found.yes_threshold for p in probabilities)))
    return kept


def right_in(kept):
    return sum(label == answer for label, answer in kept)


@pytest.mark.parametrize(("fitted", "width"), [(one_option, 1), (options, 3)])
@seeded
@given(data=st.data(), rule=rules)
def test_a_fit_or_a_shortfall_is_true_when_tried_in_any_row_order(fitted, width, data, rule):
    rows = data.draw(judged(width))
    found = fitted(rows, rule)
    assert fitted(rows[::-1], rule) == found
    if isinstance(found, Fit):
        kept = kept_by(found, rows)
        assert len(kept) / len(rows) >= rule.min_coverage
        assert right_in(kept) / len(kept) >= rule.target
        assert rule.refine or {found.yes_threshold, found.bar} <= {None, *rule.grid}
        for label in (False, True) if width == 1 and rule.max_missed else ():
            missed, labelled = kept.count(((label,), (not label,))), sum(each == [label] for _, each in rows)
            assert missed <= rule.max_missed * labelled
            assert rule.risk is None or binom.cdf(missed, labelled, rule.max_missed) <= rule.risk
        return
    for setting, value in found.reachable.items():
        assert isinstance(fitted(rows, replace(rule, **{setting: value})), Fit)
    for setting in ("target", "min_coverage"):
        beyond = round(found.reachable.get(setting, 0) + 0.01, 2)
        assert beyond > 1 or isinstance(fitted(rows, replace(rule, **{setting: beyond})), Shortfall)
    assert not (found.ruled_out and found.more_rows)


@pytest.mark.parametrize(("fitted", "width"), [(one_option, 1), (options, 2)])
@seeded
@given(data=st.data())
def test_without_assurance_no_useful_pair_on_the_grid_keeps_more(fitted, width, data):
    rows = data.draw(judged(width))
    rule = Rule(0.8, None, 0.0, None, (0.1, 0.3, 0.5, 0.7, 0.9), refine=False)
    useful = [
        (len(kept), right_in(kept))
        for threshold in rule.grid
        for bar in (None, *rule.grid)
        if (kept := kept_by(Fit(threshold, bar), rows))
        and right_in(kept) / len(kept) >= rule.target
        and right_in(kept) > max(Counter(label for label, _ in kept).values())
    ]
    if useful:
        found = fitted(rows, rule)
        kept = kept_by(found, rows)
        most_kept, most_right = max(useful)
        assert len(kept) >= most_kept
        # The uncalibrated yes threshold may give up agreement, but only while it reaches the target.
        unmoved = found.yes_threshold == 0.5 and right_in(kept) >= rule.target * len(kept)
        assert unmoved or (len(kept), right_in(kept)) >= (most_kept, most_right)


@pytest.mark.parametrize("rule", [ASSURED, PLAIN])
@pytest.mark.parametrize("bar", [0.7, None, 0.83])
def test_a_perfect_judge_keeps_its_thresholds(rule, bar):
    assert yes_no([(0.95, True), (0.05, False)] * 20, rule, bar) == Fit(0.5, bar)
    assert choice([(0.95, True)] * 40, rule, bar) == Fit(None, bar)


@pytest.mark.parametrize("assurance", [0.9, None])
def test_one_wrong_label_does_not_move_a_yes_threshold_that_reaches_the_target(assurance):
    rows = [(0.1, False)] * 60 + [(0.861, False)] + [(0.9, True)] * 60
    assert yes_no(rows, replace(CAPPED, assurance=assurance)) == Fit(0.5, 0.7)


def test_a_perfect_judge_needs_22_rows():
    rows = [(0.95, True), (0.05, False)] * 11
    assert yes_no(rows) == Fit(0.5, 0.7)
    assert yes_no(rows[:21]) == Shortfall(21, 1.0, 1.0, {"target": 0.89}, more_rows=1)
    assert yes_no(rows[:10]).more_rows == 12


def test_unsure_rows_do_not_stand_in_for_sure_ones():
    unsure = [(0.5, False)] * 10
    assert isinstance(choice([(0.95, True)] * 21 + unsure), Shortfall)
    assert choice([(0.95, True)] * 22 + unsure) == Fit(None, 0.7)


def test_a_bar_comes_down_only_as_far_as_the_labels_go():
    assert choice([(0.9, True), (0.6, True)] * 30) == Fit(None, 0.6)


@pytest.mark.parametrize("rule", [ASSURED, PLAIN])
def test_a_lean_moves_the_yes_threshold(rule):
    assert yes_no([(0.95, True), (0.72, False)] * 30, rule) == Fit(0.75, 0.25)
    assert yes_no([(0.32, True), (0.02, False)] * 30, rule) == Fit(0.3, 0.3)


@pytest.mark.parametrize("rule", [ASSURED, PLAIN])
def test_the_unsure_band_need_not_be_around_a_half(rule):
    rows = [(0.99, True), (0.62, False)] * 40 + [(0.87, True), (0.87, False)] * 20
    assert yes_no(rows, rule) in (Fit(0.9, 0.35), Fit(0.65, 0.9))


def test_a_judge_that_does_not_lean_keeps_its_yes_threshold():
    rng = np.random.default_rng(0)
    fits = []
    for _ in range(20):
        p = expit(rng.normal(0, 3, 400))
        fits.append(yes_no(list(zip(p, rng.random(400) < p, strict=True))))
    assert sum(isinstance(fit, Fit) and fit.yes_threshold == 0.5 for fit in fits) >= 17


def test_probabilities_that_crowd_near_one_are_parted_by_a_short_decimal():
    rows = [(0.99993, True)] * 60 + [(0.99971, True), (0.99971, False)] * 20
    assert choice(rows) == Fit(None, 0.9998)
    assert isinstance(choice(rows, replace(ASSURED, refine=False)), Shortfall)


def test_a_bar_parts_certainty_from_the_next_hundredth():
    assert choice([(1.0, True)] * 60 + [(0.99, False)] * 40) == Fit(None, 0.995)


@pytest.mark.parametrize("rule", [ASSURED, PLAIN])
def test_always_yes_is_refused_however_rare_no_is(rule):
    found = yes_no([(0.99, True)] * 285 + [(0.99, False)] * 15, rule)
    assert found == Shortfall(300, 0.95, 1.0, beats_commonest=False)
    found = options([([0.01, 0.01], [False, False])] * 285 + [([0.01, 0.01], [True, False])] * 15, rule)
    assert not found.beats_commonest


@pytest.mark.parametrize("rule", [ASSURED, PLAIN])
def test_a_rare_label_is_still_given(rule):
    assert yes_no([(0.02, False)] * 190 + [(0.3, True)] * 9 + [(0.3, False)], rule) == Fit(0.3, 0.3)


def test_one_answer_is_allowed_when_the_other_label_is_left_unsure():
    assert yes_no([(0.95, True)] * 60 + [(0.6, True), (0.6, False)] * 20) == Fit(0.5, 0.7)


def test_labels_of_one_kind_do_not_move_the_yes_threshold():
    assert isinstance(yes_no([(0.1, True)] * 50), Shortfall)
    assert yes_no([(0.9, True)] * 50) == Fit(0.5, 0.7)


def test_a_list_is_as_sure_as_all_its_options_together():
    rows = [([0.8, 0.2], [True, False]), ([0.2, 0.8], [False, True])] * 20
    assert options(rows) == Fit(0.5, 0.6)


def test_a_list_moves_its_yes_threshold_for_a_clear_lean():
    rows = [([0.95, 0.62], [True, False]), ([0.62, 0.95], [False, True])] * 20
    assert options(rows) == Fit(0.65, 0.35)


def test_more_labels_help_only_a_judge_that_is_above_the_target():
    good = [(0.9, True)] * 19 + [(0.9, False)]
    needed = len(good) + choice(good).more_rows
    assert isinstance(choice(good * math.ceil(needed / len(good))), Fit)
    assert isinstance(choice(good * (needed // len(good) - 1)), Shortfall)
    assert choice(([(0.9, True)] * 4 + [(0.9, False)]) * 20).more_rows is None


def test_few_rows_with_a_thin_margin_are_given_no_number():
    found = choice([(0.9, True)] * 20 + [(0.9, False)] * 2)
    assert (found.more_rows, found.ruled_out) == (None, False)
    assert "too few rows to tell" in refusal("judge", CalibrationGoal(), {"pick": found}, 1)


@pytest.mark.parametrize(("right", "rows", "ruled_out"), [(26, 30, False), (260, 300, True), (901, 1000, False)])
def test_a_target_is_ruled_out_only_when_the_labels_show_it_and_no_number_is_absurd(right, rows, ruled_out):
    found = choice([(0.9, True)] * right + [(0.9, False)] * (rows - right))
    assert (found.ruled_out, found.more_rows) == (ruled_out, None)


def test_a_judge_near_the_target_needs_less_margin_once_a_poor_one_is_ruled_out():
    def near(right, kept):
        return choice([(0.99, True)] * right + [(0.99, False)] * (kept - right) + [(0.6, False)] * kept)

    assert near(272, 300) == Fit(None, 0.7)
    assert isinstance(near(270, 300), Shortfall)
    assert isinstance(near(91, 100), Shortfall)


def test_a_few_sure_rows_do_not_make_a_fit():
    found = choice([(0.99, True)] * 30 + [(0.6, True), (0.6, False)] * 35)
    assert (found.agreement, found.coverage, found.reachable["min_coverage"]) == (0.65, 1.0, 0.3)


def test_no_rows_are_a_shortfall():
    assert yes_no([]) == options([]) == choice([]) == Shortfall(0)


@pytest.mark.parametrize("rows", [0, 6, 7, 26, 500])
def test_the_misses_allowed_are_those_of_the_binomial_test(rows):
    assert most_missed(rows, 0.3, 0.1) == (binom.cdf(np.arange(rows), rows, 0.3) <= 0.1).sum() - 1


@pytest.mark.parametrize("rare", [False, True])
def test_the_cap_leaves_a_rare_label_unsure_where_agreement_alone_would_miss_it(rare):
    rows = [(0.95, True)] * 200 + [(0.8, True)] * 70 + [(0.8, False)] * 15 + [(0.1, False)] * 15
    rows = [(round(1 - p, 2), not label) for p, label in rows] if rare else rows
    assert yes_no(rows) == Fit(0.5, 0.7)
    assert yes_no(rows, CAPPED) == Fit(0.5, 0.85)


def test_too_few_of_one_label_are_counted():
    rows = [(0.99, True)] * 100
    assert yes_no(rows + [(0.01, False)] * 3, CAPPED).lacking == {False: 4}
    assert yes_no(rows, CAPPED).lacking == {False: 7}
    assert yes_no(rows + [(0.01, False)] * 7, CAPPED) == Fit(0.5, 0.7)


def test_a_judge_that_the_cap_alone_refuses_is_told_which_cap_it_meets():
    found = yes_no([(0.99, True)] * 270 + [(0.99, False), (0.01, False)] * 15, CAPPED)
    assert (found.reachable, found.more_rows, found.ruled_out) == ({"max_missed": 0.64}, None, False)


@seeded
@given(rows=judged(1), rule=rules, fold=st.integers(0, FOLDS - 1))
def test_a_folds_thresholds_owe_nothing_to_its_labels(rows, rule, fold):
    given = answers("yes_no", [(p, label) for (p,), (label,) in rows])
    folds = np.arange(len(rows)) % FOLDS
    found = cross_fit(given, folds, rule)[fold]
    assert cross_fit(given._replace(labels=given.labels ^ (folds == fold)), folds, rule)[fold] == found
    others = given._replace(probabilities=given.probabilities[folds != fold], labels=given.labels[folds != fold])
    assert fit(others, rule) in (None, found)


def test_a_fold_that_is_too_small_for_the_rule_gets_the_nearest_thresholds():
    given = answers("yes_no", [(0.95, True), (0.72, False)] * 11)
    assert cross_fit(given, np.arange(22) % FOLDS, CAPPED) == [fit(given, CAPPED)] * FOLDS == [Fit(0.75, 0.25)] * FOLDS


def test_assurance_makes_the_target_hold_on_new_data():
    rng = np.random.default_rng(1)
    odds = rng.normal(0, 3, 5000)
    stated, true = expit(2 * odds + 2).round(4), expit(odds)
    misses, coverage = Counter(), Counter()
    for _ in range(200):
        drawn = rng.integers(len(odds), size=240)
        rows = list(zip(stated[drawn], rng.random(240) < true[drawn], strict=True))
        for rule in (ASSURED, PLAIN):
            if found := fit(answers("yes_no", rows), rule):
                yes = stated >= found.yes_threshold
                kept = np.where(yes, stated, (1 - stated).round(12)) >= (found.bar or 0)
                misses[rule] += np.where(yes, true, 1 - true)[kept].mean() < rule.target
                coverage[rule] += kept.mean()
    assert misses[ASSURED] <= binom.ppf(0.95, 200, ASSURED.risk) < misses[PLAIN]
    assert coverage[ASSURED] >= 0.7 * coverage[PLAIN]
