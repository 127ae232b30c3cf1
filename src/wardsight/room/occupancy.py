"""Who is in a room, counting those who went out of sight without leaving it."""

from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np

from wardsight.core import boxes
from wardsight.core.arrays import Bools, Floats
from wardsight.core.frame import FPS
from wardsight.core.labels import FALL
from wardsight.core.people import People
from wardsight.core.records import Event

Polygon = Sequence[tuple[float, float]]
"""Corners, as shares of the picture's width and height."""

TRAIL, LATELY, MOST_LOST = 3 * FPS, 5 * FPS, 50
EDGE = 0.03
"""The share of the picture within which a box is at its edge."""
GLIMPSE = FPS
"""Ticks for which a motionless, unreadable box may be a mistake of the detector's."""


def within(polygon: Polygon, point: Floats) -> bool:
    return cv2.pointPolygonTest(np.array(polygon, np.float32), point.tolist(), False) >= 0


class Occupancy:
    """Boxes are in shares of the picture. seen, lost: the last box of each person, by their number."""

    def __init__(self, doors: Sequence[Polygon] = ()) -> None:
        self._doors, self._scale = doors, np.ones(4, int)
        self._trails: dict[int, deque[Floats]] = {}
        self._real: set[int] = set()
        self._doubles: set[int] = set()
        self._fallen: set[int] = set()
        self._lately: dict[int, int] = {}
        self.seen: dict[int, Floats] = {}
        self.lost: dict[int, Floats] = {}

    def see(self, people: People) -> None:
        self._scale = np.tile(people.size, 2)
        self._lately = {number: tick for number, tick in self._lately.items() if 0 <= people.tick - tick <= LATELY}
        self._lately |= dict.fromkeys(self.seen, people.tick)
        now = dict(zip(people.ids.tolist(), people.xyxy / self._scale, strict=True))
        for number in self.seen.keys() - now.keys():
            self._vanish(number, now)
        for number in now.keys() - self.seen.keys():
            self._appear(number, now[number])
        for (number, box), readable in zip(now.items(), people.readable, strict=True):
            trail = self._trails.setdefault(number, deque(maxlen=TRAIL))
            trail.append(box)
            if readable or len(trail) > GLIMPSE:
                self._real.add(number)
        self.seen = now

    def hear(self, event: Event) -> None:
        """Someone who falls out of the picture has not left it."""
        if event.label == FALL and event.person is not None:
            box = np.array(event.box) / self._scale
            if event.person in self.seen:
                self._fallen.add(event.person)
            elif not any(boxes.shared_area(box, other) for other in self.seen.values()):
                self.lost[event.person] = box

    def _appear(self, number: int, box: Floats) -> None:
        if self.lost.pop(number, None) is not None:
            return
        # Someone new is taken for someone lost only at that very place, or within the room and moments later.
        inside = not (self._at_door(box) or self._edges(box).any())
        found = [
            other
            for other, last in self.lost.items()
            if (boxes.shared_area(last, box) > 0 or other in self._lately if inside else boxes.iou(last, box) > 0.3)
        ]
        if found:
            del self.lost[min(found, key=lambda other: float(np.abs(self.lost[other] - box).sum()))]
        elif any(boxes.nested(box, other) > 0.6 for other in self.seen.values()):
            self._doubles.add(number)

    def _vanish(self, number: int, others: dict[int, Floats]) -> None:
        trail = self._trails.pop(number)
        # A second box that came and went on top of someone who is still there was never a second person.
        # Nor is it if that box stays, and the first goes.
        above = {other for other, box in others.items() if boxes.nested(trail[-1], box) > 0.6}
        heirs = {other for other in above & self._doubles if len(self._trails[other]) < TRAIL}
        double = bool(above and number in self._doubles) or bool(heirs)
        if heirs and number in self._real:
            self._doubles -= heirs
            self._real |= heirs
        if number in self._real and not double and not self._left(np.array(trail), number in self._fallen):
            self.lost = dict([*self.lost.items(), (number, trail[-1])][-MOST_LOST:])
        for marked in (self._real, self._doubles, self._fallen):
            marked.discard(number)

    def _left(self, trail: Floats, fallen: bool) -> bool:
        """Through a door, or over an edge that they were moving towards. Sinking below the bottom edge is neither."""
        last, outwards = trail[-1], np.array([-1, -1, 1, 1])
        # The side of the box that faces the edge stops there, so the far side tells how they moved.
        advance = ((last - trail) * -outwards).max(0)[[2, 3, 0, 1]]
        heading = advance > 0.2 * np.tile(boxes.extent(trail).max(0), 2)
        reached = self._edges(last + outwards * np.minimum(advance, 0.5 * np.tile(boxes.extent(last), 2)))
        heading[3] &= not fallen and trail[:, 3].max() - trail[0, 3] > EDGE
        return self._at_door(last) or bool((heading & reached).any())

    def _at_door(self, box: Floats) -> bool:
        return any(within(door, boxes.centre(box)) for door in self._doors)

    @staticmethod
    def _edges(box: Floats) -> Bools:
        return np.concatenate([box[:2] < EDGE, box[2:] > 1 - EDGE])
