"""The action heads, and their fusion with the skeleton network, are fitted on held-out bouts."""

from collections.abc import Sequence

import numpy as np

from wardsight.actions.decisions import Classes
from wardsight.core.arrays import Floats, Ints
from wardsight.fusion.logits import LogitFusion
from wardsight.recipes.default.heads import ActionHeads, FusedHead, visual_classes
from wardsight.recipes.default.held_out_bouts import HeldOutBout
from wardsight.recipes.default.settings import FIT
from wardsight.training.calibration import as_linear, balanced_weights
from wardsight.training.linear import logistic_head


def fit_heads(bouts: Sequence[HeldOutBout], classes: Classes, fold_count: int) -> list[ActionHeads]:
    """Return the heads fitted on all the bouts, followed by those fitted without each fold in turn."""
    visual = visual_classes(classes)
    bouts = [each for each in bouts if each.truth in visual]
    truths = np.array([visual.index(each.truth or 0) for each in bouts])
    folds = np.array([each.clip.fold for each in bouts])
    scores = np.array([each.bout.pooled[visual] for each in bouts])
    summaries = np.array([each.summary for each in bouts])
    by_summary, scores = _fused_heads(summaries, scores, truths, folds, len(visual), fold_count)

    rows = [row for row, each in enumerate(bouts) if each.embeddings is not None]
    embeddings = np.array([each.embeddings.mean(0) for each in bouts if each.embeddings is not None])
    by_appearance, _ = _fused_heads(embeddings, scores[rows], truths[rows], folds[rows], len(visual), fold_count)
    return [ActionHeads(visual, *pair) for pair in zip(by_summary, by_appearance, strict=True)]


def _fused_heads(
    features: Floats, so_far: Floats, truths: Ints, folds: Ints, classes: int, fold_count: int
) -> tuple[Sequence[FusedHead | None], Floats]:
    """Return heads in the order of `fit_heads`, and each row's fused scores by the head that has not seen it.

    There are no heads unless every class has rows.
    """
    if len(set(truths)) < max(classes, 2):
        return [None] * (fold_count + 1), so_far
    kept_rows = [folds != left_out for left_out in range(-1, fold_count)]
    heads = [logistic_head(features[rows], truths[rows], classes, FIT.head_c) for rows in kept_rows]
    both = np.hstack([so_far, [heads[fold + 1](row) for fold, row in zip(folds, features, strict=True)]])
    fusion = as_linear(LogitFusion(classes, members=2).fit(both, truths, balanced_weights(truths)))
    return [FusedHead(head, fusion) for head in heads], fusion(both)
