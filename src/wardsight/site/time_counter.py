"""This module counts, frame by frame, the time for which a camera was watched and its people were in each zone."""

import threading
from collections.abc import Sequence

from wardsight.core.frame import FPS
from wardsight.core.people import People
from wardsight.core.window import BRIDGED
from wardsight.site.config import Camera
from wardsight.site.store.counts import TimeCounts
from wardsight.site.store.database import HOUR

PAUSE = 3.0
"""This many seconds without a picture end a stretch. A shorter pause is left out of the hours, but is no gap."""


class TimeCounter:
    """A TimeCounter adds up one camera's time. The camera's thread adds frames, and another takes the counts."""

    def __init__(self, camera: Camera) -> None:
        self._zones = camera.zone_names
        self._counts = TimeCounts(camera.name)
        self._lock = threading.Lock()
        self._stretch_start = 0.0
        self._last_frame = 0.0

    def add(self, people: People, zones: Sequence[str]) -> None:
        """Count one usable frame from a live source.

        zones: the zone of each person in it.
        """
        assert people.utc
        now = people.utc.timestamp()
        hour = int(now // HOUR)
        step = now - self._last_frame
        self._last_frame = now
        if not 0 < step < PAUSE:
            self._stretch_start = now
        seconds = step if 0 < step < (BRIDGED + 1.5) / FPS else 1 / FPS  # the recogniser bridges no more
        with self._lock:
            counts = self._counts
            counts.watched[self._stretch_start] = now
            for zone in self._zones:
                counts.hours[zone, hour][0] += seconds
            for person, zone, readable in zip(people.ids.tolist(), zones, people.readable.tolist(), strict=True):
                readable_seconds = seconds * readable
                counts.hours[zone, hour][1:] += seconds, readable_seconds
                _, _, readable_before = counts.stays.get(person, ("", 0, 0))
                counts.stays[person] = zone, now, readable_before + readable_seconds

    def take(self) -> TimeCounts:
        """Return the counts since the last call, and start again from zero."""
        with self._lock:
            counts = self._counts
            self._counts = TimeCounts(counts.camera)
        return counts
