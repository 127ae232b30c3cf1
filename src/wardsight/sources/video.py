"""Any video, recorded or live, is opened here as frames at ten a second."""

import threading
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from wardsight.core.errors import InputError
from wardsight.core.frame import Frame
from wardsight.core.records import Disconnected
from wardsight.sources.decoding import Decoder
from wardsight.sources.live import LiveVideo
from wardsight.sources.masking import Masker
from wardsight.sources.quality import ImageQuality
from wardsight.sources.sampling import Sampler
from wardsight.sources.sound import SoundChunk, recorded_sound
from wardsight.sources.source import Source

MAX_SHORTFALL = 0.5
"""A recording that ends more than these seconds before the length that it declares has been cut short."""


class Recording:
    """A recording is a source with an end, of which every tick is read. It can be read once.

    seconds: the length that it declares.
    notes: warnings for the user, to which reading it may add.
    """

    live = False

    def __init__(self, source: Source, stop: threading.Event, decoder: Decoder) -> None:
        self._source, self._decoder, self._stop = source, decoder, stop
        self._sampler, self._masker = Sampler(), Masker(source.corrections.masks)
        self.seconds = decoder.seconds
        self.notes = list(decoder.notes)
        self._origin: float | None = None  # the timestamp of the first picture

    @property
    def ticks(self) -> int:
        """This is the length of the timeline so far."""
        return self._sampler.ticks

    def segments(self) -> Iterator[Iterator[Frame] | Disconnected]:
        """Yield one iterator of all its frames, each with its `fault` set."""
        quality = ImageQuality()
        yield (self._masker.apply(quality.checked(frame)) for frame in self._unmasked())

    def frames(self) -> Iterator[Frame]:
        """Yield its frames, without checking their quality."""
        return (self._masker.apply(frame) for frame in self._unmasked())

    def sound(self) -> Iterator[SoundChunk | None]:
        """Yield its sound, if that is wanted, as `chunks_of` does. Its first frame must have been read by then."""
        if not self._decoder.sound:
            return
        if self._source.kind == "file" and not Path(self._source.location).is_file():
            self.notes.append("its sound is not used, since a pipe can be read only once")
            return
        try:
            yield from recorded_sound(self._source, self._stop, self._origin)
        except InputError as error:
            self.notes.append(f"its sound is not used: {str(error).removeprefix(f'{self._source.name}: ')}")

    def _unmasked(self) -> Iterator[Frame]:
        with closing(self._decoder) as decoder:
            timeline, seconds = decoder.timeline(decoder.packets(self._stop)), 0.0
            for seconds, picture in timeline:
                if not self.ticks:
                    self._origin = picture.time
                if frame := self._sampler.sample(picture, seconds, decoder.interval, decoder.converter):
                    yield frame
        if self._stop.is_set():
            return
        if not self.ticks:
            raise InputError(f"{decoder.name}: no picture in it can be decoded")
        end = seconds + decoder.interval
        if (note := shortfall(end, self.seconds)) and not timeline.repaired:
            self.notes.append(note)
        elif decoder.damaged:
            self.notes.append(f"damaged parts were skipped; the last picture is at {end:.1f} s")


def shortfall(end: float, declared: float | None) -> str | None:
    """Return a warning if a recording that ends at these seconds has been cut short, and else None."""
    if declared and declared - end > MAX_SHORTFALL:
        return f"the file ends at {end:.1f} s, short of the {declared:.1f} s that it declares"
    return None


def open_video(source: Source, stop: threading.Event | None = None, keep_trying: bool = False) -> Recording | LiveVideo:
    """Open a source, whose frames end early once `stop` is set. One that cannot be opened raises `InputError`.

    keep_trying: open nothing until `segments` runs, and report a failure there as `Disconnected`. The source is then
        live whatever it is: a recording is played in real time, over and over.
    """
    stop = stop or threading.Event()
    if keep_trying:
        return LiveVideo(source, stop)
    decoder = Decoder(source)
    return LiveVideo(source, stop, decoder) if decoder.live or source.replay else Recording(source, stop, decoder)


def open_recording(source: Source) -> Recording:
    """Open a source that is known to be a file."""
    return Recording(source, threading.Event(), Decoder(source))
