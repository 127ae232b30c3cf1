"""The fall detector joins how someone came down with what the pictures show before and after.

A fall needs three things: someone is on the floor, they were not there before, and they did not lower themselves to
it. Each is a small logistic regression, and their probabilities are multiplied, so that a wealth of evidence for one
cannot make up for another. `scripts/train_falls.py` trains them together.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import expit

from wardsight.actions.falls.descents import UNTRACKED, Descent
from wardsight.actions.falls.features import Features, motion_features, picture_features
from wardsight.actions.falls.scanner import Candidate
from wardsight.core.arrays import Floats
from wardsight.core.frame import Frame
from wardsight.perception import siglip
from wardsight.perception.position import (
    CUES,
    FLOOR,
    LYING,
    Crop,
    PositionHead,
    body_cues,
    embed_crop,
    shipped_head,
    surroundings,
)

WEIGHTS_FILE = Path(__file__).parents[2] / "builtin" / "falls.json"
MIN_DOWN = 0.05
"""The earlier picture is read only if someone is at least this likely to lie there now."""
MIN_TRACKED_DROP, MIN_FLOOR = 0.1, 0.3
"""Where a track shows less of a drop than this, the picture must make someone on the floor at least this likely."""
MIN_FLOOR_AFTER_DROP, UNCONFIRMED = 0.2, 0.01
"""After a tracked drop, a picture that makes it less likely than this leaves a fall at most this probability.

Boxes also drop when people cross or pass behind furniture. It is not 0, so that the place is read again.
"""
PRIOR_ODDS = 0.5
"""This multiplies the odds of a fall, since falls are far rarer in a day than in the training clips."""
USUAL_LIKENESS = 0.85
"""This stands in for the likeness of the two pictures where the earlier is not read."""

Embed = Callable[[Frame, Crop], Floats]
Conditions = Mapping[str, Mapping[str, float]]
"""These are logistic regressions by name, each as a weight for each of its features, and a `bias`."""


def embed_frame(frame: Frame, crop: Crop) -> Floats:
    """Return the embedding of a part of a frame."""
    return embed_crop(frame.pixels, frame.size, crop)


@dataclass(frozen=True)
class FallDetector:
    """This gives the probability that a candidate is a fall."""

    head: PositionHead
    conditions: Conditions

    networks = (siglip.PICTURES,)

    def probability(self, candidate: Candidate, embed: Embed = embed_frame) -> float:
        """Judge a candidate. That reads one picture, or two if someone lies there."""
        motion = motion_features(candidate.descent)
        pictures_alone = motion["drop"] < MIN_TRACKED_DROP
        if pictures_alone and not candidate.usable_before:  # they may have lain there all along
            return 0.0
        after, before, likeness = read_pictures(candidate, self.head, embed)
        if pictures_alone and after[FLOOR] < MIN_FLOOR:  # a blanket or a bag can drop too
            return 0.0
        probability = self.weigh(motion | picture_features(motion, after, before, likeness))
        return probability if after[FLOOR] >= MIN_FLOOR_AFTER_DROP else min(probability, UNCONFIRMED)

    def weigh(self, features: Features) -> float:
        """Return the probability that all the conditions hold."""
        inputs = features | {"bias": 1.0}
        logits = [sum(weights[name] * inputs[name] for name in weights) for weights in self.conditions.values()]
        in_training = float(expit(logits).prod())
        return PRIOR_ODDS * in_training / (PRIOR_ODDS * in_training + 1 - in_training)


@cache
def shipped_detector() -> FallDetector:
    """Return the detector that comes with the package."""
    return FallDetector(shipped_head(), json.loads(WEIGHTS_FILE.read_bytes()))


def cues_of(descent: Descent) -> Floats:
    """Return the cues of a descent's body. The box of someone lost or never tracked does not show their shape."""
    if descent.lost or descent.person == UNTRACKED:
        return np.zeros(CUES)
    return body_cues(descent.last.box, descent.size, descent.last)


def read_pictures(candidate: Candidate, head: PositionHead, embed: Embed) -> tuple[Floats, Floats | None, float]:
    """Return the probabilities of each position at a candidate's place now and earlier, and the pictures' likeness."""
    descent = candidate.descent
    crop = surroundings(descent.last.box, descent.size)
    now = embed(candidate.after, crop)
    after = np.exp(head(now, cues_of(descent)))
    if after[FLOOR] + after[LYING] < MIN_DOWN:
        return after, None, USUAL_LIKENESS
    earlier = embed(candidate.before, crop)
    return after, np.exp(head(earlier)), float(now @ earlier)
