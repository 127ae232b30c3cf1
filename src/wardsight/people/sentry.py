"""Making sure that nobody is there. Unlike the tracker, it needs no movement, and heeds faint signs."""

import numpy as np

from wardsight.arrays import Pixels
from wardsight.people.detector import Detections, detect

DOUBT = 0.3
"""The score from which a box may be a person."""
TURNS = (0, 1, 3)
"""Quarter turns of the picture. The detector knows upright people best, so these stand up someone who lies."""


def suspects(pixels: Pixels, turns: int) -> Detections:
    """Their boxes are in the picture as it was given."""
    turned = np.ascontiguousarray(np.rot90(pixels, turns))
    found, shape = detect(turned), turned.shape[:2]
    xyxy = found.xyxy[found.scores >= DOUBT]
    for _ in range(turns):
        xyxy, shape = (
            np.column_stack([shape[0] - xyxy[:, 3], xyxy[:, 0], shape[0] - xyxy[:, 1], xyxy[:, 2]]),
            shape[::-1],
        )
    return Detections(xyxy, found.scores[found.scores >= DOUBT])


def search(pixels: Pixels) -> Detections:
    """Those of the first turn that shows any."""
    for turns in TURNS:
        if len((found := suspects(pixels, turns)).scores):
            break
    return found
