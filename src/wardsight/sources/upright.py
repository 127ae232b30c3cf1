"""A decoded picture, scaled and turned for analysis when someone first asks."""

import threading
from collections import defaultdict

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from wardsight.core.arrays import Pixels
from wardsight.core.frame import grey_size


class Scaler:
    """FFmpeg's converters for one source. They are slow to set up, and take one thread at a time."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.converters = defaultdict[str, VideoReformatter](VideoReformatter)


class Upright:
    """A `Deferred`. size: width and height before its quarter `turns`."""

    def __init__(self, picture: av.VideoFrame, size: tuple[int, int], turns: int, scaler: Scaler) -> None:
        self._picture, self._size, self._turns, self._scaler = picture, size, turns, scaler
        self.shape: tuple[int, ...] = (*(size if turns % 2 else size[::-1]), 3)
        self._made: dict[str, Pixels] = {}

    def pixels(self) -> Pixels:
        return self._in("rgb24", self._size, "AREA")

    def grey(self) -> Pixels:
        return self._in("gray", grey_size(*self._size), "POINT")

    def _in(self, layout: str, size: tuple[int, int], interpolation: str) -> Pixels:
        with self._scaler.lock:
            if layout not in self._made:
                converter = self._scaler.converters[layout]
                scaled = converter.reformat(self._picture, *size, layout, interpolation=interpolation, threads=1)
                self._made[layout] = np.ascontiguousarray(np.rot90(scaled.to_ndarray(), self._turns), np.uint8)
        return self._made[layout]
