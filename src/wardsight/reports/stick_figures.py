"""This module draws poses as stick figures, in SVG paths."""

import math

import numpy as np

from wardsight.core import joints
from wardsight.core.arrays import Bools, Floats

MAX_FRAMES = 40
_HEAD = [joints.NOSE, *joints.EARS]
_HEAD_RADIUS = 0.55  # of the head's height over the shoulders


def animation(skeleton: Floats) -> list[str]:
    """Return an SVG path for each of at most `MAX_FRAMES` frames, or none if no joint is seen.

    The figure is scaled so that all its frames fit one square of 100 by 100.

    skeleton: (frames, 33, 3) x, y and confidence.
    """
    frames = skeleton[:: math.ceil(len(skeleton) / MAX_FRAMES)]
    seen = frames[..., 2] >= joints.SEEN
    if not seen.any():
        return []
    xy = frames[..., :2].copy()
    # Follow someone who walks, or they would shrink to a dot. Heights stay, since a fall lies in those.
    xy[..., 0] -= xy[:, [*joints.SHOULDERS, *joints.HIPS], 0].mean(1, keepdims=True)
    low, high = xy[seen].min(0), xy[seen].max(0)
    xy = (xy - (low + high) / 2) * 78 / max((high - low).max(), 1) + [50, 53]
    head_heights = np.linalg.norm(xy[:, _HEAD].mean(1) - xy[:, joints.SHOULDERS].mean(1), axis=1)
    radius = max(3, round(np.percentile(head_heights[seen.any(1)], 80) * _HEAD_RADIUS))
    return [figure(points, shown, radius) for points, shown in zip(xy, seen, strict=True)]


def figure(xy: Floats, shown: Bools, radius: int) -> str:
    """Return the SVG path of one stick figure.

    xy: (33, 2) positions of the joints.
    shown: (33,) True for the joints to draw.
    radius: that of the head, in the units of `xy`.
    """
    points = xy.round().astype(int)
    x, y = xy[_HEAD].mean(0).round().astype(int)
    path = "".join("M{} {} {} {}".format(*points[a], *points[b]) for a, b in joints.BONES if shown[a] and shown[b])
    head = f"M{x - radius} {y}a{radius} {radius} 0 1 1 0 .1" if shown[joints.NOSE] else ""
    return path + head or "M0 0"
