"""Fitting the second opinions, and their fusion with the skeleton network, on held-out bouts."""

from collections.abc import Sequence

import numpy as np

from wardsight.actions.decisions import Classes
from wardsight.core.arrays import Floats, Ints
from wardsight.fusion.logits import LogitFusion
from wardsight.recipes.default.heads import ActionHeads, FusedHead, visual_classes
from wardsight.recipes.default.held_out_bouts import HeldOutBout
from wardsight.training.calibration import as_linear, balanced_weights
from wardsight.training.linear import logistic_head

LOOSENESS = 0.003
"""The heads' inverse regularisation."""


def fit_heads(trials: Sequence[HeldOutBout], classes: Classes, count: int) -> list[ActionHeads]:
    """Fitted on all trials, and then without each of `count` folds. An opinion needs every visual class seen."""
    visual = visual_classes(classes)
    trials = [trial for trial in trials if trial.truth in visual]
    truths, folds = np.array([visual.index(t.truth or 0) for t in trials]), np.array([t.clip.fold for t in trials])
    scores, summaries = np.array([t.bout.pooled[visual] for t in trials]), np.array([t.summary for t in trials])
    by_summary, scores = _opinions(summaries, scores, truths, folds, len(visual), count)
    rows = [row for row, trial in enumerate(trials) if trial.looks is not None]
    looks = np.array([trial.looks.mean(0) for trial in trials if trial.looks is not None])
    by_appearance, _ = _opinions(looks, scores[rows], truths[rows], folds[rows], len(visual), count)
    return [ActionHeads(visual, *opinions) for opinions in zip(by_summary, by_appearance, strict=True)]


def _opinions(
    features: Floats, so_far: Floats, truths: Ints, folds: Ints, classes: int, count: int
) -> tuple[Sequence[FusedHead | None], Floats]:
    """With each row's log probabilities after the opinion that has not seen its fold."""
    if len(set(truths)) < max(classes, 2):
        return [None] * (count + 1), so_far
    heads = [logistic_head(features[folds != k], truths[folds != k], classes, LOOSENESS) for k in range(-1, count)]
    both = np.hstack([so_far, [heads[fold + 1](row) for fold, row in zip(folds, features, strict=True)]])
    fusion = as_linear(LogitFusion(classes, members=2).fit(both, truths, balanced_weights(truths)))
    return [FusedHead(head, fusion) for head in heads], fusion(both)
