"""A probe opens a source for a moment, and tells whether it could be watched. It keeps no picture."""

import threading
from collections import Counter
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

from wardsight.core.errors import InputError
from wardsight.core.frame import FAULTS, FPS, Fault
from wardsight.core.records import Disconnected
from wardsight.sources.source import TRACKS_SUFFIX, Source
from wardsight.sources.trackfile import read_track_file
from wardsight.sources.video import open_video

SECONDS = 2
"""So many seconds of pictures are read."""
PATIENCE = 15.0
"""Once a source is open, it has this many seconds to give them."""


@dataclass(frozen=True)
class Probe:
    """This is what a camera gave when it was tried.

    works: True if it gave usable pictures.
    text: their size and rate, or what is wrong. It holds no password.
    """

    works: bool
    text: str


def probe(source: Source) -> Probe:
    """Try a source."""
    try:
        if source.suffix != TRACKS_SUFFIX:
            return _probe_video(replace(source, replay=False))
        if next(read_track_file(Path(source.location), []), None) is None:
            return Probe(False, "holds no frames")
        return Probe(True, "saved tracks, which are played over and over")
    except InputError as error:
        return Probe(False, str(error).removeprefix(f"{source.name}: "))


def _probe_video(source: Source) -> Probe:
    stop = threading.Event()
    video = open_video(source, stop)
    (timer := threading.Timer(PATIENCE, stop.set)).start()
    try:
        frames = next(video.segments())
        if isinstance(frames, Disconnected):
            return Probe(False, frames.cause)
        seen = [(each.tick, each.size, each.fault) for each in takewhile(lambda it: it.tick <= SECONDS * FPS, frames)]
    finally:
        timer.cancel()
        stop.set()
    if not seen:
        return Probe(False, "it answers, but gives no pictures")
    ticks, sizes, faults = zip(*seen, strict=True)
    size = "{} by {} pixels".format(*sizes[-1])
    fault: Fault | None = Counter(faults).most_common(1)[0][0] or ("slow" if len(ticks) < 2 else None)
    if fault:
        return Probe(False, f"{size}, but {FAULTS[fault]}")
    rate = (len(ticks) - 1) * FPS / (ticks[-1] - ticks[0])
    return Probe(True, f"{size}, and {rate:.0f} pictures a second to analyse")
