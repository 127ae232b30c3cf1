"""This module finds, from tracks alone, the moments at which someone may just have fallen.

It errs towards yes, since each descent is then judged from its pictures. It costs almost nothing for people who walk.
"""

import math
from collections import deque
from dataclasses import dataclass, field

import numpy as np

from wardsight.core import boxes
from wardsight.core.arrays import Floats
from wardsight.core.frame import FPS
from wardsight.core.people import People
from wardsight.core.window import Sighting, sightings
from wardsight.perception.position import plainly_upright


@dataclass(frozen=True)
class DescentSettings:
    """These numbers were chosen on the training clips. Times are in ticks, and distances in lengths of the body.

    interval: between two looks at the tracks.
    history: how far back a descent may have begun.
    min_drop: how far someone must have come down.
    new_drop: how much further they must come down for that to be a new descent.
    settle_ticks, settle_speed: they have come to rest if they sank by less than this speed a tick over these ticks.
    looks, look_interval: one descent is given this many times, this far apart, as the body and its box come to rest.
    lost_for: how long someone is still looked at, and may be found under a new number, after the tracker lost them.
    near: the margin around their last box in which they may be found.
    body_metres: a body is at least this long, which gives the scale of someone who is cut off.
    crowd: from so many people on, boxes keep shrinking and vanishing as they pass each other.
    tall, crowd_drop: there, a box that is this much taller than wide is of someone who stands, unless its top has come
        down this far.
    behind, behind_for: someone lost with this much of that box behind another's is given so long to come back.
    """

    interval: int = 5
    history: int = 6 * FPS
    min_drop: float = 0.15
    new_drop: float = 0.12
    settle_ticks: int = 3
    settle_speed: float = 0.03
    looks: int = 3
    look_interval: int = FPS
    lost_for: int = 3 * FPS
    near: float = 0.3
    body_metres: float = 1.5
    crowd: int = 3
    tall: float = 1.8
    crowd_drop: float = 0.35
    behind: float = 0.15
    behind_for: int = 25


SETTINGS = DescentSettings()
UNTRACKED = 0
"""This number stands for someone whom the tracker never had."""


@dataclass(frozen=True)
class Descent:
    """Someone has come down, has vanished, or has appeared in a low position.

    tick: now. size: the picture's width and height.
    track: their sightings within the history, including those under an earlier number.
    length: that of their body, in pixels.
    """

    person: int
    tick: int
    size: tuple[int, int]
    track: tuple[Sighting, ...]
    length: float

    @property
    def last(self) -> Sighting:
        """This is their latest sighting, which is before `tick` if they are lost."""
        return self.track[-1]

    @property
    def lost(self) -> bool:
        """This is True if the tracker no longer has them."""
        return self.last.tick < self.tick


@dataclass
class _Track:
    """This is one person's recent past.

    looks_left, looked_at: how often their descent is still to be given, and when it last was.
    rest: their box when they last came to rest after a descent.
    others: the (n, 4) boxes of everyone else when they were last seen.
    """

    born: int
    seen: deque[Sighting] = field(default_factory=deque)
    posed_at: float = -math.inf
    looks_left: int = 0
    looked_at: float = -math.inf
    rest: Floats | None = None
    noticed_lost: bool = False
    others: Floats = field(default_factory=lambda: np.zeros((0, 4)))


