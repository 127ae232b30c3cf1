"""From a source to timed, upright pictures, with PyAV."""

import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import av

from wardsight.core.arrays import Pixels
from wardsight.core.errors import InputError
from wardsight.core.frame import FPS, MAX_PIXELS, analysis_size
from wardsight.sources.opening import TIMEOUTS, open_container
from wardsight.sources.source import Source
from wardsight.sources.upright import Scaler, Upright


class Decoder:
    """An open source."""

    def __init__(self, source: Source) -> None:
        self.name = source.name
        self._container = open_container(source)
        self._scaler = Scaler()
        self._size: tuple[int, int] | None = None
        self.damaged = 0
        """Packets that did not decode."""
        cover = av.stream.Disposition.attached_pic
        videos = [stream for stream in self._container.streams.video if not stream.disposition & cover]
        if not videos or videos[0].codec_context is None:
            self.close()
            raise InputError(f"{self.name}: holds no video")
        self._stream = stream = videos[0]
        if stream.width * stream.height > MAX_PIXELS:
            self.close()
            raise InputError(
                f"{self.name}: {stream.width} x {stream.height} is over the limit of {MAX_PIXELS:,} pixels"
            )
        self.interval = 1 / float(stream.guessed_rate or stream.average_rate or 25)
        """The usual seconds between pictures."""
        self.seconds = float(stream.duration * stream.time_base) if stream.duration and stream.time_base else None
        """The length that the source declares."""
        if self.seconds is None and self._container.duration and len(self._container.streams) == 1:
            self.seconds = self._container.duration / av.time_base
        # An HTTP address with an end is a recording, to be read whole at any pace.
        recorded = source.kind == "file" or (source.location.startswith("http") and bool(self._container.duration))
        self.live = not recorded
        self.stamped = recorded or self._container.format.name not in ("mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc")
        """False for bare streams, whose timestamps FFmpeg makes up."""
        stream.codec_context.options = {"max_pixels": str(MAX_PIXELS)}
        if recorded and stream.width * stream.height > 1280 * 720:
            stream.thread_type = "AUTO"

    def close(self) -> None:
        self._container.close()

    def __iter__(self) -> Iterator[tuple[float, av.VideoFrame]]:
        """Pictures with their seconds since the first, which never go back. Ends when the source does or breaks."""
        origin, last = None, -self.interval
        for picture in self._pictures():
            if picture.time is None:
                last += self.interval
            else:
                if origin is None or picture.time - origin < last - 1:  # the clock was reset, as in joined files
                    origin = picture.time - last - self.interval
                last = max(last, picture.time - origin)
            yield last, picture

    def _pictures(self) -> Iterator[av.VideoFrame]:
        try:
            for packet in self._packets():
                try:
                    yield from packet.decode()
                except av.FFmpegError:
                    self.damaged += 1
        except av.FFmpegError:
            self.damaged += 1

    def _packets(self) -> "Iterator[av.Packet[Any]]":
        """PyAV's time-out starts again with a packet of any stream, so a camera's sound would hide a dead picture."""
        heard = time.monotonic()
        while time.monotonic() - heard < TIMEOUTS[1]:
            try:
                for packet in self._container.demux():
                    if packet.stream.index == self._stream.index:
                        yield packet
                        heard = time.monotonic()
                    elif self.live and time.monotonic() - heard > TIMEOUTS[1]:
                        return
                return
            except av.BlockingIOError:  # a Mac's webcam does not wait for its next picture
                time.sleep(0.005)

    def upright(self, picture: av.VideoFrame) -> tuple[Upright | Pixels, tuple[int, int]]:
        """A picture for analysis, and its displayed size, which a change of resolution leaves as it was."""
        turns = round(picture.rotation / 90) % 4
        width, height = round(picture.width * (self._stream.sample_aspect_ratio or 1)), picture.height
        if self._size is None or abs(self._size[0] / self._size[1] * height / width - 1) > 0.03:
            self._size = width, height
        image = Upright(picture, analysis_size(*self._size), turns, self._scaler)
        bulky = picture.width * picture.height > 2560 * 1440  # too large to keep while it waits in a queue
        return image.pixels() if bulky else image, self._size[::-1] if turns % 2 else self._size


class Replay(Decoder):
    """A file as a camera would give it: in real time, over and over."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.live = True

    def __iter__(self) -> Iterator[tuple[float, av.VideoFrame]]:
        started = time.monotonic()
        for seconds, picture in super().__iter__():
            time.sleep(min(max(started + seconds - time.monotonic(), 0), TIMEOUTS[1]))
            yield seconds, picture

    def _pictures(self) -> Iterator[av.VideoFrame]:
        with suppress(av.FFmpegError):
            while first := next(pictures := super()._pictures(), None):
                yield from chain([first], pictures)
                self._container.seek(0)


def tick_of(seconds: float, interval: float) -> int:
    """The latest tick that a picture can stand for. Of several with the same tick, the first lies nearest to it."""
    return int((seconds + min(interval, 1 / FPS) / 2) * FPS + 1e-3)
