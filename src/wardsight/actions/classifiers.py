"""A fitted classifier is stored as plain arrays, in one of five forms. Each form gives (rows, classes) logits.

A model folder names tensors after a form's class and fields, so those names are part of its format.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Literal, get_args

import numpy as np
from scipy.special import log_softmax, logsumexp

from wardsight.core.arrays import Floats, Ints, Tensors

ClassifierName = Literal[
    "cubic-svm", "linear-svm", "lda", "fine-knn", "weighted-knn", "subspace", "logistic", "tree", "bagged-trees",
    "boosted-trees", "perceptron",
]  # fmt: skip
FLOOR = 0.01
"""This is added to each share of the votes, so that one frame's certainty cannot outweigh all the others."""


@dataclass(frozen=True)
class Planes:
    """This form averages the probabilities of linear members.

    weights: (members, features, classes). biases: (members, 1, classes).
    """

    weights: Floats
    biases: Floats

    def __call__(self, rows: Floats) -> Floats:
        return logsumexp(log_softmax(rows @ self.weights + self.biases, axis=-1), axis=0)


@dataclass(frozen=True)
class Perceptron:
    """This form is a perceptron with one hidden layer, whose weights and biases are `hidden` and `offsets`."""

    hidden: Floats
    offsets: Floats
    weights: Floats
    biases: Floats

    def __call__(self, rows: Floats) -> Floats:
        return np.maximum(rows @ self.hidden + self.offsets, 0) @ self.weights + self.biases


@dataclass(frozen=True)
class Cubic:
    """This form is a cubic support vector machine for each class against the rest. `weights` is (vectors, classes)."""

    vectors: Floats
    weights: Floats
    biases: Floats

    def __call__(self, rows: Floats) -> Floats:
        return cubic_kernel(rows, self.vectors) @ self.weights + self.biases


def cubic_kernel(rows: Floats, others: Floats) -> Floats:
    """Return the (rows, others) polynomial kernel of degree three, for features of about unit variance."""
    kernel = rows @ others.T / np.float32(rows.shape[1]) + 1
    return kernel * kernel * kernel


@dataclass(frozen=True)
class Neighbours:
    """The `count` nearest vectors cast their (vectors, classes) votes, weighted by their inverse squared distance."""

    vectors: Floats
    votes: Floats
    count: Ints

    def __call__(self, rows: Floats) -> Floats:
        squares = (
            (rows**2).sum(1)[:, None] - 2 * rows @ self.vectors.T + np.einsum("ij,ij->i", self.vectors, self.vectors)
        )
        nearest = np.argsort(squares, axis=1)[:, : self.count.item()]
        weights = 1 / np.maximum(np.take_along_axis(squares, nearest, 1), 1e-6)
        return np.log((self.votes[nearest] * weights[..., None]).sum(1) / weights.sum(1)[:, None] + FLOOR)


@dataclass(frozen=True)
class Trees:
    """This form holds decision trees, with all their nodes in one table. A leaf leads to itself.

    votes: (nodes, classes). The votes of one leaf from each tree add up to 1.
    """

    roots: Ints
    features: Ints
    thresholds: Floats
    children: Ints
    votes: Floats

    def __call__(self, rows: Floats) -> Floats:
        nodes = np.tile(self.roots, (len(rows), 1))
        for _ in range(MAX_DEPTH):
            above = np.take_along_axis(rows, self.features[nodes], 1) > self.thresholds[nodes]
            nodes = self.children[nodes, above.astype(int)]
        return np.log(self.votes[nodes].sum(1) + FLOOR)


MAX_DEPTH = 24
Form = Planes | Perceptron | Cubic | Neighbours | Trees


@dataclass(frozen=True)
class Classifier:
    """A classifier selects columns, centres, projects and scales them, and gives them to its form.

    projection: (columns, components), or empty for none.
    """

    columns: Ints
    centre: Floats
    projection: Floats
    scale: Floats
    form: Callable[[Floats], Floats]

    def prepared(self, rows: Floats) -> Floats:
        """Return the form's input for (rows, features)."""
        centred = rows[:, self.columns] - self.centre
        return ((centred @ self.projection if self.projection.size else centred) / self.scale).astype(np.float32)

    def __call__(self, rows: Floats) -> Floats:
        return self.form(self.prepared(rows))

    @property
    def kept(self) -> int:
        """This is the number of features that the form reads."""
        return len(self.scale)

    def tensors(self) -> Tensors:
        """Return the arrays that `stored` rebuilds it from."""
        own = {name: values for name, values in vars(self).items() if name != "form"}
        return own | {f"{type(self.form).__name__}.{name}": values for name, values in vars(self.form).items()}

    @staticmethod
    def stored(tensors: Tensors, features: int, classes: int) -> Classifier:
        """Rebuild a classifier. Raises `KeyError` or `ValueError` if the tensors do not make one of this size."""
        [kind] = (kind for kind in get_args(Form) if f"{kind.__name__}.{fields(kind)[0].name}" in tensors)
        form = kind(*(tensors[f"{kind.__name__}.{field.name}"] for field in fields(kind)))
        classifier = Classifier(tensors["columns"], tensors["centre"], tensors["projection"], tensors["scale"], form)
        try:
            classifier(np.zeros((1, features), np.float32)).reshape(1, classes)
        except (IndexError, TypeError) as error:
            raise ValueError from error
        return classifier
