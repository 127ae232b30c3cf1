import numpy as np
import pytest
from scipy.special import softmax
from sklearn.model_selection import cross_val_score

from wardsight.fusion.logits import LogitFusion


@pytest.fixture
def world():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (4000, 3))
    return rng, logits, (logits + rng.gumbel(size=logits.shape)).argmax(1)


def test_it_cools_an_overconfident_member_and_ignores_a_useless_one(world):
    rng, logits, truth = world
    inputs = np.hstack([logits * 3, rng.normal(0, 2, logits.shape)])
    fitted = LogitFusion(classes=3, members=2).fit(inputs, truth)
    assert np.abs(fitted.predict_proba(inputs) - softmax(logits, axis=1)).mean() < 0.015


def test_a_cue_speaks_for_class_zero(world):
    _, logits, truth = world
    inputs = np.column_stack([logits, truth == 0])
    with_cue, without = (cross_val_score(LogitFusion(classes=3), x, truth, cv=3).mean() for x in (inputs, logits))
    assert with_cue > without + 0.08


def test_without_rows_it_is_the_geometric_mean(world):
    _, logits, _ = world
    fitted = LogitFusion(classes=3, members=2).fit(np.zeros((0, 6)), np.zeros(0, int))
    np.testing.assert_allclose(fitted.predict_proba(np.hstack([logits, logits * 3])), softmax(logits * 2, axis=1))
