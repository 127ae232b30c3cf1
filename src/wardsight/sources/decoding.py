"""PyAV turns an open source into packets, and packets into timed pictures."""

import threading
import time
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import av

from wardsight.core.errors import InputError
from wardsight.core.frame import MAX_PIXELS
from wardsight.sources.opening import open_container
from wardsight.sources.source import Source
from wardsight.sources.timestamps import Timeline
from wardsight.sources.upright import Converter

Packet: TypeAlias = "av.Packet[Any]"

DEFAULT_RATE = 25
"""FFmpeg assumes this frame rate for a stream that states none."""
BARE_FORMATS = frozenset({"h264", "hevc", "mjpeg", "mpjpeg", "jpeg_pipe", "m4v"})
"""These formats hold pictures without timestamps, which FFmpeg makes up."""
MP4_FORMAT = "mov,mp4,m4a,3gp,3g2,mj2"
THREADED_PIXELS = 1280 * 720
"""A recording with larger pictures is decoded on several threads."""


class Decoder:
    """A decoder holds one open source. One thread may read its packets while another decodes them.

    live: False for a file, and for an HTTP address with an end, which can be read whole at any pace.
    stamped: False for a live stream whose timestamps FFmpeg makes up.
    bursty: True for a live stream that may come in segments, and not picture by picture.
    segmented: True for one whose format is made of segments, so that it is silent between them.
    interval: the usual seconds between pictures.
    seconds: the length that the source declares.
    damaged: the number of packets that could not be read or decoded.
    notes: warnings for the user.
    """

    def __init__(self, source: Source) -> None:
        self.name = source.name
        self._container = open_container(source)
        try:
            self._stream = stream = self._video_stream()
        except InputError:
            self.close()
            raise
        self._codec = stream.codec_context
        self._codec.options = {"max_pixels": str(MAX_PIXELS)}
        self.converter = Converter(source.corrections, stream.sample_aspect_ratio)
        self.damaged = 0
        self.notes: list[str] = []

        layout, over_http = self._container.format.name, source.location.startswith(("http:", "https:"))
        self.live = source.kind != "file" and not (over_http and self._has_an_end())
        self.stamped = not (self.live and layout in BARE_FORMATS)
        self.bursty = self.live and over_http and self.stamped
        self.segmented = self.bursty and layout in ("hls", "dash", MP4_FORMAT)
        if not self.live and stream.width * stream.height > THREADED_PIXELS:
            stream.thread_type = "AUTO"

        self._stated_rate = None if self.live else source.corrections.fps
        self.interval = 1 / float(self._stated_rate or stream.guessed_rate or stream.average_rate or DEFAULT_RATE)
        self.seconds = self._declared_seconds()

    def _video_stream(self) -> av.VideoStream:
        cover_art = av.stream.Disposition.attached_pic
        videos = [stream for stream in self._container.streams.video if not stream.disposition & cover_art]
        if not videos or videos[0].codec_context is None:
            raise InputError(f"{self.name}: holds no video")
        width, height = videos[0].width, videos[0].height
        if width * height > MAX_PIXELS:
            raise InputError(f"{self.name}: {width} x {height} is over the limit of {MAX_PIXELS:,} pixels")
        return videos[0]

    def _has_an_end(self) -> bool:
        return bool(self._container.duration)

    def _declared_seconds(self) -> float | None:
        stream = self._stream
        if self._stated_rate:
            return stream.frames * self.interval or None
        if stream.duration and stream.time_base:
            return float(stream.duration * stream.time_base)
        if self._container.duration and len(self._container.streams) == 1:
            return self._container.duration / av.time_base
        return None

    def close(self) -> None:
        """Close the source. Only the thread that reads the packets may do so."""
        self._container.close()

    def packets(self, stop: threading.Event) -> Iterator[Packet]:
        """Yield the video's packets, until the source ends or breaks, or `stop` is set."""
        index = self._stream.index
        while not stop.is_set():
            try:
                for packet in self._container.demux():
                    if stop.is_set():
                        return
                    if packet.stream.index == index:
                        yield packet
                return
            except av.BlockingIOError:  # a Mac's webcam does not wait for its next picture
                time.sleep(0.005)
            except av.FFmpegError:
                self.damaged += 1
                return

    def looped_packets(self, stop: threading.Event) -> Iterator[Packet]:
        """Yield a recording's packets over and over, for as long as it can be wound back."""
        while True:
            count = 0
            for packet in self.packets(stop):
                count += bool(packet.size)
                yield packet
            try:
                self._container.seek(0)
            except av.FFmpegError:
                return
            if not count:
                return

    def timeline(self, packets: Iterable[Packet]) -> Timeline[av.VideoFrame]:
        """Return the pictures in these packets, each after its seconds since the first."""
        stamped = ((None if self._stated_rate else picture.time, picture) for picture in self._pictures(packets))
        return Timeline(stamped, self.interval, look_ahead=not self.live)

    def _pictures(self, packets: Iterable[Packet]) -> Iterator[av.VideoFrame]:
        for packet in packets:
            try:
                yield from self._codec.decode(packet)
            except av.FFmpegError:
                self.damaged += 1
