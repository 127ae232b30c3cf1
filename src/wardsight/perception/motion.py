"""Cheap signs of movement: where a picture has changed, and where a box has gone."""

from dataclasses import dataclass

import cv2
import numpy as np

from wardsight.core import boxes
from wardsight.core.arrays import Bools, Floats, Pixels
from wardsight.core.frame import Frame

CHANGE = 14
"""Grey levels by which a blurred pixel must differ: above sensor noise and compression flicker."""
MIRRORED = 50
"""The same below someone's feet, where a polished floor shows their reflection, and any floor their shadow."""
MIN_CHANGED = 0.0012
"""The share of the picture that must differ: about half of the smallest person whom the detector finds."""


@dataclass(frozen=True)
class Thumbnail:
    """A small grey copy of a picture. zoom: its pixels to one of the picture's."""

    grey: Pixels
    blurred: Pixels
    zoom: float

    @staticmethod
    def of(frame: Frame) -> "Thumbnail":
        grey = frame.grey
        while grey.size > 260 * 160:
            grey = np.asarray(cv2.pyrDown(grey))
        return Thumbnail(grey, np.asarray(cv2.blur(grey, (3, 3))), grey.shape[1] / frame.shape[1])

    def part(self, box: Floats) -> tuple[slice, slice]:
        return boxes.part(box * self.zoom, 0.5)


class Changes:
    """What has changed since the detector last looked, and how much of that the known people account for."""

    def __init__(self, reference: Thumbnail) -> None:
        self._reference = reference
        self._allowed = np.full(reference.grey.shape, CHANGE, np.uint8)
        self._difference = np.zeros_like(self._allowed)

    def update(self, now: Thumbnail, xyxy: Floats) -> None:
        self._difference = np.asarray(cv2.absdiff(now.blurred, self._reference.blurred))
        self.explain(xyxy)

    def explain(self, xyxy: Floats) -> None:
        for box, (_, height) in zip(boxes.grown(xyxy, 0.2), boxes.extent(xyxy), strict=True):  # limbs swing
            self._allowed[self._reference.part(box)] = 255
            floor = self._allowed[self._reference.part(box + height * np.array([-0.1, 1, 0.1, 0.7]))]
            np.maximum(floor, MIRRORED, out=floor)

    @property
    def unexplained(self) -> Bools:
        return self._difference > self._allowed

    def within(self, box: Floats) -> bool:
        part = self._difference[self._reference.part(box)] > CHANGE
        return bool(np.count_nonzero(part) > 0.08 * part.size)


def enough(changed: Bools) -> bool:
    """Whether so much of a thumbnail could be a person."""
    return bool(np.count_nonzero(changed) > MIN_CHANGED * changed.size)


def shift(before: Thumbnail, after: Thumbnail, box: Floats) -> Floats:
    """How far the content of a box has moved, by the median optical flow of points in its middle."""
    grid = np.mgrid[0.3:0.7:4j, 0.15:0.7:5j].reshape(2, -1).T
    points = ((box[:2] + grid * boxes.extent(box)) * before.zoom).astype(np.float32)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(before.grey, after.grey, points, points.copy(), winSize=(9, 9))
    steps = (moved - points)[found.ravel() == 1]
    return np.median(steps, axis=0) / before.zoom if len(steps) >= 5 else np.zeros(2)
