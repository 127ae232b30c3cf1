"""Zero-shot classification: scoring a picture against labels given in words."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax, logsumexp

from wardsight.actions.decisions import Classes
from wardsight.actions.prompts import background_for, label_vectors
from wardsight.core.arrays import Floats
from wardsight.core.errors import InputError
from wardsight.perception import siglip
from wardsight.perception.picture import Reader

SCALE = 110.0
"""From cosines to logits."""
MARGIN = 3.0
"""The lead, in logits, that the everyday sights need for the answer to be `other`."""
MOST_LABELS = 500

READER = Reader(siglip.PICTURES.name, siglip.embed_picture)


@dataclass(frozen=True)
class Words:
    """labels, background: a vector in each row."""

    labels: Floats
    background: Floats
    margin: float = MARGIN

    @staticmethod
    def of(classes: Classes) -> "Words":
        if len(classes) - 1 > MOST_LABELS:
            raise InputError(f"{len(classes) - 1} labels are over the limit of {MOST_LABELS}")
        return Words(label_vectors(classes.names[1:]), background_for(classes.names[1:]))

    def __call__(self, vectors: Floats) -> Floats:
        """(pictures, classes) log probabilities."""
        other = logsumexp(SCALE * vectors @ self.background.T, axis=1) - self.margin
        return log_softmax(np.column_stack([other, SCALE * vectors @ self.labels.T]), axis=1)
