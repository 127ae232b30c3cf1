"""Labels as vectors, and the everyday sights that a label has to beat."""

from collections.abc import Sequence

import numpy as np

from wardsight.core.arrays import Floats, unit
from wardsight.perception.siglip import DIMENSIONS, embed_sentences

TEMPLATES = ("{}.", "this is a photo of {}.", "this is a photo of a man {}.", "this is a photo of a woman {}.")
DOING = (
    "standing", "walking", "sitting", "lying down", "talking", "smiling", "looking at the camera", "waiting", "reading",
    "writing", "eating", "drinking", "cooking", "cleaning", "working", "shopping", "playing sport", "exercising",
    "playing music", "using a phone", "using a computer", "watching television", "driving", "riding", "carrying a bag",
    "getting dressed", "gesturing", "playing", "performing on a stage", "with a friend",
)  # fmt: skip
SIGHTS = (
    "an empty room", "an empty corridor", "a street", "cars", "a landscape", "an animal", "food", "furniture",
    "a crowd", "text on a page", "nothing but darkness",
)  # fmt: skip
ALIKE = 0.92
"""An everyday activity this near to a label means the same, and does not count against it."""


def label_vectors(labels: Sequence[str]) -> Floats:
    words = [label.replace("_", " ") for label in labels]
    vectors = embed_sentences([template.format(each) for each in words for template in TEMPLATES])
    return unit(vectors.reshape(len(labels), -1, DIMENSIONS).mean(1))


def background_for(labels: Sequence[str]) -> Floats:
    """The vectors of the sights that are none of these labels."""
    said = [TEMPLATES[2].format(each.replace("_", " ")) for each in (*DOING, *labels)]
    doing, own = np.split(embed_sentences(said), [len(DOING)])
    sights = embed_sentences([TEMPLATES[1].format(each) for each in SIGHTS])
    return np.concatenate([doing[(doing @ own.T).max(1) < ALIKE], sights])
