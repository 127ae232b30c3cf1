"""This module tracks moving regions, with no neural network."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from wardsight.core import boxes
from wardsight.core.arrays import Floats, Pixels
from wardsight.core.frame import FPS, Frame
from wardsight.core.people import People
from wardsight.perception.matching import best_pairs
from wardsight.perception.segmentation import Masks, Segmenter
from wardsight.perception.segmentation_as_written import SegmenterAsWritten

PersonOdds = Callable[[Pixels, Floats], float]
"""Returns the log odds that a box in a picture is a whole person."""
SegmenterKind = type[Segmenter | SegmenterAsWritten]


@dataclass(frozen=True)
class RegionSettings:
    """These numbers say which regions are tracked, and which count as people. They were set by hand."""

    min_height: int = 20
    min_area: int = 60
    """The smallest region, in pixels of the segmented picture."""
    max_regions: int = 12
    hand_margin: float = 0.06
    """The share of its height that is added to each side of a box, since the mask tends to lose the hands."""
    match_margin: float = 0.2
    min_match_iou: float = 0.1
    """Boxes are grown by `match_margin`, and must then overlap by this much to be the same region."""
    min_still_cover: float = 0.7
    shrink_rate: float = 0.2
    """A box that lies `min_still_cover` within its last one gives up only this share of the lost height in a tick."""
    max_nesting: float = 0.5
    """A box that is nested more with a matched one is a part of it."""
    memory: int = 2 * FPS
    """Ticks for which a region that has stopped moving is kept."""
    first_judgements: int = 4
    judgement_interval: int = 5
    """A region's odds are taken in each of its first ticks, and then once in so many."""
    judgements_averaged: int = 6
    max_odds: float = 4.0
    """No single judgement counts for more log odds, either way."""
    confirming_odds: float = 2.0
    """The sum of log odds at which a region is taken for a person."""
    min_shown_odds: float = -1.0


REGION_SETTINGS = RegionSettings()


@dataclass(eq=False)
class _Region:
    """This is the state of one tracked region.

    odds: the running mean of its log odds of being a person.
    number: 0 until it has been taken for a person.
    """

    box: Floats
    moved_at: int
    odds: float = 0.0
    judgements: int = 0
    next_judgement: int = 0
    number: int = 0


class RegionTracker:
    """This class tracks the moving regions of one source.

    person_odds: tells people from other things. Without it, every region counts.
    """

    def __init__(self, person_odds: PersonOdds | None = None, segmenter: SegmenterKind = Segmenter) -> None:
        self._person_odds = person_odds
        self._segmenter = segmenter
        self._numbers = itertools.count(1)

    def follow(self, frames: Iterable[Frame]) -> Iterator[tuple[Frame, People]]:
        """Yield each of a stretch of frames with the regions that are taken for people."""
        segmenter = self._segmenter()
        regions: list[_Region] = []
        for frame in frames:
            regions = _updated(regions, boxes_in(segmenter.masks(frame.pixels)), frame.tick)
            for region in regions:
                self._judge(region, frame)
            shown = [region for region in regions if region.number and region.odds > REGION_SETTINGS.min_shown_odds]
            xyxy = np.array([region.box for region in shown]).reshape(-1, 4) * frame.size[0] / frame.pixels.shape[1]
            yield frame, People.without_poses(frame, [region.number for region in shown], xyxy)

    def _judge(self, region: _Region, frame: Frame) -> None:
        """Update a region's odds if they are due, and give it a number once they are high enough."""
        settings = REGION_SETTINGS
        if self._person_odds and frame.tick >= region.next_judgement:
            region.judgements += 1
            odds = np.clip(self._person_odds(frame.pixels, region.box), -settings.max_odds, settings.max_odds)
            region.odds += (odds - region.odds) / min(region.judgements, settings.judgements_averaged)
            pause = 1 if region.judgements < settings.first_judgements else settings.judgement_interval
            region.next_judgement = frame.tick + pause
        if not region.number and (not self._person_odds or region.odds > settings.confirming_odds / region.judgements):
            region.number = next(self._numbers)


def boxes_in(masks: Masks) -> Floats:
    """Return (n, 4) boxes around the largest regions, in the frame's pixels."""
    settings = REGION_SETTINGS
    _, _, stats, centroids = cv2.connectedComponentsWithStats(masks.regions.astype(np.uint8))
    _, top, width, height, area = stats[1:].T
    centre = centroids[1:, 0] + 0.5  # an arm that swings moves the box's edge, but hardly its centre of mass
    half = width / 2 + settings.hand_margin * height
    found = np.column_stack([centre - half, top, centre + half, top + height]) / masks.zoom
    large = [row for row in np.argsort(-area) if height[row] >= settings.min_height and area[row] >= settings.min_area]
    return found[large[: settings.max_regions]]


def _updated(regions: list[_Region], found: Floats, tick: int) -> list[_Region]:
    """Return the regions after a frame: those matched to its boxes, those still remembered, and the new."""
    settings = REGION_SETTINGS
    known = np.array([region.box for region in regions]).reshape(-1, 4)
    overlaps = boxes.iou(boxes.grown(known, settings.match_margin)[:, None], boxes.grown(found, settings.match_margin))
    pairs = dict(best_pairs(overlaps - settings.min_match_iou))
    for row, column in pairs.items():
        regions[row].box = _slow_to_shrink(regions[row].box, found[column])
        regions[row].moved_at = tick
    matched = np.array([regions[row].box for row in pairs]).reshape(-1, 4)

    def is_apart(box: Floats) -> bool:
        return not (boxes.nested(box, matched) > settings.max_nesting).any()

    kept = [
        region
        for row, region in enumerate(regions)
        if row in pairs or (tick - region.moved_at <= settings.memory and is_apart(region.box))
    ]
    new = [_Region(box, tick) for column, box in enumerate(found) if column not in pairs.values() and is_apart(box)]
    return kept + new


def _slow_to_shrink(last: Floats, found: Floats) -> Floats:
    """Return the box that follows `last`. A still body shows only its moving parts, so height is given up slowly."""
    box = found.copy()
    if boxes.covered(found, last) > REGION_SETTINGS.min_still_cover:
        rate = REGION_SETTINGS.shrink_rate
        _, top, _, bottom = (1 - rate) * last + rate * found
        box[1] = min(found[1], top)
        box[3] = max(found[3], bottom)
    return box
