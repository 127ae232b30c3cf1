"""This module names what one person is doing, from labels given in words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wardsight.actions.decisions import Classes
from wardsight.actions.zero_shot import Words
from wardsight.core import boxes
from wardsight.core.arrays import Floats, Pixels
from wardsight.core.labels import OTHER
from wardsight.perception import siglip

NETWORKS = (siglip.PICTURES,)
"""The networks that `ActivityClassifier.classify` runs."""


@dataclass(frozen=True)
class Activity:
    """An activity is what a person was seen to do, with a confidence from 0 to 1."""

    label: str
    confidence: float


class ActivityClassifier:
    """This classifier names a person's activity from one picture. It may be called from any thread.

    labels: each completes the sentence "a photo of a person ...".
    """

    def __init__(self, labels: Sequence[str]) -> None:
        self._classes = Classes([OTHER, *(label for label in dict.fromkeys(labels) if label != OTHER)])
        self._words = Words.of(self._classes)

    def classify(self, pixels: Pixels, box: Floats) -> Activity | None:
        """Return the person's likeliest activity, or None if it is none of the labels.

        pixels: (height, width, 3) RGB, the whole picture. box: the person's x1, y1, x2, y2 in its pixels.
        """
        crop = pixels[boxes.part(boxes.grown(box, 0.25))]
        if not crop.size:
            return None
        probabilities = np.exp(self._words(siglip.embed_picture(crop)[None])[0])
        best = int(probabilities.argmax())
        return Activity(self._classes.names[best], float(probabilities[best])) if best else None
