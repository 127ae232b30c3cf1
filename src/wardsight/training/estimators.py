"""The classical classifiers are fitted with scikit-learn, and converted to arrays so that nothing is pickled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any
from warnings import catch_warnings

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from wardsight.actions.classifiers import (
    MAX_DEPTH,
    Classifier,
    ClassifierName,
    Cubic,
    Form,
    Neighbours,
    Perceptron,
    Planes,
    Trees,
    cubic_kernel,
)
from wardsight.core.arrays import Floats, Ints
from wardsight.runtime.threads import CORES, POOL

UNSEEN_LOGIT = -30.0
"""A class that the rows lack gets this logit."""


@dataclass(frozen=True)
class EstimatorSettings:
    """These are the classifiers' hyperparameters. They are fixed, and not tuned on a user's data."""

    cubic_svm_c: float = 1
    linear_svm_c: float = 4
    margin_scale: float = 3.0
    """This turns a support vector machine's margins into logits. Calibration refines it."""
    weighted_neighbours: int = 10
    logistic_c: float = 0.05
    hidden_units: int = 128
    perceptron_epochs: int = 40
    subspaces: int = 30
    lda_shrinkage: float = 0.2
    tree_leaves: int = 100
    ensemble_trees: int = 60
    boosted_depth: int = 6


ESTIMATORS = EstimatorSettings()


def fit_classifier(
    name: ClassifierName, rows: Floats, truths: Ints, classes: int, seed: int, selector: Any = None
) -> Classifier:
    """Fit the named classifier on (rows, features), with every class given the same weight.

    selector: a fitted estimator from `wardsight.selection`, whose choice becomes part of the classifier.
    """
    if hasattr(selector, "columns_"):
        columns = selector.columns_
    else:
        columns = selector.get_support(indices=True) if selector else np.arange(rows.shape[1])
    projection = getattr(selector, "components_", np.zeros((0, 0))).T.astype(np.float32)
    plain = Classifier(columns, rows[:, columns].mean(0), projection, np.ones(1, np.float32), np.asarray)
    spread = plain.prepared(rows).std(0)
    # Half way to one scale for all, or the faintest features and components would count as much as the best.
    scale = np.sqrt(spread * spread.mean()) + 1e-6
    plain = replace(plain, scale=(scale * max(float(np.sqrt(np.mean((spread / scale) ** 2))), 1e-6)).astype(np.float32))
    return replace(plain, form=_fit_form(name, plain.prepared(rows), truths, classes, seed))


def _fit_form(name: ClassifierName, rows: Floats, truths: Ints, classes: int, seed: int) -> Form:
    seen = np.unique(truths)
    rng = np.random.default_rng(seed)
    if len(seen) < 2:
        return _planes([(np.arange(0), np.zeros((0, 1)), np.zeros(1))], seen, rows.shape[1], classes)
    everything = np.arange(rows.shape[1])
    match name:
        case "cubic-svm" | "linear-svm":
            return _fit_svms(rows, truths, classes, cubic=name == "cubic-svm")
        case "fine-knn" | "weighted-knn":
            return Neighbours(
                rows,
                np.eye(classes, dtype=np.float32)[truths],
                np.array([1 if name == "fine-knn" else ESTIMATORS.weighted_neighbours]),
            )
        case "logistic":
            fitted = LogisticRegression(alpha=1 / ESTIMATORS.logistic_c, class_weight="balanced", max_iter=300).fit(
                rows, truths
            )
            return _planes([(everything, fitted.coef_.T, fitted.intercept_)], seen, rows.shape[1], classes)
        case "perceptron":
            units = ESTIMATORS.hidden_units
            # It is meant to stop early: these features are often a network's own, which it would learn by heart.
            with catch_warnings(action="ignore", category=ConvergenceWarning):
                fitted = MLPClassifier(
                    units,
                    alpha=1,
                    max_iter=ESTIMATORS.perceptron_epochs,
                    batch_size=min(len(rows), 64),
                    random_state=seed,
                ).fit(rows, truths)
            last = _planes([(np.arange(units), fitted.coefs_[1], fitted.intercepts_[1])], seen, units, classes)
            return Perceptron(fitted.coefs_[0], fitted.intercepts_[0], last.weights[0], last.biases[0, 0])
        case "lda" | "subspace":
            half = (len(everything) + 1) // 2
            subsets = (
                [everything]
                if name == "lda"
                else [rng.choice(everything, half, replace=False) for _ in range(ESTIMATORS.subspaces)]
            )
            lda = LinearDiscriminantAnalysis(
                "lsqr", shrinkage=ESTIMATORS.lda_shrinkage, priors=np.full(len(seen), 1 / len(seen))
            )
            members = [(subset, lda.fit(rows[:, subset], truths).coef_.T, lda.intercept_) for subset in subsets]
            return _planes(members, seen, rows.shape[1], classes)
        case "tree":
            tree = DecisionTreeClassifier(
                max_depth=MAX_DEPTH, max_leaf_nodes=ESTIMATORS.tree_leaves, class_weight="balanced", random_state=seed
            )
            return _trees([tree.fit(rows, truths)], np.ones(1), seen, classes)
        case "bagged-trees":
            forest = RandomForestClassifier(
                ESTIMATORS.ensemble_trees, max_depth=MAX_DEPTH, class_weight="balanced", n_jobs=CORES, random_state=seed
            )
            return _trees(forest.fit(rows, truths).estimators_, np.ones(ESTIMATORS.ensemble_trees), seen, classes)
        case "boosted-trees":
            weak = DecisionTreeClassifier(max_depth=ESTIMATORS.boosted_depth, max_features="sqrt")
            boosted = AdaBoostClassifier(weak, n_estimators=ESTIMATORS.ensemble_trees, random_state=seed)
            boosted.fit(rows, truths, 1 / np.bincount(truths)[truths])
            return _trees(boosted.estimators_, boosted.estimator_weights_, seen, classes, hard=True)


