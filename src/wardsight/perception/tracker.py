"""Following several people through a source, with as few runs of the detector as will do.

The pose network follows each person from their last pose, and optical flow those without one.
"""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future

import numpy as np

from wardsight.core import boxes, joints
from wardsight.core.arrays import Floats
from wardsight.core.frame import FPS, Frame
from wardsight.core.people import People
from wardsight.perception import motion
from wardsight.perception.detector import SURE, Detections, detect
from wardsight.perception.pacing import Pacer
from wardsight.perception.person import Person, best_pairs, look_of, overlap_fit, return_fit
from wardsight.perception.pose import Pose, find_pose, read_pose
from wardsight.perception.stillness import Stillness
from wardsight.runtime.threads import POOL

AHEAD = 3
"""Frames read ahead, so that a detection which can be foreseen runs beside the poses before it."""
REMEMBERED = 5 * FPS
"""Ticks for which someone hidden keeps their number."""
REMEMBERED_AT_EDGE = FPS + FPS // 2
"""The same for someone last seen at the picture's edge, who has probably left: the next to enter is another."""


Detector = Callable[[Frame, Floats | None], Detections]
"""Takes the part of the frame to search, if not all."""


class Tracker:
    """detector: stands in for the network, where it is already known who is where."""

    def __init__(self, detector: Detector | None = None, live: bool = False) -> None:
        self._live = live
        self._detect = detector or (lambda frame, within: detect(frame.pixels, within=within))
        self._people: list[Person] = []
        self._numbers = itertools.count(1)
        self._shape: tuple[int, ...] = ()
        self._tick = 0

    def follow(self, frames: Iterable[Frame]) -> Iterator[tuple[Frame, People]]:
        """The people in each of a stretch of frames. The result does not depend on how threads are scheduled."""
        planned: tuple[int, Future[Detections]] | None = None
        before: motion.Thumbnail | None = None
        found: Detections | None
        for frame, later in _with_later(frames, 0 if self._live else AHEAD):
            now = motion.Thumbnail.of(frame)
            # An empty room needs no detection after a gap, which under overload would only cause the next gap.
            if frame.shape != self._shape or (self._people and frame.tick - self._tick > REMEMBERED):
                self._people, before, planned = [], None, None
            self._shape, self._tick = frame.shape, frame.tick
            self._follow_poses(frame, before or now, now)
            if before is None:
                pacer, due = Pacer(frame, now, self._live), frame.tick
            else:
                due = pacer.due(frame, now, self._people)
            if planned and planned[0] == frame.tick:
                found, planned = planned[1].result(), None
            else:
                soon = planned and planned[0] <= due + 1
                found = (
                    self._detect(frame, pacer.field(frame, self._people)) if frame.tick >= due and not soon else None
                )
            if found:
                with pacer.looking(frame.tick, now, self._people):
                    self._reconcile(frame, found)
            elif not planned and later.tick >= due and later.shape == frame.shape:
                planned = later.tick, POOL.submit(self._detect, later, pacer.field(later, self._people))
            self._people = [person for person in self._people if not _forgotten(person, frame)]
            before = now
            yield frame, self._in_view(frame)

    def _visible(self) -> list[Person]:
        return [person for person in self._people if not person.hidden]

    def _follow_poses(self, frame: Frame, before: motion.Thumbnail, now: motion.Thumbnail) -> None:
        tick, visible = frame.tick, self._visible()
        passing = self._passing(tick)
        posed = [person for person in visible if person.pose]
        for person, pose in zip(posed, _each(_next_pose, frame, posed), strict=True):
            # Where people pass each other, the network tends to slide from the one behind to the one in front.
            slid = pose and person in passing and not person.on_course(pose.box, tick)
            person.pose = pose if pose and not slid and boxes.iou(pose.box, person.box) > 0.1 else None
        for one, other in itertools.combinations(posed, 2):
            if one.pose and other.pose and _same_body(one.pose, other.pose):
                box, look = one.pose.box[None], look_of(frame.pixels, one.pose.box)[None]
                min(one, other, key=lambda person: overlap_fit(person, tick, box, look)[0]).pose = None
        for person in visible:
            if person.pose:
                box, person.posed = person.pose.box, tick
            elif person in passing:
                box = person.expected(tick)
            else:
                box = person.box + np.tile(motion.shift(before, now, person.box), 2)
            if boxes.covered(box, boxes.clipped(box, frame.shape)) < 0.5:
                person.hidden = True
                continue
            person.place(box, tick)
            if person not in passing:
                person.steer(box, tick)

    def _passing(self, tick: int) -> set[Person]:
        """Those whose boxes overlap another's."""
        people = [person for person in self._people if person.number and tick - person.placed <= FPS]
        if len(people) < 2:
            return set()
        xyxy = np.array([person.expected(tick) for person in people])
        overlaps = (boxes.covered(xyxy[:, None], xyxy) > 0.15) & ~np.eye(len(people), dtype=bool)
        return set(itertools.compress(people, (overlaps | overlaps.T).sum(0)))

    def _reconcile(self, frame: Frame, found: Detections) -> None:
        """Bring the tracked people into line with what the detector sees."""
        tick, looks = frame.tick, np.array([look_of(frame.pixels, box) for box in found.xyxy])
        owners, passing = self._owners(tick, found, looks), self._passing(tick)
        for person in self._visible():
            if person not in owners.values():
                person.missed()
        self._admit(tick, found, looks, owners)
        self._seek_poses(frame, found, owners)
        for index, person in owners.items():
            person.detected(found.xyxy[index], looks[index], tick, passing=person in passing)
            if not person.number and (person.pose or person.detected_before):
                person.number = next(self._numbers)
            person.detected_before = True

    def _admit(self, tick: int, found: Detections, looks: Floats, owners: dict[int, Person]) -> None:
        """Make a newcomer the owner of each sure box that has none."""
        for index in np.flatnonzero(found.scores >= SURE).tolist():
            # The detector often gives someone lying down as several nested boxes, none of them quite sure.
            nested = boxes.nested(found.xyxy[index], found.xyxy[list(owners)]) > 0.75
            if index not in owners and (found.scores[index] >= 0.98 or not nested.any()):
                owners[index] = Person(found.xyxy[index], looks[index], placed=tick)
                self._people.append(owners[index])

    def _seek_poses(self, frame: Frame, found: Detections, owners: dict[int, Person]) -> None:
        """Afresh, for those who have none, or one that has strayed from their box."""
        astray = [i for i, p in owners.items() if not p.pose or boxes.iou(p.pose.box, found.xyxy[i]) < 0.5]
        for index, pose in zip(astray, _each(_fresh_pose, frame, list(found.xyxy[astray])), strict=True):
            person, box = owners[index], found.xyxy[index]
            if pose and any(p.pose and p is not person and _same_body(pose, p.pose) for p in self._people):
                pose = None
            if pose or not person.pose or boxes.covered(person.pose.box, box) < 0.6:
                person.pose, person.stillness = pose, Stillness()
            person.place(person.pose.box if person.pose else box, frame.tick)

    def _owners(self, tick: int, found: Detections, looks: Floats) -> dict[int, Person]:
        """Who each box is, by its index. Sure boxes are given out first; faint ones never bring back the hidden."""
        owners: dict[int, Person] = {}
        sure = found.scores >= SURE
        rounds = [
            (overlap_fit, sure, [p for p in self._people if tick - p.placed <= FPS]),
            (overlap_fit, ~sure, [p for p in self._visible() if p.number]),
            (return_fit, found.scores >= 0.7, [p for p in self._people if p.number and not p.pose]),
        ]
        for fit, offered, candidates in rounds:
            people = [person for person in candidates if person not in owners.values()]
            free = [int(index) for index in np.flatnonzero(offered) if index not in owners]
            if people and free:
                fits = np.array([fit(person, tick, found.xyxy[free], looks[free]) for person in people])
                owners |= {free[column]: people[row] for row, column in best_pairs(fits)}
        return owners

    def _in_view(self, frame: Frame) -> People:
        shown = [person for person in self._visible() if person.number]
        zoom = frame.size[0] / frame.shape[1]
        xyxy = boxes.clipped(np.array([person.box for person in shown]).reshape(-1, 4), frame.shape)
        poses = np.zeros((len(shown), joints.COUNT, 4), np.float32)
        metre = np.zeros(len(shown), np.float32)
        for row, person in enumerate(shown):
            if person.pose:
                poses[row], metre[row] = person.pose.joints * [zoom, zoom, zoom, 1], person.pose.metre * zoom
        ids = np.array([person.number for person in shown], np.int32)
        xyxy = (xyxy * zoom).astype(np.float32)
        return People(frame.tick, frame.number, frame.size, ids, xyxy, poses, metre, frame.utc, frame.dropped)


