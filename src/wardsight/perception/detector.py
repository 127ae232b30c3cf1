"""A detector finds everyone in a picture. The large one, DETR, takes as long as reading thirty poses."""

import json
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Protocol

import cv2
import numpy as np

from wardsight.core import boxes
from wardsight.core.arrays import Bools, Floats, Pixels
from wardsight.runtime.architectures import detr
from wardsight.runtime.cache import digest_of
from wardsight.runtime.engine import Network
from wardsight.runtime.origins import Built
from wardsight.runtime.weights import DETR, Weights

SURE = 0.9
"""The score from which a box may be someone new. Lower ones only keep up with people already known."""
POSSIBLE = 0.3
"""The score from which a box is given at all, unless the caller chooses another."""


@dataclass(frozen=True)
class Detections:
    """This record holds the n boxes that a detector found in one picture.

    xyxy: (n, 4) in the picture's pixels.
    scores: (n,) from 0 to 1, highest first.
    regions: (n, 4) the centre and the `up` of the `Region` in which to read each pose, if the detector can tell.
    """

    xyxy: Floats
    scores: Floats
    regions: Floats | None = None

    def only(self, kept: Bools) -> Detections:
        """Return those of an (n,) mask."""
        return Detections(self.xyxy[kept], self.scores[kept], None if self.regions is None else self.regions[kept])


class PersonDetector(Protocol):
    """A person detector may be called from any thread. Its scores must suit `SURE` and `POSSIBLE`."""

    @property
    def name(self) -> str:
        """Return a name for cache keys, which changes with its weights, their conversion and its settings."""

    @property
    def networks(self) -> tuple[Network, ...]:
        """Return the networks that it runs, so that they can be prepared ahead of time."""

    def detect(self, pixels: Pixels, least: float = POSSIBLE, within: Floats | None = None) -> Detections:
        """Return the people in an RGB picture who score at least `least`.

        within: (4,) the only box that needs searching, or None for the whole picture.
        """


def scaled_to(pixels: Pixels, area: float, multiple: int) -> Pixels:
    """Return a picture at about this area, with sides that are multiples of `multiple`."""
    size = np.array(pixels.shape[1::-1])
    zoom = np.sqrt(area / size.prod())
    width, height = np.maximum(np.round(size * zoom / multiple), 2).astype(int) * multiple
    interpolation = cv2.INTER_AREA if zoom < 0.6 else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=interpolation))


@dataclass(frozen=True)
class DetrSettings:
    """These numbers size DETR's input and thin out its boxes. They were chosen with the tracker's settings.

    min_pixels, max_pixels: pictures are scaled to between these areas.
    sure_overlap, doubtful_overlap: a box that overlaps a surer one by more is a duplicate.
    min_side: the pixels that a box's shorter side needs.
    """

    min_pixels: int = 288 * 480
    max_pixels: int = 416 * 736
    sure_overlap: float = 0.75
    doubtful_overlap: float = 0.5
    min_side: int = 4


class DetrDetector:
    """This `PersonDetector` is DETR (Carion et al., 2020), which also finds COCO's objects."""

    _CONVERSION = 3  # raise this when `detr.detector` would give other results
    _STRIDE = 32

    def __init__(self, weights: Weights, settings: DetrSettings) -> None:
        self._weights = weights
        self._settings = settings
        origin = Built(partial(detr.detector, weights))
        self._network = Network(f"{weights.tag}-{self._CONVERSION}", origin)
        self.networks = (self._network,)
        self.name = f"{weights.name}-{digest_of(self._network.name, settings)}"

    def detect(self, pixels: Pixels, least: float = POSSIBLE, within: Floats | None = None) -> Detections:
        """Return the people in a picture, as `PersonDetector.detect` does. Searching a part takes less time."""
        settings = self._settings
        height, width = pixels.shape[:2]
        left, top, right, bottom = (0, 0, width, height) if within is None else within.astype(int)
        part = pixels[top:bottom, left:right]
        scores, xyxy, _ = self._queries(part, part.size / pixels.size)
        xyxy += [left, top, left, top]
        kept: list[int] = []
        for query in np.argsort(-scores)[: np.count_nonzero(scores >= least)]:
            # At this low resolution, doubtful queries repeat a surer one or pick out a part of it.
            allowed = settings.sure_overlap if scores[query] >= SURE else settings.doubtful_overlap
            duplicate = (boxes.iou(xyxy[query], xyxy[kept]) > allowed).any()
            if not duplicate and boxes.extent(xyxy[query]).min() >= settings.min_side:
                kept.append(query)
        return Detections(xyxy[kept], scores[kept])

    def detect_things(self, pixels: Pixels, least: float) -> tuple[Detections, list[str]]:
        """Return the people and objects that score above `least`, and the name of each."""
        _, xyxy, by_class = self._queries(pixels)
        scores, classes = by_class.max(1), by_class.argmax(1)
        kept: list[int] = []
        for query in np.argsort(-scores)[: np.count_nonzero(scores > least)]:
            same_class = xyxy[kept][classes[kept] == classes[query]]
            overlap = boxes.iou if scores[query] >= SURE else boxes.nested
            if not (overlap(xyxy[query], same_class) > self._settings.sure_overlap).any():
                kept.append(query)
        return Detections(xyxy[kept], scores[kept]), [self._class_names[str(each)] for each in classes[kept]]

    @cached_property
    def _class_names(self) -> dict[str, str]:
        return json.loads((self._weights.fetch() / "config.json").read_bytes())["id2label"]

    def _queries(self, pixels: Pixels, share: float = 1) -> tuple[Floats, Floats, Floats]:
        """Return each query's probability of being a person, its box, and its probability of being each class.

        share: how much of the whole picture these pixels are.
        """
        size = np.array(pixels.shape[1::-1])
        area = max(min(size.prod(), self._settings.max_pixels * share), self._settings.min_pixels)
        [scores], [found], [by_class] = self._network(scaled_to(pixels, area, self._STRIDE)[None])
        centres, halves = found[:, :2] * size, found[:, 2:] * size / 2
        return scores, boxes.clipped(np.hstack([centres - halves, centres + halves]), pixels.shape), by_class


DETECTOR = DetrDetector(DETR, DetrSettings())
"""The large detector."""

detect = DETECTOR.detect
"""Returns the people whom the large detector finds in a picture."""
