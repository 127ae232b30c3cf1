"""These functions tell a camera that shakes, or a light that changes, from something that moves in the picture."""

from dataclasses import dataclass

import cv2
import numpy as np

from wardsight.core.arrays import Floats, Pixels


@dataclass(frozen=True)
class CameraMotionSettings:
    """These numbers say when corners that move together show the camera's own motion. They were set by hand.

    corners, spacing: at most so many are followed, at least this share of the picture's width apart.
    min_agreeing, min_share: so many of them, and this share, must move as one.
    min_spread: those must span this share of the picture's width. One person seldom does.
    tolerance: how many pixels each may stray.
    min_shift: a camera that moves by fewer pixels has kept still.
    max_shift: a camera that moves by more than this share of the width has turned to another view.
    """

    corners: int = 40
    spacing: float = 0.06
    min_agreeing: int = 6
    min_share: float = 0.4
    min_spread: float = 0.5
    tolerance: float = 0.6
    min_shift: float = 0.2
    max_shift: float = 0.06


SETTINGS = CameraMotionSettings()


def corners_in(grey: Pixels) -> Floats:
    """Return the (n, 2) points of a small grey picture that are easiest to follow."""
    corners = cv2.goodFeaturesToTrack(grey, SETTINGS.corners, 0.002, SETTINGS.spacing * grey.shape[1])
    return np.zeros((0, 2), np.float32) if corners is None else np.asarray(corners, np.float32).reshape(-1, 2)


def camera_motion(before: Pixels, after: Pixels, corners: Floats) -> Floats | None:
    """Return the (2, 3) matrix that takes the scenery of one grey picture to the next, or None if that is unclear."""
    if len(corners) < SETTINGS.min_agreeing:
        return None
    moved, _, _ = cv2.calcOpticalFlowPyrLK(before, after, corners, corners.copy(), winSize=(11, 11), maxLevel=2)
    matrix, inliers = cv2.estimateAffinePartial2D(corners, moved, ransacReprojThreshold=SETTINGS.tolerance)
    if matrix is None:
        return None
    agreeing, width = inliers.ravel() == 1, before.shape[1]
    if agreeing.sum() < max(SETTINGS.min_agreeing, SETTINGS.min_share * len(corners)):
        return None
    spread, shift = np.ptp(corners[agreeing, 0]), np.abs(moved - corners)[agreeing].max()
    return np.asarray(matrix) if spread > SETTINGS.min_spread * width and shift < SETTINGS.max_shift * width else None


def shifts_of(points: Floats, matrix: Floats) -> Floats:
    """Return how far a matrix from `camera_motion` moves each of (n, 2) points."""
    return points @ matrix[:, :2].T + matrix[:, 2] - points


def scaled_levels(grey: Pixels | Floats, gain: float) -> Pixels:
    """Return a grey picture's levels times a gain, as bytes."""
    return np.asarray(cv2.convertScaleAbs(grey, alpha=gain), np.uint8)


def change_since(before: Pixels, after: Pixels, corners: Floats) -> Pixels:
    """Return by how many levels each pixel has changed, beyond what the light and the camera's motion account for.

    corners: those of `before`.
    """
    ratios = (after[::4, ::4] + np.float32(1)) / (before[::4, ::4] + np.float32(1))
    relit = scaled_levels(before, float(np.median(ratios)))
    matrix = camera_motion(relit, after, corners)
    if matrix is None or (shift := np.abs(shifts_of(corners, matrix)).max()) < SETTINGS.min_shift:
        return np.asarray(cv2.absdiff(after, relit))
    expected = cv2.warpAffine(relit, matrix, after.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    # A sharp edge never lines up exactly, so it gets leeway. The rim, which goes in and out of view, is left out.
    edges = cv2.morphologyEx(expected, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    inner = (slice(rim := int(shift) + 2, -rim),) * 2
    change = np.zeros_like(after)
    change[inner] = cv2.subtract(cv2.absdiff(after, expected), edges // 4)[inner]
    return change
