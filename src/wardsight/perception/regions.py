"""Following moving regions, with no neural network."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from wardsight.core import boxes
from wardsight.core.arrays import Floats, Pixels
from wardsight.core.frame import FPS, Frame
from wardsight.core.people import People
from wardsight.perception.person import best_pairs
from wardsight.perception.segmentation import Masks, Segmenter

SHORTEST = 20
"""Pixels, in the segmented picture, that the smallest region is tall."""
MOST = 12
RESTING = 2 * FPS
"""Ticks for which a region that has stopped moving is kept."""
JUDGED_EVERY = 5

Sorter = Callable[[Pixels, Floats], float]
"""The log odds that a box in a picture is a whole person."""


@dataclass(eq=False)
class _Region:
    """odds: the running mean of the sorter's. number: 0 until it has been taken for a person."""

    box: Floats
    moved: int
    odds: float = 0.0
    judged: int = 0
    due: int = 0
    number: int = 0


class RegionTracker:
    """sorter: tells people from other things. Without one, every region counts."""

    def __init__(self, sorter: Sorter | None = None) -> None:
        self._sorter, self._numbers = sorter, itertools.count(1)

    def follow(self, frames: Iterable[Frame]) -> Iterator[tuple[Frame, People]]:
        segmenter, regions = Segmenter(), list[_Region]()
        for frame in frames:
            regions = _moved(regions, boxes_in(segmenter.masks(frame.pixels)), frame.tick)
            for region in regions:
                self._sort(region, frame)
            shown = [region for region in regions if region.number and region.odds > -1]
            xyxy = np.array([region.box for region in shown]).reshape(-1, 4) * frame.size[0] / frame.pixels.shape[1]
            yield frame, People.without_poses(frame, [region.number for region in shown], xyxy)

    def _sort(self, region: _Region, frame: Frame) -> None:
        if self._sorter and frame.tick >= region.due:
            region.judged += 1
            region.odds += (np.clip(self._sorter(frame.pixels, region.box), -4, 4) - region.odds) / min(
                region.judged, 6
            )
            region.due = frame.tick + (1 if region.judged < 4 else JUDGED_EVERY)
        # Something that is taken for a person at a first glance has to be so more surely.
        if not region.number and (not self._sorter or region.odds > 2 / region.judged):
            region.number = next(self._numbers)


def boxes_in(masks: Masks) -> Floats:
    """Around the largest regions, in the frame's pixels. Pieces above one another, such as shirt and legs, are one."""
    reach = cv2.getStructuringElement(cv2.MORPH_RECT, (3, 11))
    joined = cv2.morphologyEx(masks.fused.astype(np.uint8), cv2.MORPH_CLOSE, reach)
    _, _, stats, middles = cv2.connectedComponentsWithStats(joined)
    _, top, width, height, area = stats[1:].T
    across = middles[1:, 0] + 0.5  # an arm that swings moves the box's edge, but hardly its centre of mass
    half = width / 2 + 0.06 * height  # the mask tends to lose the hands
    found = np.column_stack([across - half, top, across + half, top + height]) / masks.zoom
    return found[[row for row in np.argsort(-area) if height[row] >= SHORTEST and area[row] >= 3 * SHORTEST][:MOST]]


def _moved(regions: list[_Region], found: Floats, tick: int) -> list[_Region]:
    known = np.array([region.box for region in regions]).reshape(-1, 4)
    fits = boxes.iou(boxes.grown(known, 0.2)[:, None], boxes.grown(found, 0.2)) - 0.1
    pairs = dict(best_pairs(fits))
    for row, column in pairs.items():
        region, box = regions[row], found[column].copy()
        # A still body shows only its moving parts, so a box gives up height slowly unless it has left its place.
        if boxes.covered(box, region.box) > 0.7:
            box[1::2] = np.where(
                [box[1] > region.box[1], box[3] < region.box[3]], 0.8 * region.box[1::2] + 0.2 * box[1::2], box[1::2]
            )
        region.box, region.moved = box, tick
    placed = np.array([regions[row].box for row in pairs]).reshape(-1, 4)

    def apart(box: Floats) -> bool:
        return not (boxes.nested(box, placed) > 0.5).any()

    kept = [r for row, r in enumerate(regions) if row in pairs or (tick - r.moved <= RESTING and apart(r.box))]
    return kept + [
        _Region(box, tick) for column, box in enumerate(found) if column not in pairs.values() and apart(box)
    ]