def _planes(members: Sequence[tuple[Ints, Floats, Floats]], seen: Ints, features: int, classes: int) -> Planes:
    """Join linear members, each given as its columns, weights and biases.

    Of two classes, scikit-learn scores only the second.
    """
    weights = np.zeros((len(members), features, classes), np.float32)
    biases = np.full((len(members), 1, classes), UNSEEN_LOGIT, np.float32)
    biases[..., seen] = 0
    for place, (columns, own, offsets) in enumerate(members):
        scored = seen[-len(offsets) :]
        weights[place][np.ix_(columns, scored)] = own
        biases[place, 0, scored] = offsets
    return Planes(weights, biases)


def _fit_svms(rows: Floats, truths: Ints, classes: int, cubic: bool) -> Cubic | Planes:
    """Fit one support vector machine for each class against the rest, all on one kernel matrix."""
    kernel = (cubic_kernel(rows, rows) if cubic else rows @ rows.T / rows.shape[1]).astype(float)
    weights = np.zeros((len(rows), classes), np.float32)
    biases = np.full(classes, UNSEEN_LOGIT, np.float32)

    C = ESTIMATORS.cubic_svm_c if cubic else ESTIMATORS.linear_svm_c

    def fit(label: int) -> None:
        machine = SVC(kernel="precomputed", C=C, class_weight="balanced").fit(kernel, truths == label)
        weights[machine.support_, label] = machine.dual_coef_[0] * ESTIMATORS.margin_scale
        biases[label] = machine.intercept_[0] * ESTIMATORS.margin_scale

    list(POOL.map(fit, np.unique(truths)))
    if cubic:
        return Cubic(rows[weights.any(1)], weights[weights.any(1)], biases)
    return Planes((rows.T @ weights / rows.shape[1])[None], biases[None, None])


def _trees(members: Sequence[Any], weights: Floats, seen: Ints, classes: int, hard: bool = False) -> Trees:
    """Join fitted trees into one table. If `hard`, a leaf gives its whole vote to its commonest class."""
    trees = [member.tree_ for member in members]
    shares = weights[: len(members)] / weights[: len(members)].sum()
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    children, votes = [], []
    for tree, root, share in zip(trees, roots, shares, strict=True):
        pairs = np.column_stack([tree.children_left, tree.children_right])
        own = tree.value[:, 0]
        children.append(root + np.where(pairs < 0, np.arange(tree.node_count)[:, None], pairs))
        votes.append(share * (np.eye(len(seen))[own.argmax(1)] if hard else own) @ np.eye(classes)[seen])
    features, thresholds = (
        np.concatenate([getattr(tree, name) for tree in trees]) for name in ("feature", "threshold")
    )
    return Trees(roots, np.maximum(features, 0), thresholds, np.vstack(children), np.vstack(votes).astype(np.float32))
