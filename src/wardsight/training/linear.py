"""A logistic head is a logistic regression on a pretrained network's features."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from wardsight.actions.model import Linear
from wardsight.core.arrays import Floats, Ints


def logistic_head(features: Floats, truths: Ints, classes: int, C: float) -> Linear:
    """Fit a head on (rows, features), with every class given the same weight.

    C: the inverse regularisation, for features of unit variance. A class with no rows gets zero weights.
    """
    weight = np.zeros((features.shape[1], classes))
    bias = np.zeros(classes)
    if len(seen := np.unique(truths)) > 1:
        mean = features.mean(0)
        spread = features.std(0) + 1e-6
        fitted = LogisticRegression(alpha=1 / C, class_weight="balanced", max_iter=500).fit(
            (features - mean) / spread, truths
        )
        columns = seen[-len(fitted.coef_) :]  # of two classes, scikit-learn scores only the second
        weight[:, columns] = (fitted.coef_ / spread).T
        bias[columns] = fitted.intercept_ - mean @ weight[:, columns]
    return Linear(weight, bias)
