"""Finding everyone in a picture, which costs as much as reading twenty poses."""

import json
from dataclasses import dataclass
from functools import cache, partial

import cv2
import numpy as np

from wardsight.core import boxes
from wardsight.core.arrays import Floats, Pixels
from wardsight.runtime.engine import Network
from wardsight.runtime.origins import Torch, pretrained
from wardsight.runtime.weights import DETR

SURE = 0.9
"""The score from which a box may be someone new. Lower ones only keep up with people already known."""
POSSIBLE = 0.3
AREAS = (288 * 480, 416 * 736)
"""Pictures are scaled to between these numbers of pixels."""


@dataclass(frozen=True)
class Detections:
    """xyxy: (n, 4) in the picture's pixels. scores: (n,) highest first."""

    xyxy: Floats
    scores: Floats


NETWORK = Network(f"{DETR.name}-3", Torch(partial(pretrained, "Detector", DETR), (1, -1, -1, 3), (1, 320, 544, 3)))


def detect(pixels: Pixels, least: float = POSSIBLE, within: Floats | None = None) -> Detections:
    """within: the only part to search, which takes less time in a large picture."""
    x1, y1, x2, y2 = (0, 0, *pixels.shape[1::-1]) if within is None else within.astype(int)
    scores, xyxy, _ = _queries(part := pixels[y1:y2, x1:x2], part.size / pixels.size)
    xyxy += [x1, y1, x1, y1]
    kept: list[int] = []
    for query in np.argsort(-scores)[: np.count_nonzero(scores >= least)]:
        # At this low resolution, doubtful queries repeat a surer one or pick out a part of it.
        repeats = boxes.iou(xyxy[query], xyxy[kept]) > (0.75 if scores[query] >= SURE else 0.5)
        if not repeats.any() and boxes.extent(xyxy[query]).min() >= 4:
            kept.append(query)
    return Detections(xyxy[kept], scores[kept])


def detect_things(pixels: Pixels, least: float) -> tuple[Detections, list[str]]:
    """People and objects with a score above `least`, and their names."""
    _, xyxy, kinds = _queries(pixels)
    scores, kind = kinds.max(1), kinds.argmax(1)
    kept: list[int] = []
    for query in np.argsort(-scores)[: np.count_nonzero(scores > least)]:
        alike = xyxy[kept][kind[kept] == kind[query]]
        repeats = (
            boxes.nested(xyxy[query], alike) > 0.75 if scores[query] < SURE else boxes.iou(xyxy[query], alike) > 0.75
        )
        if not repeats.any():
            kept.append(query)
    return Detections(xyxy[kept], scores[kept]), [_names()[str(each)] for each in kind[kept]]


@cache
def _names() -> dict[str, str]:
    return json.loads((DETR.fetch() / "config.json").read_bytes())["id2label"]


def _queries(pixels: Pixels, share: float = 1) -> tuple[Floats, Floats, Floats]:
    """Each query's probability of being a person, its box, and its probability of being each kind of thing.

    share: of the whole picture that these pixels are.
    """
    size = np.array(pixels.shape[1::-1])
    zoom = np.sqrt(max(min(size.prod(), AREAS[1] * share), AREAS[0]) / size.prod())
    width, height = np.maximum(np.round(size * zoom / 32), 2).astype(int) * 32
    scaled = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA if zoom < 0.7 else cv2.INTER_LINEAR)
    [scores], [found], [kinds] = NETWORK(scaled[None])
    middle, half = found[:, :2] * size, found[:, 2:] * size / 2
    return scores, boxes.clipped(np.hstack([middle - half, middle + half]), pixels.shape), kinds
