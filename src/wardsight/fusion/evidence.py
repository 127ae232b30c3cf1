"""Evidence fusion goes by Dempster-Shafer support from decision templates, or by a weighted vote in a conflict.

A profile is one row's (members, classes) probabilities, and a template is a class's usual profile.
"""

from typing import Literal, Self

import numpy as np
from scipy.optimize import OptimizeResult, minimize_scalar
from scipy.special import log_softmax, logsumexp
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from wardsight.core.arrays import Bools, Floats, Ints, Tensors

Belief = Literal["paper", "rogova"]

PAPER_THRESHOLD = 0.6
_THRESHOLDS = (*np.arange(0, 1, 0.1).round(1).tolist(), 0.95, 1.0)
_POWERS = (1.0, 2.0, 4.0, 8.0)
_MIN_TEMPLATE_ROWS = 5


def proximities(profiles: Floats, templates: Floats) -> Floats:
    """Return how near each member's answer is to each class's template, as (rows, members, classes).

    profiles: (rows, members, classes). templates: (classes, members, classes).
    """
    nearness = 1 / (1 + np.stack([np.abs(profiles - template).sum(-1) for template in templates], -1))
    return nearness / nearness.sum(-1, keepdims=True)


def log_support(near: Floats, belief: Belief = "paper") -> Floats:
    """Return (rows, classes) support from proximities, in logarithms, since with many classes the products vanish."""
    against = np.log1p(-near)
    others = against.sum(-1, keepdims=True) - against
    alone = np.log(near) + others
    doubt = np.exp(alone) if belief == "paper" else near * -np.expm1(others)
    return log_softmax((alone - np.log1p(-doubt)).sum(-2), axis=-1)


def conflict(profiles: Floats) -> Floats:
    """Return the chance that the members, each drawing from its own probabilities, do not all name one class."""
    return 1 - profiles.prod(-2).sum(-1)


class EvidenceFusion(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """This classifier fuses the probabilities of several others, which are its members.

    A row of X holds each member's probabilities for all classes, in the order of `classes_`.

    Fit it on predictions for rows that the members have not learnt from.

    threshold: the conflict above which the vote decides. power: a member's weight is its accuracy to this power.
        The paper has 0.6 and 1. By default they are fitted, since conflict also grows with mere doubt.
    belief: whose denominator the belief degree has.
    """

    classes_: Ints

    def __init__(self, threshold: float | None = None, power: float | None = None, belief: Belief = "paper") -> None:
        self.threshold = threshold
        self.power = power
        self.belief = belief

    def fit(self, X: Floats, y: Ints) -> Self:
        """Fit the templates, the vote's weights, each branch's sharpness and the threshold."""
        profiles, truths = self._checked(X, y)
        rows = np.arange(len(truths))
        self.templates_ = np.array([_template(profiles[truths == at], at) for at in range(len(self.classes_))])

        def votes(power: float) -> Floats:
            self.weights_ = _vote_weights(profiles, truths, power)
            return self._branches(profiles)[1]

        powers = _POWERS if self.power is None else (self.power,)
        votes(min(powers, key=lambda power: _fit_sharpness(votes(power), truths).fun))
        branches = self._branches(profiles)
        # Support is nearly even whatever the evidence, so each branch is sharpened into probabilities.
        self.sharpness_ = np.array([np.exp(_fit_sharpness(logs, truths).x) for logs in branches])
        # Counting right answers would choose by the luck of a few rows.
        likely = log_softmax(branches * self.sharpness_[:, None, None], axis=-1)[:, rows, truths]
        tried = sorted(_THRESHOLDS, key=lambda each: abs(each - PAPER_THRESHOLD))
        best = max(tried, key=lambda each: likely[(conflict(profiles) > each).astype(int), rows].sum())
        self.threshold_ = best if self.threshold is None else self.threshold
        return self

    def predict_log_proba(self, X: Floats) -> Floats:
        """Return (rows, classes) log probabilities: the vote's in a conflict, and otherwise the support's."""
        check_is_fitted(self)
        profiles = self._profiles(validate_data(self, X, reset=False))
        support, vote = log_softmax(self._branches(profiles) * self.sharpness_[:, None, None], axis=-1)
        return np.where(conflict(profiles)[:, None] > self.threshold_, vote, support)

    def predict_proba(self, X: Floats) -> Floats:
        """Return (rows, classes) probabilities."""
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Floats) -> Ints:
        """Return each row's likeliest class."""
        places = self.predict_log_proba(X).argmax(1)
        return self.classes_[places]

    def tensors(self) -> Tensors:
        """Return what was fitted, as arrays for `restored`."""
        return {
            name: np.array(getattr(self, f"{name}_")) for name in ("templates", "weights", "sharpness", "threshold")
        }

    def restored(self, tensors: Tensors, members: int, classes: int) -> Self:
        """Take on a fit from `tensors`, with the classes numbered from 0."""
        self.templates_ = tensors["templates"].reshape(classes, members, classes)
        self.weights_ = tensors["weights"].reshape(members)
        self.sharpness_ = tensors["sharpness"].reshape(2)
        self.threshold_ = tensors["threshold"].item()
        self.classes_ = np.arange(classes)
        self.n_features_in_ = members * classes
        return self

    def _checked(self, X: Floats, y: Ints) -> tuple[Floats, Ints]:
        """Learn the classes, and return each row's profile and the index of its class."""
        X, y = validate_data(self, X, y)
        self.classes_, truths = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2 or X.shape[1] % len(self.classes_):
            raise ValueError(f"X needs {len(self.classes_)} columns for each member, and y more than one class")
        return self._profiles(X), truths

    def _profiles(self, X: Floats) -> Floats:
        return np.asarray(X, float).reshape(len(X), -1, len(self.classes_))

    def _branches(self, profiles: Floats) -> Floats:
        """Return the (2, rows, classes) logarithms of the support and of the vote."""
        support = log_support(proximities(profiles, self.templates_), self.belief)
        return np.array([support, np.log(np.maximum(self.weights_ @ profiles, 1e-9))])


