"""Two selectors go by entropy: HybridHR-Net's ranking, and the classic method's distance, PCA and joint entropy."""

from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import entropy
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from wardsight.core.arrays import Bools, Floats, Ints
from wardsight.selection.base import Supervised

BINS = 32


class EntropySelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """This selector keeps the `count` features whose histograms have the most entropy. `scores_` has it in bits."""

    def __init__(self, count: int = 600) -> None:
        self.count = count

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Measure each feature's entropy in the (rows, features) table `X`. `y` is ignored."""
        rows = validate_data(self, X, dtype=[np.float64, np.float32])
        self.scores_ = _entropies(_binned(rows, rows.min(0), rows.max(0)), BINS)
        return self

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return np.argsort(np.argsort(-self.scores_, kind="stable")) < self.count


class JointEntropyPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Supervised):  # type: ignore[misc]
    """This transformer keeps the `nearest` features, takes their principal components, and keeps `count` of those.

    A component is ranked by its joint entropy with the one before it.

    distance: `frames` keeps the features of least Euclidean distance between consecutive rows, as the paper's Eq. 29
        and 30 do. That favours those that never change at all. `classes` keeps those of the largest Fisher ratio, and
        gives each pair of classes its turn to pick.

    `transform` is `(X[:, columns_] - mean_) @ components_.T`.
    """

    def __init__(
        self, nearest: int = 500, count: int = 356, distance: Literal["classes", "frames"] = "classes"
    ) -> None:
        self.nearest, self.count, self.distance = nearest, count, distance

    def fit(self, X: ArrayLike, y: ArrayLike, clips: ArrayLike | None = None) -> Self:
        """Choose the features and the components, from the (rows, features) table `X` and its classes `y`.

        clips: each row's clip, so that no distance is taken from the end of one to the start of the next.
        """
        rows, labels = validate_data(self, X, y, dtype=[np.float64, np.float32], ensure_min_samples=2)
        if self.distance == "frames":
            order = _frame_distances(rows, labels if clips is None else np.asarray(clips))
        else:
            order = _best_ranks(rows, labels)
        self.columns_ = np.sort(np.argsort(order, kind="stable")[: self.nearest])
        pca = PCA(svd_solver="covariance_eigh").fit(rows[:, self.columns_])
        scores = pca.transform(rows[:, self.columns_])
        # The bins widen with distance from zero, so that they suit the largest component and the smallest.
        squeezed = np.arcsinh(scores / (np.median(scores.std(0)) + 1e-12))
        cells = _binned(squeezed, squeezed.min(), squeezed.max())
        joint = _entropies(cells * BINS + np.pad(cells, ((0, 0), (1, 0)), "reflect")[:, :-1], BINS**2)
        best = np.sort(np.argsort(-joint, kind="stable")[: self.count])
        self.mean_ = pca.mean_
        self.components_ = pca.components_[best]
        self._n_features_out = len(best)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Return the (rows, components) scores of `X`."""
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=[np.float64, np.float32], reset=False)
        return (rows[:, self.columns_] - self.mean_) @ self.components_.T


def _frame_distances(rows: Floats, clips: Ints) -> Floats:
    """Return each feature's Euclidean distance between the rows and those that follow them in the same clip."""
    return np.linalg.norm(np.diff(rows, axis=0)[clips[1:] == clips[:-1]], axis=0)


def _best_ranks(rows: Floats, labels: Ints) -> Floats:
    """Return each feature's best rank, among the rankings for every pair of classes."""
    classes = [rows[labels == label] for label in np.unique(labels)]
    means = np.array([each.mean(0) for each in classes])
    variances = np.array([each.var(0) for each in classes])
    variances += 0.05 * rows.var(0).mean() + 1e-12
    best = np.full(rows.shape[1], np.inf)
    for one in range(1, len(classes)):
        nearness = (means[one] - means[:one]) ** 2 / (variances[one] + variances[:one])
        best = np.minimum(best, np.argsort(np.argsort(-nearness, axis=1), axis=1).min(0))
    return best


def _binned(rows: Floats, low: Floats | float, high: Floats | float) -> Ints:
    return np.clip((rows - low) / np.maximum(high - low, 1e-12) * BINS, 0, BINS - 1).astype(int)


def _entropies(cells: Ints, size: int) -> Floats:
    """Return the entropy in bits of each column of cell numbers, which are below `size`."""
    counts = np.bincount((cells + np.arange(cells.shape[1]) * size).ravel(), minlength=cells.shape[1] * size)
    return entropy(counts.reshape(-1, size), base=2, axis=1)
