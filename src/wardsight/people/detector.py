"""Finding everyone in a picture, which costs as much as reading twenty poses."""

from dataclasses import dataclass

import cv2
import numpy as np
import openvino as ov

from wardsight.arrays import Floats, Pixels
from wardsight.people import boxes
from wardsight.runtime.engine import Network, from_torch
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


def _convert() -> ov.Model:
    import torch

    from wardsight.runtime.pretrained import PersonDetector

    return from_torch(PersonDetector(DETR), torch.zeros((1, 320, 544, 3), dtype=torch.uint8), (1, -1, -1, 3))


NETWORK = Network(f"{DETR.name}-1", _convert)


def detect(pixels: Pixels) -> Detections:
    size = np.array(pixels.shape[1::-1])
    zoom = np.sqrt(np.clip(size.prod(), *AREAS) / size.prod())
    width, height = np.maximum(np.round(size * zoom / 32), 2).astype(int) * 32
    scaled = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA if zoom < 0.7 else cv2.INTER_LINEAR)
    scores, found = NETWORK(scaled[None])
    middle, half = found[:, :2] * size, found[:, 2:] * size / 2
    xyxy = boxes.clipped(np.hstack([middle - half, middle + half]), pixels.shape)
    kept: list[int] = []
    for query in np.argsort(-scores)[: np.count_nonzero(scores >= POSSIBLE)]:
        # At this low resolution, doubtful queries repeat a surer one or pick out a part of it.
        repeats = boxes.iou(xyxy[query], xyxy[kept]) > (0.75 if scores[query] >= SURE else 0.5)
        if not repeats.any() and boxes.extent(xyxy[query]).min() >= 4:
            kept.append(query)
    return Detections(xyxy[kept], scores[kept])
