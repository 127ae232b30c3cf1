"""This module names what one person is doing, from labels given in words.

SigLIP matches a sentence's objects more than its verb, so among bare labels, anyone near a bed is "changing bed
sheets". Each label therefore has to beat neutral phrases, in which someone is among the same objects and does nothing
with them. The objects then count for both sides, and only the action is left to decide.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, softmax

from wardsight.actions import prompts, zero_shot
from wardsight.core import boxes
from wardsight.core.arrays import Floats, Pixels
from wardsight.core.labels import OTHER
from wardsight.perception import siglip

NETWORKS = (siglip.PICTURES,)
"""The networks that `ActivityClassifier.classify` runs."""

TEMPLATES = (prompts.MAN, prompts.WOMAN)
"""Labels and neutral phrases share these, so that neither gains from its wording. Both name a person, since a sentence
without one also fits the setting alone."""

NEUTRAL_PHRASES = (
    "standing next to a bed", "sitting on the edge of a bed", "getting into bed", "lying on a bed",
    "lying on the floor", "bending over", "standing in a bedroom",
    "standing in a hospital room", "sitting in a hospital room", "standing in a laboratory",
    "standing next to a drip stand", "standing next to a scanner", "standing next to a sink",
    "standing next to a table with food", "standing in a doctor's coat", "standing in a nurse's uniform",
    "wearing a face mask",
)  # fmt: skip
"""These describe someone who is merely present in a ward. `bystander_phrase` adds one for each label's own objects."""

BYSTANDER = "standing next to"
_VERB_AND_OBJECT = re.compile(r"\w+ing (?:(?:in|into|on|at|with|from|to|next to|near|beside|by) )?(?P<object>.+)")


@dataclass(frozen=True)
class ActivitySettings:
    """These settings were chosen on training clips and the first 20 stills of a class: see `benchmarks/activities.py`.

    crop_margin: what the crop adds on each side of a person's box, as a share of the box's longer side.
    neutral_margin: the logits taken off every neutral phrase. At 0, fewer meals are found; at 1.5, people in
        bed begin to be given wrong activities.
    paraphrase_similarity: the cosine from which a neutral phrase with a label's first and last words means that
        label. "Lying on a bed" has 0.91 with "lying in a hospital bed".
    """

    crop_margin: float = 0.25
    neutral_margin: float = 0.5
    paraphrase_similarity: float = 0.9


@dataclass(frozen=True)
class Activity:
    """An activity is what a person was seen to do, with a confidence from 0 to 1."""

    label: str
    confidence: float


class ActivityClassifier:
    """This classifier names a person's activity from one picture. It may be called from any thread.

    labels: each completes the sentence "a photo of a person ...". `other` is passed over.
    """

    def __init__(self, labels: Sequence[str], settings: ActivitySettings | None = None) -> None:
        self.labels = tuple(label for label in dict.fromkeys(labels) if label != OTHER)
        self.settings = settings or ActivitySettings()
        zero_shot.check_label_count(self.labels)
        if not self.labels:
            return
        bystanders = filter(None, map(bystander_phrase, self.labels))
        phrases = list(dict.fromkeys([*NEUTRAL_PHRASES, *bystanders]))
        self._label_vectors = prompts.embed_labels(self.labels, TEMPLATES)
        self._neutral_vectors = prompts.embed_labels(phrases, TEMPLATES)
        self._background_vectors = prompts.embed_background(self.labels)
        similarities = self._neutral_vectors @ self._label_vectors.T
        self._neutral_classes = np.array(list(map(self._class_of, phrases, similarities, strict=True)))

    def classify(self, pixels: Pixels, box: Floats) -> Activity | None:
        """Return the person's likeliest activity, or None if it is none of the labels. It costs one pass of SigLIP.

        pixels: (height, width, 3) RGB, the whole picture. box: the person's x1, y1, x2, y2 in its pixels.
        """
        crop = pixels[boxes.crop_slices(boxes.grown(box, self.settings.crop_margin))]
        return self.classify_embedding(siglip.embed_picture(crop)) if crop.size else None

    def classify_embedding(self, embedding: Floats) -> Activity | None:
        """Do as `classify` does, given the (`siglip.DIMENSIONS`,) unit embedding of the person's crop."""
        if not self.labels:
            return None
        scaled = zero_shot.SETTINGS.logit_scale * embedding
        background = logsumexp(self._background_vectors @ scaled) - zero_shot.SETTINGS.background_margin
        # The classes are the labels, then "merely present", then the background.
        logits = np.concatenate([self._label_vectors @ scaled, [-np.inf, background]])
        # A class takes its best phrase and not their sum, or a long list of labels would bring phrases enough to win.
        np.maximum.at(logits, self._neutral_classes, self._neutral_vectors @ scaled - self.settings.neutral_margin)
        best = int(logits.argmax())
        return Activity(self.labels[best], float(softmax(logits)[best])) if best < len(self.labels) else None

    def _class_of(self, phrase: str, similarities: Floats) -> int:
        """Return the index of the label that a neutral phrase is a case of, or else the number of labels.

        A site may list "standing" or "lying on the floor" itself, and the phrase must then count for that label.
        """
        words = phrase.split()
        for index in np.argsort(-similarities):
            label = _plain(self.labels[index]).removesuffix(" down").split()
            is_case = words[: len(label)] == label
            same_ends = label[:1] == words[:1] and label[-1:] == words[-1:]
            is_close = similarities[index] >= self.settings.paraphrase_similarity
            # "Standing on a bed" is close to "standing next to a bed", which is the very phrase that it has to beat.
            if is_case or (same_ends and is_close and not phrase.startswith(BYSTANDER)):
                return int(index)
        return len(self.labels)


def bystander_phrase(label: str) -> str | None:
    """Return a phrase for someone who only stands near a label's objects, or None if the label names no objects.

    "Sitting in a wheelchair" gives "standing next to a wheelchair". Only labels that open with an English verb in
    "-ing" can be taken apart.
    """
    match = _VERB_AND_OBJECT.fullmatch(_plain(label))
    return f"{BYSTANDER} {match['object']}" if match else None


def _plain(label: str) -> str:
    return " ".join(label.replace("_", " ").lower().split())