class PlainEvidenceFusion(EvidenceFusion):
    """This is the paper's Eq. 4 to 9 and nothing else. Its support is not sharpened, and so is nearly even."""

    threshold: float
    power: float

    def __init__(self, threshold: float = PAPER_THRESHOLD, power: float = 1, belief: Belief = "paper") -> None:
        super().__init__(threshold, power, belief)

    def fit(self, X: Floats, y: Ints, held_out: Bools | None = None) -> Self:
        """Take the templates from the members' training rows, and the vote's weights from those `held_out`.

        Without that mask, all rows serve for both.
        """
        profiles, truths = self._checked(X, y)
        training, validation = (np.ones(len(truths), bool),) * 2 if held_out is None else (~held_out, held_out)
        self.templates_ = np.array(
            [_template(profiles[training & (truths == at)], at, min_rows=1) for at in range(len(self.classes_))]
        )
        self.weights_ = _vote_weights(profiles[validation], truths[validation], self.power)
        self.sharpness_ = np.ones(2)
        self.threshold_ = self.threshold
        return self


def _vote_weights(profiles: Floats, truths: Ints, power: float) -> Floats:
    """Return each member's share of the vote, which is in proportion to its accuracy to this power."""
    weights = np.maximum((profiles.argmax(-1) == truths[:, None]).mean(0), 1e-3) ** power
    return weights / weights.sum()


def _template(profiles: Floats, place: int, min_rows: int = _MIN_TEMPLATE_ROWS) -> Floats:
    """Return a class's mean profile. Too few rows may all be wrong by chance, so right ones make up the number."""
    imagined = max(min_rows - len(profiles), 0)
    return (profiles.sum(0) + imagined * np.eye(profiles.shape[-1])[place]) / (len(profiles) + imagined)


def _fit_sharpness(logs: Floats, truths: Ints) -> OptimizeResult:
    """Find the logarithm of the factor on `logs` that has the least log loss, as `x`, and that loss, as `fun`."""

    def loss(log_factor: float) -> float:
        scaled = logs * np.exp(log_factor)
        wrong = (logsumexp(scaled, axis=1) - scaled[np.arange(len(truths)), truths]).sum()
        return float(wrong + log_factor**2 / 2)  # a few rows that are all right prove no certainty

    return minimize_scalar(loss, bounds=(-2, 4), method="bounded")
