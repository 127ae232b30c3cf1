"""PyAV turns an open source into packets, and packets into timed pictures."""

import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import islice
from typing import Any

import av

from wardsight.core.errors import InputError
from wardsight.core.frame import FPS, MAX_PIXELS
from wardsight.sources.address import Address
from wardsight.sources.opening import open_container
from wardsight.sources.sound import sound_stream
from wardsight.sources.source import Source
from wardsight.sources.timestamps import Timeline
from wardsight.sources.upright import Converter

type Packet = "av.Packet[Any]"

DEFAULT_RATE = 25
"""FFmpeg assumes this frame rate for a stream that states none."""
BARE_FORMATS = frozenset({"h264", "hevc", "mjpeg", "mpjpeg", "jpeg_pipe", "m4v"})
"""These formats hold pictures without timestamps, which FFmpeg makes up."""
PICTURE_FORMATS = frozenset({"image2", "jpeg_pipe", "mjpeg", "png_pipe", "webp_pipe", "bmp_pipe"})
PLAYLIST_FORMATS = ("hls", "dash")
MP4_FORMAT = "mov,mp4,m4a,3gp,3g2,mj2"
FRAGMENTED_BRANDS = ("iso5", "iso6", "dash", "cmfc", "isml")
THREADED_PIXELS = 1280 * 720
"""A recording with larger pictures is decoded on several threads."""
MAX_SOUND_PACKETS = 2000
"""So many packets of sound may wait for the next picture, which is more than come with a segment of 10 s."""


class NoVideoError(InputError):
    """The source opens, and has no picture. `has_sound` says whether it has a sound track."""

    def __init__(self, message: str, has_sound: bool = False) -> None:
        super().__init__(message)
        self.has_sound = has_sound


