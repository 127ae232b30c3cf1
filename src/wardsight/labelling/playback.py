"""A video that browsers cannot play as it is gets a copy that they can, on the timeline that training uses."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np

from wardsight.core.arrays import Floats
from wardsight.core.frame import FPS
from wardsight.core.sound import RATE
from wardsight.labelling.background import Job
from wardsight.sources.decoding import MP4_FORMAT
from wardsight.sources.opening import open_container
from wardsight.sources.sound import SoundChunk
from wardsight.sources.source import Source
from wardsight.sources.video import open_recording

_ENCODER_OPTIONS = {"preset": "ultrafast", "crf": "25", "g": str(FPS)}


def plays_as_it_is(source: Source) -> bool:
    """Tell whether every browser plays a video, and counts its time from its first picture as wardsight does."""
    with closing(open_container(source)) as container:
        videos, sounds = container.streams.video, container.streams.audio
        if container.format.name != MP4_FORMAT or len(videos) != 1 or not (codec := videos[0].cctx):
            return False
        return (
            source.suffix in (".mp4", ".m4v")
            and (codec.name, codec.pix_fmt) in (("h264", "yuv420p"), ("h264", "yuvj420p"))
            and videos[0].start_time == 0
            and videos[0].frames > 0  # a fragmented file has no index by which to seek
            and all(sound.cctx and sound.cctx.name in ("aac", "flac") for sound in sounds)
        )


def write_copy(source: Source, path: Path) -> Job:
    """Write the pictures that wardsight analyses, ten a second, and their sound, as H.264 and FLAC in an MP4 file."""
    recording = open_recording(source)
    frames = recording.frames()
    first = next(frames)
    sound = _unbroken(recording.sound())
    samples, written = next(sound, None), 0
    with av.open(f"file:{path}", "w", "mp4") as container:
        video = container.add_stream("libx264", FPS, _ENCODER_OPTIONS)
        video.cctx.height, video.cctx.width = (side + side % 2 for side in first.pixels.shape[:2])
        # FFmpeg's AAC encoder can loop for ever where a tone follows silence.
        audio = None if samples is None else container.add_stream("flac", RATE, layout="mono")
        for frame in chain([first], frames):
            picture = av.VideoFrame.from_ndarray(frame.pixels, "rgb24")
            picture.pts, picture.time_base = frame.tick, Fraction(1, FPS)
            container.mux(video.encode(picture))
            while audio and samples is not None and written < (frame.tick + 1) / FPS * RATE:
                part = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "flt", "mono")
                part.sample_rate, part.pts, part.time_base = RATE, written, Fraction(1, RATE)
                container.mux(audio.encode(part))
                written += len(samples)
                samples = next(sound, None)
            yield min(frame.tick / FPS / recording.seconds, 1) if recording.seconds else None
        container.mux(video.encode())
        if audio:
            container.mux(audio.encode())


def _unbroken(chunks: Iterable[SoundChunk | None]) -> Iterator[Floats]:
    """Yield sound from second 0, with silence where some is missing, since a browser would close the gap."""
    length, broken = 0, True
    for chunk in chunks:
        if chunk and len(chunk.samples):
            while broken and (missing := min(round(chunk.start * RATE) - length, RATE)) > 0:
                length += missing
                yield np.zeros(missing, np.float32)
            length += len(chunk.samples)
            yield chunk.samples
        broken = chunk is None
