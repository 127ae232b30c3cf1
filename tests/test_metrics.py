import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from fairlearn.metrics import MetricFrame
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.calibration import calibration_curve
from statsmodels.stats.contingency_tables import mcnemar

from wardsight import Costs
from wardsight.evaluation.comparison import ranked
from wardsight.evaluation.evaluation import evaluation_of
from wardsight.evaluation.events import Candidate, TimedVideo, event_figures
from wardsight.evaluation.predictions import Prediction, Predictions
from wardsight.reports import assessment
from wardsight.training.datasets.samples import Sample

NAMES = ["other", "a", "b", "c", "d"]


def generated(seed, rows=120, classes=4, people=12, skill=lambda rng, person, view: 1.5, **more):
    rng, found = np.random.default_rng(seed), []
    for row in range(rows):
        truth, person, view = row % classes, row // classes % people, ["left", "right"][rng.integers(2)]
        scores = np.exp(rng.normal(size=classes) + skill(rng, person, view) * (np.arange(classes) == truth))
        cohorts = (("view", view), *((name, value(row)) for name, value in more.items()))
        sample = Sample(Path(f"{row}.mp4"), NAMES[truth], f"s{person}", cohorts=cohorts)
        found.append(
            Prediction(sample, "all", NAMES[scores.argmax()], dict(zip(NAMES, scores / scores.sum(), strict=False)))
        )
    return found


def evaluated(rows, costs=Costs()):  # noqa: B008
    return evaluation_of("a model", "all", [], Predictions(rows), costs)


def specificity(truths, labels):
    return np.mean([metrics.recall_score(np.array(truths) != name, np.array(labels) != name) for name in set(truths)])


@settings(max_examples=15)
@given(st.integers(0, 999), st.integers(40, 150), st.integers(2, 5))
def test_figures_agree_with_scikit_learn(seed, count, classes):
    rows = generated(seed, count, classes)
    truths, labels, it = [row.sample.label for row in rows], [row.label for row in rows], evaluated(rows)
    scores, actual = np.array([list(row.scores.values()) for row in rows]), np.array(truths)[:, None] == NAMES[:classes]
    assert it.accuracy == pytest.approx(metrics.accuracy_score(truths, labels))
    assert it.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(truths, labels))
    expected = metrics.precision_recall_fscore_support(truths, labels, average="macro", zero_division=0)[:3]
    assert (it.precision, it.sensitivity, it.f1) == pytest.approx(expected)
    assert it.specificity == pytest.approx(specificity(truths, labels))
    assert it.auc == pytest.approx(metrics.roc_auc_score(actual, scores))
    assert it.mean_average_precision == pytest.approx(metrics.average_precision_score(actual, scores))
    matrix = metrics.confusion_matrix(truths, labels, labels=NAMES[:classes])
    assert [list(row.values()) for row in it.confusion.values()] == matrix.tolist()
    right, sure = calibration_curve([row.right for row in rows], scores.max(1), n_bins=10, pos_label=True)
    assert it.calibration_error == pytest.approx(np.abs(right - sure) @ [each.n for each in it.reliability] / count)


@settings(max_examples=15)
@given(st.integers(0, 999))
def test_cohorts_agree_with_fairlearn(seed):
    rows = generated(seed)
    frame = MetricFrame(
        metrics={"accuracy": metrics.accuracy_score, "recall": metrics.balanced_accuracy_score, "tnr": specificity},
        y_true=[row.sample.label for row in rows],
        y_pred=[row.label for row in rows],
        sensitive_features=[dict(row.sample.cohorts)["view"] for row in rows],
    )
    usual = 5 * (1 - frame.overall.recall) + 2 * (1 - frame.overall.tnr)
    for cohort in evaluated(rows, Costs(5, 2)).cohorts:
        own = frame.by_group.loc[cohort.value]
        risk = 5 * (1 - own.recall) + 2 * (1 - own.tnr)
        assert (cohort.risk, cohort.risk_bias.value) == pytest.approx((risk, usual - risk))
        assert cohort.reliability_bias.value == pytest.approx(own.accuracy - frame.overall.accuracy)
        assert cohort.trust_change.value == pytest.approx(
            own.accuracy / (1 + risk) - frame.overall.accuracy / (1 + usual)
        )