class DescentFinder:
    """This follows the people of one unbroken stretch of frames."""

    def __init__(self) -> None:
        self._tracks: dict[int, _Track] = {}
        self._first_tick = math.inf

    def add(self, people: People) -> None:
        """Take the next frame's people."""
        self._first_tick = min(self._first_tick, people.tick)
        for number, seen in sightings(people).items():
            track = self._tracks.setdefault(number, _Track(people.tick))
            track.seen.append(seen)
            track.others = people.xyxy[people.ids != number]
            track.posed_at, track.noticed_lost = seen.tick if seen.metre else track.posed_at, False

    def look(self, people: People, last_chance: bool) -> list[Descent]:
        """Return the descents to judge in the latest frame. last_chance: True if no other frame will come."""
        tick = people.tick
        for number, track in list(self._tracks.items()):
            while track.seen and track.seen[0].tick < tick - SETTINGS.history:
                track.seen.popleft()
            if not track.seen:
                del self._tracks[number]
        earlier = {number: self._predecessor(track, tick) for number, track in self._tracks.items()}
        found = []
        for number, track in self._tracks.items():
            if tick - track.seen[-1].tick > SETTINGS.lost_for or any(track is other for other in earlier.values()):
                continue
            if track.seen[-1].tick == tick and plainly_upright(track.seen[-1]):
                track.looks_left, track.rest = 0, None
                continue
            before = [seen for seen in other.seen if seen.tick < track.born] if (other := earlier[number]) else []
            whole = (*before, *track.seen)
            descent = Descent(number, tick, people.size, whole, _body_length(whole))
            if not _stands_in_crowd(descent, track.others) and self._is_due(track, descent, last_chance):
                track.looks_left, track.looked_at = track.looks_left - 1, tick
                found.append(descent)
        return found

    def _is_due(self, track: _Track, descent: Descent, last_chance: bool) -> bool:
        """Return whether to judge someone now, and note any new descent of theirs."""
        xyxy, box = np.array([seen.box for seen in descent.track]), descent.last.box
        recent = next(seen for seen in descent.track if seen.tick >= descent.last.tick - SETTINGS.settle_ticks)
        sinking = drop(recent.box, box) > SETTINGS.settle_speed * SETTINGS.settle_ticks * descent.length
        if sinking and not (descent.lost or last_chance):
            return False
        came_down = drop(xyxy, box).max() >= SETTINGS.min_drop * descent.length
        further = track.rest is None or drop(track.rest, box) >= SETTINGS.new_drop * descent.length
        appeared = (
            track.looked_at < track.born
            and track.born >= self._first_tick + FPS
            and track.born == descent.track[0].tick
        )
        if came_down and further:
            track.looks_left, track.rest = SETTINGS.looks, box
            return descent.tick > track.looked_at
        if not came_down:
            track.rest = None
        if appeared or (descent.lost and not track.noticed_lost):
            track.noticed_lost = descent.lost
            track.looks_left = max(track.looks_left, 1)
        waited = descent.tick - track.looked_at
        return track.looks_left > 0 and (waited >= SETTINGS.look_interval or (last_chance and waited > 0))

    def _predecessor(self, track: _Track, tick: int) -> _Track | None:
        """Return the track of which this one may be the sequel. A fall often gives someone a new number."""
        first = track.seen[0]
        if first.tick != track.born:
            return None
        best, best_share = None, 0.0
        for other in self._tracks.values():
            # The box of someone who is lost stays behind for a while, without a pose.
            ended = other.seen[-1].tick < min(tick, track.born + SETTINGS.lost_for) or other.posed_at < track.born
            last = next((seen for seen in reversed(other.seen) if seen.tick < track.born), None)
            if ended and last and track.born - last.tick <= SETTINGS.lost_for:
                share = float(boxes.covered(first.box, boxes.grown(last.box, SETTINGS.near)))
                if share > best_share:
                    best, best_share = other, share
        return best


def _stands_in_crowd(descent: Descent, others: Floats) -> bool:
    """Return whether someone's box shows them still on their feet in a crowd, or that they walked out of sight so."""
    box = descent.last.box
    width, height = boxes.extent(box)
    if len(others) + 1 < SETTINGS.crowd or height < SETTINGS.tall * width:
        return False
    at_side = box[0] < 1 or box[2] > descent.size[0] - 1
    sunk = (box[1] - min(seen.box[1] for seen in descent.track)) / descent.length
    if sunk >= SETTINGS.crowd_drop:
        return False
    if not descent.lost or (at_side and sunk < SETTINGS.min_drop):
        return True
    behind = (boxes.covered(box, others) > SETTINGS.behind).any()
    return bool(behind and descent.tick - descent.last.tick < SETTINGS.behind_for)


def drop(earlier: Floats, later: Floats) -> Floats:
    """Return the pixels by which a box has come down: its top, its middle, or else its height."""
    top = later[..., 1] - earlier[..., 1]
    bottom = later[..., 3] - earlier[..., 3]
    return np.maximum(top, np.maximum((top + bottom) / 2, top - bottom))


def _body_length(track: tuple[Sighting, ...]) -> float:
    sides = np.sort(boxes.extent(np.array([seen.box for seen in track])).max(1))
    metres = sorted(seen.metre for seen in track if seen.metre) or [0.0]
    return max(float(sides[int(0.9 * (len(sides) - 1))]), SETTINGS.body_metres * metres[len(metres) // 2], 1.0)
