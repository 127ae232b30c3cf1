"""Every skeleton format is first read into COCO's 17 joints. Each pair is left and then right."""

from dataclasses import dataclass

import numpy as np

from wardsight.core import joints
from wardsight.core.arrays import Floats, Ints

COUNT = 17
HEAD = [0, 1, 2, 3, 4]
SHOULDERS, ELBOWS, WRISTS = [5, 6], [7, 8], [9, 10]
HIPS, KNEES, ANKLES = [11, 12], [13, 14], [15, 16]

IN_BLAZEPOSE = [
    joints.NOSE, *joints.EYES, *joints.EARS, *joints.SHOULDERS, *joints.ELBOWS, *joints.WRISTS, *joints.HIPS,
    *joints.KNEES, *joints.ANKLES,
]  # fmt: skip
"""This gives each COCO joint's place among BlazePose's 33."""

IN_LAYOUT = {
    17: list(range(COUNT)),
    18: [0, 15, 14, 17, 16, 5, 2, 6, 3, 7, 4, 11, 8, 12, 9, 13, 10],  # OpenPose's COCO
    25: [0, 16, 15, 18, 17, 5, 2, 6, 3, 7, 4, 12, 9, 13, 10, 14, 11],  # OpenPose's BODY_25
    26: list(range(COUNT)),  # Halpe's body
    133: list(range(COUNT)),  # COCO-WholeBody
    136: list(range(COUNT)),  # Halpe's whole body
}
"""This gives each COCO joint's place in the layout that has so many joints."""

SEEN = 0.3
"""A heat map's peak of this height is commonly taken for a joint that is seen."""
MAX_BYTES = 512 << 20
"""This limits one recording's JSON text, or its arrays."""


class MalformedError(ValueError):
    """A file is not what its format says. The message gives the cause, without the file's name."""


@dataclass(frozen=True)
class CocoPoses:
    """These are the n poses of one recording, as its file gives them.

    frames: (n,) each pose's frame number. ids: (n,) its person's number, or -1 where the file has none.
    points: (n, 17, 3) x, y and score. A value that the file leaves out is NaN.
    listed: the rising numbers of all the frames that the file names, with or without people.
    omits_empty: True if the format leaves out the frames with nobody. Otherwise a missing frame was not watched.
    fps, size: the frame rate, and the picture's width and height, if the file tells them.
    """

    frames: Ints
    ids: Ints
    points: Floats
    listed: Ints
    omits_empty: bool = False
    fps: float | None = None
    size: tuple[int, int] | None = None


def box_around(points: Floats) -> Floats:
    """Return the (..., 4) boxes around the joints that are seen, or around the surest where none is."""
    scores = points[..., 2:]
    seen = scores >= np.minimum(SEEN, scores.max(-2, keepdims=True))
    xy = points[..., :2]
    return np.concatenate([xy.min(-2, where=seen, initial=np.inf), xy.max(-2, where=seen, initial=-np.inf)], -1)
