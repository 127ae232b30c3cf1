"""This module tells whether someone is upright, sitting, lying on furniture or on the floor.

A linear head reads SigLIP 2's embedding of the person with their surroundings, and a few cues from their box and
pose. It needs no pose, and can answer that nobody is there. `scripts/train_falls.py` trains it.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from scipy.special import log_softmax

from wardsight.core import boxes, joints
from wardsight.core.arrays import Floats, Pixels
from wardsight.core.positions import Position
from wardsight.core.window import Sighting
from wardsight.perception import siglip

HEAD_FILE = Path(__file__).parents[1] / "builtin" / "positions.safetensors"
CLASSES = ("upright", "sitting", "lying", "floor", "crouching", "nobody", "poster")
"""Someone `crouching` is low but holds themselves up: they squat, kneel, crawl or do push-ups. A `poster` is any
picture of a person that hangs in the room.
"""
UPRIGHT, SITTING, LYING, FLOOR, CROUCHING, NOBODY, POSTER = range(len(CLASSES))
CUES = 7
"""How many values `body_cues` gives."""

Crop = tuple[int, int, int, int]
"""A crop is x1, y1, x2, y2, in pixels of the picture as displayed."""


@dataclass(frozen=True)
class PositionSettings:
    """These numbers were chosen on training clips, with each room left out in turn.

    crop_scale: the side of a crop, in lengths of the person's box. It must show what they lie on.
    up: the probability that upright and sitting need together, since either ends a floor alert.
    min_side: a box counts as at least this many pixels long.
    upright_box, upright_trunk, upright_legs: someone is plainly upright if their box is this many times as tall as
        wide, their trunk this near to vertical as a cosine, and their hips this many metres above their ankles.
    """

    crop_scale: float = 1.9
    up: float = 0.7
    min_side: float = 16.0
    upright_box: float = 1.6
    upright_trunk: float = 0.85
    upright_legs: float = 0.55


SETTINGS = PositionSettings()


@dataclass(frozen=True)
class PositionHead:
    """This is a linear layer with a softmax over `CLASSES`.

    appearance: (`siglip.DIMENSIONS`, classes). body: (`CUES`, classes). bias: (classes,).
    """

    appearance: Floats
    body: Floats
    bias: Floats

    def __call__(self, embedding: Floats, cues: Floats | None = None) -> Floats:
        """Return (..., classes) log probabilities, from a crop's embedding and any `body_cues`."""
        logits = embedding @ self.appearance + self.bias
        return log_softmax(logits if cues is None else logits + cues @ self.body, axis=-1)


@cache
def shipped_head() -> PositionHead:
    """Return the head that comes with the package."""
    return PositionHead(**load_file(HEAD_FILE))


def position_of(probabilities: Floats) -> Position:
    """Return the position that the probabilities of `CLASSES` make likelier than not, or else `unknown`."""
    if probabilities[FLOOR] > 0.5:
        return "floor"
    if probabilities[LYING] > 0.5:
        return "lying"
    if probabilities[UPRIGHT] + probabilities[SITTING] > SETTINGS.up:
        return "upright" if probabilities[UPRIGHT] > probabilities[SITTING] else "sitting"
    return "unknown"


def surroundings(box: Floats, size: tuple[int, int]) -> Crop:
    """Return a square around a box, moved and cut to lie within a picture of this width and height."""
    side = np.minimum(SETTINGS.crop_scale * max(*boxes.extent(box), SETTINGS.min_side), size)
    corner = np.clip(boxes.centre(box) - side / 2, 0, np.array(size) - side)
    x1, y1, x2, y2 = np.concatenate([corner, corner + side]).round().astype(int).tolist()
    return x1, y1, x2, y2


def embed_crop(pixels: Pixels, size: tuple[int, int], crop: Crop) -> Floats:
    """Return the embedding of a part of a picture that is displayed at this size."""
    return siglip.embed_picture(pixels[boxes.crop_slices(np.array(crop) * (pixels.shape[1] / size[0]))])


def body_cues(box: Floats, size: tuple[int, int], seen: Sighting | None = None) -> Floats:
    """Return how flat a box is, how low in the picture, and whether it is both; then the `pose_cues`, if any."""
    width, height = np.maximum(boxes.extent(box), 1)
    flat, low = np.clip(np.log(width / height), -1, 1), np.clip(3 * (box[1] / size[1] - 0.45), -1, 1)
    return np.r_[flat, low, max(flat, 0) * max(low, 0), pose_cues(seen) if seen else np.zeros(4)]


def pose_cues(seen: Sighting) -> Floats:
    """Return what a pose says of a position. A cue whose joints are hidden is 0, as all are without a pose.

    They are: 1 for a pose, how upright the trunk is, and how high the hips are above the knees and above the ankles.
    """
    if not seen.metre:
        return np.zeros(4)
    trunk, above_knees, above_ankles = _body_lines(seen)
    return np.nan_to_num([1, trunk - 0.5, 2 * above_knees - 0.3, above_ankles - 0.35]).clip(-1, 1)


def plainly_upright(seen: Sighting) -> bool:
    """Return whether a pose and its box show someone on their feet so well that no picture need be read."""
    width, height = boxes.extent(seen.box)
    if not seen.metre or height < SETTINGS.upright_box * width:
        return False
    trunk, _, above_ankles = _body_lines(seen)
    return trunk > SETTINGS.upright_trunk and above_ankles > SETTINGS.upright_legs


def _body_lines(seen: Sighting) -> tuple[float, float, float]:
    """Return the cosine of the trunk's tilt, and the hips' metres above the knees and the ankles, or NaN if hidden."""
    parts = seen.pose[[joints.SHOULDERS, joints.HIPS, joints.KNEES, joints.ANKLES]]
    shoulders, hips, knees, ankles = np.where(parts[..., 3:].max(1) >= joints.SEEN, parts[..., :2].mean(1), np.nan)
    trunk = hips - shoulders
    tilt = trunk[1] / max(np.hypot(*trunk), 1e-6)
    return float(tilt), float((knees - hips)[1] / seen.metre), float((ankles - hips)[1] / seen.metre)
