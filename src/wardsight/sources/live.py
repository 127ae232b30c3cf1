"""A live source does not wait for its reader, and may go away. This module holds the one loop that reconnects."""

import logging
import threading
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

from wardsight.core.errors import InputError, describe_failure
from wardsight.core.frame import FPS, Frame
from wardsight.core.records import Disconnected
from wardsight.sources import clock
from wardsight.sources.connection import Connection, PacketHistory
from wardsight.sources.decoding import Decoder
from wardsight.sources.live_sound import LiveSound
from wardsight.sources.masking import Masker
from wardsight.sources.quality import ImageQuality
from wardsight.sources.sampling import Sampler
from wardsight.sources.source import Source

log = logging.getLogger(__name__)

ENDED = "the stream has ended, and its address gives only a recording"
FROZEN = "the picture is frozen"


@dataclass(frozen=True)
class LiveSettings:
    """These numbers were set by reasoning about delay and about cameras, and not fitted to data.

    backlog: the frames that may wait, as they do for the detector. Beyond that, analysis skips to the newest, which
        bounds the delay and leaves it unbroken runs to judge.
    busy_seconds: for this long after a skip only half as many may wait, since the machine is plainly too busy.
    first_pause, max_pause: the seconds between attempts to connect, which double from the one to the other.
    steady_seconds: a connection that gave pictures for this long sets the pause back to the first.
    frozen_seconds: a connection that has been frozen for this long is opened again, which revives many cameras.
    jitter_seconds: a picture that comes no later than this keeps the time of its tick, so that times are even.
    """

    backlog: int = 22
    busy_seconds: float = 10.0
    first_pause: float = 0.5
    max_pause: float = 5.0
    steady_seconds: float = 10.0
    frozen_seconds: float = 8.0
    jitter_seconds: float = 0.5


SETTINGS = LiveSettings()


class Backlog:
    """A backlog passes frames from the thread that decodes them, and drops the old ones when its reader is too slow."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._frames: deque[Frame] = deque()
        self._dropped, self._dropped_keyframe = 0, False
        self._busy_until = 0.0

    def put(self, frame: Frame) -> None:
        """Add a frame, without ever waiting."""
        with self._changed:
            if len(self._frames) == SETTINGS.backlog:
                self._drop_oldest()
            self._frames.append(frame)
            self._changed.notify()

    def take(self, timeout: float) -> Frame | None:
        """Return the next frame, with `dropped` set, or None if none comes within these seconds."""
        with self._changed:
            if not self._changed.wait_for(lambda: self._frames, timeout):
                return None
            if len(self._frames) >= (SETTINGS.backlog // 2 if clock.now() < self._busy_until else SETTINGS.backlog):
                self._busy_until = clock.now() + SETTINGS.busy_seconds
                while len(self._frames) > 1:
                    self._drop_oldest()
            frame = self._frames.popleft()
            frame = replace(frame, dropped=self._dropped, keyframe=frame.keyframe or self._dropped_keyframe)
            self._dropped, self._dropped_keyframe = 0, False
            return frame

    def _drop_oldest(self) -> None:
        self._dropped += 1
        self._dropped_keyframe |= self._frames.popleft().keyframe


class LiveVideo:
    """A live video reads a camera on threads of its own, and reconnects until `stop` is set.

    Its timeline starts at its first frame, and follows a clock that also counts the time in which the machine was
    suspended. A frame's `utc` is when analysis could first have had it: the time of its tick, unless it came late.

    decoder: the source, if it is open already.
    sound: gives its sound, if that is wanted.
    """

    live = True
    seconds: float | None = None

    def __init__(self, source: Source, stop: threading.Event, decoder: Decoder | None = None) -> None:
        self._source, self._stop = source, stop
        self._history = PacketHistory()
        self._opened = decoder and Connection(decoder, self._history)
        self._was_live = bool(decoder and decoder.live)
        self._sampler, self._quality, self._masker = Sampler(), ImageQuality(), Masker(source.corrections.masks)
        self._origin: float | None = None  # when the first frame was due
        self._logged_cause: str | None = None
        self.notes: list[str] = []
        self.sound = LiveSound() if source.wants_sound(live=True) else None

    @property
    def ticks(self) -> int:
        """This is the length of the timeline so far, which grows whether or not pictures come."""
        return 0 if self._origin is None else round((clock.now() - self._origin) * FPS)

    def segments(self) -> Iterator[Iterator[Frame] | Disconnected]:
        """Yield the frames of each connection, and `Disconnected` after each that ends and each attempt that fails."""
        pause = SETTINGS.first_pause
        while not self._stop.is_set():
            first_tick = max(self.ticks, self._sampler.ticks)
            try:
                connection = self._connect()
            except InputError as error:
                cause = str(error).removeprefix(f"{self._source.name}: ")
            else:
                yield self._frames(connection)
                connection.end()
                cause = connection.cause
                if self.sound:
                    self.sound.disconnect()
            if self._stop.is_set():
                return
            if cause != self._logged_cause:
                log.warning("%s: not being watched, and reconnecting: %s", self._source.name, cause)
                self._logged_cause = cause
            yield Disconnected(cause)
            if self._sampler.ticks - first_tick > SETTINGS.steady_seconds * FPS:
                pause = SETTINGS.first_pause
            self._stop.wait(pause)
            pause = min(2 * pause, SETTINGS.max_pause)

    def _connect(self) -> Connection:
        connection, self._opened = self._opened, None
        if connection and connection.stale:  # loading the networks can take minutes
            connection.decoder.close()
            connection = None
        connection = connection or Connection(Decoder(self._source), self._history)
        if self._was_live and not connection.decoder.live:  # as when an HLS encoder closes its playlist
            connection.decoder.close()
            raise InputError(ENDED)
        self._was_live = connection.decoder.live
        self.notes.extend(note for note in connection.decoder.notes if note not in self.notes)
        return connection

    def _frames(self, connection: Connection) -> Iterator[Frame]:
        backlog = Backlog()
        reader = threading.Thread(target=self._read, args=[connection, backlog], daemon=True)
        reader.start()
        frozen_since = None
        try:
            while not self._stop.is_set():
                reading = reader.is_alive()
                if (frame := backlog.take(timeout=0.1)) is None:
                    if reading:
                        continue
                    return
                frame = self._quality.checked(frame)
                if frame.fault != "frozen":
                    frozen_since = None
                    self._log_recovery()
                elif frozen_since is None:
                    frozen_since = frame.tick
                yield self._masker.apply(frame)
                if frozen_since is not None and frame.tick - frozen_since >= SETTINGS.frozen_seconds * FPS:
                    connection.end(FROZEN)
                    return
        finally:
            connection.end()
            reader.join(0.5)

    def _log_recovery(self) -> None:
        if self._logged_cause:
            log.warning("%s: connected again", self._source.name)
            self._logged_cause = None

    def _read(self, connection: Connection, backlog: Backlog) -> None:
        decoder = connection.decoder
        try:
            for due, picture in connection.pictures():
                if self._origin is None:
                    self._origin = due
                if frame := self._sampler.sample(picture, due - self._origin, decoder.interval, decoder.converter):
                    # A delay in the network is not a delay in analysis.
                    available = max(self._origin + frame.tick / FPS, connection.arrival - SETTINGS.jitter_seconds)
                    backlog.put(replace(frame, utc=clock.utc_at(available)))
                if self.sound:
                    self.sound.add(connection.sound(), picture.time, due - self._origin, decoder.bursty)
        except Exception as error:  # noqa: BLE001 - it becomes the cause that is logged and shown
            connection.cause = describe_failure(error)
