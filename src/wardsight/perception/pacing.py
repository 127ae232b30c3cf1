"""When the detector must run: if a pose is lost, people cross, or something moves that nobody known explains."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import cv2
import numpy as np

from wardsight.core import boxes
from wardsight.core.arrays import Floats
from wardsight.core.frame import FPS, Frame
from wardsight.perception import motion
from wardsight.perception.detector import AREAS
from wardsight.perception.person import Person

# Ticks between runs of the detector.
URGENT = 2  # someone has just lost their pose, or is yet to be confirmed
CROWDED = 4  # people pass each other, or something has begun to move
SLOWER = 1.5  # times those two, from three people on: someone is then always passing or losing a pose
UNSURE = 10  # movement goes on in which the detector finds nobody new
RESTLESS = 3 * FPS  # that movement stays in one place, as on a screen or in a curtain
UNPOSED = 5 * FPS  # everyone is accounted for, but some only by a box
ROUTINE = 15 * FPS  # everyone is followed by their pose
EMPTY = 300 * FPS  # nobody is there, and the picture is as it was at the last run


class Pacer:
    """For one unbroken stretch of frames, from its first."""

    def __init__(self, frame: Frame, now: motion.Thumbnail, live: bool) -> None:
        self._changes, self._detected = motion.Changes(now), frame.tick
        self._surveyed = frame.tick
        self._restless = np.zeros(now.grey.shape, bool)  # where movement has held nobody
        self._fruitless = 0  # detections in a row that found nobody new
        # A site's cameras start together, and would otherwise all call the detector together.
        self._rest = EMPTY + (random.randrange(EMPTY // 2) if live else 0)

    def due(self, frame: Frame, now: motion.Thumbnail, people: Sequence[Person]) -> int:
        """The tick of the detector's next run, as things stand."""
        self._changes.update(now, _boxes(people))
        return self._detected + self._pause(frame, people)

    def field(self, frame: Frame, people: Sequence[Person]) -> Floats | None:
        """The part of a frame that holds everyone known and all that has moved. None when all is due a look."""
        places = [person.expected(frame.tick) for person in people] + [person.box for person in people]
        if not people or frame.tick - self._surveyed > UNPOSED or frame.shape[0] * frame.shape[1] < 1.3 * AREAS[0]:
            self._surveyed = frame.tick
            return None
        if motion.enough(unexplained := self._changes.unexplained):
            x, y, width, height = cv2.boundingRect(unexplained.astype(np.uint8))
            places.append(np.array([x, y, x + width, y + height]) * frame.shape[1] / unexplained.shape[1])
        grown = boxes.clipped(boxes.grown(np.array(places), 0.12), frame.shape)
        field = np.concatenate([grown[:, :2].min(0), grown[:, 2:].max(0)])
        return field if boxes.extent(field).min() > min(frame.shape[:2]) / 4 else None

    @contextmanager
    def looking(self, tick: int, now: motion.Thumbnail, people: Sequence[Person]) -> Iterator[None]:
        """Around the use of a detection, which may move these people and add to them."""
        known, unexplained = len(people), self._changes.unexplained
        if tick - self._detected > 2 * RESTLESS:  # whatever moved then has stopped
            self._fruitless, self._restless[:] = 0, False
        self._changes, self._detected = motion.Changes(now), tick
        self._changes.explain(_boxes(people))
        yield
        self._changes.explain(_boxes(people))
        if len(people) > known:
            self._fruitless, self._restless[:] = 0, False
        else:
            self._fruitless += 1
            self._restless |= cv2.dilate(unexplained.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0

    def _pause(self, frame: Frame, people: Sequence[Person]) -> int:
        """Those who are walking out of the picture hurry nothing."""
        tick, staying = frame.tick, [person for person in people if not person.leaving(frame.shape)]
        visible, xyxy = [person for person in staying if not person.hidden], _boxes(staying)
        slower = SLOWER if len(visible) > 2 else 1
        if any(not person.number or (not person.pose and tick - person.posed <= FPS // 2) for person in visible):
            return round(URGENT * slower)
        touching = xyxy[(boxes.shared_area(xyxy[:, None], xyxy) > 0).sum(1) > 1] if len(xyxy) > 1 else []
        if any(map(self._changes.within, touching)) or any(
            person.hidden and tick - person.placed <= FPS for person in staying
        ):
            return round(CROWDED * slower)
        unexplained = self._changes.unexplained
        unread = any(not person.pose and self._changes.within(person.box) for person in visible)
        if unread or motion.enough(unexplained & ~self._restless):
            return round(CROWDED * slower) if self._fruitless < 2 else UNSURE
        shown = [person for person in people if not person.hidden]
        if any(person.misses or not (person.pose or person in staying) for person in shown):
            return UNSURE
        if motion.enough(unexplained):
            return RESTLESS
        if not people:
            return self._rest
        return ROUTINE if all(person.pose for person in shown) else UNPOSED


def _boxes(people: Sequence[Person]) -> Floats:
    return np.array([person.box for person in people if not person.hidden]).reshape(-1, 4)
