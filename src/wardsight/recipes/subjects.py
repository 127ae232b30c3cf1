"""What the recipes that read pictures can take for their subject: how it is found, and how it is cut out."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Literal, TypeVar

import cv2

from wardsight.actions import crops
from wardsight.core.arrays import Pixels
from wardsight.core.errors import InputError
from wardsight.core.frame import Frame
from wardsight.core.settings import Strict
from wardsight.core.window import Sighting
from wardsight.perception.finders import FRAME, POSES, REGIONS, Finder
from wardsight.runtime.weights import BACKBONES, BLAZEPOSE, DETR, Weights
from wardsight.training.clip_features import clip_features_of
from wardsight.training.datasets.samples import Sample

log = logging.getLogger(__name__)

S = TypeVar("S", bound=Strict)
Subject = Literal["upper-body", "body", "region", "frame"]
METRES = 0.8
"""The side of the upper body's crop. In a wider one, a network's grid cannot tell the mouth from the ear."""


def finder_for(subject: Subject) -> Finder:
    return {"region": REGIONS, "frame": FRAME}.get(subject, POSES)


def with_subject_for(samples: Sequence[Sample], settings: S) -> S:
    """Moving regions, if none was chosen and the pose tracker reads too few of the clips, as with silhouettes."""
    if "subject" in settings.model_fields_set:
        return settings
    readable = []
    for sample in sorted(samples, key=lambda sample: sample.recording)[:8]:
        with suppress(InputError):
            [footage] = clip_features_of(sample.file, sample.digest, POSES)
            readable.append(any(track.posed.mean() > 0.5 for track in footage.tracks.values()))
    if sum(readable) >= len(readable) / 2:
        return settings
    log.info("The pose tracker cannot read these clips, so the subjects are moving regions")
    return settings.model_copy(update={"subject": "region"})


def cutter_for(subject: Subject, side: int) -> Callable[[Frame, Sighting], Pixels]:
    if subject == "upper-body":
        return partial(crops.upper_body, metres=METRES, side=side, border=cv2.BORDER_REPLICATE)
    return partial(crops.whole_frame if subject == "frame" else crops.whole_body, side=side)


def pretrained_for(subject: Subject, *backbones: str) -> list[Weights]:
    pinned = [BACKBONES[name] for name in backbones if name in BACKBONES]
    return [DETR, BLAZEPOSE, *pinned] if finder_for(subject) is POSES else pinned
