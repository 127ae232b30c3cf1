"""Fitting the `siglip` recipe.

Three linear opinions are weighed on held-out pictures: the class's name, the distance to the mean of its pictures,
and that distance with the directions discounted in which pictures of one class differ. Each has a closed form, and
with few pictures the name prevails.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import logsumexp

from wardsight.actions.model import Linear
from wardsight.actions.zero_shot import READER, ZeroShotClassifier
from wardsight.core.arrays import Floats, Ints
from wardsight.fusion.logits import LogitFusion
from wardsight.perception.siglip import DIMENSIONS, PICTURES
from wardsight.recipes.siglip.model import SiglipModel
from wardsight.recipes.siglip.settings import SiglipSettings
from wardsight.runtime.run import Run
from wardsight.training.calibration import balanced_weights
from wardsight.training.datasets.samples import Sample
from wardsight.training.pictures import prepare_pictures
from wardsight.training.trainer import Fitted, Trainer

FOLDS = 5
SHRINKAGES = (1.0, 0.5)
"""How far each distance's covariance is drawn towards a sphere."""
FEW = 8
"""With this many pictures of a class, its mean is half trusted."""


def fit(samples: Sequence[Sample], settings: SiglipSettings, run: Run) -> Fitted:
    PICTURES.prepare()
    pictures, read = prepare_pictures(samples, lambda picture: picture.read_by(READER), FOLDS, run)
    vectors, words = np.array(read, float), ZeroShotClassifier.of(pictures.classes)
    learned_classes, labels = np.unique(pictures.labels, return_inverse=True)
    if 0 not in learned_classes:
        words = _lenient(words, vectors)
    inputs, naming = (
        np.hstack([vectors, words(vectors)]),
        np.eye(len(pictures.classes))[:, learned_classes] * 2.4 * settings.names,
    )

    def opinions(rows: Ints) -> Linear:
        """Side by side, from these rows."""
        weights, biases = zip(
            *(_distance(vectors[rows], labels[rows], len(learned_classes), s) for s in SHRINKAGES), strict=True
        )
        weight = np.block(
            [[np.zeros((DIMENSIONS, len(learned_classes))), *weights], [naming, *[0 * naming] * len(weights)]]
        )
        return Linear(weight, np.concatenate([np.zeros(len(learned_classes)), *biases]))

    rounds = [
        (pictures.folds == fold, opinions(np.flatnonzero(pictures.folds != fold))) for fold in np.unique(pictures.folds)
    ]
    unseen = np.zeros((len(labels), 3 * len(learned_classes)))
    for held, each in rounds:
        unseen[held] = inputs[held] @ each.weight + each.bias
    fusion = LogitFusion(len(learned_classes), members=3, pull=8, offsets=False).fit(
        unseen, labels, balanced_weights(labels)
    )

    def model(each: Linear) -> SiglipModel:
        return SiglipModel(pictures.classes, words, Linear(each.weight @ fusion.coef_, each.bias @ fusion.coef_))

    probabilities, everyone = np.zeros((len(labels), len(pictures.classes))), np.arange(len(labels))
    for held, each in rounds:
        probabilities[held] = model(each).judge_vectors(vectors[held])
    return Fitted(
        model(opinions(everyone)), pictures.training_record(everyone, probabilities, run, 0, {}), pictures.errors
    )


def _distance(vectors: Floats, labels: Ints, classes: int, shrinkage: float) -> tuple[Floats, Floats]:
    """The weights and biases of a linear discriminant, scaled down, since its many dimensions make it far too sure."""
    members, centre = np.eye(classes)[labels], vectors.mean(0)
    counts = members.sum(0)
    means = members.T @ (vectors - centre) / np.maximum(counts, 1)[:, None]
    within = vectors - centre - means[labels]
    spread = ((within**2).sum() + 0.3) / (max(len(labels) - classes, 0) + 1) / DIMENSIONS  # 0.3 is usual for one row
    covariance = (1 - shrinkage) * within.T @ within / len(labels) + shrinkage * spread * np.eye(DIMENSIONS)
    weight = np.linalg.solve(covariance, means.T) * 0.045 * np.median(counts) / (np.median(counts) + FEW)
    return weight, -((means / 2 + centre).T * weight).sum(0)


def _lenient(words: ZeroShotClassifier, vectors: Floats) -> ZeroShotClassifier:
    """With a margin that takes hardly any of these pictures for `other`, however little their names say."""
    said = words(vectors)
    leads = said[:, 0] - logsumexp(said[:, 1:], axis=1)
    return replace(words, margin=words.margin + max(float(np.quantile(leads, 0.995)) + 1 + 20 / len(leads), 0))


TRAINER = Trainer(fit)
