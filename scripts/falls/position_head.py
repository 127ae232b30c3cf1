"""The position head starts from sentences, which hold in any room, and moves from them only as far as the clips ask."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from falls.cached_views import CachedView
from falls.position_labels import examples_in
from wardsight.core.arrays import Bools, Floats, l2_normalise
from wardsight.perception import siglip
from wardsight.perception.position import CLASSES, CUES, PositionHead

SENTENCES = {
    "upright": (
        "a person standing", "a person walking", "a man standing in a room", "a woman standing in a room",
        "a person bending over", "an old person walking with a frame",
    ),
    "sitting": (
        "a person sitting on a chair", "a person sitting on a sofa", "a person sitting on the edge of a bed",
        "a person sitting in a wheelchair", "a person sitting at a table", "a person sitting up in bed",
    ),
    "lying": (
        "a person lying on a bed", "a person lying on a sofa", "a person sleeping in bed under a blanket",
        "a patient lying in a hospital bed", "a person asleep on a couch",
    ),
    "floor": (
        "a person lying on the floor", "a person who has fallen on the floor", "a man collapsed on the ground",
        "an old woman lying on the floor next to a bed", "a person lying face down on the floor",
        "a person sitting on the floor after a fall",
    ),
    "crouching": (
        "a person crouching", "a person kneeling", "a person crawling on hands and knees", "a person doing push-ups",
        "a person squatting to pick something up", "a person doing exercises on a yoga mat",
    ),
    "nobody": (
        "an empty room with nobody in it", "an empty bed", "an empty chair", "an empty floor", "furniture",
        "a bag on the floor", "an empty mattress on the floor",
    ),
    "poster": (
        "a poster of a person on a wall", "a framed portrait on the wall of a room", "a person on a television screen",
    ),
}  # fmt: skip
SHARPNESS = 100.0
"""Cosines with the sentences are multiplied by this, which is about SigLIP's own scale."""
PENALTY, CUE_PENALTY = 3e-4, 5e-3
"""These multiply the squared distance from the sentences, and the squared weights of the cues."""


@dataclass(frozen=True)
class Examples:
    """These are n examples: their embeddings, cues, (n, classes) allowed positions, groups and folds."""

    embeddings: Floats
    cues: Floats
    allowed: Bools
    groups: np.ndarray
    folds: np.ndarray

    @staticmethod
    def of(views: Sequence[CachedView]) -> Examples:
        """Return the examples in these views."""
        pairs = [(view, example) for view in views for example in examples_in(view)]
        return Examples(
            np.array([view.embedding(example.picture) for view, example in pairs]),
            np.array([example.cues for _, example in pairs], np.float32),
            np.array([[name in example.allowed.split() for name in CLASSES] for _, example in pairs]),
            np.array([view.clip.group for view, _ in pairs]),
            np.array([view.clip.fold for view, _ in pairs]),
        )

    @staticmethod
    def joined(parts: Sequence[Examples]) -> Examples:
        """Return several sets of examples as one."""
        return Examples(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def rows(self, mask: Bools) -> Examples:
        """Return some of the examples."""
        return Examples(*(values[mask] for values in vars(self).values()))


def text_directions() -> Floats:
    """Return a (dimensions, classes) direction for each position."""
    sentences = ([f"a photo of {text}." for text in SENTENCES[name]] for name in CLASSES)
    directions = np.array([l2_normalise(siglip.embed_sentences(each).mean(0)) for each in sentences])
    return (directions - directions.mean(0)).T


def fit_head(examples: Examples) -> PositionHead:
    """Return the head that makes each example's allowed positions likeliest."""
    prior, mean = SHARPNESS * text_directions(), examples.embeddings.mean(0)
    # Each room and set of positions counts by the root of its size, so that neither a large nor a tiny one rules.
    kinds = [f"{group} {allowed}" for group, allowed in zip(examples.groups, examples.allowed, strict=True)]
    _, kind, sizes = np.unique(kinds, return_inverse=True, return_counts=True)
    weights = sizes[kind] ** -0.5 / np.sqrt(sizes).sum()
    inputs = np.c_[examples.embeddings - mean, examples.cues, np.ones(len(kind))].astype(np.float32)
    penalties = np.repeat([PENALTY, CUE_PENALTY, 1e-3], [siglip.DIMENSIONS, CUES, 1])[:, None]
    start = examples.embeddings @ prior

    def loss(flat: Floats) -> tuple[float, Floats]:
        change = flat.reshape(-1, len(CLASSES))
        logits = start + inputs @ change.astype(np.float32)
        allowed = np.where(examples.allowed, logits, -np.inf)
        value = weights @ (logsumexp(logits, 1) - logsumexp(allowed, 1)) + (penalties * change**2).sum()
        errors = weights[:, None] * (softmax(logits, 1) - softmax(allowed, 1))
        return value, (inputs.T @ errors.astype(np.float32) + 2 * penalties * change).ravel()

    found = minimize(loss, np.zeros(inputs.shape[1] * len(CLASSES)), jac=True, method="L-BFGS-B").x
    change, body, [bias] = np.split(found.reshape(-1, len(CLASSES)), [siglip.DIMENSIONS, -1])
    return PositionHead(
        *(np.ascontiguousarray(each, np.float32) for each in (prior + change, body, bias - mean @ change))
    )
