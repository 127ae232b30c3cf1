"""This stage searches for people who keep still, whenever the tracker has nobody.

The search is costly, so it is repeated only when the picture has changed. Until then its result is confirmed.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from wardsight.core.arrays import Floats
from wardsight.core.frame import FPS, Frame
from wardsight.core.records import Disconnected, Summary
from wardsight.perception.person_search import SearchResult, search_for_people
from wardsight.perception.scene_change import has_changed, has_changed_beyond_shake, signature_of
from wardsight.pipeline.background import BackgroundTask
from wardsight.pipeline.observations import Observation, Opened, Problem, Searched, Seen


@dataclass(frozen=True)
class ScannerSettings:
    """These numbers say when to search. Times are in ticks.

    averaged, spacing: a search reads the mean of this many frames, this far apart, which removes a sensor's noise.
    interval: the time between searches of a changing picture, and between confirmations of a still one.
    refresh: the time after which a picture that has hardly changed is searched again.
    """

    averaged: int = 8
    spacing: int = 2
    interval: int = 5 * FPS
    refresh: int = 180 * FPS


SETTINGS = ScannerSettings()


@dataclass(frozen=True)
class _Search:
    """This is a finished search, with the tick and the signature of its picture."""

    tick: int
    signature: Floats
    result: SearchResult


class PresenceScanner:
    """This follows one source, and adds a `Searched` observation every few seconds while nobody is tracked."""

    def __init__(self) -> None:
        self._task = BackgroundTask[_Search]("the search for people")
        self._frames = deque[Frame](maxlen=SETTINGS.averaged)  # the latest of an unbroken run with nobody in view
        self._latest: Frame | None = None
        self._last_search: _Search | None = None
        self._last_empty: Floats | None = None  # the signature of the last picture that was shown to be empty
        self._interrupted = -1  # the last tick with someone in view, or with a picture that could not be judged
        self._things: Sequence[Floats] = ()
        self._due = 0

    def scan(self, stream: Iterable[Observation]) -> Iterator[Observation]:
        """Pass on the stream, with the searches. A recording's last picture is always searched."""
        with self._task:
            for observation in stream:
                if isinstance(observation, Summary) and self._latest and not (self._task.live or observation.stopped):
                    self._start([*self._frames, self._latest])
                    yield from self._collect()
                yield observation
                if isinstance(observation, Opened):
                    self._task.live = observation.live
                elif isinstance(observation, Disconnected):
                    self._frames.clear()
                elif isinstance(observation, Seen):
                    yield from self._on_frame(observation)
                    yield from self._collect()

    def _on_frame(self, seen: Seen) -> Iterator[Searched]:
        frame = seen.frame
        if frame is None or seen.people.fault or len(seen.people.ids):
            self._latest, self._interrupted, self._due = None, seen.people.tick, 0
            self._frames.clear()
            return
        self._latest, self._things = frame, list(seen.things.values())
        if self._frames and frame.tick - self._frames[-1].tick < SETTINGS.spacing:
            return
        self._frames.append(frame)
        if len(self._frames) < SETTINGS.averaged or frame.tick < self._due:
            return
        last = self._last_search
        signature = signature_of(frame.grey)
        if last and (last.tick <= self._interrupted or has_changed_beyond_shake(last.signature, signature)):
            last = None
        if (last is None or frame.tick - last.tick >= SETTINGS.refresh) and self._task.can_start(seen.delay):
            self._start(list(self._frames))
        elif last:
            yield Searched(frame.tick, last.result)
        else:
            return
        self._due = frame.tick + SETTINGS.interval

    def _start(self, frames: Sequence[Frame]) -> None:
        self._task.start(partial(_search, frames, self._things))

    def _collect(self) -> Iterator[Searched | Problem]:
        for search in self._task.collect():
            if isinstance(search, Problem):
                yield search
                continue
            # A person on the margin of being found is found only now and then, so a doubt lasts as long as its picture.
            last = self._last_search
            if (
                last
                and search.result.empty
                and not last.result.empty
                and not has_changed_beyond_shake(last.signature, search.signature)
            ):
                search = replace(search, result=last.result)
            self._last_search, rearranged = search, False
            if search.result.empty:
                before = self._last_empty
                rearranged = before is not None and has_changed_beyond_shake(before, search.signature)
                self._last_empty = search.signature
            yield Searched(search.tick, search.result, rearranged)


def _search(frames: Sequence[Frame], things: Sequence[Floats]) -> _Search:
    """Search the mean of the last frame and of those like it. Averaging others would blur someone who moves."""
    last, signature = frames[-1], signature_of(frames[-1].grey)
    alike = [
        frame for frame in frames if frame.shape == last.shape and not has_changed(signature, signature_of(frame.grey))
    ]
    mean = np.zeros(last.shape, np.float32)
    for frame in alike:
        mean += frame.pixels / np.float32(len(alike))
    return _Search(last.tick, signature, search_for_people(mean, things))
