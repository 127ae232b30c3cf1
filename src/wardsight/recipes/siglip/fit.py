"""This module fits the `siglip` recipe.

Three linear classifiers are weighed on held-out pictures: the class's name, the distance to the mean of its pictures,
and that distance with the directions discounted in which pictures of one class differ. Each has a closed form, and with
few pictures the name prevails.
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
from wardsight.recipes.siglip.settings import FIT, SiglipSettings
from wardsight.runtime.run import Run
from wardsight.training.calibration import balanced_weights
from wardsight.training.datasets.samples import Sample
from wardsight.training.pictures import prepare_pictures
from wardsight.training.trainer import Fitted, Trainer


def fit(samples: Sequence[Sample], settings: SiglipSettings, run: Run) -> Fitted:
    """Fit the three classifiers on each fold, weigh them on what they have not seen, and refit them on everything."""
    PICTURES.prepare()
    pictures, read = prepare_pictures(samples, lambda picture: picture.read_by(READER), FIT.folds, run)
    vectors = np.array(read, float)
    words = ZeroShotClassifier.of(pictures.classes)
    learned_classes, labels = np.unique(pictures.labels, return_inverse=True)
    if 0 not in learned_classes:
        words = _with_wider_margin(words, vectors)
    from_names = np.eye(len(pictures.classes))[:, learned_classes] * FIT.name_weight * settings.names

    held_out = [pictures.folds == fold for fold in np.unique(pictures.folds)]
    by_fold = [_classifiers(vectors[~held], labels[~held], from_names) for held in held_out]
    inputs = np.hstack([vectors, words(vectors)])
    members = 1 + len(FIT.shrinkages)
    logits = np.zeros((len(labels), members * len(learned_classes)))
    for held, classifiers in zip(held_out, by_fold, strict=True):
        logits[held] = inputs[held] @ classifiers.weight + classifiers.bias
    fusion = LogitFusion(len(learned_classes), members, pull=FIT.fusion_pull, offsets=False)
    fusion.fit(logits, labels, balanced_weights(labels))

    def fused_model(classifiers: Linear) -> SiglipModel:
        head = Linear(classifiers.weight @ fusion.coef_, classifiers.bias @ fusion.coef_)
        return SiglipModel(pictures.classes, words, head)

    probabilities = np.zeros((len(labels), len(pictures.classes)))
    for held, classifiers in zip(held_out, by_fold, strict=True):
        probabilities[held] = fused_model(classifiers).judge_vectors(vectors[held])
    training = pictures.training_record(np.arange(len(labels)), probabilities, run, steps=0, facts={})
    return Fitted(fused_model(_classifiers(vectors, labels, from_names)), training, pictures.errors)


def _classifiers(vectors: Floats, labels: Ints, from_names: Floats) -> Linear:
    """Fit the three classifiers as one layer. It reads a vector and the words' scores, and its outputs lie in a row.

    from_names: (classes, learned classes), which turns the words' scores into the first classifier's logits.
    """
    classes = from_names.shape[1]
    discriminants = [_discriminant(vectors, labels, classes, shrinkage) for shrinkage in FIT.shrinkages]
    on_vector = [np.zeros((DIMENSIONS, classes)), *(weight for weight, _ in discriminants)]
    on_words = [from_names, *(np.zeros_like(from_names) for _ in discriminants)]
    bias = np.concatenate([np.zeros(classes), *(bias for _, bias in discriminants)])
    return Linear(np.block([on_vector, on_words]), bias)


def _discriminant(vectors: Floats, labels: Ints, classes: int, shrinkage: float) -> tuple[Floats, Floats]:
    """Return the weights and biases of a linear discriminant with a shrunken covariance."""
    members = np.eye(classes)[labels]
    centre = vectors.mean(0)
    counts = members.sum(0)
    means = members.T @ (vectors - centre) / np.maximum(counts, 1)[:, None]
    within = vectors - centre - means[labels]
    spread = ((within**2).sum() + FIT.prior_scatter) / (max(len(labels) - classes, 0) + 1) / DIMENSIONS
    covariance = (1 - shrinkage) * within.T @ within / len(labels) + shrinkage * spread * np.eye(DIMENSIONS)
    weight = (
        np.linalg.solve(covariance, means.T)
        * FIT.discriminant_scale
        * np.median(counts)
        / (np.median(counts) + FIT.half_trust_pictures)
    )
    return weight, -((means / 2 + centre).T * weight).sum(0)


def _with_wider_margin(words: ZeroShotClassifier, vectors: Floats) -> ZeroShotClassifier:
    """Widen the words' margin until hardly any of these pictures is `other`, however little their names say."""
    by_words = words(vectors)
    lead_of_other = by_words[:, 0] - logsumexp(by_words[:, 1:], axis=1)
    # The quantile of a few pictures is too low, so they get more room to spare.
    needed = float(np.quantile(lead_of_other, FIT.accepted_share)) + 1 + 20 / len(vectors)
    return replace(words, margin=words.margin + max(needed, 0))


TRAINER = Trainer(fit)
