"""The small detector costs as much as two poses, and also tells where to read each person's pose.

It was distilled from DETR by `scripts/train_detector.py`, and knows fewer rooms and bodies than its teacher does.
"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import openvino as ov
import safetensors.numpy
import xxhash
from scipy.special import expit

from wardsight.core import boxes
from wardsight.core.arrays import Floats, Pixels, l2_normalise
from wardsight.perception.detector import POSSIBLE, SURE, Detections, scaled_to
from wardsight.runtime.architectures.small_detector import CELL, DIRECTION, HIPS, MULTIPLE, REACH, SCORE, SIDES, graph
from wardsight.runtime.cache import digest_of
from wardsight.runtime.engine import Network
from wardsight.runtime.origins import Built

WEIGHTS_FILE = Path(__file__).parents[1] / "builtin" / "detector.safetensors"


@dataclass(frozen=True)
class SmallDetectorSettings:
    """These numbers size its input and read its answers. They were chosen on pictures that it has not learnt from.

    share, min_pixels, max_pixels: pictures are scaled to this share of their area, but to between these areas.
    possible, sure: the network's scores that are given as `POSSIBLE` and as `SURE`.
    max_overlap: a box that overlaps a surer one by more is a duplicate.
    max_nesting: so is a box that is not sure, if more of it or of the surer one lies within the other.
    min_agreement: the boxes of the cells that overlap a kept box by more are averaged into it.
    """

    share: float = 0.5
    min_pixels: int = 224 * 320
    max_pixels: int = 320 * 576
    possible: float = 0.35
    sure: float = 0.55
    max_overlap: float = 0.5
    max_nesting: float = 0.8
    min_agreement: float = 0.7


class SmallDetector:
    """This `PersonDetector` gives a region with each box. It always searches the whole picture."""

    _CONVERSION = 1  # raise this when `graph` changes

    def __init__(self, weights: Path, settings: SmallDetectorSettings) -> None:
        self._settings = settings
        name = f"small-detector-{xxhash.xxh32_hexdigest(weights.read_bytes())}-{self._CONVERSION}"
        self._network = Network(name, Built(partial(_graph, weights)))
        self.networks = (self._network,)
        self.name = f"small-{digest_of(name, settings)}"

    def detect(self, pixels: Pixels, least: float = POSSIBLE, within: Floats | None = None) -> Detections:
        """Return the people in a picture, as `PersonDetector.detect` does."""
        settings, size = self._settings, np.array(pixels.shape[1::-1])
        area = np.clip(settings.share * size.prod(), settings.min_pixels, settings.max_pixels)
        scaled = scaled_to(pixels, area, MULTIPLE)
        [answers] = self._network(scaled[None])[0]
        scores = np.interp(expit(answers[SCORE]), [0, settings.possible, settings.sure, 1], [0, POSSIBLE, SURE, 1])
        rows, columns = np.nonzero(scores >= least)
        cells, scores = answers[:, rows, columns].T, scores[rows, columns]
        middles, sides = np.column_stack([columns, rows]) + 0.5, np.exp(cells[:, SIDES].clip(max=5))
        xyxy = np.hstack([middles - sides[:, :2], middles + sides[:, 2:]]) * CELL

        kept, weights = self._distinct(xyxy, scores)
        xyxy = boxes.clipped(weights @ xyxy, scaled.shape)
        zoom = np.tile(size / scaled.shape[1::-1], 2)
        return Detections(xyxy * zoom, scores[kept], _regions(weights @ cells, xyxy) * zoom)

    def _distinct(self, xyxy: Floats, scores: Floats) -> tuple[list[int], Floats]:
        """Return the surest cell of each person, and the (people, cells) weights by which to average their cells."""
        settings, kept, weights = self._settings, [], []
        waiting = scores.copy()
        while waiting.any():
            kept.append(best := int(waiting.argmax()))
            overlaps = boxes.iou(xyxy[best], xyxy)
            agreeing = np.where(overlaps > settings.min_agreement, waiting, 0) + 1e-6 * (np.arange(len(xyxy)) == best)
            weights.append(agreeing / agreeing.sum())
            nested = (boxes.nested(xyxy[best], xyxy) > settings.max_nesting) & (scores < SURE)
            waiting[(overlaps > settings.max_overlap) | nested] = waiting[best] = 0
        return kept, np.reshape(weights, (len(kept), len(xyxy)))


def _regions(cells: Floats, xyxy: Floats) -> Floats:
    """Return the (n, 4) regions that these answers give for their boxes."""
    lengths = boxes.extent(xyxy).max(1, keepdims=True)
    up = l2_normalise(cells[:, DIRECTION]) * np.exp(cells[:, REACH, None]) * lengths
    return np.hstack([boxes.centre(xyxy) + cells[:, HIPS] * lengths, up])


def _graph(weights: Path) -> ov.Model:
    return graph(safetensors.numpy.load_file(weights))


SMALL_DETECTOR = SmallDetector(WEIGHTS_FILE, SmallDetectorSettings())
"""The default small detector."""
