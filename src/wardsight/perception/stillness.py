"""Sparing the pose network while someone keeps still, or walks with their hands down."""

import cv2
import numpy as np

from wardsight.core import boxes, joints
from wardsight.core.arrays import Floats, Pixels
from wardsight.core.frame import FPS, Frame
from wardsight.perception.pose import Pose

HELD = FPS
"""Ticks for which a pose is kept while the picture of it does not change."""
UNCHANGED = 12
"""Grey levels by which no part of that picture may differ."""
ALERT = FPS // 2
"""Ticks after any sign of an action in which every frame is read."""
RAISED, NOD, DROP = 0.25, 0.02, 0.035
"""Those signs, in metres: a wrist this near the shoulders' height, and in one tick, the nose moving this far against
the shoulders, or the shoulders this far up or down."""


class Stillness:
    """What the last readings of one person's pose say about the next."""

    def __init__(self) -> None:
        self._pose: Pose | None = None
        self._patch: Pixels = np.zeros(0, np.uint8)
        self._pace: Floats = np.zeros(2)
        self._tick = self._alert = 0

    def guess(self, frame: Frame) -> Pose | None:
        """Their pose, if it need not be read."""
        elapsed = frame.tick - self._tick
        if not self._pose or elapsed > HELD:
            return None
        if elapsed == 1 and frame.tick > self._alert:
            return self._pose.moved(self._pace)
        unchanged = cv2.absdiff(_patch(frame, self._pose), self._patch).max() <= UNCHANGED
        return self._pose if unchanged else None

    def note(self, frame: Frame, pose: Pose) -> None:
        sudden = True
        if self._pose:
            steps = (pose.joints - self._pose.joints)[:, :2] / (frame.tick - self._tick)
            self._pace = steps[joints.SHOULDERS].mean(0)
            nod = np.linalg.norm(steps[joints.NOSE] - self._pace)
            sudden = bool(nod > NOD * pose.metre or abs(self._pace[1]) > DROP * pose.metre)
        wrists, neck = pose.joints[joints.WRISTS], pose.joints[joints.SHOULDERS, 1].mean()
        if sudden or ((wrists[:, 1] < neck + RAISED * pose.metre) & (wrists[:, 3] > 0.2)).any():
            self._alert = frame.tick + ALERT
        self._pose, self._tick, self._patch = pose, frame.tick, _patch(frame, pose)


def _patch(frame: Frame, pose: Pose) -> Pixels:
    pixels = frame.pixels[boxes.part(boxes.grown(pose.box, 0.05))]
    step = max(max(pixels.shape) // 160, 1)
    grey = cv2.cvtColor(pixels[::step, ::step], cv2.COLOR_RGB2GRAY)
    return np.asarray(cv2.resize(grey, (24, 48), interpolation=cv2.INTER_AREA))
