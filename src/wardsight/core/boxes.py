"""Arithmetic on boxes, which are (..., 4) arrays of x1, y1, x2, y2."""

import numpy as np

from wardsight.core.arrays import Floats


def centre(xyxy: Floats) -> Floats:
    return (xyxy[..., :2] + xyxy[..., 2:]) / 2


def extent(xyxy: Floats) -> Floats:
    """Width and height."""
    return xyxy[..., 2:] - xyxy[..., :2]


def area(xyxy: Floats) -> Floats:
    return np.maximum(extent(xyxy), 0).prod(-1)


def grown(xyxy: Floats, share: float) -> Floats:
    """Wider on every side by a share of the longer side."""
    return xyxy + extent(xyxy).max(-1, keepdims=True) * share * np.array([-1, -1, 1, 1])


def clipped(xyxy: Floats, shape: tuple[int, ...]) -> Floats:
    """The part inside a picture of this array shape."""
    return np.minimum(np.maximum(xyxy, 0), [shape[1], shape[0]] * 2)


def part(box: Floats, offset: float = 0) -> tuple[slice, slice]:
    """The rows and columns of one box, rounded down after the offset."""
    x1, y1, x2, y2 = (max(int(value + offset), 0) for value in box.tolist())
    return slice(y1, y2), slice(x1, x2)


def shared_area(a: Floats, b: Floats) -> Floats:
    return np.maximum(np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2]), 0).prod(-1)


def iou(a: Floats, b: Floats) -> Floats:
    """Intersection over union. Broadcasts: `iou(a[:, None], b)` compares all pairs."""
    shared = shared_area(a, b)
    return shared / np.maximum(area(a) + area(b) - shared, 1e-6)


def covered(a: Floats, b: Floats) -> Floats:
    """The share of `a` that lies within `b`. Broadcasts."""
    return shared_area(a, b) / np.maximum(area(a), 1e-6)


def nested(a: Floats, b: Floats) -> Floats:
    """The share of the smaller that lies within the larger. Broadcasts."""
    return np.maximum(covered(a, b), covered(b, a))
