"""This module spares the pose model while someone keeps still, or walks with their hands down."""

import cv2
import numpy as np

from wardsight.core import boxes, joints
from wardsight.core.arrays import Floats, Pixels
from wardsight.core.frame import Frame
from wardsight.perception.pose import Pose
from wardsight.perception.tracker_settings import PoseCacheSettings

_CELLS, _SAMPLES = (24, 48), (72, 144)  # across and down a patch


class PoseCache:
    """This cache keeps one person's last pose that was read, and offers it for as long as it will do."""

    def __init__(self, settings: PoseCacheSettings) -> None:
        self._settings = settings
        self._pose: Pose | None = None
        self._tick = 0
        self._patch: Pixels = np.zeros(0, np.uint8)
        self._velocity: Floats = np.zeros(2)
        self._active_until = 0
        self._shaken = False

    def get(self, frame: Frame) -> Pose | None:
        """Return their pose in a frame, or None if it has to be read."""
        age = frame.tick - self._tick
        if not self._pose or age > self._settings.max_age:
            return None
        if age == 1 and frame.tick > self._active_until:
            return self._pose.moved(self._velocity)
        change = cv2.absdiff(_patch(frame, self._pose), self._patch).max()
        allowed = self._settings.max_shaken_change if self._shaken else self._settings.max_change
        return self._pose if change <= allowed else None

    def shift(self, by: Floats) -> None:
        """Move the pose by the (2,) pixels that the camera's own motion has moved its owner."""
        self._pose = self._pose and self._pose.moved(by)
        self._shaken = True

    def put(self, frame: Frame, pose: Pose, crowded: bool) -> None:
        """Keep the pose that was read in a frame, and note whether an action may be starting."""
        settings = self._settings
        wrists = pose.joints[joints.WRISTS]
        wrists = wrists[wrists[:, 3] > settings.min_wrist_confidence, :2]
        sudden = True
        if self._pose:
            steps = (pose.joints - self._pose.joints)[:, :2] / (frame.tick - self._tick)
            self._velocity = steps[joints.SHOULDERS].mean(0)
            nod = np.linalg.norm(steps[joints.NOSE] - self._velocity)
            sudden = bool(nod > settings.nod * pose.metre or abs(self._velocity[1]) > settings.drop * pose.metre)
        if crowded:
            to_nose = np.linalg.norm(wrists - pose.joints[joints.NOSE, :2], axis=1)
            active = bool((to_nose < settings.near_face * pose.metre).any())
        else:
            shoulder_y = pose.joints[joints.SHOULDERS, 1].mean()
            active = sudden or bool((wrists[:, 1] < shoulder_y + settings.raised_wrist * pose.metre).any())
        if active or not self._pose:
            self._active_until = frame.tick + (settings.active_ticks if active else 1)
        self._pose = pose
        self._tick = frame.tick
        self._shaken = False
        self._patch = _patch(frame, pose)


def _patch(frame: Frame, pose: Pose) -> Pixels:
    """Return a small grey picture of the place where a pose is."""
    box = boxes.grown(pose.box, 0.05)
    # Sampling between pixels lets the patch follow a camera that shakes.
    step = boxes.extent(box) / _SAMPLES
    back = np.column_stack([np.diag(step), box[:2]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    part = cv2.warpAffine(frame.pixels, back, _SAMPLES, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(cv2.resize(cv2.cvtColor(part, cv2.COLOR_RGB2GRAY), _CELLS, interpolation=cv2.INTER_AREA))
