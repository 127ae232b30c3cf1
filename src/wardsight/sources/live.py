"""Frames from a camera, which does not wait for its reader and may go away."""

import logging
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from wardsight.core.errors import InputError
from wardsight.core.frame import FPS, Frame
from wardsight.sources.decoding import Decoder, tick_of
from wardsight.sources.source import Source

log = logging.getLogger(__name__)

BACKLOG = 22
"""Frames that may wait, as they do for the detector. Beyond that, analysis skips to the newest, which bounds the delay
and leaves it unbroken runs to judge."""
STRAIN = 10.0
"""Seconds after a skip in which only half as many may wait, since the machine is plainly too busy."""
DRIFT = 3.0
"""Seconds by which the camera's clock may part from ours before it is set right."""
MAX_PAUSE = 10.0
"""The longest wait, in seconds, between attempts to reconnect."""


class LiveFeed:
    """Reads a camera on its own thread, and reconnects until stopped."""

    live = True
    seconds = None

    def __init__(self, source: Source, decoder: Decoder, stop: threading.Event) -> None:
        self._source, self._decoder, self._stop = source, decoder, stop
        self._origin: float | None = None  # the first frame's arrival
        self._tick, self._number = -1, 0
        self.notes: list[str] = []

    @property
    def ticks(self) -> int:
        """The length of the timeline so far, which grows whether or not pictures come."""
        return round((time.monotonic() - self._origin) * FPS) if self._origin else 0

    def stretches(self) -> Iterator[Iterator[Frame]]:
        """The frames of each connection in turn."""
        while True:
            yield self._frames()
            if not self._stop.is_set():
                log.warning("%s: no pictures, so it is not being watched; reconnecting", self._source.name)
            if not self._reconnect():
                return
            log.warning("%s: connected again", self._source.name)

    def _reconnect(self) -> bool:
        pause = 0.5
        while not self._stop.wait(pause):
            try:
                self._decoder = Decoder(self._source)
            except InputError:
                pause = min(pause * 2, MAX_PAUSE)
            else:
                return True
        return False

    def _frames(self) -> Iterator[Frame]:
        waiting: deque[tuple[int, Frame]] = deque(maxlen=BACKLOG)
        arrived, abandoned = threading.Event(), threading.Event()

        def read(decoder: Decoder) -> None:
            with closing(decoder):
                for numbered in enumerate(self._timed(decoder)):
                    waiting.append(numbered)
                    arrived.set()
                    if abandoned.is_set():
                        return

        reader = threading.Thread(target=read, args=[self._decoder], daemon=True)
        reader.start()
        expected, strained = 0, 0.0
        try:
            while not self._stop.is_set() and (reader.is_alive() or waiting):
                arrived.clear()
                if waiting:
                    if (count := len(waiting)) >= (BACKLOG // 2 if time.monotonic() < strained else BACKLOG):
                        strained = time.monotonic() + STRAIN
                        for _ in range(count - 1):
                            waiting.popleft()
                    place, frame = waiting.popleft()
                    yield replace(frame, dropped=place - expected)
                    expected = place + 1
                else:
                    arrived.wait(0.1)
        finally:
            abandoned.set()
            reader.join(0.5)

    def _timed(self, decoder: Decoder) -> Iterator[Frame]:
        """Frames spaced by the camera's timestamps, and placed on the timeline by their arrival."""
        offset = None
        for seconds, picture in decoder:
            self._number += 1
            self._origin = self._origin or time.monotonic()
            now = time.monotonic() - self._origin
            if offset is None or not decoder.stamped or abs(seconds + offset - now) > DRIFT:
                offset = now - seconds
            tick = tick_of(seconds + offset, decoder.interval)
            if tick > self._tick:
                self._tick, (image, size) = tick, decoder.upright(picture)
                yield Frame(image, tick, self._number, size, utc_at(self._origin + tick / FPS))


def utc_at(monotonic: float) -> datetime:
    """By the wall clock as it is now, which may have been set since."""
    return datetime.now(UTC) + timedelta(seconds=monotonic - time.monotonic())
