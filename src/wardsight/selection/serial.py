"""Serial mean-deviation fusion joins several selections of features."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter, validate_data

from wardsight.selection.base import SupervisedSelector


class SerialFusion(SupervisedSelector):
    """This selector joins what several selectors keep, and drops the features that hardly deviate from their mean.

    HybridHR-Net's equation is missing from its text. Here a feature passes if its mean absolute deviation is at least
    `threshold` times the mean of them all. One that two selectors keep is kept once.
    """

    def __init__(self, selectors: Sequence[Any] = (), threshold: float = 0.5) -> None:
        self.selectors = selectors
        self.threshold = threshold

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit a copy of each selector, passing `groups` to those that take it, and fuse their choices."""
        rows, labels = validate_data(self, X, y, dtype=[np.float64, np.float32])
        self.selectors_ = [
            clone(each).fit(rows, labels, **({"groups": groups} if has_fit_parameter(each, "groups") else {}))
            for each in self.selectors
        ]
        offered = np.concatenate(
            [each.get_support(indices=True) for each in self.selectors_] or [np.arange(rows.shape[1])]
        )
        deviations = np.abs(rows - rows.mean(0)).mean(0)[offered]
        least = min(self.threshold * deviations.mean(), deviations.max())
        self.support_ = np.isin(np.arange(rows.shape[1]), offered[deviations >= least])
        return self
