"""Serial mean-deviation fusion joins several selections of features.

HybridHR-Net's equation is missing from its text. Here a selected feature passes if its mean absolute deviation is at
least `threshold` times the mean of them all.
"""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted, has_fit_parameter, validate_data

from wardsight.core.arrays import Floats, Ints
from wardsight.selection.base import Supervised, SupervisedSelector


class _Serial(Supervised):
    """This base fits the selectors, and applies the threshold to their choices."""

    def __init__(self, selectors: Sequence[Any] = (), threshold: float = 0.5) -> None:
        self.selectors = selectors
        self.threshold = threshold

    def _passing(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None) -> Ints:
        """Return the columns that pass, one selector's after another's."""
        rows, labels = validate_data(self, X, y, dtype=[np.float64, np.float32])
        self.selectors_ = [
            clone(each).fit(rows, labels, **({"groups": groups} if has_fit_parameter(each, "groups") else {}))
            for each in self.selectors
        ]
        offered = np.concatenate(
            [each.get_support(indices=True) for each in self.selectors_] or [np.arange(rows.shape[1])]
        )
        deviations = np.abs(rows - rows.mean(0)).mean(0)[offered]
        return offered[deviations >= min(self.threshold * deviations.mean(), deviations.max())]


class SerialFusion(SupervisedSelector, _Serial):
    """This selector keeps the union of several selections, less the features that hardly deviate from their mean."""

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit a copy of each selector, passing `groups` to those that take it, and fuse their choices."""
        passing = self._passing(X, y, groups)
        self.support_ = np.isin(np.arange(self.n_features_in_), passing)
        return self


class SerialConcatenation(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Serial):  # type: ignore[misc]
    """This transformer lays the selections end to end, as the paper does, so a feature that two keep comes twice.

    `transform` is `X[:, columns_]`.
    """

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit a copy of each selector, passing `groups` to those that take it, and fuse their choices."""
        self.columns_ = self._passing(X, y, groups)
        self._n_features_out = len(self.columns_)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Return the fused columns of `X`."""
        check_is_fitted(self)
        return validate_data(self, X, dtype=[np.float64, np.float32], reset=False)[:, self.columns_]
