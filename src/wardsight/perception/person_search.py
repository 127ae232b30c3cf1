"""Making sure that nobody is there. Unlike the tracker, it needs no movement, and heeds faint signs."""

import numpy as np

from wardsight.core import boxes
from wardsight.core.arrays import Pixels
from wardsight.perception.detector import SURE, Detections, detect

DOUBT = 0.25
"""The score from which a box may be a person."""
TURNS = (0, 1, 3)
"""Quarter turns of the picture. The detector knows upright people best, so these stand up someone who lies."""


def suspects(pixels: Pixels, turns: int) -> Detections:
    """Their boxes are in the picture as it was given."""
    turned = np.ascontiguousarray(np.rot90(pixels, turns))
    found, shape = detect(turned, DOUBT), turned.shape[:2]
    # Someone who lies often gets several boxes, one within another.
    distinct = ~np.tril(boxes.nested(found.xyxy[:, None], found.xyxy) > 0.75, -1).any(1)
    xyxy = found.xyxy[distinct]
    for _ in range(turns):
        xyxy, shape = (
            np.column_stack([shape[0] - xyxy[:, 3], xyxy[:, 0], shape[0] - xyxy[:, 1], xyxy[:, 2]]),
            shape[::-1],
        )
    return Detections(xyxy, found.scores[distinct])


def search(pixels: Pixels) -> Detections:
    """Those of the turn that shows the surest."""
    tried = []
    for turns in TURNS:
        tried.append(suspects(pixels, turns))
        if tried[-1].scores.max(initial=0) >= SURE:
            break
    return max(tried, key=lambda found: found.scores.max(initial=0))
