"""Logit fusion calibrates and fuses classifiers by weighting their log probabilities."""

from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin

from wardsight.core.arrays import Floats, Ints


class LogitFusion(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """This is temperature scaling for several members: it learns a weight for each, and an offset for each class.

    A row of X holds each member's `classes` log probabilities, and then any number of cues that speak for or
    against class 0. With so few parameters, a handful of held-out rows is enough, and with none it is the members'
    geometric mean. The fitted model is `softmax(X @ coef_ + intercept_)`.

    pull: how many rows' worth of evidence hold the parameters to that mean.
    offsets: if False, only class 0 has one.
    """

    def __init__(self, classes: int = 2, members: int = 1, pull: float = 2.0, offsets: bool = True) -> None:
        self.classes = classes
        self.members = members
        self.pull = pull
        self.offsets = offsets

    def fit(self, X: Floats, y: Ints, sample_weight: Floats | None = None) -> Self:
        """Fit the weights and offsets by penalised log loss. `y` holds class indices."""
        weight = np.ones(len(y)) if sample_weight is None else sample_weight
        cues = X.shape[1] - self.members * self.classes
        # Each parameter's share of the matrix that `coef_` and `intercept_` stack up to.
        basis = np.zeros((self.members + cues + self.classes, X.shape[1] + 1, self.classes))
        for member in range(self.members):
            basis[member, member * self.classes : (member + 1) * self.classes] = np.eye(self.classes)
        basis[self.members + np.arange(cues), X.shape[1] - cues + np.arange(cues), 0] = 1
        basis[self.members + cues :, -1] = np.diag(self.offsets | (np.arange(self.classes) == 0))
        effects = np.column_stack([X, np.ones(len(X))]) @ basis
        prior = np.where(np.arange(len(basis)) < self.members, 1 / self.members, 0)
        truth = np.eye(self.classes)[y] * weight[:, None]

        def cost(parameters: Floats) -> tuple[float, Floats]:
            logs = log_softmax(np.tensordot(parameters, effects, 1), axis=1)
            off = parameters - prior
            slope = np.tensordot(effects, np.exp(logs) * weight[:, None] - truth, 2) + 2 * self.pull * off
            return self.pull * off @ off - (logs * truth).sum(), slope

        bounds = [(0 if index < self.members else None, None) for index in range(len(basis))]
        stacked = np.tensordot(minimize(cost, prior, jac=True, method="L-BFGS-B", bounds=bounds).x, basis, 1)
        self.coef_ = stacked[:-1]
        self.intercept_ = stacked[-1]
        self.classes_ = np.arange(self.classes)
        return self

    def predict_proba(self, X: Floats) -> Floats:
        """Return (rows, classes) probabilities."""
        return softmax(X @ self.coef_ + self.intercept_, axis=1)

    def predict(self, X: Floats) -> Ints:
        """Return the index of each row's likeliest class."""
        return self.predict_proba(X).argmax(1)
