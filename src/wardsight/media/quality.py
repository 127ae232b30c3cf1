"""Whether a camera's pictures show anything, and whether they are still live."""

import zlib
from collections import deque
from typing import Literal

import cv2
import numpy as np

from wardsight.arrays import Pixels
from wardsight.media.frame import FPS

Fault = Literal["dark", "blank", "frozen"]

DARK = 40
"""The grey level that a tenth of a picture must reach."""
DETAIL = 5
"""Grey levels by which neighbouring cells must differ somewhere: a covered, fogged or dazzled lens has no edges."""
SMALLEST = 48
FROZEN_AFTER = 10 * FPS


def fault_in(pixels: Pixels) -> Fault | None:
    """Bars and a caption do not count as detail, so it is sought in the middle, and across and down alike."""
    grey = _small(pixels).astype(int)
    if np.percentile(grey, 90) < DARK:
        return "dark"
    middle = grey[10:-10, 10:-10]
    edges = min(np.percentile(np.abs(np.diff(middle, axis=axis)), 97) for axis in (0, 1))
    grain = np.corrcoef(middle[:, :-1].ravel(), middle[:, 1:].ravel())[0, 1] < 0.3 if edges else False
    return "blank" if edges < DETAIL or grain or min(pixels.shape[:2]) < SMALLEST else None


class Pulse:
    """A live picture keeps changing, if only by its noise. An encoder that is fed one picture over and over also
    changes it, but only for a moment after each key frame, and then mostly as it did the time before.
    """

    def __init__(self) -> None:
        self._seen: deque[int] = deque(maxlen=60 * FPS)
        self._changes: deque[bool] = deque(maxlen=2 * FPS)
        self._before: Pixels | None = None
        self._tick = self._beat = self._first = 0
        self.moved = False
        """Whether anything visible has ever changed."""

    def see(self, pixels: Pixels, tick: int) -> None:
        mark, small = zlib.crc32(pixels[::2].tobytes()), _small(pixels)
        if self._before is None:
            self._before, self._first, self._beat = small, tick, tick
        visible = bool(cv2.absdiff(small, self._before).max() > 6)
        self._changes.append(bool(self._seen) and mark != self._seen[-1])
        if visible or all(self._changes) or (mark not in self._seen and not self.frozen):
            self._beat = tick
        if visible:
            self._before, self.moved = small, True
        self._seen.append(mark)
        self._tick = tick

    @property
    def frozen(self) -> bool:
        return self._tick - self._beat >= FROZEN_AFTER

    @property
    def unproven(self) -> bool:
        """Nothing has moved since the start, and the picture has stopped changing or has hardly begun."""
        return not self.moved and (self._tick - self._first < FPS or sum(self._changes) < len(self._changes) / 2)


def _small(pixels: Pixels) -> Pixels:
    step = max(min(pixels.shape[:2]) // 256, 1)
    grey = cv2.cvtColor(np.ascontiguousarray(pixels[::step, ::step]), cv2.COLOR_RGB2GRAY)
    return np.asarray(cv2.resize(grey, (64, 64), interpolation=cv2.INTER_AREA))
