"""A pose estimator reads one person's joints, from their last pose or afresh from a box. The default is BlazePose."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Protocol

import cv2
import numpy as np
from scipy.special import expit

from wardsight.core import boxes, joints
from wardsight.core.arrays import Floats, Pixels
from wardsight.runtime.cache import digest_of
from wardsight.runtime.engine import Network
from wardsight.runtime.origins import Tflite
from wardsight.runtime.weights import BLAZEPOSE, Weights


@dataclass(frozen=True)
class Region:
    """A region is a square to crop, which may be turned.

    centre: (2,) pixels.
    up: (2,) the vector from the centre to the middle of its top side.
    """

    centre: Floats
    up: Floats

    def cut(self, pixels: Pixels, side: int, border: int = cv2.BORDER_REPLICATE) -> tuple[Pixels, Floats]:
        """Return the (side, side, 3) crop, and the (2, 3) matrix that takes its points back to the picture."""
        x, y = self.up * 2 / side
        turn = np.array([[-y, -x], [x, -y]])
        back = np.column_stack([turn, self.centre - turn.sum(1) * side / 2])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(pixels, back, (side, side), flags=flags, borderMode=border)), back


@dataclass(frozen=True)
class Pose:
    """This record is one person's pose in one picture.

    joints, metre: (33, 4) joints and their scale, as in `People`.
    presence: the probability that someone is there.
    box: (4,) around the joints that are seen.
    region: where to read their pose in the next picture.
    """

    joints: Floats
    metre: float
    presence: float
    box: Floats
    region: Region

    def moved(self, by: Floats) -> Pose:
        """Return the same pose, shifted by (2,) pixels."""
        shifted = self.joints + np.array([*by, 0, 0], np.float32)
        region = Region(self.region.centre + by, self.region.up)
        return replace(self, joints=shifted, box=self.box + np.tile(by, 2), region=region)


class PoseEstimator(Protocol):
    """A pose estimator gives the joints of `core.joints` in RGB pictures. It may be called from any thread."""

    @property
    def name(self) -> str:
        """Return a name for cache keys, which changes with its weights, their conversion and its settings."""

    @property
    def networks(self) -> tuple[Network, ...]:
        """Return the networks that it runs, so that they can be prepared ahead of time."""

    def find(self, pixels: Pixels, box: Floats) -> Pose | None:
        """Return the pose of whoever fills a box, be they standing, lying or cut off, or None if it cannot be read."""

    def find_in(self, pixels: Pixels, box: Floats, region: Region) -> Pose | None:
        """Do as `find` does, but try only one region, which takes a fraction of the time."""

    def read(self, pixels: Pixels, region: Region) -> Pose | None:
        """Return the pose in the region of an earlier one, or None if nobody can be read there."""


@dataclass(frozen=True)
class BlazePoseSettings:
    """These numbers say when BlazePose's answer is believed.

    `min_presence` and `region_scale` are MediaPipe's own. The rest were set by hand.

    min_metre: pixels to a metre below which hands cannot be told from the face: an adult about 50 pixels tall.
    min_joints: how many joints must be seen.
    min_fit, good_fit: a fresh pose's fit is its presence times its overlap with the box. It must pass the first, and
        no other region is tried once it passes the second.
    box_scale: half the side of a region around a box, in lengths of that box.
    region_scale: half the side of a region around a pose, in distances from its hips to its top.
    min_body_logit: the score from which the body finder's region is tried.
    """

    min_presence: float = 0.5
    min_metre: float = 30.0
    min_joints: int = 5
    min_fit: float = 0.35
    good_fit: float = 0.6
    box_scale: float = 0.65
    region_scale: float = 1.25
    min_body_logit: float = -1.0


# These are fixed by the networks. After the joints, the landmarks give the hips and the top of the next region.
_LANDMARK_SIDE, _FINDER_SIDE = 256, 224
_LANDMARKS, _REGION_HIPS, _REGION_TOP = 39, 33, 34
_HEAT_STRIDE = 4
_ANCHORS = np.concatenate([
    np.repeat((np.mgrid[:cells, :cells][::-1].reshape(2, -1).T + 0.5) * _FINDER_SIDE / cells, count, axis=0)
    for cells, count in ((28, 2), (14, 2), (7, 6))
])  # fmt: skip
_NEIGHBOURS = np.mgrid[-3:4, -3:4].reshape(2, -1).T


class BlazePose:
    """This `PoseEstimator` is BlazePose (Bazarevsky et al., 2020): a body finder, and a network for the landmarks."""

    def __init__(self, weights: Weights, settings: BlazePoseSettings) -> None:
        self._settings = settings
        # Leaving out the landmark network's segmentation mask nearly halves its time.
        landmarks = Tflite(weights, "pose_landmark_full.tflite", outputs=(0, 1, 3, 4), mean=0, scale=255)
        finder = Tflite(weights, "pose_detection.tflite", outputs=(0, 1), mean=127.5, scale=127.5)
        self._landmarks = Network(f"{weights.tag}-landmarks-1", landmarks)
        self._finder = Network(f"{weights.tag}-finder-1", finder)
        self.networks = (self._landmarks, self._finder)
        self.name = f"{weights.name}-{digest_of(self._landmarks.name, self._finder.name, settings)}"

    def find(self, pixels: Pixels, box: Floats) -> Pose | None:
        """Return the pose that best fills a box, from a few regions in which its person may be upright."""
        best, best_fit = None, self._settings.min_fit
        if boxes.extent(box).max() < self._settings.min_metre:
            return None
        for region in self._likely_regions(pixels, box):
            rough = self.read(pixels, region)
            pose = rough and self.read(pixels, rough.region)
            if (fit := _fit(pose, box)) > best_fit:
                best, best_fit = pose, fit
                if fit > self._settings.good_fit:
                    break
        return best

    def find_in(self, pixels: Pixels, box: Floats, region: Region) -> Pose | None:
        """Return the pose in a region if it fills the box. One that fits poorly is read again, in its own region."""
        if boxes.extent(box).max() < self._settings.min_metre:
            return None
        pose = self.read(pixels, region)
        if pose and _fit(pose, box) <= self._settings.good_fit:
            pose = self.read(pixels, pose.region)
        return pose if _fit(pose, box) > self._settings.min_fit else None

    def read(self, pixels: Pixels, region: Region) -> Pose | None:
        """Return the pose in a region, or None if nobody can be read there."""
        crop, back = region.cut(pixels, _LANDMARK_SIDE)
        landmarks, presence, heat, world = self._landmarks(crop[None])
        if presence.item() < self._settings.min_presence:
            return None
        landmarks = landmarks.reshape(_LANDMARKS, 5)
        world = world.reshape(_LANDMARKS, 3)[: joints.COUNT]
        points = _to_picture(_refined(landmarks[:, :2], heat[0]), back)
        xy = points[: joints.COUNT]
        in_picture = ((xy >= 0) & (xy < pixels.shape[1::-1])).all(1)
        confidence = expit(landmarks[: joints.COUNT, 3]) * in_picture
        seen = confidence >= joints.SEEN
        if seen.sum() < self._settings.min_joints or not seen[joints.SHOULDERS].any():
            return None
        # The network also places the joints in metres, so the two spreads give the scale even when limbs foreshorten.
        metre = float(np.sqrt(xy[seen].var(0).sum() / max(world[seen, :2].var(0).sum(), 1e-6)))
        if metre < self._settings.min_metre:
            return None
        found = np.column_stack([xy, world[:, 2] * metre, confidence]).astype(np.float32)
        box = boxes.clipped(joints.box_around(found, np.array(metre)), pixels.shape)
        return Pose(found, metre, presence.item(), box, self._region_around(points[_REGION_HIPS], points[_REGION_TOP]))

    def _likely_regions(self, pixels: Pixels, box: Floats) -> Iterator[Region]:
        """Yield the regions to try for a box, likeliest first. The body finder runs only if its turn comes."""
        settings, centre = self._settings, boxes.centre(box)
        width, height = boxes.extent(box)
        upright = Region(centre, np.array([0, -settings.box_scale * max(width, height)]))
        standing = height > 2 * width
        if standing:
            yield upright
        crop, back = upright.cut(pixels, _FINDER_SIDE, cv2.BORDER_CONSTANT)
        bodies, logits = self._finder(crop[None])
        if logits.max() > settings.min_body_logit:
            best = logits.argmax()
            hips, top = _to_picture(bodies[0, best, 4:8].reshape(2, 2) + _ANCHORS[best], back)
            yield self._region_around(hips, top)
        if not standing:
            yield upright
        if width > height:  # lying, with the head to either side
            yield from (Region(centre, np.array([side * settings.box_scale * width, 0])) for side in (-1, 1))
        else:  # cut off at the waist
            yield Region(np.array([centre[0], box[3]]), np.array([0, -settings.region_scale * height]))

    def _region_around(self, hips: Floats, top: Floats) -> Region:
        return Region(hips, (top - hips) * self._settings.region_scale)


def _fit(pose: Pose | None, box: Floats) -> float:
    return float(boxes.iou(pose.box, box)) * pose.presence if pose else 0.0


def _to_picture(points: Floats, back: Floats) -> Floats:
    """Take (n, 2) points of a crop to the picture, by the matrix from `Region.cut`."""
    return points @ back[:, :2].T + back[:, 2]


def _refined(points: Floats, heat: Floats) -> Floats:
    """Move each regressed point to the centre of mass of its heat map nearby, where that is clear."""
    cells = ((points[:, None] / _HEAT_STRIDE).astype(int) + _NEIGHBOURS).clip(0, len(heat) - 1)
    weights = expit(heat[cells[..., 1], cells[..., 0], np.arange(len(points))[:, None]])
    centres = (cells * weights[..., None]).sum(1) / (weights.sum(1, keepdims=True) + 1e-30) * _HEAT_STRIDE
    return np.where(weights.max(1, keepdims=True) >= 0.5, centres, points)


POSE_ESTIMATOR = BlazePose(BLAZEPOSE, BlazePoseSettings())
"""The default pose estimator."""
