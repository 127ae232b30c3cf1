"""This module writes the sentences that pictures are compared with, and embeds them with SigLIP."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wardsight.core.arrays import Floats, l2_normalise
from wardsight.perception.siglip import DIMENSIONS, embed_sentences

PHOTO = "this is a photo of {}."
MAN = "this is a photo of a man {}."
WOMAN = "this is a photo of a woman {}."
TEMPLATES = ("{}.", PHOTO, MAN, WOMAN)
"""A label may name a thing or an activity, so it is put into sentences of both kinds."""

EVERYDAY_ACTIVITIES = (
    "standing", "walking", "sitting", "lying down", "talking", "smiling", "looking at the camera", "waiting", "reading",
    "writing", "eating", "drinking", "cooking", "cleaning", "working", "shopping", "playing sport", "exercising",
    "playing music", "using a phone", "using a computer", "watching television", "driving", "riding", "carrying a bag",
    "getting dressed", "gesturing", "playing", "performing on a stage", "with a friend",
)  # fmt: skip
EVERYDAY_SCENES = (
    "an empty room", "an empty corridor", "a street", "cars", "a landscape", "an animal", "food", "furniture",
    "a crowd", "text on a page", "nothing but darkness",
)  # fmt: skip


@dataclass(frozen=True)
class PromptSettings:
    """These settings decide which background sentences count against a set of labels.

    synonym_similarity: the cosine from which an everyday activity is taken to mean the same as a label, and is left
        out. It is high because SigLIP gives even unrelated sentences of one template a high cosine.
    """

    synonym_similarity: float = 0.92


SETTINGS = PromptSettings()


def embed_labels(labels: Sequence[str], templates: Sequence[str] = TEMPLATES) -> Floats:
    """Return (labels, `DIMENSIONS`) unit vectors, each the mean of a label's sentences, one for each template."""
    vectors = embed_sentences([_sentence(template, label) for label in labels for template in templates])
    return l2_normalise(vectors.reshape(len(labels), len(templates), DIMENSIONS).mean(1))


def embed_background(labels: Sequence[str]) -> Floats:
    """Return (sentences, `DIMENSIONS`) unit vectors of the everyday activities and scenes that are not these labels."""
    vectors = embed_sentences([_sentence(MAN, phrase) for phrase in (*EVERYDAY_ACTIVITIES, *labels)])
    activities, label_vectors = np.split(vectors, [len(EVERYDAY_ACTIVITIES)])
    is_synonym = (activities @ label_vectors.T).max(1) >= SETTINGS.synonym_similarity
    scenes = embed_sentences([_sentence(PHOTO, scene) for scene in EVERYDAY_SCENES])
    return np.concatenate([activities[~is_synonym], scenes])


def _sentence(template: str, phrase: str) -> str:
    # Labels that come from the names of folders have underscores for spaces.
    return template.format(phrase.replace("_", " "))
