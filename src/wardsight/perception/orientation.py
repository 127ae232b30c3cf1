"""This module finds out whether a camera's picture is sideways or upside down.

A linear head reads X-CLIP's embedding of the whole picture, and says which of the four rotations it needs.
`scripts/train_orientation.py` trains the head, and checks it on rooms that it has not seen.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from safetensors.numpy import load_file
from scipy.special import log_softmax

from wardsight.core.arrays import Floats, Pixels, l2_normalise
from wardsight.perception import xclip

NETWORKS = (xclip.NETWORK,)
"""The networks that `likely_rotation` runs."""
HEAD_FILE = Path(__file__).parents[1] / "builtin" / "orientation.safetensors"
ROTATIONS = (0, 90, 180, 270)
"""The head's classes: the clockwise degrees that make a picture upright."""


@dataclass(frozen=True)
class OrientationSettings:
    """These thresholds were chosen on training rows with whole rooms left out, so that no upright picture is named.

    max_upright: the probability of being upright as it is, above which a picture's other rotations are not tried.
    min_lead: how much likelier to be upright the best rotation must be than the next best. A person lying down can
        make a wrong rotation look upright, but the room then speaks for another. No upright picture had over 0.3.
    """

    max_upright: float = 0.25
    min_lead: float = 0.35


SETTINGS = OrientationSettings()


@dataclass(frozen=True)
class OrientationHead:
    """A linear classifier gives the rotation that a picture needs.

    weight: (`xclip.DIMENSIONS`, 4). bias: (4,). The classes are `ROTATIONS`.
    """

    weight: Floats
    bias: Floats

    def probabilities(self, embeddings: Floats) -> Floats:
        """Return (..., 4) probabilities for (..., `xclip.DIMENSIONS`) embeddings."""
        return np.exp(log_softmax(embeddings @ self.weight + self.bias, axis=-1))


def likely_rotation(pixels: Pixels) -> int | None:
    """Return the clockwise degrees (90, 180 or 270) that make a picture upright, or None if it is or there is doubt.

    pixels: (height, width, 3) RGB. A plainly upright picture costs one pass of the encoder, and any other four.
    """
    head = _builtin_head()
    as_it_is = head.probabilities(embed_rotated(pixels, ROTATIONS[:1]))
    if as_it_is[0, 0] > SETTINGS.max_upright:
        return None
    return choose_rotation(np.vstack([as_it_is, head.probabilities(embed_rotated(pixels, ROTATIONS[1:]))]))


def choose_rotation(probabilities: Floats, settings: OrientationSettings = SETTINGS) -> int | None:
    """Return the one rotation that makes a picture upright, or None if it needs none or there is doubt.

    probabilities: (4, 4), the head's answer for the picture rotated by each of `ROTATIONS`.
    """
    upright = probabilities[:, 0]
    second, best = np.argsort(upright)[-2:]
    if best == 0 or upright[0] > settings.max_upright or upright[best] - upright[second] < settings.min_lead:
        return None
    return ROTATIONS[best]


def embed_rotated(pixels: Pixels, rotations: tuple[int, ...]) -> Floats:
    """Return (rotations, `xclip.DIMENSIONS`) unit embeddings of the whole picture, rotated clockwise by each."""
    square = cv2.resize(pixels, (xclip.SIDE, xclip.SIDE), interpolation=cv2.INTER_AREA)
    return l2_normalise(xclip.NETWORK(np.stack([np.rot90(square, -degrees // 90) for degrees in rotations]))[0])


@cache
def _builtin_head() -> OrientationHead:
    return OrientationHead(**load_file(HEAD_FILE))
