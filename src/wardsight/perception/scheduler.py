"""The scheduler runs the detector only if a pose is lost, people cross, or something moves that nobody explains."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import cv2
import numpy as np

from wardsight.core import boxes
from wardsight.core.arrays import Floats
from wardsight.core.frame import FPS, Frame
from wardsight.perception.motion import ChangeMask, Thumbnail
from wardsight.perception.person import Person
from wardsight.perception.tracker_settings import TrackerSettings


class DetectionScheduler:
    """This class says when and where the detector must run, in one unbroken stretch of frames.

    tick, thumbnail: those of the stretch's first frame.
    """

    def __init__(self, tick: int, thumbnail: Thumbnail, settings: TrackerSettings, live: bool) -> None:
        self._settings = settings.schedule
        self._motion_settings = settings.motion
        self._changes = ChangeMask(thumbnail, settings.motion)
        self._last_run = tick
        self._last_full_search = tick
        self._background_motion = np.zeros(thumbnail.grey.shape, bool)  # where movement has held nobody
        self._unchecked_motion = self._background_motion.copy()  # the same, where only the small detector has looked
        self._fruitless_runs = 0  # runs in a row that found nobody new
        # A site's cameras start together, and would otherwise all call the detector together.
        self._empty_pause = self._settings.empty + (random.randrange(self._settings.empty // 2) if live else 0)

    def next_run(self, frame: Frame, thumbnail: Thumbnail, people: Sequence[Person]) -> int:
        """Take the next frame, and return the tick at which the detector is due as things stand."""
        self._changes.update(thumbnail, _visible_boxes(people))
        return self._last_run + self._pause(frame, people)

    def search_area(self, frame: Frame, people: Sequence[Person]) -> Floats | None:
        """Return the box that holds everyone known and all that has moved, or None to search the whole frame."""
        height, width = frame.shape[:2]
        overdue = frame.tick - self._last_full_search > self._settings.full_search_interval
        if not people or overdue or height * width < self._settings.min_pixels_to_crop:
            self._last_full_search = frame.tick
            return None
        places = [person.predicted_box(frame.tick) for person in people] + [person.box for person in people]
        unexplained = self._changes.unexplained
        if self._changes.could_be_person(unexplained):
            left, top, across, down = cv2.boundingRect(unexplained.astype(np.uint8))
            places.append(np.array([left, top, left + across, top + down]) * width / unexplained.shape[1])
        grown = boxes.clipped(boxes.grown(np.array(places), self._settings.search_margin), frame.shape)
        area = np.concatenate([grown[:, :2].min(0), grown[:, 2:].max(0)])
        return area if boxes.extent(area).min() > min(height, width) / 4 else None

    @contextmanager
    def recording_run(self, tick: int, thumbnail: Thumbnail, people: Sequence[Person]) -> Iterator[None]:
        """Record a run of the detector, whose result the block uses to move these people and add to them."""
        known = len(people)
        unexplained = self._changes.unexplained
        if tick - self._last_run > 2 * self._settings.background_motion:  # whatever moved then has stopped
            self._forget_background_motion()
        self._changes = ChangeMask(thumbnail, self._motion_settings)
        self._last_run = tick
        self._changes.explain(_visible_boxes(people))
        yield
        self._changes.explain(_visible_boxes(people))
        self._unchecked_motion |= unexplained & ~self._background_motion
        self._unchecked_motion &= ~self._changes.near_people
        if len(people) > known:
            self._forget_background_motion()
        else:
            self._fruitless_runs += 1
            self._background_motion |= cv2.dilate(unexplained.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0

    def has_unchecked_motion(self) -> bool:
        """Tell whether something has begun to move in which the small detector has found nobody."""
        return self._changes.could_be_person(self._unchecked_motion)

    def mark_checked(self) -> None:
        """Record that the large detector has searched all that moved."""
        self._unchecked_motion[:] = False

    def _forget_background_motion(self) -> None:
        self._fruitless_runs = 0
        self._background_motion[:] = False

    def _pause(self, frame: Frame, people: Sequence[Person]) -> int:
        """Return the ticks between runs that suit the scene. Those who are walking out of it hurry nothing."""
        settings, changes, tick = self._settings, self._changes, frame.tick
        staying = [person for person in people if not person.is_leaving(frame.shape)]
        watched = [person for person in staying if not person.hidden]
        factor = settings.crowd_factor if len(watched) >= settings.crowd_size else 1

        unconfirmed = any(not person.number for person in watched)
        just_lost_pose = any(not person.pose and tick - person.posed_at <= FPS // 2 for person in watched)
        if unconfirmed or just_lost_pose:
            return round(settings.urgent * factor)

        just_hidden = any(person.hidden and person.is_recent(tick) for person in staying)
        if just_hidden or any(map(changes.changed_within, _touching(_visible_boxes(watched)))):
            return round(settings.busy * factor)

        unexplained = changes.unexplained
        moved_without_pose = any(not person.pose and changes.changed_within(person.box) for person in watched)
        if moved_without_pose or changes.could_be_person(unexplained & ~self._background_motion):
            fruitless = self._fruitless_runs >= settings.max_fruitless_runs
            return settings.unexplained_motion if fruitless else round(settings.busy * factor)

        visible = [person for person in people if not person.hidden]
        if any(person.misses or not (person.pose or person in staying) for person in visible):
            return settings.unexplained_motion
        if changes.could_be_person(unexplained):
            return settings.background_motion
        if not people:
            return self._empty_pause
        return settings.routine if all(person.pose for person in visible) else settings.unposed


def _visible_boxes(people: Sequence[Person]) -> Floats:
    return np.array([person.box for person in people if not person.hidden]).reshape(-1, 4)


def _touching(xyxy: Floats) -> Floats:
    """Return those of the boxes that overlap another."""
    return xyxy[(boxes.shared_area(xyxy[:, None], xyxy) > 0).sum(1) > 1] if len(xyxy) > 1 else xyxy[:0]
