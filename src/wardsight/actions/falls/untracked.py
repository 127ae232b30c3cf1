"""This module notices movement by someone whom the tracker does not have, such as a sleeper who rolls out of bed.

The detector misses many people who lie. So wherever a part of the picture has changed and come to rest, with nobody
tracked there, that part is judged as a descent is.
"""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from wardsight.actions.falls.descents import UNTRACKED, Descent
from wardsight.core import boxes, joints
from wardsight.core.arrays import Bools, Floats, Pixels
from wardsight.core.frame import FPS
from wardsight.core.people import People
from wardsight.core.window import Sighting, sightings
from wardsight.perception.position import plainly_upright


@dataclass(frozen=True)
class UntrackedSettings:
    """These numbers were chosen on the training clips of falls out of bed. Times are in ticks.

    cells: how many across and down the picture is averaged into, which removes a sensor's noise.
    cell_change: the share of the mean brightness by which a cell must differ to have changed.
    min_moving: the share of cells that must change between two looks for something to be moving.
    min_changed, max_changed: the share of cells that a body can change. More is a change of light, or of view.
    margin: around a tracked person's box, as a share of its length.
    history: how far back a movement may have begun.
    patience, max_patience: movement that does not come to rest is judged after so long, and then ever less often, so
        that a television costs little.
    """

    cells: tuple[int, int] = (40, 30)
    cell_change: float = 0.12
    min_moving: float = 0.005
    min_changed: float = 0.01
    max_changed: float = 0.5
    margin: float = 0.15
    history: int = 6 * FPS
    patience: int = 3 * FPS
    max_patience: int = 24 * FPS


SETTINGS = UntrackedSettings()


def miniature_of(grey: Pixels) -> Pixels:
    """Return the small copy of a grey picture that `UntrackedFinder` reads."""
    return np.asarray(cv2.resize(grey, SETTINGS.cells, interpolation=cv2.INTER_AREA))


@dataclass(frozen=True)
class _Look:
    """This is one miniature, with a mean of 1, and the cells in which someone was tracked."""

    people: People
    levels: Floats
    tracked: Bools


class UntrackedFinder:
    """This follows one unbroken stretch of frames, of which it is given a few each second."""

    def __init__(self) -> None:
        self._looks = deque[_Look]()
        self._moving_since: int | None = None
        self._patience = SETTINGS.patience

    def add(self, people: People, miniature: Pixels, last_chance: bool = False) -> list[Descent]:
        """Take a frame's people and miniature, and return the place that should be judged in it, if any."""
        now = _Look(people, miniature / max(miniature.mean(), 1), _cells_of(people))
        self._looks.append(now)
        while self._looks[0].people.tick < people.tick - SETTINGS.history:
            self._looks.popleft()
        # Someone who walks about casts shadows and moves things, and would see a fall beside them.
        if len(self._looks) < 2 or any(map(plainly_upright, sightings(people).values())):
            self._moving_since = None
            return []
        previous = self._looks[-2]
        moving = self._changed(previous, now).mean() >= SETTINGS.min_moving
        if self._moving_since is None:
            if not moving:
                self._patience = SETTINGS.patience
                return []
            self._moving_since = previous.people.tick
        if moving and not last_chance:
            if people.tick - self._moving_since < self._patience:
                return []
            self._patience = min(2 * self._patience, SETTINGS.max_patience)
        start = next(look for look in self._looks if look.people.tick >= self._moving_since)
        self._moving_since = None
        return self._descents(start, now)

    def _changed(self, before: _Look, after: _Look) -> Bools:
        tracked = np.any([look.tracked for look in self._looks], axis=0)
        return (np.abs(after.levels - before.levels) > SETTINGS.cell_change) & ~tracked

    def _descents(self, start: _Look, now: _Look) -> list[Descent]:
        if np.mean(np.abs(now.levels - start.levels) > SETTINGS.cell_change) > SETTINGS.max_changed:
            return []
        changed = self._changed(start, now)
        if changed.mean() < SETTINGS.min_changed:
            return []
        rows, columns = np.nonzero(changed)
        corners = np.percentile([columns, rows], [3, 97], axis=1).ravel() + np.array([0, 0, 1, 1])
        size, no_pose = now.people.size, np.zeros((joints.COUNT, 4), np.float32)
        box = (corners * np.tile(np.divide(size, SETTINGS.cells), 2)).astype(np.float32)
        track = tuple(Sighting(look.people.tick, box, no_pose, 0.0) for look in (start, now))
        return [Descent(UNTRACKED, now.people.tick, size, track, float(boxes.extent(box).max()))]


def _cells_of(people: People) -> Bools:
    """Return a mask of the cells that the people's boxes touch."""
    mask = np.zeros(SETTINGS.cells[::-1], bool)
    for box in boxes.grown(people.xyxy, SETTINGS.margin) * np.tile(np.divide(SETTINGS.cells, people.size), 2):
        mask[boxes.crop_slices(box + np.array([0, 0, 1, 1]))] = True
    return mask
