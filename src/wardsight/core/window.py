"""A window is one person over consecutive ticks. Training and watching both cut their windows here."""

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
    """A Sighting is one person in one frame, which is one row of `People`."""

    tick: int
    box: Floats
    pose: Floats
    metre: float


def sightings(people: People) -> dict[int, Sighting]:
    """Return the sighting of each person in a frame, by their number."""
    rows = zip(people.ids.tolist(), people.xyxy, people.poses, people.metre.tolist(), strict=True)
    return {number: Sighting(people.tick, box, pose, metre) for number, box, pose, metre in rows}


@dataclass(frozen=True)
class Window:
    """A Window holds one person over t consecutive ticks. Its arrays are zero where they are out of view.

    start: the first tick.
    xyxy: (t, 4) boxes, as in `People`.
    poses: (t, 33, 4) poses, as in `People`.
    metre: (t,) pixels to a metre, or 0 where there is no pose.
    """

    start: int
    xyxy: Floats
    poses: Floats
    metre: Floats

    @staticmethod
    def of(seen: Sequence[Sighting]) -> Window:
        """Return the window from the first sighting to the last, with short gaps interpolated."""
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
    def empty(start: int, length: int) -> Window:
        """Return a window of `length` ticks in which the person is out of view."""
        xyxy = np.zeros((length, 4), np.float32)
        poses = np.zeros((length, joints.COUNT, 4), np.float32)
        return Window(start, xyxy, poses, np.zeros(length, np.float32))

    def __len__(self) -> int:
        return len(self.metre)

    @property
    def stop(self) -> int:
        """The window stops just before this tick."""
        return self.start + len(self)

    @property
    def present(self) -> Bools:
        """This (t,) mask is True where the person has a box."""
        return boxes.area(self.xyxy) > 0

    @property
    def posed(self) -> Bools:
        """This (t,) mask is True where the person has a pose."""
        return self.metre > 0

    @property
    def median_box(self) -> tuple[int, int, int, int]:
        """This is the person's usual x1, y1, x2, y2, in whole pixels. They must be in view at some tick."""
        x1, y1, x2, y2 = np.median(self.xyxy[self.present], axis=0).round().astype(int).tolist()
        return x1, y1, x2, y2

    @property
    def skeleton(self) -> Floats:
        """This holds the x, y and confidence of each joint, as (t, 33, 3)."""
        return self.poses[..., [0, 1, 3]]

    def cut(self, start: int, stop: int) -> Window:
        """Return the ticks from `start` to before `stop`, with the person out of view in any that this window lacks."""
        result = Window.empty(start, stop - start)
        shared_start = max(start, self.start)
        shared_stop = min(stop, self.stop)
        if shared_start < shared_stop:
            result_rows = slice(shared_start - start, shared_stop - start)
            own_rows = slice(shared_start - self.start, shared_stop - self.start)
            result.xyxy[result_rows] = self.xyxy[own_rows]
            result.poses[result_rows] = self.poses[own_rows]
            result.metre[result_rows] = self.metre[own_rows]
        return result

    def at(self, places: Floats) -> Window:
        """Resample the window by linear interpolation, and return it as one that starts at tick 0.

        places: fractional ticks from this window's start. Beyond its ends, the person is out of view.
        """
        inside = np.clip(places, 0, len(self) - 1)
        before = inside.astype(int)
        after = np.minimum(before + 1, len(self) - 1)
        # A pose blended with the zeros of a missing one would shrink, so the nearer tick is taken there.
        blend = np.where(self.posed[before] & self.posed[after], inside - before, np.round(inside - before))
        shares = np.array([1 - blend, blend], np.float32) * (np.abs(places - inside) < 0.5)
        series = (self.xyxy, self.poses, self.metre)
        return Window(0, *((part[before].T * shares[0] + part[after].T * shares[1]).T for part in series))

    def with_poses(self, poses: Floats) -> Window:
        """Return the window with other (t, 33, 4) poses at the ticks that have one, and boxes to match."""
        posed = self.posed[:, None]
        xyxy = np.where(posed, joints.box_around(poses, self.metre), self.xyxy).astype(np.float32)
        return Window(self.start, xyxy, (poses * posed[..., None]).astype(np.float32), self.metre)

    def mirrored(self) -> Window:
        """Return the window mirrored about x = 0, with the left and right joints swapped."""
        flip = np.array([-1, 1, 1, 1], np.float32)
        xyxy = self.xyxy[:, [2, 1, 0, 3]] * flip[[0, 1, 0, 1]]
        return Window(self.start, xyxy, self.poses[:, joints.MIRRORED] * flip, self.metre)


def whole_tracks(frames: Iterable[People]) -> dict[int, Window]:
    """Return each person of a clip as one window, by their number."""
    seen = defaultdict(list)
    for people in frames:
        for number, sighting in sightings(people).items():
            seen[number].append(sighting)
    return {number: Window.of(track) for number, track in seen.items()}


def _bridge(known: Bools, *series: Floats) -> None:
    """Interpolate each series in place, across up to `BRIDGED` rows in a run that are not `known`."""
    rows = np.flatnonzero(known)
    steps = np.diff(rows)
    for gap in np.flatnonzero((steps > 1) & (steps <= BRIDGED + 1)):
        before, after = rows[gap : gap + 2]
        for values in series:
            values[before : after + 1] = np.linspace(values[before], values[after], after - before + 1)
