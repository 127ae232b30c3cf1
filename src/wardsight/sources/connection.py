"""One connection to a live source gives pictures in real time, until it ends for a stated cause."""

import queue
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import dropwhile

import av

from wardsight.sources import clock
from wardsight.sources.decoding import MAX_SOUND_PACKETS, Decoder, Packet
from wardsight.sources.opening import TIMEOUTS
from wardsight.sources.playout import Playout
from wardsight.sources.sound import decoded

STOPPED = "the pictures have stopped"
PAUSED = "this machine was suspended or stalled"
BEHIND = "this machine cannot decode the pictures as fast as they come"

type Received = tuple[float, Packet, list[Packet]]
"""This is when a picture's packet came, the packet, and the packets of sound that came before it."""


@dataclass(frozen=True)
class ConnectionSettings:
    """These numbers were set by reasoning, and not fitted to data.

    max_stall: the seconds for which this program may stand still, as under SIGSTOP or suspend. After more, what the
        network has buffered is stale, and only a new connection is sure to give fresh pictures.
    max_behind: the seconds by which decoding may fall behind the arrival of the packets.
    max_packets: the packets that may wait to be decoded, which is over a minute at 30 pictures a second.
    remembered_packets: the packets of a playlist that are recognised again, which is two segments of 10 s.
    poll: the seconds between checks, while waiting, of whether the connection should end.
    """

    max_stall: float = 3.0
    max_behind: float = 10.0
    max_packets: int = 2000
    remembered_packets: int = 1200
    poll: float = 0.1


SETTINGS = ConnectionSettings()


class PacketHistory:
    """A history remembers what one source's earlier connections received.

    A playlist whose encoder has died still offers its last segments, which must not be played again as new.
    """

    def __init__(self) -> None:
        self._received: deque[tuple[int | None, int]] = deque(maxlen=SETTINGS.remembered_packets)

    def unseen(self, packets: Iterator[Packet]) -> Iterator[Packet]:
        """Yield a connection's packets, from the first that no earlier connection received."""
        earlier = set(self._received)
        for packet in dropwhile(lambda packet: (packet.pts, packet.size) in earlier, packets):
            self._received.append((packet.pts, packet.size))
            yield packet


class Connection:
    """A connection paces an open source by this machine's clock. A recording is played over and over.

    cause: why it ended, in words that are safe to show.
    arrival: the reading of `clock.now` at which the latest picture's data came.
    """

    def __init__(self, decoder: Decoder, history: PacketHistory) -> None:
        self.decoder, self._history = decoder, history
        self.cause = STOPPED
        self.ended = threading.Event()
        self._awake = self.arrival = clock.now()
        self._sound: list[Packet] = []
        decoder.keep_sound()

    @property
    def stale(self) -> bool:
        """This is True if it has been left unread for so long that its next pictures would be old."""
        return clock.now() - self._awake > SETTINGS.max_stall

    def end(self, cause: str = STOPPED) -> None:
        """End the connection, from any thread. The first cause is the one that is kept."""
        if not self.ended.is_set():
            self.cause = cause
            self.ended.set()

    def pictures(self) -> Iterator[tuple[float, av.VideoFrame]]:
        """Yield each picture, after the reading of `clock.now` at which it was due. The source is closed at the end."""
        try:
            for due, picture in self._received() if self.decoder.live else self._replayed():
                if clock.now() - due > SETTINGS.max_behind and self._goes_on():
                    self.end(BEHIND)
                if not self._goes_on():
                    return
                yield due, picture
        finally:
            self.end()

    def sound(self) -> list[av.AudioFrame]:
        """Return the sound that came with the latest picture."""
        packets, self._sound = self._sound, []
        return list(decoded(self.decoder.sound, packets)) if self.decoder.sound else []

    def _replayed(self) -> Iterator[tuple[float, av.VideoFrame]]:
        with closing(self.decoder) as decoder:
            started = clock.now()
            while True:
                seconds = None
                for seconds, picture in decoder.timeline(decoder.packets(self.ended)):
                    # A gap in the recording is cut short, so that it cannot hold up the replay for hours.
                    started = min(started, clock.now() + TIMEOUTS.picture - seconds)
                    self._wait_until(started + seconds)
                    self._sound = decoder.take_sound()
                    yield started + seconds, picture
                if seconds is None or not decoder.rewind():
                    return
                started += seconds + decoder.interval

    def _received(self) -> Iterator[tuple[float, av.VideoFrame]]:
        playout = Playout(self.decoder.bursty, self.decoder.playlist)
        for seconds, picture in self.decoder.timeline(self._buffered_packets()):
            due = playout.due(seconds, self.arrival) if self.decoder.stamped else self.arrival
            if self.decoder.bursty:
                self._wait_until(due)
            yield due, picture

    def _buffered_packets(self) -> Iterator[Packet]:
        """Yield the packets that another thread receives, so that their arrival is timed while pictures wait."""
        buffer: queue.Queue[Received | None] = queue.Queue(SETTINGS.max_packets)
        threading.Thread(target=self._receive, args=[buffer], daemon=True).start()
        patience = TIMEOUTS.segment if self.decoder.segmented else TIMEOUTS.picture
        self.arrival = clock.now()
        while self._goes_on():
            try:
                received = buffer.get(timeout=SETTINGS.poll)
            except queue.Empty:
                # PyAV's own time-out starts again with any packet, so a camera's sound would hide a dead picture.
                if self._goes_on() and clock.now() - self.arrival > patience:
                    return
                continue
            if received is None:
                return
            self.arrival, packet, sound = received
            self._sound = (self._sound + sound)[-MAX_SOUND_PACKETS:]
            yield packet

    def _receive(self, buffer: queue.Queue[Received | None]) -> None:
        def put(item: Received | None) -> None:
            while not self.ended.is_set():
                with suppress(queue.Full):
                    return buffer.put(item, timeout=SETTINGS.poll)

        try:
            packets = self.decoder.packets(self.ended)
            for packet in self._history.unseen(packets) if self.decoder.playlist else packets:
                put((clock.now(), packet, self.decoder.take_sound()))
        finally:
            put(None)
            self.decoder.close()

    def _wait_until(self, moment: float) -> None:
        while self._goes_on() and (left := moment - clock.now()) > 0:
            self.ended.wait(min(left, SETTINGS.poll))

    def _goes_on(self) -> bool:
        """Tell whether the connection goes on. This is asked many times a second, so a long silence means a stall."""
        if self.stale:
            self.end(PAUSED)
        self._awake = clock.now()
        return not self.ended.is_set()
