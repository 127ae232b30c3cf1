"""From a source to timed, upright pictures, with PyAV."""

import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

import av
from av.container import InputContainer

from wardsight.arrays import Pixels
from wardsight.errors import InputError
from wardsight.media.frame import FPS, MAX_PIXELS, analysis_size
from wardsight.media.sources import STREAM_SCHEMES, Source
from wardsight.media.upright import Scaler, Upright

TIMEOUTS = (10.0, 5.0)
"""Seconds to wait for a stream to open, and then for each picture."""


class Decoder:
    """An open source. Every error is an `InputError` with no trace of PyAV's own, which hold the whole address."""

    def __init__(self, source: Source) -> None:
        self.name = source.name
        self._container = _open(source)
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
            for packet in self._container.demux(self._stream):
                try:
                    yield from packet.decode()
                except av.FFmpegError:
                    self.damaged += 1
        except av.FFmpegError:
            self.damaged += 1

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


def _open(source: Source) -> InputContainer:
    address, layout, options = source.location, None, {}
    if source.kind == "file":
        check_file(source)
        address = f"file:{address}"  # or FFmpeg takes the part before a colon for a protocol
    elif source.kind == "webcam":
        address, layout = _webcam(source)
    elif not address.startswith(tuple(f"{scheme}://" for scheme in STREAM_SCHEMES)):
        raise InputError(f"{source.name}: a stream address starts with one of {', '.join(STREAM_SCHEMES)}")
    else:
        options = {"rtsp_transport": "tcp", "analyzeduration": "500000", "fpsprobesize": "5"}
    try:
        timeout = TIMEOUTS if source.kind == "stream" else None
        return av.open(address, "r", layout, container_options=options, timeout=timeout, metadata_errors="replace")
    except av.InvalidDataError:
        cause = "not a video, or damaged beyond reading (an unfinished MP4 has no index)"
    except av.ExitError:
        cause = f"no answer within {TIMEOUTS[0]:g} s"
    except av.FFmpegError as error:
        cause = f"cannot be opened: {error.strerror}"
    raise InputError(f"{source.name}: {cause}")


def check_file(source: Source) -> Path:
    """The path of a file that is there and holds something."""
    path = Path(source.location)
    try:
        if source.location and path.is_dir():
            raise InputError(f"{source.name}: the folder holds nothing that this command reads")
        if not source.location or not path.exists():
            raise InputError(f"{source.name}: no such file")
        if path.is_file() and not path.stat().st_size:
            raise InputError(f"{source.name}: the file is empty")
    except OSError as error:
        raise InputError(f"{source.name}: {error.strerror}") from None
    return path


def _webcam(source: Source) -> tuple[str, str]:
    devices = {"linux": (f"/dev/video{source.location}", "v4l2"), "darwin": (f"{source.location}:none", "avfoundation")}
    if sys.platform not in devices:
        raise InputError(f"{source.name}: webcams are read on Linux and macOS; elsewhere, serve it over RTSP")
    return devices[sys.platform]
