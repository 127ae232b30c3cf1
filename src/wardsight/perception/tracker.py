"""The tracker follows several people through a source, with as few runs of the detector as will do.

In each frame the pose model follows each person from their last pose, and optical flow follows those without one.
When the scheduler asks for a run of the detector, its boxes are matched to the known people, and the rest start tracks.
"""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from functools import partial
from typing import NamedTuple

import numpy as np

from wardsight.core import boxes, joints
from wardsight.core.arrays import Floats
from wardsight.core.frame import Frame
from wardsight.core.people import People
from wardsight.perception.appearance import brightness_step
from wardsight.perception.detector import DETECTOR, SURE, Detections, PersonDetector
from wardsight.perception.matching import Candidates, match, overlap_fit
from wardsight.perception.motion import Thumbnail, box_shift
from wardsight.perception.person import Person
from wardsight.perception.pose import POSE_ESTIMATOR, Pose, PoseEstimator
from wardsight.perception.pose_cache import PoseCache
from wardsight.perception.scheduler import DetectionScheduler
from wardsight.perception.tracker_settings import TRACKER_SETTINGS, TrackerSettings
from wardsight.runtime.threads import POOL

READ_AHEAD = 3
"""Frames of a recording that are read ahead, so that a detection which can be foreseen runs beside the poses."""

KnownBoxes = Callable[[Frame, Floats | None], Detections]
"""Returns the people in a frame. It is also given the only box that needs searching, or None for the whole frame."""


class _PendingDetection(NamedTuple):
    """This is a run of the detector that has been started on a frame that is still to come."""

    tick: int
    future: Future[Detections]


