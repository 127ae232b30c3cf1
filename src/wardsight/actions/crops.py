"""The parts of a picture that models see."""

from collections.abc import Sequence

import cv2
import numpy as np

from wardsight.actions.bouts import Bout
from wardsight.core import boxes, joints
from wardsight.core.arrays import Floats, Pixels
from wardsight.core.frame import Frame
from wardsight.core.window import Sighting
from wardsight.perception.pose import Region

SIDE = 224
METRES = 0.9
EVERY = 3
"""One tick in this many keeps its crop."""
LOOKS = 4
"""Crops by which a bout is judged."""


def telling_ticks(bout: Bout, kept: Sequence[int]) -> list[int]:
    """Of the ticks that kept a crop, a few spread over the bout, more of them where it is lively."""
    ticks = np.array([tick for tick in kept if bout.start <= tick < bout.stop], int)
    if len(ticks) <= LOOKS:
        return ticks.tolist()
    mass = np.cumsum(bout.activity[ticks - bout.start] ** 2)
    return np.unique(ticks[np.searchsorted(mass, (np.arange(LOOKS) + 1) / (LOOKS + 1) * mass[-1])]).tolist()


def upper_body(
    frame: Frame, seen: Sighting, metres: float = METRES, side: int = SIDE, border: int = cv2.BORDER_CONSTANT
) -> Pixels:
    """Head, shoulders and whatever the hands bring there."""
    if seen.pose[:, 3].any():
        centre, half = seen.pose[[joints.NOSE, *joints.SHOULDERS], :2].mean(0), seen.metre * metres / 2
    else:
        centre, half = boxes.centre(seen.box), boxes.extent(seen.box).max() / 2
    zoom = frame.pixels.shape[1] / frame.size[0]
    return Region(centre * zoom, np.array([0, -half * zoom])).cut(frame.pixels, side, border)[0]


def whole_body(frame: Frame, seen: Sighting, side: int) -> Pixels:
    return around(frame.pixels, in_pixels(frame, seen.box), side)


def in_setting(frame: Frame, seen: Sighting) -> Pixels:
    """The person with what is around them, as a photographer would frame it. No more than is needed is held."""
    part = frame.pixels[boxes.part(boxes.grown(in_pixels(frame, seen.box), 0.25))]
    part = part if part.size else frame.pixels
    zoom = min(1, 2 * SIDE / max(part.shape))
    size = max(round(part.shape[1] * zoom), 1), max(round(part.shape[0] * zoom), 1)
    return np.asarray(cv2.resize(part, size, interpolation=cv2.INTER_AREA))


def in_pixels(frame: Frame, xyxy: Floats) -> Floats:
    """From the picture as displayed to the one that is analysed."""
    return xyxy * frame.pixels.shape[1] / frame.size[0]


def around(pixels: Pixels, box: Floats, side: int) -> Pixels:
    """A square a little larger than the box. Past the picture's edge, that edge goes on."""
    half = max(0.6 * boxes.extent(box).max(), 1)
    finer = int(np.clip(2 * half / side, 1, 4))  # a warp alone would skip pixels
    crop = Region(boxes.centre(box), np.array([0, -half])).cut(pixels, side * finer)[0]
    return np.asarray(cv2.resize(crop, (side, side), interpolation=cv2.INTER_AREA))


def whole_frame(frame: Frame, seen: Sighting, side: int) -> Pixels:
    return np.asarray(cv2.resize(frame.pixels, (side, side), interpolation=cv2.INTER_AREA))
