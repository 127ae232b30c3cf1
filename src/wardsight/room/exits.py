"""These rules decide whether someone who is no longer in view has left the room. Boxes are in shares of the picture."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from wardsight.core import boxes
from wardsight.core.arrays import Bools, Floats

Polygon = Sequence[tuple[float, float]]
"""The corners of an area, as shares of the picture's width and height."""

_OUTWARDS = np.array([-1, -1, 1, 1])
_BOTTOM = 3


@dataclass(frozen=True)
class ExitSettings:
    """These numbers describe leaving, and were chosen on training clips of people who walk and who fall.

    edge: the share of the picture within which a box is at its edge.
    min_advance: how far someone must have moved towards an edge, as a share of their box.
    max_overshoot: how far beyond their last box they may be taken to have gone on, as a share of it.
    sunk: someone has gone down if their head has dropped, and their box has shrunk, by this share of their height.
    upright: the share of their full height from which someone is still on their feet.
    """

    edge: float = 0.03
    min_advance: float = 0.2
    max_overshoot: float = 0.5
    sunk: float = 0.3
    upright: float = 0.85


def contains(polygon: Polygon, box: Floats) -> bool:
    """Return whether the middle of a box lies in a polygon."""
    return cv2.pointPolygonTest(np.array(polygon, np.float32), boxes.centre(box).tolist(), False) >= 0


@dataclass(frozen=True)
class Exits:
    """The ways out of a room are its doors where any are marked, and otherwise the picture's edges."""

    doors: Sequence[Polygon] = ()
    settings: ExitSettings = ExitSettings()

    def at(self, box: Floats) -> bool:
        """Return whether a box is where people come and go."""
        if self.doors:
            return any(contains(door, box) for door in self.doors)
        return bool(self._edges_at(box).any())

    def left_by(self, trail: Floats, down: bool) -> bool:
        """Return whether someone who has just vanished walked out. Going down at an exit is not leaving.

        trail: (n, 4) their boxes over the last few seconds.
        down: True if their last pose was that of someone on the floor.
        """
        last = trail[-1]
        # Whoever walks out below the camera also seems to sink, but their feet get to the edge first.
        walked_under = self._edges_at(last)[_BOTTOM] and self._approached(trail)
        if (down or self.sank(trail)) and not walked_under:
            return False
        if self.doors:
            return self.at(last)
        # The side of the box that faces an edge stops there, so the far side tells how they moved.
        advance = ((trail - last) * _OUTWARDS).max(0)[[2, 3, 0, 1]]
        heading = advance > self.settings.min_advance * np.tile(boxes.extent(trail).max(0), 2)
        heading[_BOTTOM] &= self._approached(trail)
        overshoot = np.minimum(advance, self.settings.max_overshoot * np.tile(boxes.extent(last), 2))
        return bool((heading & self._edges_at(last + _OUTWARDS * overshoot)).any())

    def sank(self, trail: Floats) -> bool:
        """Return whether someone's head came down, and their box shrank with it."""
        heights = boxes.extent(trail)[:, 1]
        dropped, shrunk = trail[-1, 1] - trail[:, 1], heights - heights[-1]
        return bool((np.minimum(dropped, shrunk) > self.settings.sunk * heights).any())

    def _approached(self, trail: Floats) -> bool:
        """Return whether their feet moved down the picture while they were upright."""
        heights = boxes.extent(trail)[:, 1]
        feet = trail[heights >= self.settings.upright * heights.max(), _BOTTOM]
        return bool(feet.max() - trail[0, _BOTTOM] > self.settings.edge)

    def _edges_at(self, box: Floats) -> Bools:
        return np.concatenate([box[:2] < self.settings.edge, box[2:] > 1 - self.settings.edge])
