"""This module keeps the tracked people of one source, and moves them by their poses and by the detectors' boxes."""

import itertools
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from wardsight.core import boxes, joints
from wardsight.core.arrays import Floats
from wardsight.core.frame import Frame
from wardsight.core.people import People
from wardsight.perception.detector import SURE, Detections
from wardsight.perception.matching import Candidates, match, overlap_fit
from wardsight.perception.motion import Thumbnail, box_shift, camera_shifts
from wardsight.perception.person import Person
from wardsight.perception.pose import Pose, PoseEstimator, Region
from wardsight.perception.pose_cache import PoseCache
from wardsight.perception.tracker_settings import TrackerSettings
from wardsight.runtime.threads import POOL


class Tracks:
    """These are the tracks of one source.

    people: everyone who is in sight, or hidden but remembered.
    """

    def __init__(self, pose_estimator: PoseEstimator, settings: TrackerSettings) -> None:
        self.people: list[Person] = []
        self._pose_estimator = pose_estimator
        self._settings = settings
        self._numbers = itertools.count(1)

    def visible(self) -> list[Person]:
        """Return those who are not hidden."""
        return [person for person in self.people if not person.hidden]

    @property
    def crowded(self) -> bool:
        """This is True if enough people are in sight to make a crowd."""
        return sum(bool(person.number) for person in self.visible()) >= self._settings.schedule.crowd_size

    def follow(self, frame: Frame, previous: Thumbnail, thumbnail: Thumbnail, light_step: float) -> None:
        """Move everyone in sight to their place in a new frame, given the `brightness_step` between the two."""
        light_changed = light_step > self._settings.lighting.max_brightness_step
        tick, visible = frame.tick, self.visible()
        before = {person: person.box for person in self.people}
        shifts = camera_shifts(previous, thumbnail, np.array([*before.values()]), self._settings.motion)
        for person, shift in zip(self.people, () if shifts is None else shifts, strict=False):
            person.shift(shift)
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
                box = before[person] + np.tile(box_shift(previous, thumbnail, before[person]), 2)
            if boxes.covered(box, boxes.clipped(box, frame.shape)) < self._settings.min_share_in_picture:
                person.hidden = True
                continue
            person.place(box, tick)
            if person not in passing and not coasting:
                person.correct_course(box, tick)

    def update(self, frame: Frame, detections: Detections, final: bool) -> list[Person]:
        """Match a detector's boxes to the people, and start a track for each newcomer.

        final: True for the large detector. The small one must be borne out by a clear pose, or by movement.
        Returns those in sight whom it missed.
        """
        tick = frame.tick
        candidates = Candidates.of(frame, detections.xyxy)
        matched = match(self.people, candidates, detections.scores, self._settings)
        passing = self._passing(tick)
        missed = [person for person in self.visible() if person not in matched.values()]
        known = set(matched.values())
        self._start_tracks(candidates, detections.scores, matched)
        self._find_poses(frame, detections, matched, passing)
        for index, person in matched.items():
            box, appearance = candidates.xyxy[index], candidates.appearances[index]
            person.mark_detected(box, appearance, candidates.lighting, tick, passing=person in passing)
            person.vouched_for |= final
            certain = person.pose and detections.scores[index] >= self._settings.min_certain_score
            # Shadows and reflections move too, so movement alone counts only where the large detector is seldom free.
            believed = person.vouched_for or certain or (person.has_moved() and (person.pose or self.crowded))
            if not person.number and believed and (person.pose or person in known):
                person.number = next(self._numbers)
        return missed

    def shows_stranger(self, xyxy: Floats) -> bool:
        """Tell whether any of these boxes is neither someone's who is in sight, nor a part of theirs."""
        known = np.reshape([person.box for person in self.visible()], (-1, 4))
        return not (boxes.covered(xyxy[:, None], known) > self._settings.min_pose_cover).any(1).all()

    def unaccounted_for(self, missed: Sequence[Person], frame: Frame) -> list[Person]:
        """Return those of the missed who are neither behind someone nor walking out of the picture."""
        passing = self._passing(frame.tick)
        staying = [person for person in missed if person.number and not person.is_leaving(frame.shape)]
        return [person for person in staying if person not in passing]

    def forget(self, frame: Frame) -> None:
        """Drop those who have been hidden for too long."""
        self.people = [person for person in self.people if not person.is_forgotten(frame.tick, frame.shape)]

    def shown_in(self, frame: Frame) -> People:
        """Return the confirmed people in sight, in the pixels of the picture as displayed."""
        shown = [person for person in self.visible() if person.number]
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

    def _passing(self, tick: int) -> set[Person]:
        """Return the people whose predicted boxes overlap another's."""
        people = [person for person in self.people if person.number and person.is_recent(tick)]
        if len(people) < 2:
            return set()
        xyxy = np.array([person.predicted_box(tick) for person in people])
        overlaps = boxes.covered(xyxy[:, None], xyxy) > self._settings.min_passing_overlap
        np.fill_diagonal(overlaps, False)
        return {people[index] for index in np.argwhere(overlaps).ravel()}

    def _follow_poses(self, frame: Frame, posed: Sequence[Person], passing: set[Person]) -> None:
        """Read each person's next pose, and drop any that has jumped to someone else."""
        poses = {person: person.pose_cache.get(frame) for person in posed}
        unread = [person for person in posed if not poses[person]]
        poses |= zip(unread, _in_parallel(partial(self._next_pose, frame), unread), strict=True)
        for person, pose in poses.items():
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
        if pose := self._pose_estimator.read(frame.pixels, person.pose.region):
            person.pose_cache.put(frame, pose, self.crowded)
        return pose

    def _same_body(self, one: Pose, other: Pose) -> bool:
        if one.box[0] > other.box[2] or other.box[0] > one.box[2]:  # most pairs end here, and there are many
            return False
        trunk = [joints.NOSE, *joints.SHOULDERS, *joints.HIPS]
        apart = np.linalg.norm(one.joints[trunk, :2] - other.joints[trunk, :2], axis=1)
        return bool(np.median(apart) < self._settings.same_body_metres * min(one.metre, other.metre))

    def _start_tracks(self, candidates: Candidates, scores: Floats, matched: dict[int, Person]) -> None:
        """Add a new person, also to `matched`, for each sure box that shows nobody known."""
        settings, xyxy = self._settings, candidates.xyxy
        for index in np.flatnonzero(scores >= SURE).tolist():
            # The detector often gives someone lying down as several nested boxes, none of them quite sure.
            nested = (boxes.nested(xyxy[index], xyxy[list(matched)]) > settings.max_nesting).any()
            if index not in matched and (scores[index] >= settings.min_nested_score or not nested):
                appearance = candidates.appearances[index]
                matched[index] = Person(xyxy[index], appearance, candidates.lighting, candidates.tick, settings)
                self.people.append(matched[index])

    def _find_poses(
        self, frame: Frame, detections: Detections, matched: dict[int, Person], passing: set[Person]
    ) -> None:
        """Seek a pose afresh for each person who has none, or whose pose has strayed from their box."""
        settings, xyxy = self._settings, detections.xyxy
        needed = [
            index
            for index, person in matched.items()
            if not person.pose or boxes.iou(person.pose.box, xyxy[index]) < settings.min_pose_iou
        ]

        def search(index: int) -> Pose | None:
            person, box = matched[index], xyxy[index]
            if detections.regions is None:
                return self._pose_estimator.find(frame.pixels, box)
            pose = self._pose_estimator.find_in(frame.pixels, box, Region(*detections.regions[index].reshape(2, 2)))
            # Among other people, a wider search mostly finds the neighbour.
            return pose or (None if person in passing else self._pose_estimator.find(frame.pixels, box))

        sought = [index for index in needed if self._is_worth_searching(matched[index], xyxy[index], frame.tick)]
        found = dict(zip(sought, _in_parallel(search, sought), strict=True))
        for index in needed:
            person, box, pose = matched[index], xyxy[index], found.get(index)
            others = [other.pose for other in self.people if other.pose and other is not person]
            if pose and any(self._same_body(pose, other) for other in others):
                pose = None
            if index in found:
                person.mark_searched(frame.tick, found=bool(pose))
            if pose or not person.pose or boxes.covered(person.pose.box, box) < settings.min_pose_cover:
                person.pose = pose
                person.pose_cache = PoseCache(settings.pose_cache)
            person.place(person.pose.box if person.pose else box, frame.tick)

    def _is_worth_searching(self, person: Person, box: Floats, tick: int) -> bool:
        """Tell whether a search for their pose is due, and they are not behind someone whose feet are nearer."""
        nearer = [other.box for other in self.people if other.pose and other is not person and other.box[3] > box[3]]
        covered = boxes.covered(box, np.reshape(nearer, (-1, 4))) > self._settings.max_search_cover
        return person.is_search_due(tick) and not covered.any()


def _in_parallel[T](read: Callable[[T], Pose | None], items: Sequence[T]) -> list[Pose | None]:
    """Return a pose for each item. A single one is read on this thread, which is quicker than handing it over."""
    return list(POOL.map(read, items) if len(items) > 1 else map(read, items))
