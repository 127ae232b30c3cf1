"""This module cuts out the parts of a picture that models see."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from wardsight.actions.bouts import Bout
from wardsight.core import boxes, joints
from wardsight.core.arrays import Floats, Pixels
from wardsight.core.frame import Frame
from wardsight.core.window import Sighting
from wardsight.perception.pose import Region

SIDE = 224
"""The width and height of a crop, unless a model asks for another."""
EVERY = 3
"""One tick in this many keeps its crop."""


@dataclass(frozen=True)
class CropSettings:
    """These numbers frame the crops. Trained models depend on them.

    `per_bout` was chosen on held-out people of the training clips, and the rest were set by hand.

    upper_body_metres: the side of a crop of the head and shoulders.
    setting_margin: how far around a box its setting reaches, in lengths of the box.
    whole_body_scale: half the side of a crop of the whole body, in the same.
    per_bout: how many crops a bout is judged by.
    """

    upper_body_metres: float = 0.9
    setting_margin: float = 0.25
    whole_body_scale: float = 0.6
    per_bout: int = 4


CROP_SETTINGS = CropSettings()


def representative_ticks(bout: Bout, kept: Sequence[int]) -> list[int]:
    """Choose a few of the ticks that kept a crop, spread over a bout and closer where its action is likeliest."""
    count = CROP_SETTINGS.per_bout
    ticks = np.array([tick for tick in kept if bout.start <= tick < bout.stop], int)
    if len(ticks) <= count:
        return ticks.tolist()
    mass = np.cumsum(bout.activity[ticks - bout.start] ** 2)
    return np.unique(ticks[np.searchsorted(mass, (np.arange(count) + 1) / (count + 1) * mass[-1])]).tolist()


def upper_body(
    frame: Frame,
    seen: Sighting,
    metres: float = CROP_SETTINGS.upper_body_metres,
    side: int = SIDE,
    border: int = cv2.BORDER_CONSTANT,
) -> Pixels:
    """Return a square crop of the head, the shoulders and whatever the hands bring there."""
    if seen.pose[:, 3].any():
        centre, half = seen.pose[[joints.NOSE, *joints.SHOULDERS], :2].mean(0), seen.metre * metres / 2
    else:
        centre, half = boxes.centre(seen.box), float(boxes.extent(seen.box).max()) / 2
    zoom = frame.pixels.shape[1] / frame.size[0]
    return Region(centre * zoom, np.array([0, -half * zoom])).cut(frame.pixels, side, border)[0]


def whole_body(frame: Frame, seen: Sighting, side: int) -> Pixels:
    """Return a square crop around a person's box."""
    return around(frame.pixels, in_pixels(frame, seen.box), side)


def in_setting(frame: Frame, seen: Sighting) -> Pixels:
    """Return the person with what is around them, as a photographer would frame it, at most twice `SIDE` long."""
    part = frame.pixels[boxes.crop_slices(boxes.grown(in_pixels(frame, seen.box), CROP_SETTINGS.setting_margin))]
    part = part if part.size else frame.pixels
    zoom = min(1, 2 * SIDE / max(part.shape))
    size = max(round(part.shape[1] * zoom), 1), max(round(part.shape[0] * zoom), 1)
    return np.asarray(cv2.resize(part, size, interpolation=cv2.INTER_AREA))


def in_pixels(frame: Frame, xyxy: Floats) -> Floats:
    """Take boxes from the picture as displayed to the one that is analysed."""
    return xyxy * frame.pixels.shape[1] / frame.size[0]


def around(pixels: Pixels, box: Floats, side: int) -> Pixels:
    """Return a square crop a little larger than the box. Past the picture's edge, that edge goes on."""
    half = max(CROP_SETTINGS.whole_body_scale * float(boxes.extent(box).max()), 1)
    finer = int(np.clip(2 * half / side, 1, 4))  # a warp alone would skip pixels
    crop = Region(boxes.centre(box), np.array([0, -half])).cut(pixels, side * finer)[0]
    return np.asarray(cv2.resize(crop, (side, side), interpolation=cv2.INTER_AREA))


def whole_frame(frame: Frame, seen: Sighting, side: int) -> Pixels:
    """Return the whole picture, squeezed into a square."""
    return np.asarray(cv2.resize(frame.pixels, (side, side), interpolation=cv2.INTER_AREA))
