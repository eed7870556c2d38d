import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.calibration import calibration_curve

from pytest_evalr_decision.stats.metrics import field_metrics, rows_to_tell

seeds = pytest.mark.parametrize("seed", range(3))


def sample(scale, values, seed):
    """A field's metrics, with the sure labels and answers, and every row's confidence and rightness."""
    rng = np.random.default_rng(seed)
    labels = rng.choice(values, 120)
    answers = np.where(rng.random(120) < 0.6, labels, rng.choice(values, 120))
    confidence = rng.random(120)
    sure = confidence > 0.3
    found = field_metrics("f", scale, *(a.tolist() for a in (labels, answers, confidence, sure)), missing=5)
    return found, labels[sure], answers[sure], confidence, labels == answers


def all_sure(scale, labels, answers, **settings):
    return field_metrics("f", scale, labels, answers, [None] * len(labels), [True] * len(labels), **settings)


@seeds
@pytest.mark.parametrize(
    ("scale", "values"), [("binary", [False, True]), ("categorical", ["a", "b", "c"]), ("ordinal", [1, 2, 3, 4, 5])]
)
def test_agreement_figures(scale, values, seed):
    found, labels, answers, confidence, right = sample(scale, values, seed)
    assert (found.n, found.sure, found.missing, found.coverage) == (125, len(labels), 5, len(labels) / 125)
    assert found.agreement == found.accuracy == found.score == metrics.accuracy_score(labels, answers)
    exact = stats.binomtest(int((labels == answers).sum()), len(labels)).proportion_ci()
    assert found.interval == pytest.approx(tuple(exact))
    assert found.kappa == pytest.approx(metrics.cohen_kappa_score(labels, answers))
    table = metrics.confusion_matrix(labels, answers, labels=values)
    assert [[found.confusion.get((label, answer), 0) for answer in values] for label in values] == table.tolist()
    assert found.commonest_agreement == (labels == found.commonest).mean() == table.sum(axis=1).max() / len(labels)

    assert found.brier_score == pytest.approx(metrics.brier_score_loss(right, confidence))
    observed, stated = calibration_curve(right, confidence, n_bins=10, strategy="uniform")
    sizes = np.histogram(confidence, 10, (0, 1))[0]
    assert found.expected_calibration_error == pytest.approx(
        np.average(abs(observed - stated), weights=sizes[sizes > 0])
    )


@seeds
def test_yes_or_no_rates(seed):
    found, labels, answers, *_ = sample("binary", [False, True], seed)
    assert found.true_positive_rate == metrics.recall_score(labels, answers)
    assert found.true_negative_rate == metrics.recall_score(labels, answers, pos_label=False)
    assert found.within_one is found.mean_absolute_error is found.spearman is None


@seeds
def test_rating_figures(seed):
    found, labels, answers, *_ = sample("ordinal", [0, 1, 2, 3, 4], seed)
    table = metrics.confusion_matrix(labels, answers)
    assert found.within_one == sum(table.trace(offset) for offset in (-1, 0, 1)) / len(labels)
    assert found.mean_absolute_error == pytest.approx(metrics.mean_absolute_error(labels, answers))
    assert found.spearman == pytest.approx(stats.spearmanr(labels, answers).statistic)
    assert found.true_positive_rate is found.true_negative_rate is None


def test_a_number_is_scored_by_distance_against_the_median():
    found = all_sure("numeric", [0.0, 1.0, 2.0], [0.5, 1.0, 5.0], span=2)
    assert found.agreement == pytest.approx((0.75 + 1 + 0) / 3)
    assert (found.commonest, found.commonest_agreement) == (1.0, pytest.approx(2 / 3))
    assert found.interval[0] < found.agreement < found.interval[1]
    assert found.kappa is found.within_one is found.brier_score is None
    assert all_sure("numeric", [0, 10], [1, 13]).agreement == (1 / 2 + 1 / 4) / 2


def test_a_none_answer_is_wrong_and_has_no_distance():
    found = all_sure("ordinal", [1, 2, 3], [1, None, 4])
    assert (found.agreement, found.within_one, found.mean_absolute_error) == (1 / 3, 2 / 3, 0.5)
    assert all_sure("numeric", [1.0, 2.0], [1.0, None]).agreement == 0.5


def test_the_commonest_of_mixed_labels_does_not_depend_on_their_order():
    labels = [("a", "b"), None, (), "a"]
    assert all_sure("categorical", labels, labels) == all_sure("categorical", labels[::-1], labels[::-1])


def test_bins_include_their_lower_edge_and_the_last_includes_one():
    found = field_metrics("f", "binary", [True] * 4, [True, False, True, False], [0.69, 0.7, 0.9, 1.0], [True] * 4)
    assert found.expected_calibration_error == pytest.approx((0.31 + 0.7 + 0.9) / 4)


def test_undefined_figures_are_none():
    constant = all_sure("ordinal", [3, 3], [3, 3])
    assert constant.kappa is constant.spearman is None
    assert constant.interval == pytest.approx(tuple(stats.binomtest(2, 2).proportion_ci()))
    assert all_sure("binary", [True], [False]).true_negative_rate is None
    unsure = field_metrics("f", "binary", [True], [True], [0.6], [False])
    assert (unsure.coverage, unsure.agreement, unsure.interval, unsure.commonest_agreement) == (0, None, None, None)
    assert all_sure("numeric", [], []).coverage is None


@pytest.mark.parametrize(("agreement", "target"), [(0.95, 0.9), (0.8, 0.9), (1.0, 0.9), (0.0, 0.5)])
def test_rows_to_tell(agreement, target):
    def tells(rows):
        interval = stats.binomtest(round(agreement * rows), rows).proportion_ci()
        return not interval.low <= target <= interval.high

    rows = rows_to_tell(agreement, target)
    assert tells(round(rows * 1.25))
    assert not tells(round(rows * 0.75))


def test_no_number_of_rows_tells_a_target_from_itself():
    assert rows_to_tell(0.9, 0.9) is rows_to_tell(1.0, 1.0) is None
