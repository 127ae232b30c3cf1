"""From people, frame by frame, to judged bouts. Memory does not grow with the length of the source."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from wardsight.arrays import Floats, Pixels
from wardsight.features.appearance import embed
from wardsight.media.frame import FPS, Frame
from wardsight.people.people import People
from wardsight.recipes.model import Model
from wardsight.windows.bouts import Bout, BoutFinder
from wardsight.windows.crops import keeps_crop, telling_ticks, upper_body
from wardsight.windows.window import Sighting, Window, sightings

HOP = FPS
"""Ticks scored by each run of the skeleton network."""
LEAD = FPS // 2
"""Ticks shown before and after a bout."""


@dataclass(frozen=True)
class Verdict:
    """window: the person from `LEAD` ticks before the bout to as many after. probabilities: by class, calibrated."""

    person: int
    bout: Bout
    window: Window
    probabilities: Floats


class Recogniser:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._followers: dict[int, _Follower] = {}
        self.liveliest: Floats = np.eye(len(model.classes))[0]
        """The skeleton network's probabilities at the tick that most resembled an action."""

    def add(self, frame: Frame | None, people: People) -> Iterator[Verdict]:
        for number, follower in list(self._followers.items()):
            if people.tick - follower.last > self._model.reach:
                yield from self._release(number)
        for number, seen in sightings(people).items():
            if number not in self._followers:
                self._followers[number] = _Follower(self._model, number, people.tick)
            self._followers[number].see(seen, frame)
        for follower in self._followers.values():
            yield from follower.score_until(people.tick + 1 - self._model.reach - HOP)

    def finish(self) -> Iterator[Verdict]:
        """Judge what is left, at the end of a source or a break in it."""
        for number in list(self._followers):
            yield from self._release(number)

    def _release(self, number: int) -> Iterator[Verdict]:
        follower = self._followers.pop(number)
        yield from follower.finish()
        self.liveliest = min(self.liveliest, follower.liveliest, key=lambda row: row[0])


class _Follower:
    """One person's recent past: enough for the next window, and for the bout that is open."""

    def __init__(self, model: Model, number: int, tick: int) -> None:
        self._model, self._number = model, number
        self._finder = BoutFinder(model.kinds, model.fall)
        self._seen: list[Sighting] = []
        self._crops: dict[int, Pixels] = {}
        self._unscored = tick
        self.last = -FPS
        self.liveliest: Floats = np.eye(len(model.classes))[0]

    def see(self, seen: Sighting, frame: Frame | None) -> None:
        self._seen.append(seen)
        if frame and self._model.appearance and keeps_crop(seen.tick, self.last):
            self._crops[seen.tick] = upper_body(frame, seen)
        self.last = seen.tick

    def score_until(self, tick: int) -> Iterator[Verdict]:
        """Score each hop that starts at or before a tick."""
        reach = self._model.reach
        while (start := self._unscored) <= tick:
            scores = self._model.score(self._window(start - reach, start + HOP + reach))[reach : reach + HOP]
            self.liveliest = min(self.liveliest, np.exp(scores[scores[:, 0].argmin()]), key=lambda row: row[0])
            yield from map(self._judge, self._finder.add(start, scores))
            self._unscored += HOP
            needed = self._unscored if self._finder.start is None else self._finder.start
            self._seen = [seen for seen in self._seen if seen.tick >= needed - reach]
            self._crops = {tick: crop for tick, crop in self._crops.items() if tick >= needed}

    def finish(self) -> Iterator[Verdict]:
        yield from self.score_until(self.last)
        yield from map(self._judge, self._finder.finish())

    def _window(self, start: int, stop: int) -> Window:
        seen = [seen for seen in self._seen if start - LEAD <= seen.tick < stop + LEAD]
        return Window.of(seen).cut(start, stop) if seen else Window.empty(start, stop - start)

    def _judge(self, bout: Bout) -> Verdict:
        window = self._window(bout.start - LEAD, bout.stop + LEAD)
        crops = [self._crops[tick] for tick in telling_ticks(bout, list(self._crops))]
        probabilities = self._model.judge(bout, window, (lambda: embed(crops)) if crops else None)
        return Verdict(self._number, bout, window, probabilities)
