"""Stick figures as SVG paths."""

import numpy as np

from wardsight.core import joints
from wardsight.core.arrays import Bools, Floats

MAX_FRAMES = 40
_HEAD = [joints.NOSE, *joints.EARS]
_HEAD_RADIUS = 0.55  # of the head's height over the shoulders


def animation(skeleton: Floats) -> list[str]:
    """A path for each of at most `MAX_FRAMES` frames, which together fill a square of 100. Empty if none is seen."""
    frames = skeleton[:: -(-len(skeleton) // MAX_FRAMES)]
    seen = frames[..., 2] >= joints.SEEN
    if not seen.any():
        return []
    xy = frames[..., :2].copy()
    # Follow someone who walks, or they would shrink to a dot. Heights stay, since a fall lies in those.
    xy[..., 0] -= xy[:, [*joints.SHOULDERS, *joints.HIPS], 0].mean(1, keepdims=True)
    low, high = xy[seen].min(0), xy[seen].max(0)
    xy = (xy - (low + high) / 2) * 78 / max((high - low).max(), 1) + [50, 53]
    heads, necks = xy[:, _HEAD].mean(1), xy[:, joints.SHOULDERS].mean(1)
    radius = max(3, round(np.percentile(np.linalg.norm(heads - necks, axis=1)[seen.any(1)], 80) * _HEAD_RADIUS))
    return [figure(points, shown, radius) for points, shown in zip(xy, seen, strict=True)]


def figure(xy: Floats, shown: Bools, radius: int) -> str:
    """radius: of the head."""
    points, (x, y) = xy.round().astype(int), xy[_HEAD].mean(0).round().astype(int)
    path = "".join("M{} {} {} {}".format(*points[a], *points[b]) for a, b in joints.BONES if shown[a] and shown[b])
    head = f"M{x - radius} {y}a{radius} {radius} 0 1 1 0 .1" if shown[joints.NOSE] else ""
    return path + head or "M0 0"
