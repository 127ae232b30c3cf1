"""This module counts, frame by frame, the time for which a camera was watched and its people were in each zone."""

import threading
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from wardsight.core.frame import FPS
from wardsight.core.people import People
from wardsight.core.window import BRIDGED
from wardsight.site.config import Camera
from wardsight.site.store.counts import TimeCounts
from wardsight.site.store.database import HOUR

PAUSE = 3.0
"""This many seconds without a picture end a stretch. A shorter pause is left out of the hours, but is no gap."""

REMEMBERED_FRAMES = 180 * FPS
"""So many frames can be taken back, which is longer than it takes to find that a picture has frozen."""


@dataclass(frozen=True)
class _CountedFrame:
    """This is what one frame adds to the counts.

    time, stretch_start: seconds since 1970.
    people: each one's number and zone, and whether they could be read.
    zones: all those that it watched.
    """

    tick: int
    time: float
    stretch_start: float
    seconds: float
    people: tuple[tuple[int, str, bool], ...]
    listening: bool
    zones: Sequence[str]


class TimeCounter:
    """A TimeCounter adds up one camera's time. The camera's thread adds frames, and another takes the counts.

    zones: the names of the camera's zones, which may be replaced.
    """

    def __init__(self, camera: Camera) -> None:
        self.zones = camera.zone_names
        self._counts = TimeCounts(camera.name)
        self._lock = threading.Lock()
        self._stretch_start = 0.0
        self._last_frame = 0.0
        self._counted = deque[_CountedFrame](maxlen=REMEMBERED_FRAMES)

    def add(self, people: People, zones: Sequence[str], listening: bool = False) -> None:
        """Count one frame from a live source if it is usable. A frozen one takes back those since the picture stopped.

        zones: the zone of each person in it. listening: as in `Seen`.
        """
        if people.frozen_for:
            self._take_back(people.tick - people.frozen_for)
        if people.fault:
            return
        assert people.utc
        now = people.utc.timestamp()
        step = now - self._last_frame
        self._last_frame = now
        if not 0 < step < PAUSE:
            self._stretch_start = now
        seconds = step if 0 < step < (BRIDGED + 1.5) / FPS else 1 / FPS  # the recogniser bridges no more
        present = tuple(zip(people.ids.tolist(), zones, people.readable.tolist(), strict=True))
        if self._counted and people.tick <= self._counted[-1].tick:  # the pipeline has been started again
            self._counted.clear()
        self._counted.append(
            _CountedFrame(people.tick, now, self._stretch_start, seconds, present, listening, self.zones)
        )
        self._count(self._counted[-1], seconds)

    def take(self) -> TimeCounts:
        """Return the counts since the last call, and start again from zero."""
        with self._lock:
            counts = self._counts
            self._counts = TimeCounts(counts.camera)
        return counts

    def _take_back(self, tick: int) -> None:
        while self._counted and self._counted[-1].tick >= tick:
            frame = self._counted.pop()
            self._count(frame, -frame.seconds)
            self._last_frame = 0.0

    def _count(self, frame: _CountedFrame, seconds: float) -> None:
        """Add seconds, which are negative to take a frame back, and make the frame the end of its stretch."""
        hour = int(frame.time // HOUR)
        with self._lock:
            counts = self._counts
            counts.watched[frame.stretch_start] = frame.time
            for zone in frame.zones:
                counts.hours[zone, hour][0] += seconds
            for person, zone, readable in frame.people:
                readable_seconds = seconds * readable
                listened = readable_seconds * frame.listening
                counts.hours[zone, hour][1:] += seconds, readable_seconds, listened
                _, _, readable_before, listened_before = counts.stays.get(person, ("", 0, 0, 0))
                counts.stays[person] = zone, frame.time, readable_before + readable_seconds, listened_before + listened
