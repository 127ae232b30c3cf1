"""Counting, frame by frame, the time for which a camera was watched and its people were in each zone."""

import threading
from collections.abc import Sequence

from wardsight.core.frame import FPS
from wardsight.core.people import People
from wardsight.core.window import BRIDGED
from wardsight.site.config import Camera
from wardsight.site.store.counts import TimeCounts
from wardsight.site.store.database import HOUR

PAUSE = 3.0
"""Seconds without a picture that end a stretch. Shorter pauses are left out of the hours, but not drawn as gaps."""


class TimeCounter:
    def __init__(self, camera: Camera) -> None:
        self._zones, self._time_counts, self._lock = camera.zone_names, TimeCounts(camera.name), threading.Lock()
        self._began = self._last = 0.0

    def add(self, people: People, zones: Sequence[str]) -> None:
        """A frame that shows the room, with each person's zone."""
        assert people.utc
        now = people.utc.timestamp()
        step, hour, self._last = now - self._last, int(now // HOUR), now
        self._began = self._began if 0 < step < PAUSE else now
        seconds = step if 0 < step < (BRIDGED + 1.5) / FPS else 1 / FPS  # the recogniser bridges no more
        with self._lock:
            time_counts = self._time_counts
            time_counts.watched[self._began] = now
            for zone in self._zones:
                time_counts.hours[zone, hour][0] += seconds
            for person, zone, readable in zip(people.ids.tolist(), zones, people.readable.tolist(), strict=True):
                time_counts.hours[zone, hour][1:] += seconds, seconds * readable
                time_counts.stays[person] = zone, now, time_counts.stays.get(person, ("", 0, 0))[2] + seconds * readable

    def take(self) -> TimeCounts:
        with self._lock:
            time_counts, self._time_counts = self._time_counts, TimeCounts(self._time_counts.camera)
        return time_counts