class Decoder:
    """A decoder holds one open source. One thread may read its packets while another decodes them.

    live: False for a file, and for an HTTP address with an end, which can be read whole at any pace.
    stamped: False for a live stream whose timestamps FFmpeg makes up.
    bursty: True for a live stream that may come in segments, and not picture by picture.
    playlist: True for HLS and DASH, whose servers offer the same segments to every new connection.
    segmented: True for a live stream whose format is made of segments, so that it is silent between them.
    interval: the usual seconds between pictures.
    seconds: the length that the source declares.
    sound: its sound track, if it has one that is to be read.
    notes: warnings for the user.
    damaged: the number of packets that could not be read or decoded.
    """

    def __init__(self, source: Source) -> None:
        self.name = source.name
        self._container = open_container(source)
        try:
            self._stream = stream = self._video_stream()
        except InputError:
            self.close()
            raise
        self._codec = stream.cctx
        self._codec.options = {"max_pixels": str(MAX_PIXELS)}
        self.converter = Converter(source.corrections, float(stream.sample_aspect_ratio or 1))
        self.damaged = 0
        self._sound_packets: deque[Packet] = deque(maxlen=MAX_SOUND_PACKETS)
        self._sound_index: int | None = None

        layout = self._container.format.name
        over_http = source.kind == "stream" and source.location.startswith("http")
        self._snapshots = Address.parse(source.location) if over_http and self._holds_one_picture() else None
        self.live = source.kind != "file" and not (over_http and not self._snapshots and self._has_an_end())
        self.stamped = bool(self._snapshots) or not (self.live and layout in BARE_FORMATS)
        self.bursty = self.live and over_http and self.stamped and not self._snapshots
        self.playlist = layout in PLAYLIST_FORMATS
        self.segmented = self.bursty and (self.playlist or layout == MP4_FORMAT)
        if not self.live and self._codec.width * self._codec.height > THREADED_PIXELS:
            self._codec.thread_type = "AUTO"

        self._stated_rate = None if self.live else source.corrections.fps
        own_rate = FPS if self._snapshots else stream.guessed_rate or stream.average_rate or DEFAULT_RATE
        self.interval = 1 / float(self._stated_rate or own_rate)
        self.seconds = self._declared_seconds()
        self.notes: list[str] = []
        if self.live and source.corrections.fps:
            self.notes.append("fps is ignored, since a live source is timed as it arrives")
        elif not self.live and not self._stated_rate and layout in BARE_FORMATS and not self._states_its_rate():
            self.notes.append(
                f"it states no frame rate, so {1 / self.interval:g} a second is a guess; give the true one with --fps"
            )
        self.sound = self._wanted_sound(source)

    def _wanted_sound(self, source: Source) -> av.AudioStream | None:
        """Return the sound track to read. No other is fetched, where a playlist offers its sound apart."""
        sound = sound_stream(self._container) if source.wants_sound(self.live) else None
        if sound and self._stated_rate:
            self.notes.append("its sound is not used, since fps puts the pictures out of step with it")
            sound = None
        elif not sound and source.sound and self.live:
            self.notes.append("it sends no sound that can be read")
        for stream in self._container.streams.audio:
            if not sound or stream.index != sound.index:
                stream.discard = av.stream.Discard.all
        return sound

    def keep_sound(self) -> None:
        """Keep the packets of sound that come among the pictures from now on, for `take_sound`."""
        self._sound_index = self.sound.index if self.sound else None

    def take_sound(self) -> list[Packet]:
        """Return the packets of sound that have come since the last call. This is for the thread that reads packets."""
        packets = list(self._sound_packets)
        self._sound_packets.clear()
        return packets

    def _video_stream(self) -> av.VideoStream:
        cover_art = av.stream.Disposition.attached_pic
        videos = [stream for stream in self._container.streams.video if not stream.disposition & cover_art]
        if not videos or videos[0].cctx is None:
            has_sound = not videos and sound_stream(self._container) is not None
            raise NoVideoError(f"{self.name}: holds no video{'' if videos or has_sound else ' or sound'}", has_sound)
        width, height = videos[0].cctx.width, videos[0].cctx.height
        if width * height > MAX_PIXELS:
            raise InputError(f"{self.name}: {width} x {height} is over the limit of {MAX_PIXELS:,} pixels")
        return videos[0]

    def _holds_one_picture(self) -> bool:
        """Tell a snapshot from a stream of JPEGs. That uses up the first picture or two."""
        if self._container.format.name not in PICTURE_FORMATS:
            return False
        pictures = (packet.size for packet in self._demuxed(threading.Event()) if packet.size)
        if (length := self._container.size or 0) > 0:
            return next(pictures, 0) > length / 2
        return len(list(islice(pictures, 2))) == 1

    def _has_an_end(self) -> bool:
        """Tell an HTTP recording from a live stream."""
        container, layout = self._container, self._container.format.name
        if layout in PLAYLIST_FORMATS:  # the size is that of the playlist
            return bool(container.duration)
        if (container.size or 0) > 0 and layout != "mpjpeg":
            return True
        if layout == MP4_FORMAT:  # a fragmented MP4 declares the length of its first fragment
            brands = container.metadata.get("compatible_brands", "")
            return bool(self._stream.frames) and not any(brand in brands for brand in FRAGMENTED_BRANDS)
        return bool(container.duration)

    def _states_its_rate(self) -> bool:
        """Tell whether the headers of a bare stream give its frame rate. Those of a JPEG never do."""
        return self._codec.name != "mjpeg" and bool(self._codec.framerate)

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
        return self._polled(self._snapshots, stop) if self._snapshots else self._demuxed(stop)

    def _polled(self, address: Address, stop: threading.Event) -> Iterator[Packet]:
        from wardsight.sources.snapshots import poll_snapshots  # httpx is slow to import, and few sources need it

        for tick, picture in poll_snapshots(address, stop):
            packet: Packet = av.Packet(picture)
            packet.pts, packet.time_base = tick, Fraction(1, FPS)
            yield packet

    def _demuxed(self, stop: threading.Event) -> Iterator[Packet]:
        index = self._stream.index
        while not stop.is_set():
            try:
                for packet in self._container.demux():
                    if stop.is_set():
                        return
                    if packet.stream_index == index:
                        yield packet
                    elif packet.stream_index == self._sound_index and packet.size:
                        self._sound_packets.append(packet)
                return
            except av.BlockingIOError:  # a Mac's webcam does not wait for its next picture
                time.sleep(0.005)
            except av.FFmpegError:
                self.damaged += 1
                return

    def rewind(self) -> bool:
        """Go back to a recording's start, and tell whether that was possible."""
        try:
            self._container.seek(0)
        except av.FFmpegError:
            return False
        return True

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