class Tracker:
    """This class tracks the people in one source, and gives each a number that stays theirs.

    live: True if frames come in real time, so that none may wait for later ones.
    known_boxes: takes the detector's place where it is already known who is where.
    """

    def __init__(
        self,
        detector: PersonDetector = DETECTOR,
        pose_estimator: PoseEstimator = POSE_ESTIMATOR,
        settings: TrackerSettings = TRACKER_SETTINGS,
        *,
        live: bool = False,
        known_boxes: KnownBoxes | None = None,
    ) -> None:
        self._detect = known_boxes or (lambda frame, within: detector.detect(frame.pixels, within=within))
        self._pose_estimator = pose_estimator
        self._settings = settings
        self._live = live
        self._people: list[Person] = []
        self._numbers = itertools.count(1)
        self._shape: tuple[int, ...] = ()
        self._tick = 0

    def follow(self, frames: Iterable[Frame]) -> Iterator[tuple[Frame, People]]:
        """Yield each of a stretch of frames with its people. The result does not depend on the timing of threads."""
        pending: _PendingDetection | None = None
        previous: Thumbnail | None = None
        for frame, newest in _with_newest(frames, 0 if self._live else READ_AHEAD):
            thumbnail = Thumbnail.of(frame)
            if self._must_restart(frame):
                self._people, previous, pending = [], None, None
            self._shape, self._tick = frame.shape, frame.tick
            light_step = 0.0
            if previous and self._people:
                light_step = brightness_step(previous.brightness, thumbnail.brightness)
                self._follow_people(frame, previous, thumbnail, light_step)

            if previous is None:
                scheduler = DetectionScheduler(frame.tick, thumbnail, self._settings, self._live)
                due = frame.tick
            else:
                due = scheduler.next_run(frame, thumbnail, self._people)
            if light_step > self._settings.lighting.recovery_step and not all(person.pose for person in self._people):
                due = frame.tick
            detections = None
            if pending and pending.tick == frame.tick:
                detections = pending.future.result()
                pending = None
            elif frame.tick >= due and not (pending and pending.tick <= due + 1):
                detections = self._detect(frame, scheduler.search_area(frame, self._people))

            if detections is not None:
                with scheduler.recording_run(frame.tick, thumbnail, self._people):
                    self._apply_detections(frame, detections)
            elif not pending and newest.tick >= due and newest.shape == frame.shape:
                future = POOL.submit(self._detect, newest, scheduler.search_area(newest, self._people))
                pending = _PendingDetection(newest.tick, future)

            self._people = [person for person in self._people if not person.is_forgotten(frame.tick, frame.shape)]
            previous = thumbnail
            yield frame, self._people_in(frame)

    def _must_restart(self, frame: Frame) -> bool:
        """Tell whether the picture has another shape, or has been away for longer than people are remembered."""
        # An empty room needs no detection after a gap, which under overload would only cause the next gap.
        long_gap = bool(self._people) and frame.tick - self._tick > self._settings.memory
        return frame.shape != self._shape or long_gap

    def _visible(self) -> list[Person]:
        return [person for person in self._people if not person.hidden]

    def _passing(self, tick: int) -> set[Person]:
        """Return the people whose predicted boxes overlap another's."""
        people = [person for person in self._people if person.number and person.is_recent(tick)]
        if len(people) < 2:
            return set()
        xyxy = np.array([person.predicted_box(tick) for person in people])
        overlaps = boxes.covered(xyxy[:, None], xyxy) > self._settings.min_passing_overlap
        np.fill_diagonal(overlaps, False)
        return {people[index] for index in np.argwhere(overlaps).ravel()}

    def _follow_people(self, frame: Frame, previous: Thumbnail, thumbnail: Thumbnail, light_step: float) -> None:
        """Move everyone in sight to their place in a new frame, given the `brightness_step` between the two."""
        light_changed = light_step > self._settings.lighting.max_brightness_step
        tick, visible = frame.tick, self._visible()
        passing = self._passing(tick)
        self._follow_poses(frame, [person for person in visible if person.pose], passing)
        for person in visible:
            # Optical flow would follow whoever is in front, and takes a change of brightness for movement.
            coasting = not person.pose and (person in passing or light_changed)
            if person.pose:
                box = person.pose.box
                person.posed_at = tick
            elif coasting:
                box = person.predicted_box(tick)
            else:
                box = person.box + np.tile(box_shift(previous, thumbnail, person.box), 2)
            if boxes.covered(box, boxes.clipped(box, frame.shape)) < self._settings.min_share_in_picture:
                person.hidden = True
                continue
            person.place(box, tick)
            if person not in passing and not coasting:
                person.correct_course(box, tick)

    def _follow_poses(self, frame: Frame, posed: Sequence[Person], passing: set[Person]) -> None:
        """Read each person's next pose, and drop any that has jumped to someone else."""
        for person, pose in zip(posed, _in_parallel(partial(self._next_pose, frame), posed), strict=True):
            person.pose = None
            if pose and boxes.iou(pose.box, person.box) > self._settings.min_pose_step_iou:
                # Where people pass each other, the pose tends to slide from the one behind to the one in front.
                slid = person in passing and not person.is_on_course(pose.box, frame.tick)
                person.pose = None if slid else pose
        for one, other in itertools.combinations(posed, 2):
            if one.pose and other.pose and self._same_body(one.pose, other.pose):
                body = Candidates.of(frame, one.pose.box[None])
                one_fit, other_fit = (overlap_fit(person, body, self._settings)[0] for person in (one, other))
                loser = one if one_fit <= other_fit else other
                loser.pose = None

    def _next_pose(self, frame: Frame, person: Person) -> Pose | None:
        assert person.pose
        if cached := person.pose_cache.get(frame):
            return cached
        if pose := self._pose_estimator.read(frame.pixels, person.pose.region):
            person.pose_cache.put(frame, pose)
        return pose

    def _same_body(self, one: Pose, other: Pose) -> bool:
        trunk = [joints.NOSE, *joints.SHOULDERS, *joints.HIPS]
        apart = np.linalg.norm(one.joints[trunk, :2] - other.joints[trunk, :2], axis=1)
        return bool(np.median(apart) < self._settings.same_body_metres * min(one.metre, other.metre))

    def _apply_detections(self, frame: Frame, detections: Detections) -> None:
        """Bring the tracked people into line with what the detector sees."""
        tick = frame.tick
        candidates = Candidates.of(frame, detections.xyxy)
        matched = match(self._people, candidates, detections.scores, self._settings)
        passing = self._passing(tick)
        for person in self._visible():
            if person not in matched.values():
                person.mark_missed()
        self._start_tracks(candidates, detections.scores, matched)
        self._find_poses(frame, detections.xyxy, matched)
        for index, person in matched.items():
            box, appearance = candidates.xyxy[index], candidates.appearances[index]
            person.mark_detected(box, appearance, candidates.lighting, tick, passing=person in passing)
            if not person.number and (person.pose or person.detected_before):
                person.number = next(self._numbers)
            person.detected_before = True

    def _start_tracks(self, candidates: Candidates, scores: Floats, matched: dict[int, Person]) -> None:
        """Add a new person, also to `matched`, for each sure box that shows nobody known."""
        settings, xyxy = self._settings, candidates.xyxy
        for index in np.flatnonzero(scores >= SURE).tolist():
            # The detector often gives someone lying down as several nested boxes, none of them quite sure.
            nested = (boxes.nested(xyxy[index], xyxy[list(matched)]) > settings.max_nesting).any()
            if index not in matched and (scores[index] >= settings.min_nested_score or not nested):
                appearance = candidates.appearances[index]
                matched[index] = Person(xyxy[index], appearance, candidates.lighting, candidates.tick, settings)
                self._people.append(matched[index])

    def _find_poses(self, frame: Frame, xyxy: Floats, matched: dict[int, Person]) -> None:
        """Seek a pose afresh for each person who has none, or whose pose has strayed from their box."""
        settings = self._settings
        needed = [
            index
            for index, person in matched.items()
            if not person.pose or boxes.iou(person.pose.box, xyxy[index]) < settings.min_pose_iou
        ]
        found = _in_parallel(partial(self._pose_estimator.find, frame.pixels), list(xyxy[needed]))
        for index, pose in zip(needed, found, strict=True):
            person, box = matched[index], xyxy[index]
            others = [other.pose for other in self._people if other.pose and other is not person]
            if pose and any(self._same_body(pose, other) for other in others):
                pose = None
            if pose or not person.pose or boxes.covered(person.pose.box, box) < settings.min_pose_cover:
                person.pose = pose
                person.pose_cache = PoseCache(settings.pose_cache)
            person.place(person.pose.box if person.pose else box, frame.tick)

    def _people_in(self, frame: Frame) -> People:
        """Return the confirmed people in sight, in the pixels of the picture as displayed."""
        shown = [person for person in self._visible() if person.number]
        zoom = frame.size[0] / frame.shape[1]
        xyxy = boxes.clipped(np.array([person.box for person in shown]).reshape(-1, 4), frame.shape)
        poses = np.zeros((len(shown), joints.COUNT, 4), np.float32)
        metre = np.zeros(len(shown), np.float32)
        for row, person in enumerate(shown):
            if person.pose:
                poses[row] = person.pose.joints * [zoom, zoom, zoom, 1]
                metre[row] = person.pose.metre * zoom
        ids = np.array([person.number for person in shown], np.int32)
        xyxy = (xyxy * zoom).astype(np.float32)
        return People(frame.tick, frame.number, frame.size, ids, xyxy, poses, metre, frame.utc, frame.dropped)


def _with_newest(frames: Iterable[Frame], ahead: int) -> Iterator[tuple[Frame, Frame]]:
    """Yield each frame with the one that comes `ahead` after it, or with the last."""
    held: deque[Frame] = deque()
    for frame in frames:
        held.append(frame)
        if len(held) > ahead:
            yield held.popleft(), frame
    yield from ((frame, held[-1]) for frame in held)


def _in_parallel[T](read: Callable[[T], Pose | None], items: Sequence[T]) -> list[Pose | None]:
    """Return a pose for each item. A single one is read on this thread, which is quicker than handing it over."""
    return list(POOL.map(read, items) if len(items) > 1 else map(read, items))
