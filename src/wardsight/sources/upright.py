"""Decoded pictures are scaled and turned upright for analysis, but only when someone first asks for their pixels."""

import threading
from collections import defaultdict

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from wardsight.core.arrays import Pixels
from wardsight.core.frame import analysis_size, grey_size
from wardsight.sources.corrections import Corrections

MAX_DEFERRED_PIXELS = 2560 * 1440
"""A larger picture is converted at once, since it would take too much memory while it waits in a queue."""
SAME_SHAPE = 0.03
"""Two resolutions show the same view if their aspect ratios differ by less than this share."""


class Converter:
    """A converter makes one source's pictures upright, with square pixels.

    pixel_aspect: the width over the height of a stored pixel.
    """

    def __init__(self, corrections: Corrections, pixel_aspect: float = 1.0) -> None:
        self._corrections, self._pixel_aspect = corrections, pixel_aspect
        self._size: tuple[int, int] | None = None
        # FFmpeg's reformatters are slow to set up, and take one thread at a time.
        self.lock = threading.Lock()
        self.reformatters = defaultdict[str, VideoReformatter](VideoReformatter)

    def upright(self, picture: av.VideoFrame) -> tuple[Upright | Pixels, tuple[int, int]]:
        """Return the picture for analysis, and its displayed size, which a change of resolution leaves as it was."""
        turns = round((picture.rotation - (self._corrections.rotate or 0)) / 90) % 4
        width, height = round(picture.width * self._pixel_aspect), picture.height
        if turns % 2:
            width, height = height, width
        width, height = self._corrections.upright_size(width, height)
        if self._size is None or abs(self._size[0] / self._size[1] * height / width - 1) > SAME_SHAPE:
            self._size = width, height
        image = Upright(picture, analysis_size(*self._size), turns, self)
        return image.pixels() if picture.width * picture.height > MAX_DEFERRED_PIXELS else image, self._size


class Upright:
    """This `Deferred` holds a decoded picture, and converts it once to each form that is asked for.

    size: the width and height to give it, once it is turned.
    turns: the anticlockwise quarter turns that make it upright.
    """

    def __init__(self, picture: av.VideoFrame, size: tuple[int, int], turns: int, converter: Converter) -> None:
        self._picture, self._turns, self._converter = picture, turns, converter
        width, height = size
        self._unturned_size = (height, width) if turns % 2 else size
        self.shape: tuple[int, ...] = (height, width, 3)
        self._converted: dict[str, Pixels] = {}

    def pixels(self) -> Pixels:
        """Return the picture as (height, width, 3) RGB."""
        return self._convert("rgb24", self._unturned_size, "AREA")

    def grey(self) -> Pixels:
        """Return a cheap grey copy, of `grey_size`."""
        return self._convert("gray", grey_size(*self._unturned_size), "POINT")

    def _convert(self, layout: str, size: tuple[int, int], interpolation: str) -> Pixels:
        with self._converter.lock:
            if layout not in self._converted:
                reformatter = self._converter.reformatters[layout]
                scaled = reformatter.reformat(self._picture, *size, layout, interpolation=interpolation, threads=1)
                self._converted[layout] = np.ascontiguousarray(np.rot90(scaled.to_ndarray(), self._turns), np.uint8)
        return self._converted[layout]
