"""This stage takes things that the tracker has mistaken for people, such as a backpack, out of the stream.

Keeping still never makes anyone who sits or lies a thing: the picture must show what the thing is. Nothing is learnt
for good, so a track counts as a person again as soon as anything changes at its place.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from wardsight.core import boxes
from wardsight.core.arrays import Floats
from wardsight.core.frame import FPS, Frame
from wardsight.perception.scene_change import has_changed, signature_within
from wardsight.perception.things import is_thing
from wardsight.pipeline.background import BackgroundTask
from wardsight.pipeline.observations import NeverAPerson, Observation, Opened, Problem, Seen


@dataclass(frozen=True)
class FilterSettings:
    """These numbers say when a track is looked at. Times are in ticks.

    interval: between two comparisons of its place with what it was.
    still_for: how long the place must stay unchanged first.
    recheck: the least time before someone who was found to be a person is looked at again.
    motionless: how long someone who has never moved can stand without stirring.
    margin, same_place: the box of a thing wavers, so only this share of it must lie within this margin of its place.
    lost_for: how long a lost track that never moved waits for its place to keep still.
    """

    interval: int = FPS
    still_for: int = 5 * FPS
    recheck: int = 120 * FPS
    motionless: int = 300 * FPS
    margin: float = 0.25
    same_place: float = 0.7
    lost_for: int = 60 * FPS


SETTINGS = FilterSettings()


@dataclass
class _Track:
    """This is one track. Its boxes are in shares of the picture.

    place, signature, still_since: where it has been, and how that place has looked, since that tick.
    moved: True once it has left its first box.
    """

    first_box: Floats
    place: Floats
    signature: Floats
    still_since: int
    seen_at: int
    moved: bool = False
    thing: bool = False
    check_due: float = 0


class ThingFilter:
    """This follows one source."""

    def __init__(self) -> None:
        self._task = BackgroundTask[tuple[int, int, bool]]("telling things from people")
        self._tracks: dict[int, _Track] = {}
        self._look_due = 0

    def filter(self, stream: Iterable[Observation]) -> Iterator[Observation]:
        """Pass on the stream without its things, and add `NeverAPerson` for each of them that never moved."""
        with self._task:
            for observation in stream:
                if isinstance(observation, Opened):
                    self._task.live = observation.live
                if isinstance(observation, Seen) and observation.frame:
                    yield from self._on_frame(observation, observation.frame)
                else:
                    yield observation

    def _on_frame(self, seen: Seen, frame: Frame) -> Iterator[Observation]:
        people, tick = seen.people, frame.tick
        for number, box in zip(people.ids.tolist(), people.shares, strict=True):
            track = self._tracks.get(number) or _Track(box, box, signature_within(frame.grey, box), tick, tick)
            self._tracks[number], track.seen_at = track, tick
            track.moved |= not _same_place(track.first_box, box)
            if not _same_place(track.place, box):
                self._unsettle(track, box, frame)
        if tick >= self._look_due and not people.fault:
            self._look_due = tick + SETTINGS.interval
            self._look(frame, seen.delay)
        for result in self._task.collect():
            yield from [result] if isinstance(result, Problem) else self._take(*result)
        kept = np.array([not self._tracks[number].thing for number in people.ids.tolist()], bool)
        things = {number: track.place for number, track in self._tracks.items() if track.thing}
        yield replace(seen, people=people.only(kept), things=things) if things else seen

    def _look(self, frame: Frame, delay: float) -> None:
        for number, track in list(self._tracks.items()):
            kept_for = SETTINGS.interval if track.moved else SETTINGS.lost_for
            check_from = max(track.still_since + SETTINGS.still_for, track.check_due)
            if not track.thing and frame.tick - track.seen_at > kept_for:
                del self._tracks[number]
            elif has_changed(track.signature, signature_within(frame.grey, track.place)):
                self._unsettle(track, track.place, frame)
                # Someone who kept still until they were hidden has changed their place by vanishing from it.
                track.moved |= track.seen_at < frame.tick
            elif frame.tick >= check_from and self._task.can_start(delay):
                track.check_due = frame.tick + SETTINGS.recheck
                motionless = not track.moved and frame.tick - track.still_since >= SETTINGS.motionless
                self._task.start(partial(_check, frame, number, track.place, motionless))

    def _unsettle(self, track: _Track, place: Floats, frame: Frame) -> None:
        track.place, track.signature, track.still_since = place, signature_within(frame.grey, place), frame.tick
        if track.thing:
            track.thing, track.check_due = False, 0

    def _take(self, number: int, tick: int, thing: bool) -> Iterator[NeverAPerson]:
        track = self._tracks.get(number)
        if track and thing and track.still_since < tick:
            track.thing, track.check_due = True, math.inf
            if not track.moved:
                yield NeverAPerson(number)


def _same_place(place: Floats, box: Floats) -> bool:
    return bool(boxes.covered(box, boxes.grown(place, SETTINGS.margin)) > SETTINGS.same_place)


def _check(frame: Frame, number: int, box: Floats, motionless: bool) -> tuple[int, int, bool]:
    return number, frame.tick, is_thing(frame.pixels, box * np.tile(frame.shape[1::-1], 2), motionless)
