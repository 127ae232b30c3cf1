"""Fitting the calibration, the appearance head and their fusion on held-out bouts."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from wardsight.arrays import Floats, Ints
from wardsight.fusion.logits import LogitFusion
from wardsight.recipes.clips import FOLDS
from wardsight.recipes.model import CUES, Appearance, Heads, Linear, evidence_of, visual_classes
from wardsight.recipes.trials import Trial

LOOSENESS = 0.002
"""The appearance head's inverse regularisation, for embeddings of unit variance."""


def fit_heads(trials: Sequence[Trial], classes: Sequence[str]) -> tuple[Heads, list[Heads]]:
    """The heads to keep, and for each fold, heads whose appearance part has not seen it."""
    known = [trial for trial in trials if trial.truth is not None]
    evidence = np.array([evidence_of(trial.bout, trial.window) for trial in known]).reshape(-1, len(classes) + CUES)
    truths = np.array([trial.truth for trial in known], int)
    weights = np.ones(len(known))
    weights[truths > 0] = _balancing(truths[truths > 0])
    calibration = _fused(evidence, truths, weights, len(classes), members=1)
    kept, *by_fold = (Heads(classes, calibration, each) for each in _appearances(known, visual_classes(classes)))
    return kept, by_fold


def _appearances(trials: Sequence[Trial], visual: list[int]) -> Sequence[Appearance | None]:
    """Fitted on all trials, and then without each fold. None unless every visual class was seen."""
    rows = [(t, t.looks.mean(0), visual.index(t.truth)) for t in trials if t.looks is not None and t.truth in visual]
    if len({truth for *_, truth in rows}) < max(len(visual), 2):
        return [None] * (FOLDS + 1)
    looks, truths = np.array([row[1] for row in rows]), np.array([row[2] for row in rows])
    folds, skeleton = np.array([t.clip.fold for t, *_ in rows]), np.array([t.bout.pooled[visual] for t, *_ in rows])
    heads = [_head(looks[folds != fold], truths[folds != fold], len(visual)) for fold in range(-1, FOLDS)]
    unseen = np.array([heads[fold + 1](look) for fold, look in zip(folds, looks, strict=True)])
    fusion = _fused(np.hstack([skeleton, unseen]), truths, _balancing(truths), len(visual), members=2)
    return [Appearance(head, fusion) for head in heads]


def _head(looks: Floats, truths: Ints, classes: int) -> Linear:
    """Logistic regression. Classes that these rows lack get no opinion."""
    weight, bias = np.zeros((looks.shape[1], classes)), np.zeros(classes)
    if len(seen := np.unique(truths)) > 1:
        mean, spread = looks.mean(0), looks.std(0) + 1e-6
        fitted = LogisticRegression(C=LOOSENESS, class_weight="balanced", max_iter=500).fit(
            (looks - mean) / spread, truths
        )
        columns = seen[-len(fitted.coef_) :]  # of two classes, scikit-learn scores only the second
        weight[:, columns] = (fitted.coef_ / spread).T
        bias[columns] = fitted.intercept_ - mean @ weight[:, columns]
    return Linear(weight, bias)


def _fused(inputs: Floats, truths: Ints, weights: Floats, classes: int, members: int) -> Linear:
    fusion = LogitFusion(classes, members).fit(inputs, truths, weights)
    return Linear(fusion.coef_, fusion.intercept_)


def _balancing(truths: Ints) -> Floats:
    """Weights with a mean of 1 that give each class the same total."""
    _, places, counts = np.unique(truths, return_inverse=True, return_counts=True)
    return len(truths) / (len(counts) * counts[places])
