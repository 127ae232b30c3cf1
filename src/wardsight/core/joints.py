"""This module numbers the 33 BlazePose joints. Each pair is left and then right, which are the person's own."""

import numpy as np

from wardsight.core.arrays import Floats

COUNT = 33
NOSE = 0
EYES, EARS, MOUTH = [2, 5], [7, 8], [9, 10]
SHOULDERS, ELBOWS, WRISTS = [11, 12], [13, 14], [15, 16]
PINKIES, INDEXES, THUMBS = [17, 18], [19, 20], [21, 22]
HIPS, KNEES, ANKLES = [23, 24], [25, 26], [27, 28]

MIRRORED = np.array([0, 4, 5, 6, 1, 2, 3, *(joint + (1 if joint % 2 else -1) for joint in range(7, COUNT))])
"""This index gives each joint's counterpart on the other side of the body."""

BONES = [
    (11, 12), (11, 13), (13, 15), (15, 19), (12, 14), (14, 16), (16, 20),
    (11, 23), (12, 24), (23, 24), (23, 25), (25, 27), (24, 26), (26, 28),
]  # fmt: skip
"""These pairs of joints are the lines of a stick figure, without its head."""

SEEN = 0.5
"""A joint counts as seen from this confidence on."""

_MARGINS = np.where(np.arange(COUNT) <= EARS[1], 0.13, 0.07)[:, None]
"""The body reaches so many metres beyond each joint, and the head further than the limbs."""


def box_around(poses: Floats, metre: Floats) -> Floats:
    """Return (..., 4) boxes around the joints that are seen, or around the most confident where none is.

    poses: (..., 33, 4), as in `People`.
    metre: (...) pixels to a metre.
    """
    confidence = poses[..., 3:]
    seen = confidence >= np.minimum(SEEN, confidence.max(-2, keepdims=True))
    margins = _MARGINS * metre[..., None, None]
    top_left = (poses[..., :2] - margins).min(-2, where=seen, initial=np.inf)
    bottom_right = (poses[..., :2] + margins).max(-2, where=seen, initial=-np.inf)
    return np.concatenate([top_left, bottom_right], -1)
