"""This module spares the pose model while someone keeps still, or walks with their hands down."""

import cv2
import numpy as np

from wardsight.core import boxes, joints
from wardsight.core.arrays import Floats, Pixels
from wardsight.core.frame import Frame
from wardsight.perception.pose import Pose
from wardsight.perception.tracker_settings import PoseCacheSettings


class PoseCache:
    """This cache keeps one person's last pose that was read, and offers it for as long as it will do."""

    def __init__(self, settings: PoseCacheSettings) -> None:
        self._settings = settings
        self._pose: Pose | None = None
        self._tick = 0
        self._patch: Pixels = np.zeros(0, np.uint8)
        self._velocity: Floats = np.zeros(2)
        self._active_until = 0

    def get(self, frame: Frame) -> Pose | None:
        """Return their pose in a frame, or None if it has to be read."""
        age = frame.tick - self._tick
        if not self._pose or age > self._settings.max_age:
            return None
        if age == 1 and frame.tick > self._active_until:
            return self._pose.moved(self._velocity)
        change = cv2.absdiff(_patch(frame, self._pose), self._patch).max()
        return self._pose if change <= self._settings.max_change else None

    def put(self, frame: Frame, pose: Pose) -> None:
        """Keep the pose that was read in a frame, and note whether an action may be starting."""
        settings = self._settings
        sudden = True
        if self._pose:
            steps = (pose.joints - self._pose.joints)[:, :2] / (frame.tick - self._tick)
            self._velocity = steps[joints.SHOULDERS].mean(0)
            nod = np.linalg.norm(steps[joints.NOSE] - self._velocity)
            sudden = bool(nod > settings.nod * pose.metre or abs(self._velocity[1]) > settings.drop * pose.metre)
        _, wrist_y, _, wrist_confidence = pose.joints[joints.WRISTS].T
        shoulder_y = pose.joints[joints.SHOULDERS, 1].mean()
        raised = wrist_y < shoulder_y + settings.raised_wrist * pose.metre
        if sudden or (raised & (wrist_confidence > settings.min_wrist_confidence)).any():
            self._active_until = frame.tick + settings.active_ticks
        self._pose = pose
        self._tick = frame.tick
        self._patch = _patch(frame, pose)


def _patch(frame: Frame, pose: Pose) -> Pixels:
    """Return a small grey picture of the place where a pose is."""
    pixels = frame.pixels[boxes.crop_slices(boxes.grown(pose.box, 0.05))]
    step = max(max(pixels.shape) // 160, 1)
    grey = cv2.cvtColor(pixels[::step, ::step], cv2.COLOR_RGB2GRAY)
    return np.asarray(cv2.resize(grey, (24, 48), interpolation=cv2.INTER_AREA))
