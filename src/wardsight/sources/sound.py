"""A source's sound is decoded here, mixed to one channel at `RATE`, and placed on the timeline of its pictures."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from wardsight.core.arrays import Floats
from wardsight.core.errors import InputError
from wardsight.core.sound import RATE
from wardsight.sources.opening import open_container
from wardsight.sources.source import Source
from wardsight.sources.timestamps import Timeline

CHUNK_SECONDS = 0.25
"""Sound is passed on in chunks of at least this length, since a codec's own frames are too short to be worth a call."""
MAX_JITTER = 0.35
"""Sound that starts within so many seconds of the end of the sound before it goes on from there without a break."""
MAX_DELAY = 3600.0
"""A recording's sound that starts further than these seconds from its picture has a clock of its own."""
UNDECLARED_FORMATS = ("aac", "ac3", "amr")
"""FFmpeg guesses the length of these from the bit rate at their start."""

type TimedSound = tuple[float, av.AudioFrame]
"""This is a codec's frame of sound, after its seconds on the source's timeline."""


@dataclass(frozen=True)
class SoundChunk:
    """A chunk holds mono samples at `RATE`, from `start` seconds on the source's timeline."""

    start: float
    samples: Floats


def sound_stream(container: InputContainer) -> av.AudioStream | None:
    """Return the first sound track that can be decoded, with one that is marked as the default before any other."""
    readable = [stream for stream in container.streams.audio if stream.cctx is not None]
    return min(readable, key=lambda stream: not stream.disposition & av.stream.Disposition.default, default=None)


def decoded(stream: av.AudioStream, packets: Iterable[av.Packet[Any]]) -> Iterator[av.AudioFrame]:
    """Yield the sound in these packets. A damaged one leaves a hole, and never an error."""
    for packet in packets:
        with suppress(av.FFmpegError):
            yield from (frame for frame in stream.cctx.decode(packet) if frame.samples and frame.sample_rate)


def chunks_of(timed: Iterable[TimedSound | None]) -> Iterator[SoundChunk | None]:
    """Yield the sound in chunks, with None at each break: where some is missing, and where `timed` itself has None.

    Sound from before the timeline's start, or for a time that has had its sound already, is left out.
    """
    waiting: list[TimedSound] = []
    resampler, form, expected = _resampler(), None, 0.0
    for item in chain(timed, [None]):
        if item and item[0] < expected - MAX_JITTER:
            continue
        follows = item is not None and _form_of(item[1]) == form and item[0] <= expected + MAX_JITTER
        if waiting and (not follows or expected - waiting[0][0] >= CHUNK_SECONDS):
            yield _chunk_of(waiting, resampler)
            waiting = []
        if form and not follows:
            resampler, form = _resampler(), None
            yield None
        if item:
            seconds, frame = item
            form, expected = _form_of(frame), seconds + frame.samples / frame.sample_rate
            waiting.append(item)


def _form_of(frame: av.AudioFrame) -> tuple[str, str, int]:
    return frame.format.name, frame.layout.name, frame.sample_rate


def _resampler() -> av.AudioResampler:
    return av.AudioResampler("flt", "mono", RATE)


def _chunk_of(timed: list[TimedSound], resampler: av.AudioResampler) -> SoundChunk:
    parts = [np.zeros(0, np.float32)]
    for _, frame in timed:
        with suppress(av.FFmpegError):  # FFmpeg cannot mix down every layout of channels
            parts += [part.to_ndarray()[0] for part in resampler.resample(frame)]
    return SoundChunk(timed[0][0], np.nan_to_num(np.concatenate(parts)).clip(-1, 1))


def declared_seconds(source: Source) -> float | None:
    """Return the length that a file of sound alone declares, if it does."""
    with closing(open_container(source)) as container:
        if container.duration and container.format.name not in UNDECLARED_FORMATS:
            # Matroska and Ogg count from zero, also in a file that starts later.
            return (container.duration - max(container.start_time or 0, 0)) / av.time_base
    return None


def recorded_sound(source: Source, stop: threading.Event, origin: float | None = None) -> Iterator[SoundChunk | None]:
    """Yield a recording's sound, as `chunks_of` does. One that cannot be opened, or has none, raises `InputError`.

    The recording is opened anew, so it makes no difference how its sound and its pictures are interleaved.

    origin: the timestamp of its first picture, if it has one.
    """
    with closing(open_container(source)) as container:
        if (stream := sound_stream(container)) is None:
            raise InputError(f"{source.name}: holds no sound")
        for other in container.streams:
            if other.index != stream.index:
                other.discard = av.stream.Discard.all
        frames = decoded(stream, _packets(container, stream, stop))
        if (first := next(frames, None)) is None:
            return
        delay = 0.0 if origin is None or first.time is None else first.time - origin
        delay *= abs(delay) <= MAX_DELAY
        timeline = Timeline(((each.time, each) for each in chain([first], frames)), first.samples / first.sample_rate)
        yield from chunks_of((seconds + delay, frame) for seconds, frame in timeline)


def _packets(container: InputContainer, stream: av.AudioStream, stop: threading.Event) -> Iterator[av.Packet[Any]]:
    with suppress(av.FFmpegError):  # a damaged file is heard as far as it goes
        for packet in container.demux(stream):
            if stop.is_set():
                return
            yield packet
