"""This module defines the record of who is where in one frame."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from wardsight.core import boxes, joints
from wardsight.core.arrays import Bools, Floats, Ints
from wardsight.core.frame import Fault, Frame

ADULT_HEIGHT = 1.7
"""Someone without a pose is taken to be this many metres tall."""


@dataclass(frozen=True)
class People:
    """People holds the n people in one frame. Positions are pixels of the upright picture as displayed.

    tick, number, size, utc, dropped: as in `Frame`.
    ids: (n,) person numbers, from 1, stable within one source.
    xyxy: (n, 4) boxes.
    poses: (n, 33, 4) x, y, depth away from the camera, and confidence. A joint outside the picture has zero
        confidence, and so has every joint of someone whose pose could not be read.
    metre: (n,) pixels to a metre at each person's distance; 0 for someone who cannot be judged.
    fault: why the frame as a whole cannot be judged, in which case its time is not watched.
    frozen_for: as in `Frame`. That many earlier ticks were not watched either.
    """

    tick: int
    number: int
    size: tuple[int, int]
    ids: Ints
    xyxy: Floats
    poses: Floats
    metre: Floats
    utc: datetime | None = None
    dropped: int = 0
    fault: Fault | None = None
    frozen_for: int = 0

    @staticmethod
    def without_poses(frame: Frame, ids: Sequence[int], xyxy: Floats) -> People:
        """Return subjects that are judged by their pictures alone. Each box's longer side is an adult's height."""
        poses = np.zeros((len(ids), joints.COUNT, 4), np.float32)
        xyxy = xyxy.astype(np.float32)
        metre = np.maximum(boxes.extent(xyxy).max(1) / np.float32(ADULT_HEIGHT), 1)
        return People(
            frame.tick, frame.number, frame.size, np.array(ids, np.int32), xyxy, poses, metre, frame.utc, frame.dropped
        )

    def nobody(self) -> People:
        """Return the same frame with no people in it."""
        return self.only(np.zeros(len(self.ids), bool))

    def only(self, kept: Bools) -> People:
        """Return the same frame with only the people of an (n,) mask."""
        return replace(self, ids=self.ids[kept], xyxy=self.xyxy[kept], poses=self.poses[kept], metre=self.metre[kept])

    @property
    def shares(self) -> Floats:
        """These are the (n, 4) boxes in shares of the picture's width and height."""
        return self.xyxy / np.tile(self.size, 2)

    @property
    def readable(self) -> Bools:
        """This (n,) mask is False for someone who is present, but too small or hidden to judge."""
        return self.metre > 0
