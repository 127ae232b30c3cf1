"""Frames at ten a second from any source."""

import threading
from collections.abc import Iterator
from contextlib import closing

from wardsight.core.errors import InputError
from wardsight.core.frame import Frame
from wardsight.sources.decoding import Decoder, tick_of
from wardsight.sources.live import LiveFeed
from wardsight.sources.source import Source


class Recording:
    """A source with an end, of which every tick is read."""

    live = False

    def __init__(self, decoder: Decoder, stop: threading.Event) -> None:
        self._decoder, self._stop = decoder, stop
        self.seconds = decoder.seconds
        self.ticks = 0
        """The length of the timeline so far."""
        self.notes: list[str] = []

    def stretches(self) -> Iterator[Iterator[Frame]]:
        yield self.frames()

    def frames(self) -> Iterator[Frame]:
        with closing(self._decoder) as decoder:
            seconds = 0.0
            for number, (seconds, picture) in enumerate(decoder, 1):
                if self._stop.is_set():
                    return
                if (tick := tick_of(seconds, decoder.interval)) >= self.ticks:
                    image, size = decoder.upright(picture)
                    self.ticks = tick + 1
                    yield Frame(image, tick, number, size)
        if not self.ticks:
            raise InputError(f"{decoder.name}: no picture in it can be decoded")
        end = seconds + decoder.interval
        if self.seconds and self.seconds - end > 0.5:
            self.notes.append(f"the file ends at {end:.1f} s, short of the {self.seconds:.1f} s that it declares")
        elif decoder.damaged:
            self.notes.append(f"damaged parts were skipped; the last picture is at {end:.1f} s")


def open_video(source: Source, stop: threading.Event | None = None) -> Recording | LiveFeed:
    """Open a source, whose frames end early once `stop` is set."""
    decoder, stop = Decoder(source), stop or threading.Event()
    return LiveFeed(source, decoder, stop) if decoder.live else Recording(decoder, stop)


def open_recording(source: Source) -> Recording:
    """Open a source that is known to be a file."""
    return Recording(Decoder(source), threading.Event())
