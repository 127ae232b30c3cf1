"""Zero-shot classification scores a picture against labels that are given in words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax, logsumexp

from wardsight.actions.decisions import Classes
from wardsight.actions.prompts import embed_background, embed_labels
from wardsight.core.arrays import Floats
from wardsight.core.errors import InputError
from wardsight.perception import siglip
from wardsight.perception.picture import Reader

MAX_LABELS = 500
"""Each label costs several passes of the text network, so a longer list is taken for a mistake."""

READER = Reader(siglip.PICTURES.name, siglip.embed_picture)
"""It gives a picture's SigLIP embedding."""


@dataclass(frozen=True)
class ZeroShotSettings:
    """These settings turn cosines into probabilities. `benchmarks/zero_shot.py` measures their effect.

    logit_scale: the logits in one unit of cosine. It is close to the scale that SigLIP 2 was trained with.
    background_margin: the lead, in logits, that the background sentences need for the answer to be `other`. They are
        many and their probabilities are summed, so without a margin they would win too often.
    """

    logit_scale: float = 110.0
    background_margin: float = 3.0


SETTINGS = ZeroShotSettings()


@dataclass(frozen=True)
class ZeroShotClassifier:
    """This classifier compares a picture's embedding with those of the labels and of background sentences.

    Saved models hold the fields under these names.

    labels: (classes - 1, `siglip.DIMENSIONS`) unit vectors, for every class but `other`.
    background: (sentences, `siglip.DIMENSIONS`) unit vectors, which together stand for `other`.
    margin: see `ZeroShotSettings.background_margin`.
    """

    labels: Floats
    background: Floats
    margin: float = SETTINGS.background_margin

    @staticmethod
    def of(classes: Classes) -> ZeroShotClassifier:
        """Return the classifier whose labels are the names of these classes."""
        labels = classes.names[1:]
        check_label_count(labels)
        return ZeroShotClassifier(embed_labels(labels), embed_background(labels))

    def __call__(self, embeddings: Floats) -> Floats:
        """Return (pictures, classes) log probabilities, `other` first, for (pictures, dimensions) unit embeddings."""
        scaled = SETTINGS.logit_scale * embeddings
        other = logsumexp(scaled @ self.background.T, axis=1) - self.margin
        return log_softmax(np.column_stack([other, scaled @ self.labels.T]), axis=1)


def check_label_count(labels: Sequence[str]) -> None:
    """Raise `InputError` if there are more than `MAX_LABELS` labels."""
    if len(labels) > MAX_LABELS:
        raise InputError(f"{len(labels)} labels are over the limit of {MAX_LABELS}")
