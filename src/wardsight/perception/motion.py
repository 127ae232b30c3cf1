"""This module finds cheap signs of movement: where a picture has changed, and where a box has gone."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from wardsight.core import boxes
from wardsight.core.arrays import Bools, Floats, Pixels
from wardsight.core.frame import Frame
from wardsight.perception.appearance import brightness_of
from wardsight.perception.camera_motion import camera_motion, change_since, corners_in, shifts_of
from wardsight.perception.tracker_settings import MotionSettings

_MAX_THUMBNAIL_PIXELS = 260 * 160
_FLOOR = np.array([-0.1, 1, 0.1, 0.7])  # added to a box in its heights, this gives the floor below it
_FLOW_POINTS = np.mgrid[0.3:0.7:4j, 0.15:0.7:5j].reshape(2, -1).T  # over the trunk, in shares of the box
_MIN_FLOW_POINTS = 5


@dataclass(frozen=True)
class Thumbnail:
    """A thumbnail is a small grey copy of a picture.

    zoom: its pixels to one of the picture's.
    """

    grey: Pixels
    blurred: Pixels
    zoom: float

    @staticmethod
    def of(frame: Frame) -> Thumbnail:
        """Make a frame's thumbnail, without turning the frame into RGB."""
        grey = frame.grey
        while grey.size > _MAX_THUMBNAIL_PIXELS:
            grey = np.asarray(cv2.pyrDown(grey))
        return Thumbnail(grey, np.asarray(cv2.blur(grey, (3, 3))), grey.shape[1] / frame.shape[1])

    @cached_property
    def brightness(self) -> Floats:
        """Return its brightness, as `brightness_of` gives it."""
        return brightness_of(self.blurred[::4, ::4])

    @cached_property
    def corners(self) -> Floats:
        """Return the points by which the camera's motion since this thumbnail is found."""
        return corners_in(self.blurred)

    def part(self, box: Floats) -> tuple[slice, slice]:
        """Return the rows and columns that show a box of the picture."""
        return boxes.crop_slices(box * self.zoom, 0.5)


class ChangeMask:
    """This mask shows what has changed since a reference thumbnail, and how much of that known people explain."""

    def __init__(self, reference: Thumbnail, settings: MotionSettings) -> None:
        self._reference = reference
        self._settings = settings
        self._allowed = np.full(reference.grey.shape, settings.min_change, np.uint8)
        self._difference = np.zeros_like(self._allowed)

    def update(self, thumbnail: Thumbnail, xyxy: Floats) -> None:
        """Compare a new thumbnail with the reference, given the (n, 4) boxes of the people in it."""
        self._difference = np.asarray(cv2.absdiff(thumbnail.blurred, self._reference.blurred))
        self.explain(xyxy)
        if self.could_be_person(self.unexplained):
            beyond_camera = change_since(self._reference.blurred, thumbnail.blurred, self._reference.corners)
            self._difference = np.minimum(self._difference, beyond_camera)

    def explain(self, xyxy: Floats) -> None:
        """Ignore, from here on, any change in these (n, 4) boxes and faint changes on the floor below them."""
        for box, (_, height) in zip(boxes.grown(xyxy, self._settings.limb_margin), boxes.extent(xyxy), strict=True):
            self._allowed[self._reference.part(box)] = 255
            floor = self._allowed[self._reference.part(box + height * _FLOOR)]
            np.maximum(floor, self._settings.min_floor_change, out=floor)

    @property
    def near_people(self) -> Bools:
        """Return the thumbnail's pixels at which known people, or their shadows, may be."""
        return self._allowed > self._settings.min_change

    @property
    def unexplained(self) -> Bools:
        """Return the thumbnail's pixels whose change nobody explains."""
        return self._difference > self._allowed

    def changed_within(self, box: Floats) -> bool:
        """Tell whether the content of a box has changed."""
        changed = self._difference[self._reference.part(box)] > self._settings.min_change
        return bool(np.count_nonzero(changed) > self._settings.min_changed_in_box * changed.size)

    def could_be_person(self, changed: Bools) -> bool:
        """Tell whether so many changed pixels of a thumbnail could be a person."""
        return bool(np.count_nonzero(changed) > self._settings.min_changed_share * changed.size)


def camera_shifts(before: Thumbnail, after: Thumbnail, xyxy: Floats, settings: MotionSettings) -> Floats | None:
    """Return the (n, 2) pixels by which the camera's own motion has moved each box, or None if it has kept still."""
    changed = cv2.absdiff(before.blurred, after.blurred) > settings.min_shake_change
    for box in boxes.grown(xyxy, settings.limb_margin):
        changed[before.part(box)] = False
    if np.count_nonzero(changed) < settings.min_shaken_share * changed.size:
        return None
    if (matrix := camera_motion(before.blurred, after.blurred, before.corners)) is None:
        return None
    return shifts_of(boxes.centre(xyxy) * before.zoom, matrix) / before.zoom


def box_shift(before: Thumbnail, after: Thumbnail, box: Floats) -> Floats:
    """Return how far the content of a box has moved, as (2,) pixels, by the median optical flow in its middle."""
    points = ((box[:2] + _FLOW_POINTS * boxes.extent(box)) * before.zoom).astype(np.float32)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(before.grey, after.grey, points, points.copy(), winSize=(9, 9))
    steps = (moved - points)[found.ravel() == 1]
    return np.median(steps, axis=0) / before.zoom if len(steps) >= _MIN_FLOW_POINTS else np.zeros(2)
