"""This stage searches for people who keep still, whenever the tracker has nobody.

The search is costly, so it is repeated only when the picture has changed. Until then its result is confirmed.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from wardsight.core.arrays import Floats
from wardsight.core.frame import FPS, Frame
from wardsight.core.records import Disconnected, Summary
from wardsight.perception.person_search import SearchResult, search_for_people
from wardsight.pipeline.background import BackgroundTask
from wardsight.pipeline.observations import Observation, Opened, Problem, Searched, Seen


@dataclass(frozen=True)
class ScannerSettings:
    """These numbers say when to search. Times are in ticks.

    averaged, spacing: a search reads the mean of this many frames, this far apart, which removes a sensor's noise.
    interval: the time between searches of a changing picture, and between confirmations of a still one.
    refresh: the time after which a picture that has hardly changed is searched again.
    cell_change: the share of the mean brightness by which a cell of a thumbnail must differ to have changed.
    changed_cells: the share of cells that make a changed picture: a head and shoulders, but not a ticking clock.
    """

    averaged: int = 8
    spacing: int = 2
    interval: int = 5 * FPS
    refresh: int = 180 * FPS
    thumbnail: tuple[int, int] = (64, 48)
    cell_change: float = 0.1
    changed_cells: float = 0.004


SETTINGS = ScannerSettings()


@dataclass(frozen=True)
class _Search:
    """This is a finished search, with the tick and the thumbnail of its picture."""

    tick: int
    thumbnail: Floats
    result: SearchResult


class PresenceScanner:
    """This follows one source, and adds a `Searched` observation every few seconds while nobody is tracked."""

    def __init__(self) -> None:
        self._task = BackgroundTask[_Search]("the search for people", live=False)
        self._live = False
        self._frames = deque[Frame](maxlen=SETTINGS.averaged)  # the latest of an unbroken run with nobody in view
        self._latest: Frame | None = None
        self._last_search: _Search | None = None
        self._last_empty: Floats | None = None  # the thumbnail of the last picture that was shown to be empty
        self._interrupted = -1  # the last tick with someone in view, or with a picture that could not be judged
        self._due = 0

    def scan(self, stream: Iterable[Observation]) -> Iterator[Observation]:
        """Pass on the stream, with the searches. A recording's last picture is always searched."""
        try:
            for observation in stream:
                if isinstance(observation, Summary) and self._latest and not (self._live or observation.stopped):
                    self._start([*self._frames, self._latest])
                    yield from self._collect()
                yield observation
                if isinstance(observation, Opened):
                    self._live, self._task = observation.live, BackgroundTask("the search for people", observation.live)
                elif isinstance(observation, Disconnected):
                    self._frames.clear()
                elif isinstance(observation, Seen):
                    yield from self._on_frame(observation)
                    yield from self._collect()
        finally:
            self._task.cancel()

    def _on_frame(self, seen: Seen) -> Iterator[Searched]:
        frame = seen.frame
        if frame is None or seen.people.fault or len(seen.people.ids):
            self._latest, self._interrupted, self._due = None, seen.people.tick, 0
            self._frames.clear()
            return
        self._latest = frame
        if self._frames and frame.tick - self._frames[-1].tick < SETTINGS.spacing:
            return
        self._frames.append(frame)
        if len(self._frames) < SETTINGS.averaged or frame.tick < self._due:
            return
        last = self._last_search
        unchanged = last and last.tick > self._interrupted and not _differ(last.thumbnail, _thumbnail(frame))
        if (not last or not unchanged or frame.tick - last.tick >= SETTINGS.refresh) and self._task.can_start(
            seen.delay
        ):
            self._start(list(self._frames))
            self._due = frame.tick + SETTINGS.interval
        elif last and unchanged:
            self._due = frame.tick + SETTINGS.interval
            yield Searched(frame.tick, last.result)

    def _start(self, frames: Sequence[Frame]) -> None:
        self._task.start(partial(_search, frames))

    def _collect(self) -> Iterator[Searched | Problem]:
        for search in self._task.collect():
            if isinstance(search, Problem):
                yield search
                continue
            # A person on the margin of being found is found only now and then, so a doubt lasts as long as its picture.
            last = self._last_search
            if last and search.result.empty and not last.result.empty and not _differ(last.thumbnail, search.thumbnail):
                search = replace(search, result=last.result)
            self._last_search, rearranged = search, False
            if search.result.empty:
                rearranged = self._last_empty is not None and _differ(self._last_empty, search.thumbnail)
                self._last_empty = search.thumbnail
            yield Searched(search.tick, search.result, rearranged)


def _search(frames: Sequence[Frame]) -> _Search:
    """Search the mean of the last frame and of those like it. Averaging others would blur someone who moves."""
    last, thumbnail = frames[-1], _thumbnail(frames[-1])
    alike = [frame for frame in frames if frame.shape == last.shape and not _differ(thumbnail, _thumbnail(frame))]
    mean = np.zeros(last.shape, np.float32)
    for frame in alike:
        mean += frame.pixels / np.float32(len(alike))
    return _Search(last.tick, thumbnail, search_for_people(mean))


def _thumbnail(frame: Frame) -> Floats:
    """Return a small grey copy with a mean of 1, so that a change of exposure is no change."""
    small = cv2.resize(frame.grey.astype(np.float32), SETTINGS.thumbnail, interpolation=cv2.INTER_AREA)
    return np.asarray(small / max(float(small.mean()), 1), np.float32)


def _differ(one: Floats, other: Floats) -> bool:
    return bool(np.mean(np.abs(one - other) > SETTINGS.cell_change) > SETTINGS.changed_cells)
