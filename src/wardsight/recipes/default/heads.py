"""Fitting the appearance head, and its fusion with the skeleton network, on held-out bouts."""

from collections.abc import Sequence

import numpy as np

from wardsight.fusion.logits import LogitFusion
from wardsight.recipes.calibration import as_linear, balancing
from wardsight.recipes.default.model import Appearance, visual_classes
from wardsight.recipes.default.trials import Trial
from wardsight.recipes.linear import logistic_head
from wardsight.recognition.decisions import Classes

LOOSENESS = 0.002
"""The appearance head's inverse regularisation."""


def fit_appearance(trials: Sequence[Trial], classes: Classes, count: int) -> Sequence[Appearance | None]:
    """Fitted on all trials, and then without each of `count` folds. None unless every visual class was seen."""
    visual = visual_classes(classes)
    rows = [(t, t.looks.mean(0), visual.index(t.truth)) for t in trials if t.looks is not None and t.truth in visual]
    if len({truth for *_, truth in rows}) < max(len(visual), 2):
        return [None] * (count + 1)
    looks, truths = np.array([row[1] for row in rows]), np.array([row[2] for row in rows])
    folds, skeleton = np.array([t.clip.fold for t, *_ in rows]), np.array([t.bout.pooled[visual] for t, *_ in rows])
    heads = [
        logistic_head(looks[folds != fold], truths[folds != fold], len(visual), LOOSENESS) for fold in range(-1, count)
    ]
    unseen = np.array([heads[fold + 1](look) for fold, look in zip(folds, looks, strict=True)])
    fusion = LogitFusion(len(visual), members=2).fit(np.hstack([skeleton, unseen]), truths, balancing(truths))
    return [Appearance(visual, head, as_linear(fusion)) for head in heads]
