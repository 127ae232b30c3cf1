"""The 33 BlazePose joints. Left and right are the person's own."""

import numpy as np

from wardsight.core.arrays import Floats

COUNT = 33
NOSE = 0
EYES, EARS, MOUTH = [2, 5], [7, 8], [9, 10]
SHOULDERS, ELBOWS, WRISTS = [11, 12], [13, 14], [15, 16]
PINKIES, INDEXES, THUMBS = [17, 18], [19, 20], [21, 22]
HIPS, KNEES, ANKLES = [23, 24], [25, 26], [27, 28]

MIRRORED = np.array([0, 4, 5, 6, 1, 2, 3, *(joint + (1 if joint % 2 else -1) for joint in range(7, COUNT))])
"""Each joint's counterpart on the other side of the body."""

BONES = [
    (11, 12), (11, 13), (13, 15), (15, 19), (12, 14), (14, 16), (16, 20),
    (11, 23), (12, 24), (23, 24), (23, 25), (25, 27), (24, 26), (26, 28),
]  # fmt: skip
"""The lines of a stick figure, without its head."""

SEEN = 0.5
"""The confidence from which a joint counts as seen."""

_FLESH = np.where(np.arange(COUNT) <= EARS[1], 0.13, 0.07)[:, None]  # metres around each joint


def box_around(poses: Floats, metre: Floats) -> Floats:
    """(..., 4) boxes around the joints seen in (..., 33, 4) poses, or around the surest where none is."""
    seen = poses[..., 3:] >= np.minimum(SEEN, poses[..., 3:].max(-2, keepdims=True))
    xy, flesh = poses[..., :2], _FLESH * metre[..., None, None]
    low, high = (xy - flesh).min(-2, where=seen, initial=np.inf), (xy + flesh).max(-2, where=seen, initial=-np.inf)
    return np.concatenate([low, high], -1)
