"""A live source's sound is handed from the thread that decodes its pictures to one that listens."""

import queue
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import av

from wardsight.sources.sound import SoundChunk, TimedSound, chunks_of


@dataclass(frozen=True)
class LiveSoundSettings:
    """These numbers were set by reasoning about cameras, and not fitted to data. Times are in seconds.

    max_lead: how far the timestamp of a sound may lie from that of the picture with which it came.
    max_lead_in_segments: the same for a source that sends seconds of picture, and then as many of sound.
    own_clock_after: sound that lies further off for this long has a clock of its own, and is timed as it arrives.
    max_frames: the codec's frames that may wait to be listened to, about a minute's. Further ones are lost.
    stopped_after: sound that has not come for this long has stopped, so what was heard last is not held back.
    """

    max_lead: float = 2.0
    max_lead_in_segments: float = 30.0
    own_clock_after: float = 3.0
    max_frames: int = 3000
    stopped_after: float = 3.0


SETTINGS = LiveSoundSettings()


class LiveSound:
    """This places the sound of all of a source's connections on its timeline. Giving it sound never waits."""

    def __init__(self) -> None:
        self._waiting: queue.Queue[TimedSound | None] = queue.Queue(SETTINGS.max_frames)
        self._closed = threading.Event()
        self._correction = 0.0  # from the sound's clock to the picture's
        self._astray_since: float | None = None
        self._came_at: float | None = None

    def add(self, frames: Iterable[av.AudioFrame], stamp: float | None, seconds: float, bursty: bool) -> None:
        """Take the sound that came with a picture, whose timestamp is `stamp` and whose time is `seconds`."""
        max_lead = SETTINGS.max_lead_in_segments if bursty else SETTINGS.max_lead
        for frame in frames:
            lead = 0.0 if stamp is None or frame.time is None else frame.time + self._correction - stamp
            if abs(lead) <= max_lead:
                self._astray_since, self._came_at = None, seconds
                self._put((seconds + lead, frame))
            elif self._astray_since is None:
                self._astray_since = seconds
            elif seconds - self._astray_since >= SETTINGS.own_clock_after:
                self._correction -= lead
        if self._came_at is not None and seconds - self._came_at > SETTINGS.stopped_after + bursty * max_lead:
            self._came_at = None
            self._put(None)

    def disconnect(self) -> None:
        """Mark the end of a connection. The next may have other clocks."""
        self._correction, self._astray_since, self._came_at = 0.0, None, None
        self._put(None)

    def close(self) -> None:
        """End `chunks`, once it has given the sound that waits."""
        self._closed.set()
        self._put(None)

    def chunks(self) -> Iterator[SoundChunk | None]:
        """Yield the sound as it comes, as `chunks_of` does."""
        return chunks_of(self._taken())

    def _taken(self) -> Iterator[TimedSound | None]:
        while not (self._closed.is_set() and self._waiting.empty()):
            with suppress(queue.Empty):
                yield self._waiting.get(timeout=1)

    def _put(self, item: TimedSound | None) -> None:
        with suppress(queue.Full):
            self._waiting.put_nowait(item)
