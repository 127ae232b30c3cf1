"""Every swarm runs in this one search loop, which is a scikit-learn selector."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from wardsight.core.arrays import Bools, Floats, Ints
from wardsight.selection import swarms
from wardsight.selection.base import SupervisedSelector
from wardsight.selection.fitness import SubsetErrors

FOLDS = 4


class SwarmSelector(SupervisedSelector):
    """This selector searches in two stages (Xue et al., 2012): for the least error, and then for few features too.

    swarm: one of `wardsight.selection.swarms`. iterations: populations tried after the first, half in each stage.
    alpha: in the second stage, the weight of the share of features kept against that of the relative error.
    count: keep exactly this many, in which case the two stages are alike.
    counted_errors: True to seek the fewest wrong answers, as Flu-Net's Eq. 12 does, and not the least expected error.

    `fit` takes `groups`, such as people, which its inner folds then hold out. It sets `support_`, `error_`,
    `fitness_` and `evaluations_`.
    """

    def __init__(
        self,
        swarm: swarms.Swarm = swarms.grey_wolf,
        population: int = 20,
        iterations: int = 10,
        alpha: float = 0.2,
        count: int | None = None,
        random_state: int | None = None,
        counted_errors: bool = False,
    ) -> None:
        self.swarm = swarm
        self.population = population
        self.iterations = iterations
        self.alpha = alpha
        self.count = count
        self.random_state = random_state
        self.counted_errors = counted_errors

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Search for the best subset of the (rows, features) table `X`, to tell the classes `y` apart."""
        rows, labels = validate_data(self, X, y, dtype=[np.float64, np.float32], ensure_min_samples=2)
        check_classification_targets(labels)
        if self.population < 3 or self.iterations < 0 or not 0 <= self.alpha <= 1 or (self.count or 1) < 1:
            raise ValueError("a swarm needs a population of 3 or more, an alpha from 0 to 1 and a positive count")
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        truths = np.unique(labels, return_inverse=True)[1]
        errors_of = SubsetErrors(rows, truths, _folds(truths, groups), self.counted_errors)
        with_all = max(errors_of(np.ones((1, rows.shape[1]), bool))[0], 1 / len(rows))

        def fitness_of(positions: Floats, errors: Floats, alpha: float) -> Floats:
            return alpha * self._masks(positions).mean(1) + (1 - alpha) * errors / with_all

        tried = rng.uniform(-1, 1, (self.population, rows.shape[1]))
        errors = errors_of(self._masks(tried))
        for alpha, rounds in ((0.0, self.iterations // 2), (self.alpha, self.iterations - self.iterations // 2)):
            fitness = fitness_of(tried, errors, alpha)
            start = np.argsort(fitness, kind="stable")[: self.population]
            moves = self.swarm(tried[start], fitness[start], rounds, rng)
            answer = None
            for _ in range(rounds):
                positions = next(moves) if answer is None else moves.send(answer)
                found = errors_of(self._masks(positions))
                tried = np.vstack([tried, positions])
                errors = np.concatenate([errors, found])
                answer = fitness_of(positions, found, alpha)
        fitness = fitness_of(tried, errors, self.alpha)
        best = int(fitness.argmin())
        self.support_ = self._masks(tried)[best]
        self.evaluations_ = len(tried)
        self.error_ = float(errors[best])
        self.fitness_ = float(fitness[best])
        return self

    def _masks(self, positions: Floats) -> Bools:
        if self.count is None:
            return (positions > 0) | (positions == positions.max(1, keepdims=True))
        return np.argsort(np.argsort(-positions, axis=1, kind="stable"), axis=1) < self.count


def _folds(truths: Ints, groups: ArrayLike | None) -> Ints:
    """Deal out whole groups to the folds in turn, or failing those, the rows of each class."""
    if groups is not None and (numbers := np.unique(groups, return_inverse=True)[1]).any():
        if len(numbers) != len(truths):
            raise ValueError("groups needs one entry for each row")
        return numbers % FOLDS
    return np.argsort(np.argsort(truths, kind="stable")) % FOLDS
