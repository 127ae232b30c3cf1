"""Whether a camera's pictures are still live."""

import zlib
from collections import deque
from itertools import islice

import cv2
import numpy as np

from wardsight.core.arrays import Pixels
from wardsight.core.frame import FPS

FROZEN_AFTER = 10 * FPS
NOISY, KEY_FRAME = 0.005, 0.1
"""The shares of the pixels that change from one live picture to the next, and at a live key frame."""


class FreezeDetector:
    """A live picture keeps changing, if only by its noise. An encoder that is fed one picture over and over also
    changes it, but in very few pixels, or just as it did before.
    """

    def __init__(self) -> None:
        self._seen: deque[int] = deque(maxlen=60 * FPS)
        self._changes: deque[bool] = deque(maxlen=2 * FPS)
        self._before: Pixels | None = None
        self._tick = self._beat = self._first = 0
        self._sample: Pixels | None = None
        self.moved = False
        """Whether anything visible has ever changed."""

    def see(self, pixels: Pixels, tick: int) -> tuple[Pixels, bool]:
        """Returns its miniature, and whether anything visible has changed."""
        sample, small = np.ascontiguousarray(pixels[::3, ::3, 1]), miniature(pixels)
        if self._before is None:
            self._before, self._first, self._beat = small, tick, tick
        elif tick - self._tick > 2 * FPS and not self.frozen:  # time with no pictures is no sign of a frozen one
            self._beat += tick - self._tick
        mark, visible = zlib.crc32(sample.data), bool(cv2.absdiff(small, self._before).max() > 6)
        lately = islice(reversed(self._seen), FPS)
        comparable = self._sample is not None and self._sample.shape == sample.shape and mark not in lately
        changed, self._sample = np.mean(sample != self._sample) if comparable else 0, sample
        self._changes.append(bool(changed > NOISY))
        key_frame = changed > KEY_FRAME and mark not in self._seen
        # A camera that smooths its noise away still shows it in each key frame. But so does one that comes back frozen.
        if visible or (not self.frozen and (key_frame or self._lively)) or all(self._changes):
            self._beat = tick
        if visible:
            self._before, self.moved = small, True
        self._seen.append(mark)
        self._tick = tick
        return small, visible

    @property
    def frozen(self) -> bool:
        return self._tick - self._beat >= FROZEN_AFTER

    @property
    def unproven(self) -> bool:
        """Nothing has moved since the start, and the picture has stopped changing or has hardly begun."""
        return not self.moved and (self._tick - self._first < FPS or not self._lively)

    @property
    def _lively(self) -> bool:
        return sum(self._changes) > 0.4 * len(self._changes)


def miniature(pixels: Pixels) -> Pixels:
    step = max(min(pixels.shape[:2]) // 256, 1)
    grey = cv2.cvtColor(np.ascontiguousarray(pixels[::step, ::step]), cv2.COLOR_RGB2GRAY)
    return np.asarray(cv2.resize(grey, (64, 64), interpolation=cv2.INTER_AREA))