def _with_later(frames: Iterable[Frame], ahead: int) -> Iterator[tuple[Frame, Frame]]:
    """Each frame with the one `AHEAD` of it, or with the last. A live frame does not wait for later ones."""
    held: deque[Frame] = deque()
    for frame in frames:
        held.append(frame)
        if len(held) > ahead:
            yield held.popleft(), frame
    yield from ((frame, held[-1]) for frame in held)


def _each(read: Callable[..., Pose | None], frame: Frame, places: Sequence[object]) -> list[Pose | None]:
    return list((POOL.map if len(places) > 1 else map)(read, itertools.repeat(frame), places))


def _next_pose(frame: Frame, person: Person) -> Pose | None:
    assert person.pose
    if guessed := person.stillness.guess(frame):
        return guessed
    if pose := read_pose(frame.pixels, person.pose.region):
        person.stillness.note(frame, pose)
    return pose


def _fresh_pose(frame: Frame, box: Floats) -> Pose | None:
    return find_pose(frame.pixels, box)


def _same_body(one: Pose, other: Pose) -> bool:
    trunk = [joints.NOSE, *joints.SHOULDERS, *joints.HIPS]
    apart = np.linalg.norm(one.joints[trunk, :2] - other.joints[trunk, :2], axis=1)
    return bool(np.median(apart) < 0.12 * min(one.metre, other.metre))


def _forgotten(person: Person, frame: Frame) -> bool:
    remembered = REMEMBERED_AT_EDGE if person.at_edge(frame.shape) else REMEMBERED
    return person.hidden and (not person.number or frame.tick - person.placed > remembered)
