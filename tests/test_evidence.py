"""Dempster-Shafer fusion, with the scene fusion paper's worked example as corrected."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.model_selection import cross_val_score

from wardsight.fusion.evidence import EvidenceFusion, conflict, log_support, proximities

TEMPLATES = np.array([
    [[0.6, 0.3, 0.1], [0.7, 0.2, 0.1], [0.8, 0.1, 0.1]],
    [[0.2, 0.6, 0.2], [0.1, 0.7, 0.2], [0.2, 0.7, 0.1]],
    [[0.1, 0.3, 0.6], [0.2, 0.2, 0.6], [0.2, 0.1, 0.7]],
])  # fmt: skip
PROFILE = np.array([[[0.4, 0.4, 0.2], [0.3, 0.6, 0.1], [0.4, 0.1, 0.5]]])


def test_the_worked_example():
    near = proximities(PROFILE, TEMPLATES)
    by_class = [[0.36, 0.3139, 0.3222], [0.36, 0.4036, 0.2636], [0.28, 0.2825, 0.4142]]
    assert conflict(PROFILE) == pytest.approx([0.918])
    assert pytest.approx(np.array(by_class), abs=1e-4) == near[0].T
    assert np.exp(log_support(near))[0] == pytest.approx([0.3286, 0.3802, 0.2912], abs=1e-4)
    assert np.exp(log_support(near, "rogova"))[0] == pytest.approx([0.3352, 0.3741, 0.2907], abs=1e-4)


def test_under_that_conflict_the_paper_s_rule_takes_the_vote_which_ties():
    fuser = EvidenceFusion(threshold=0.6, power=1).fit(TEMPLATES.reshape(3, -1), np.arange(3))
    first, second, third = fuser.predict_proba(PROFILE.reshape(1, -1))[0]
    assert first == pytest.approx(second)
    assert second > third


def members(classes, skills, rows, seed=0):
    rng, truth = np.random.default_rng(seed), np.arange(rows) % classes
    each = [softmax(2 * (skill * np.eye(classes)[truth] + rng.normal(size=(rows, classes))), 1) for skill in skills]
    return each, truth


def test_with_40_classes_it_beats_its_best_member():
    each, truth = members(40, (1.5, 2.5, 2.5), 1200)
    fused = cross_val_score(EvidenceFusion(), np.hstack(each), truth, cv=3).mean()
    assert fused > max(np.mean(one.argmax(1) == truth) for one in each) + 0.05


@given(st.integers(2, 60), st.floats(0, 400), st.sampled_from(["paper", "rogova"]))
def test_it_gives_probabilities_however_sure_the_members_are(classes, skill, belief):
    each, truth = members(classes, (skill, 1), 2 * classes)
    fitted = EvidenceFusion(belief=belief).fit(np.hstack(each), truth)
    assert fitted.predict_proba(np.hstack(each)[::-1] ** 2).sum(1) == pytest.approx(1)


def test_a_few_unlucky_rows_do_not_teach_it_to_overturn_members_who_agree():
    held_out = np.array([[0.3, 0.7], [0.4, 0.6], [0.6, 0.4], [0.7, 0.3]])
    fuser = EvidenceFusion().fit(np.tile(held_out, 3), [0, 0, 1, 1])
    assert fuser.predict(np.tile([[0.9, 0.1], [0.1, 0.9]], 3)).tolist() == [0, 1]
