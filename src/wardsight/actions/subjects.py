"""A recipe that reads pixels has a subject, which decides how people are found and what is cropped around them."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import cv2

from wardsight.actions import crops
from wardsight.core.arrays import Pixels
from wardsight.core.frame import Frame
from wardsight.core.window import Sighting
from wardsight.perception.finders import FRAME, POSES, REGIONS, Finder
from wardsight.runtime.weights import BACKBONES, BLAZEPOSE, DETR, Weights

Subject = Literal["upper-body", "body", "region", "frame"]
UPPER_BODY_METRES = 0.8
"""This is the side of the upper body's crop. In a wider one, a network's grid cannot tell the mouth from the ear."""


def finder_for(subject: Subject) -> Finder:
    """Return the finder of this kind of subject: moving regions, the whole frame, or people with poses."""
    return {"region": REGIONS, "frame": FRAME}.get(subject, POSES)


def cropper_for(subject: Subject, side: int) -> Callable[[Frame, Sighting], Pixels]:
    """Return a function that cuts this kind of subject out of a frame, as a square of `side` pixels."""
    if subject == "upper-body":
        return partial(crops.upper_body, metres=UPPER_BODY_METRES, side=side, border=cv2.BORDER_REPLICATE)
    return partial(crops.whole_frame if subject == "frame" else crops.whole_body, side=side)


def pretrained_for(subject: Subject, *backbones: str) -> list[Weights]:
    """List the pinned weights that finding this subject and running these timm backbones need."""
    pinned = [BACKBONES[name] for name in backbones if name in BACKBONES]
    return [DETR, BLAZEPOSE, *pinned] if finder_for(subject) is POSES else pinned