def test_eight_balanced_classes_at_the_paper_s_accuracy_have_a_specificity_of_0_975():
    answers = [(str(row % 8), str((row + (row >= 264)) % 8)) for row in range(320)]
    rows = [Prediction(Sample(Path(str(n)), a), "all", b, {b: 1.0}) for n, (a, b) in enumerate(answers)]
    assert (evaluated(rows).accuracy, evaluated(rows).specificity) == pytest.approx((0.825, 0.975))


def test_a_real_bias_is_clear_and_chance_seldom_is():
    biased = evaluated(generated(0, 480, skill=lambda rng, person, view: 3 if view == "left" else 0.5))
    assert [(c.reliability_bias.clear, c.trust_change.value > 0) for c in biased.cohorts] == [
        (True, True),
        (True, False),
    ]
    assert sum(evaluated(generated(seed)).cohorts[0].reliability_bias.clear for seed in range(40)) <= 5


def test_the_interval_covers_the_truth_when_people_differ():
    def accuracy_of(seed, rows, people):
        skills = np.random.default_rng([seed, 1]).uniform(0, 3.5, people)
        return evaluated(generated(seed, rows, people=people, skill=lambda rng, person, view: skills[person]))

    truth = accuracy_of(999, 8000, 1000).accuracy
    intervals = [accuracy_of(seed, 320, 8).interval for seed in range(60)]
    assert sum(low <= truth <= high for low, high in intervals) >= 54


def test_a_perfect_score_on_a_few_clips_is_no_certainty():
    it = evaluated(generated(0, 8, skill=lambda *_: 30))
    assert (it.accuracy, it.interval[1]) == (1, 1)
    assert it.interval[0] < 0.7


def test_ages_become_ranges_and_remarks_are_no_cohort():
    it = evaluated(generated(0, 80, age=lambda row: str(20 + row), remark=lambda row: f"take {row}"))
    assert [c.value for c in it.cohorts if c.attribute == "age"] == ["20 to 39", "40 to 59", "60 to 79", "80 to 99"]
    assert "too many values: remark" in it.notes[-1]


def test_one_row_gives_valid_json_and_a_page(tmp_path):
    it = evaluated(generated(0, 1))
    assert json.loads(json.dumps(it.to_json(), allow_nan=False))["specificity"] is None
    assessment.write(it, tmp_path)
    assert "Confusion matrix" in (tmp_path / "report.html").read_text()


def test_names_stay_text_in_the_page_and_the_tables(tmp_path):
    assessment.write(evaluated(generated(0, **{"<b>ward": lambda row: ["=1+1", "$\\x{$"][row % 2]})), tmp_path)
    assert "<b>ward" not in (tmp_path / "report.html").read_text()
    assert ",'=1+1" in (tmp_path / "predictions.csv").read_text()


def test_events_are_matched_once_and_costs_move_the_threshold():
    actions = [("cough", (10, 12)), ("fall", (50, 52)), ("fall", (80, 82))]
    candidates = [
        Candidate("sneeze", (10.5, 12), 0.9),
        Candidate("cough", (12.5, 13), 0.6),  # the same cough again
        Candidate("cough", (50, 52), 0.4),  # at the time of a fall
        Candidate("fall", (51, 53), 0.3),
        Candidate("fall", (200, 202), 0.35),
    ]
    videos = [TimedVideo(actions, candidates, 1800)]
    usual = event_figures(videos, Costs()).usual
    assert (usual.recall, usual.precision, usual.false_alarms_per_hour) == pytest.approx((1 / 3, 1 / 2, 2))
    assert event_figures(videos, Costs()).best.threshold == 0.61
    assert event_figures(videos, Costs(miss=10)).best.threshold == 0.3


def test_compare_tests_each_method_against_the_best():
    skills = {"good": 3, "as good": 2.9, "poor": 0.5}
    entries = [
        (name, evaluated(generated(0, 240, skill=lambda *_, skill=skill: skill)), 1) for name, skill in skills.items()
    ]
    good, close, poor = ranked(entries)
    assert (good.p_value, close.clear, poor.clear) == (None, False, True)
    assert poor.behind_interval[0] < poor.behind == pytest.approx(good.evaluation.accuracy - poor.evaluation.accuracy)
    pairs = Counter(
        (a.right, b.right) for a, b in zip(good.evaluation.predictions, poor.evaluation.predictions, strict=True)
    )
    exact = mcnemar([[0, pairs[True, False]], [pairs[False, True], 0]]).pvalue
    assert poor.p_value == pytest.approx(2 * exact, rel=1e-6, abs=0)
