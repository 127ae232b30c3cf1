"""The part of a picture that the appearance network sees: head, shoulders and whatever the hands bring there."""

from collections.abc import Sequence

import cv2
import numpy as np

from wardsight.arrays import Pixels
from wardsight.media.frame import Frame
from wardsight.people import boxes, joints
from wardsight.people.pose import Region
from wardsight.windows.bouts import Bout
from wardsight.windows.window import Sighting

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


def upper_body(frame: Frame, seen: Sighting) -> Pixels:
    if seen.metre:
        centre, half = seen.pose[[joints.NOSE, *joints.SHOULDERS], :2].mean(0), seen.metre * METRES / 2
    else:
        centre, half = boxes.centre(seen.box), boxes.extent(seen.box).max() / 2
    zoom = frame.pixels.shape[1] / frame.size[0]
    return Region(centre * zoom, np.array([0, -half * zoom])).cut(frame.pixels, SIDE, cv2.BORDER_CONSTANT)[0]
