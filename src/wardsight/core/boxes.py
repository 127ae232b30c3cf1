"""These functions do arithmetic on boxes, which are (..., 4) arrays of x1, y1, x2, y2.

Those that take two boxes broadcast: `iou(a[:, None], b)` compares all pairs.
"""

import numpy as np

from wardsight.core.arrays import Floats


def centre(xyxy: Floats) -> Floats:
    """Return the (..., 2) x and y of each box's centre."""
    return (xyxy[..., :2] + xyxy[..., 2:]) / 2


def extent(xyxy: Floats) -> Floats:
    """Return the (..., 2) width and height of each box."""
    return xyxy[..., 2:] - xyxy[..., :2]


def area(xyxy: Floats) -> Floats:
    """Return each box's area, which is zero if its corners are in the wrong order."""
    return np.maximum(extent(xyxy), 0).prod(-1)


def grown(xyxy: Floats, share: float) -> Floats:
    """Return the boxes with a margin on every side, of `share` times their longer side."""
    return xyxy + extent(xyxy).max(-1, keepdims=True) * share * np.array([-1, -1, 1, 1])


def clipped(xyxy: Floats, shape: tuple[int, ...]) -> Floats:
    """Return the part of each box that lies inside a picture whose array has this shape."""
    return np.minimum(np.maximum(xyxy, 0), [shape[1], shape[0]] * 2)


def crop_slices(box: Floats, offset: float = 0) -> tuple[slice, slice]:
    """Return the slices of rows and columns that crop one box from a picture.

    offset: added to each coordinate before it is rounded down, so 0.5 rounds to the nearest pixel.
    """
    x1, y1, x2, y2 = (max(int(value + offset), 0) for value in box.tolist())
    return slice(y1, y2), slice(x1, x2)


def shared_area(a: Floats, b: Floats) -> Floats:
    """Return the area of the boxes' intersection."""
    return np.maximum(np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2]), 0).prod(-1)


def iou(a: Floats, b: Floats) -> Floats:
    """Return the boxes' intersection over their union."""
    shared = shared_area(a, b)
    return shared / np.maximum(area(a) + area(b) - shared, 1e-6)


def covered(a: Floats, b: Floats) -> Floats:
    """Return the share of `a`'s area that lies within `b`."""
    return shared_area(a, b) / np.maximum(area(a), 1e-6)


def nested(a: Floats, b: Floats) -> Floats:
    """Return the share of the smaller box's area that lies within the larger."""
    return np.maximum(covered(a, b), covered(b, a))
