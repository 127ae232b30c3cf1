"""Reading one person's pose with BlazePose, from their last pose or afresh from a box."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.special import expit

from wardsight.core import boxes, joints
from wardsight.core.arrays import Floats, Pixels
from wardsight.runtime.engine import Network
from wardsight.runtime.origins import Tflite
from wardsight.runtime.weights import BLAZEPOSE

MIN_METRE = 30.0
"""Pixels to a metre below which hands cannot be told from the face: an adult about 50 pixels tall."""

# Leaving out the landmark network's segmentation mask nearly halves its time.
LANDMARKS = Network("blazepose-landmarks-1", Tflite(BLAZEPOSE, "pose_landmark_full.tflite", (0, 1, 3, 4), 0, 255))
FINDER = Network("blazepose-finder-1", Tflite(BLAZEPOSE, "pose_detection.tflite", (0, 1), 127.5, 127.5))
_ANCHORS = np.concatenate([
    np.repeat((np.mgrid[:cells, :cells][::-1].reshape(2, -1).T + 0.5) * 224 / cells, count, axis=0)
    for cells, count in ((28, 2), (14, 2), (7, 6))
])  # fmt: skip
_NEAR = np.mgrid[-3:4, -3:4].reshape(2, -1).T


@dataclass(frozen=True)
class Region:
    """A square to crop: its centre, and the vector from there to the middle of its top side."""

    centre: Floats
    up: Floats

    def cut(self, pixels: Pixels, side: int, border: int = cv2.BORDER_REPLICATE) -> tuple[Pixels, Floats]:
        """The crop, and the (2, 3) matrix that takes its points back to the picture."""
        x, y = self.up * 2 / side
        turn = np.array([[-y, -x], [x, -y]])
        back = np.column_stack([turn, self.centre - turn.sum(1) * side / 2])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(pixels, back, (side, side), flags=flags, borderMode=border)), back


@dataclass(frozen=True)
class Pose:
    """joints: (33, 4), and metre, as in `People`. box: around the joints seen. region: where to look next."""

    joints: Floats
    metre: float
    presence: float
    box: Floats
    region: Region

    def moved(self, by: Floats) -> "Pose":
        shifted = self.joints + np.array([*by, 0, 0], np.float32)
        region = Region(self.region.centre + by, self.region.up)
        return replace(self, joints=shifted, box=self.box + np.tile(by, 2), region=region)


def read_pose(pixels: Pixels, region: Region) -> Pose | None:
    """The pose in a region, or None if nobody can be read there."""
    crop, back = region.cut(pixels, 256)
    raw, presence, heat, world = LANDMARKS(crop[None])
    if presence.item() < 0.5:
        return None
    raw, world = raw.reshape(39, 5), world.reshape(39, 3)[: joints.COUNT]
    in_crop = _sharpened(raw[:, :2], heat[0])
    points = in_crop @ back[:, :2].T + back[:, 2]
    xy = points[: joints.COUNT]
    confidence = expit(raw[: joints.COUNT, 3]) * ((xy >= 0) & (xy < pixels.shape[1::-1])).all(1)
    seen = confidence >= joints.SEEN
    if seen.sum() < 5 or not seen[joints.SHOULDERS].any():
        return None
    # The network also places the joints in metres, so the two spreads give the scale even when limbs foreshorten.
    metre = float(np.sqrt(xy[seen].var(0).sum() / max(world[seen, :2].var(0).sum(), 1e-6)))
    if metre < MIN_METRE:
        return None
    found = np.column_stack([xy, world[:, 2] * metre, confidence]).astype(np.float32)
    box = boxes.clipped(joints.box_around(found, np.array(metre)), pixels.shape)
    return Pose(found, metre, presence.item(), box, _around(points[33], points[34]))


def find_pose(pixels: Pixels, box: Floats) -> Pose | None:
    """The pose of whoever fills a box, be they standing, lying or cut off."""
    best, best_fit = None, 0.35
    if boxes.extent(box).max() < MIN_METRE:
        return None
    for region in _guesses(pixels, box):
        rough = read_pose(pixels, region)
        pose = rough and read_pose(pixels, rough.region)
        if pose and (fit := float(boxes.iou(pose.box, box)) * pose.presence) > best_fit:
            best, best_fit = pose, fit
            if fit > 0.6:
                break
    return best


def _guesses(pixels: Pixels, box: Floats) -> Iterator[Region]:
    middle, (width, height) = boxes.centre(box), boxes.extent(box)
    whole = Region(middle, np.array([0, -0.65 * max(width, height)]))
    if height > 2 * width:
        yield whole
    crop, back = whole.cut(pixels, 224, cv2.BORDER_CONSTANT)
    found, scores = FINDER(crop[None])
    if scores.max() > -1:
        best = scores.argmax()
        hips, top = (found[0, best, 4:8].reshape(2, 2) + _ANCHORS[best]) @ back[:, :2].T + back[:, 2]
        yield _around(hips, top)
    if height <= 2 * width:
        yield whole
    if width > height:
        yield from (Region(middle, np.array([side * 0.65 * width, 0])) for side in (-1, 1))
    else:
        yield Region(np.array([middle[0], box[3]]), np.array([0, -1.25 * height]))  # cut off at the waist


def _around(hips: Floats, top: Floats) -> Region:
    return Region(hips, (top - hips) * 1.25)


def _sharpened(points: Floats, heat: Floats) -> Floats:
    """Move each regressed point to the centre of mass of its heat map nearby, where that is clear."""
    cells = ((points[:, None] / 4).astype(int) + _NEAR).clip(0, 63)
    weights = expit(heat[cells[..., 1], cells[..., 0], np.arange(len(points))[:, None]])
    centres = (cells * weights[..., None]).sum(1) / (weights.sum(1, keepdims=True) + 1e-30) * 4
    return np.where(weights.max(1, keepdims=True) >= 0.5, centres, points)
