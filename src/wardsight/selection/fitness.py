"""A swarm's fitness rests on the held-out error of many feature subsets, which is measured for all at once."""

import numpy as np
from scipy.special import softmax

from wardsight.core.arrays import Bools, Floats, Ints

SHARPNESS = 3.0
"""This scales the classifier's scores before they become probabilities."""


class SubsetErrors:
    """This measures errors by a nearest-centroid classifier, on features scaled by their spread within classes.

    Its scores are sums over the features, so it is fitted once for each fold, and one matrix product then scores a
    whole population of subsets.

    counted: True for the plain share of wrong answers, and False for the expected one. A count moves in steps, and a
        search learns to flip single rows with features of pure noise.
    """

    def __init__(self, X: Floats, truths: Ints, folds: Ints, counted: bool = False) -> None:
        self._counted = counted
        members = np.eye(truths.max() + 1)[truths]
        self._folds = []
        self._rows = len(truths)
        for fold in np.unique(folds):
            held = folds == fold
            counts = members[~held].sum(0)
            centre = X[~held].mean(0)
            rows = X[~held] - centre
            means = members[~held].T @ rows / np.maximum(counts, 1)[:, None]
            variance = (rows - means[truths[~held]]).var(0) + 0.05 * rows.var(0) + 1e-12
            weights = (means / variance).T
            offsets = (means**2 / variance / 2).T
            parts = (X[held] - centre, weights, offsets, np.where(counts > 0, 0, -1e30))
            self._folds.append((*(part.astype(np.float32) for part in parts), truths[held]))

    def __call__(self, masks: Bools) -> Floats:
        """Return the share of rows that each (subsets, features) mask gets wrong, or would by drawing on its odds."""
        wrong = np.zeros(len(masks))
        kept = masks.astype(np.float32)
        temperatures = np.maximum(kept.sum(1), 1)[:, None] ** 0.5 / SHARPNESS
        for rows, weights, offsets, unseen, truths in self._folds:
            products = rows @ (kept.T[:, :, None] * weights[:, None]).reshape(len(weights), -1)
            scores = products.reshape(len(rows), len(masks), -1) - kept @ offsets + unseen
            if self._counted:
                wrong += (scores.argmax(2) != truths[:, None]).sum(0)
            else:
                wrong += (1 - softmax(scores / temperatures, axis=2)[np.arange(len(rows)), :, truths]).sum(0)
        return wrong / self._rows
