"""An export names its recordings and does not hold them, so they are sought beside it, and their frames are timed."""

import re
import threading
from collections import defaultdict
from contextlib import closing
from pathlib import Path, PurePosixPath

import numpy as np
import xxhash

from wardsight.core.arrays import Floats
from wardsight.core.errors import InputError, listed
from wardsight.core.labels import clean_label
from wardsight.runtime import array_cache
from wardsight.sources.decoding import Decoder
from wardsight.sources.source import PICTURE_SUFFIXES, SOUND_SUFFIXES, VIDEO_SUFFIXES, Source, files_in
from wardsight.sources.video import open_recording
from wardsight.training.datasets.samples import Box

MEDIA_SUFFIXES = VIDEO_SUFFIXES | SOUND_SUFFIXES | PICTURE_SUFFIXES


class MediaFolder:
    """A media folder finds the files that an export names, at any depth, and never outside itself."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files = files_in(folder, MEDIA_SUFFIXES)
        self._by_name = defaultdict[str, list[Path]](list)
        for file in self.files:
            self._by_name[_comparable(file.name)].append(file)

    def find(self, *spellings: str) -> Path:
        """Return the file of the first of these paths' names that there is, or raise `InputError`.

        Among several of one name, it is the one whose folders agree furthest with the path's.
        """
        paths = [PurePosixPath(spelling.replace("\\", "/")) for spelling in spellings]
        for path in paths:
            if files := self._by_name.get(_comparable(path.name)):
                most = max(_shared_ending(file, path) for file in files)
                best = [file for file in files if _shared_ending(file, path) == most]
                if len(best) > 1:
                    raise InputError(f"{path.name} may be any of {listed([self.name_of(file) for file in best])}")
                return best[0]
        raise InputError(f"{paths[-1].name} is not in the export's folder or below it; put the two together")

    def name_of(self, file: Path) -> str:
        """Return a file's path from this folder."""
        return file.relative_to(self.folder).as_posix()


def _comparable(name: str) -> str:
    """Return what is left of a name after an upload, which drops most punctuation and turns spaces into `_`."""
    return re.sub(r"[^\w.-]", "", clean_label(name).replace(" ", "_"))


def _shared_ending(file: Path, path: PurePosixPath) -> int:
    pairs = list(zip(reversed(file.parts), reversed(path.parts), strict=False))
    return next((place for place, (own, named) in enumerate(pairs) if own != named), len(pairs))


def frame_times(video: Path) -> Floats:
    """Return the second at which each frame begins, and then the video's end, as training and `watch` count them.

    A frame rate would not do, since recorders drop frames. The video is decoded once, and its times are cached.
    """
    status = video.stat()
    key = xxhash.xxh3_128_hexdigest(ascii((video.resolve(), status.st_size, status.st_mtime_ns)).encode()) + "-times"
    if (arrays := array_cache.recall(key)) is None:
        with closing(Decoder(Source.at(video.absolute()))) as decoder:
            starts = [seconds for seconds, _ in decoder.timeline(decoder.packets(threading.Event()))]
        if not starts:
            raise InputError(f"{video}: no picture in it can be decoded")
        array_cache.keep(key, arrays := {"times": np.array([*starts, starts[-1] + decoder.interval])})
    return arrays["times"]


def size_and_length(video: Path) -> tuple[tuple[int, int], float | None]:
    """Return a video's width and height as displayed, and the seconds that it declares."""
    recording = open_recording(Source.at(video.absolute()))
    return next(recording.frames()).size, recording.seconds


def in_pixels(shares: Box, size: tuple[int, int]) -> Box:
    """Return a box that is given in shares of a picture of this size."""
    (x1, y1, x2, y2), (width, height) = shares, size
    return x1 * width, y1 * height, x2 * width, y2 * height
