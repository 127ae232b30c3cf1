"""One person over consecutive ticks. Training and watching both cut their windows here."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from wardsight.core import boxes, joints
from wardsight.core.arrays import Bools, Floats
from wardsight.core.people import People

BRIDGED = 4
"""Up to this many missing ticks in a row are interpolated, so that a camera at 2 frames a second still works."""


@dataclass(frozen=True)
class Sighting:
    """One row of `People`."""

    tick: int
    box: Floats
    pose: Floats
    metre: float


def sightings(people: People) -> dict[int, Sighting]:
    """By person number."""
    rows = zip(people.ids.tolist(), people.xyxy, people.poses, people.metre.tolist(), strict=True)
    return {number: Sighting(people.tick, box, pose, metre) for number, box, pose, metre in rows}


@dataclass(frozen=True)
class Window:
    """xyxy: (t, 4), poses: (t, 33, 4) and metre: (t,) as in `People`, from the tick `start`.

    All three are zero where the person is out of view.
    """

    start: int
    xyxy: Floats
    poses: Floats
    metre: Floats

    @staticmethod
    def of(seen: Sequence[Sighting]) -> "Window":
        """From the first sighting to the last."""
        start = seen[0].tick
        rows = np.array([sighting.tick - start for sighting in seen])
        window = Window.empty(start, rows[-1] + 1)
        window.xyxy[rows] = [sighting.box for sighting in seen]
        window.poses[rows] = [sighting.pose for sighting in seen]
        window.metre[rows] = [sighting.metre for sighting in seen]
        _bridge(window.present, window.xyxy)
        _bridge(window.posed, window.poses, window.metre)
        return window

    @staticmethod
    def empty(start: int, length: int) -> "Window":
        xyxy, poses, metre = (np.zeros((length, *shape), np.float32) for shape in ((4,), (joints.COUNT, 4), ()))
        return Window(start, xyxy, poses, metre)

    def __len__(self) -> int:
        return len(self.metre)

    @property
    def stop(self) -> int:
        return self.start + len(self)

    @property
    def present(self) -> Bools:
        return boxes.area(self.xyxy) > 0

    @property
    def posed(self) -> Bools:
        return self.metre > 0

    def cut(self, start: int, stop: int) -> "Window":
        """These ticks, with the person out of view in any that this window lacks."""
        part = Window.empty(start, stop - start)
        first, last = max(start, self.start), min(stop, self.stop)
        if first < last:
            to, of = slice(first - start, last - start), slice(first - self.start, last - self.start)
            part.xyxy[to], part.poses[to], part.metre[to] = self.xyxy[of], self.poses[of], self.metre[of]
        return part

    def at(self, places: Floats) -> "Window":
        """The person at these fractional places from this window's start, and out of view beyond its ends."""
        inside = np.clip(places, 0, len(self) - 1)
        before = inside.astype(int)
        after = np.minimum(before + 1, len(self) - 1)
        blend = np.where(self.posed[before] & self.posed[after], inside - before, np.round(inside - before))
        shares = np.array([1 - blend, blend], np.float32) * (np.abs(places - inside) < 0.5)
        series = (self.xyxy, self.poses, self.metre)
        return Window(0, *((part[before].T * shares[0] + part[after].T * shares[1]).T for part in series))

    def with_poses(self, poses: Floats) -> "Window":
        """Other poses for the ticks that have one, and boxes to match."""
        posed = self.posed[:, None]
        xyxy = np.where(posed, joints.box_around(poses, self.metre), self.xyxy).astype(np.float32)
        return Window(self.start, xyxy, (poses * posed[..., None]).astype(np.float32), self.metre)

    def mirrored(self) -> "Window":
        flip = np.array([-1, 1, 1, 1], np.float32)
        xyxy = self.xyxy[:, [2, 1, 0, 3]] * flip[[0, 1, 0, 1]]
        return Window(self.start, xyxy, self.poses[:, joints.MIRRORED] * flip, self.metre)


def whole_tracks(frames: Iterable[People]) -> dict[int, Window]:
    """Each person of a clip as one window, by their number."""
    seen = defaultdict(list)
    for people in frames:
        for number, sighting in sightings(people).items():
            seen[number].append(sighting)
    return {number: Window.of(track) for number, track in seen.items()}


def _bridge(known: Bools, *series: Floats) -> None:
    rows = np.flatnonzero(known)
    steps = np.diff(rows)
    for gap in np.flatnonzero((steps > 1) & (steps <= BRIDGED + 1)):
        before, after = rows[gap : gap + 2]
        for values in series:
            values[before : after + 1] = np.linspace(values[before], values[after], after - before + 1)
