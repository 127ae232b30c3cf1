"""Cheap signs of movement: where a picture has changed, and where a box has gone."""

from dataclasses import dataclass

import cv2
import numpy as np

from wardsight.arrays import Bools, Floats, Pixels
from wardsight.people import boxes

CHANGE = 14
"""Grey levels by which a blurred pixel must differ: above sensor noise and compression flicker."""
MIN_CHANGED = 0.0012
"""The share of the picture that must differ: about half of the smallest person whom the detector finds."""


@dataclass(frozen=True)
class Thumbnail:
    """A small grey copy of a picture. zoom: its pixels to one of the picture's."""

    grey: Pixels
    blurred: Pixels
    zoom: float

    @staticmethod
    def of(pixels: Pixels) -> "Thumbnail":
        grey, zoom = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), 1.0
        while grey.size > 260 * 160:
            grey, zoom = cv2.pyrDown(grey), zoom / 2
        return Thumbnail(np.asarray(grey), np.asarray(cv2.blur(grey, (3, 3))), zoom)

    def part(self, box: Floats) -> tuple[slice, slice]:
        x1, y1, x2, y2 = np.round(boxes.clipped(box * self.zoom, self.grey.shape)).astype(int)
        return slice(y1, y2), slice(x1, x2)


class Changes:
    """What has changed since the detector last looked, and how much of that the known people account for."""

    def __init__(self, reference: Thumbnail) -> None:
        self._reference = reference
        self._unexplained = np.ones(reference.grey.shape, bool)
        self._changed: Bools = ~self._unexplained

    def update(self, now: Thumbnail, xyxy: Floats) -> None:
        self._changed = cv2.absdiff(now.blurred, self._reference.blurred) > CHANGE
        self.explain(xyxy)

    def explain(self, xyxy: Floats) -> None:
        for box in boxes.grown(xyxy, 0.2):  # with room for swinging limbs and a shadow
            self._unexplained[self._reference.part(box)] = False

    def elsewhere(self) -> bool:
        return bool(np.count_nonzero(self._changed & self._unexplained) > MIN_CHANGED * self._changed.size)

    def within(self, box: Floats) -> bool:
        part = self._changed[self._reference.part(box)]
        return bool(np.count_nonzero(part) > 0.08 * part.size)


def shift(before: Thumbnail, after: Thumbnail, box: Floats) -> Floats:
    """How far the content of a box has moved, by the median optical flow of points in its middle."""
    grid = np.mgrid[0.3:0.7:4j, 0.15:0.7:5j].reshape(2, -1).T
    points = ((box[:2] + grid * boxes.extent(box)) * before.zoom).astype(np.float32)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(before.grey, after.grey, points, points.copy(), winSize=(9, 9))
    steps = (moved - points)[found.ravel() == 1]
    return np.median(steps, axis=0) / before.zoom if len(steps) >= 5 else np.zeros(2)
