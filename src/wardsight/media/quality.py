"""Whether a camera's pictures show anything, and whether they are still live."""

import zlib
from collections import deque
from itertools import islice
from typing import Literal

import cv2
import numpy as np

from wardsight.arrays import Pixels
from wardsight.media.frame import FPS

Fault = Literal["dark", "blank", "frozen"]

DARK = 45
"""The grey level that half of a picture must reach. At 30, the detector misses people who lie on a sofa."""
DETAIL = 5
"""Grey levels by which neighbouring cells must differ somewhere: a covered, fogged or dazzled lens has no edges."""
SHARP = 8
"""Grey levels by which a cell must somewhere stand out from those beside it: through fog, only slopes are left."""
SMALLEST = 48
EXPOSURE = 0.4
"""The log of the most that a camera's exposure changes as something passes."""
SIDE = 8
FROZEN_AFTER = 10 * FPS
NOISY, KEY_FRAME = 0.005, 0.1
"""The shares of the pixels that change from one live picture to the next, and at a live key frame."""


def fault_in(pixels: Pixels) -> Fault | None:
    return _fault(_small(pixels), pixels.shape)


def _fault(small: Pixels, shape: tuple[int, ...]) -> Fault | None:
    """A caption does not count as detail, so that is sought in the middle. Nor do bars, or snow."""
    grey = small.astype(int)
    if np.median(grey) < DARK:
        return "dark"
    middle = grey[10:-10, 10:-10]
    steps = [np.abs(np.diff(middle, axis=axis)) for axis in (0, 1)]
    plain = max(np.percentile(each, 97) for each in steps) < DETAIL
    soft = max(np.percentile(np.abs(np.diff(middle, 2, axis)), 99) for axis in (0, 1)) < SHARP
    bars = min(np.percentile(each, 90) for each in steps) == 0
    snow = min(each.std() for each in steps) > 0.7 * middle.std()
    return "blank" if plain or soft or bars or snow or min(shape[:2]) < SMALLEST else None


class Pulse:
    """A live picture keeps changing, if only by its noise. An encoder that is fed one picture over and over also
    changes it, but in very few pixels, or just as it did before.
    """

    def __init__(self) -> None:
        self._seen: deque[int] = deque(maxlen=60 * FPS)
        self._changes: deque[bool] = deque(maxlen=2 * FPS)
        self._before: Pixels | None = None
        self._tick = self._beat = self._first = 0
        self._sample: Pixels | None = None
        self._blanks: deque[tuple[Pixels, set[int]]] = deque(maxlen=8)
        self._bare: Pixels | None = None
        self._judged = -FPS
        self._fault: Fault | None = None
        self.moved = False
        """Whether anything visible has ever changed."""

    def see(self, pixels: Pixels, tick: int) -> None:
        sample, small = np.ascontiguousarray(pixels[::3, ::3, 1]), _small(pixels)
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
        if visible or tick - self._judged >= FPS:
            self._judged, self._fault = tick, self._judge(small, pixels.shape)

    def _judge(self, small: Pixels, shape: tuple[int, ...]) -> Fault | None:
        """A bare floor is told from a covered or fogged lens once something has been seen sharply in front of it."""
        if (fault := _fault(small, shape)) is None:
            for blank, sides in self._blanks:
                sides |= _clear_sides(small, blank)
                if {0, 2} <= sides or {1, 3} <= sides:  # a slipping cover never shows on the side that it bares
                    self._bare = blank
        elif fault == "blank":
            if not any(_mostly_alike(small, blank) for blank, _ in self._blanks):
                self._blanks.append((small, set()))
            if self._bare is not None and _mostly_alike(small, self._bare):
                return None
        return fault

    @property
    def fault(self) -> Fault | None:
        return self._fault or ("frozen" if self.frozen else None)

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


def _clear_sides(small: Pixels, blank: Pixels) -> set[int]:
    """If something is in view, the sides at which this background still shows, in quarter turns from the top."""
    clear = set()
    for side in range(4):
        now, before = np.rot90(small, side) + 1.0, np.rot90(blank, side) + 1.0
        exposure = np.median(now[:SIDE] / before[:SIDE])
        change = np.abs(now / exposure - before)
        if abs(np.log(exposure)) < EXPOSURE and change.max() > 40 and change[:SIDE].max() < 12:
            clear.add(side)
    return clear


def _mostly_alike(one: Pixels, other: Pixels) -> bool:
    """Allowing for a change of exposure."""
    ratios = np.log((one + 1.0) / (other + 1.0))
    return bool(abs(np.median(ratios)) < EXPOSURE and np.mean(np.abs(ratios - np.median(ratios)) < 0.04) > 0.6)


def _small(pixels: Pixels) -> Pixels:
    step = max(min(pixels.shape[:2]) // 256, 1)
    grey = cv2.cvtColor(np.ascontiguousarray(pixels[::step, ::step]), cv2.COLOR_RGB2GRAY)
    return np.asarray(cv2.resize(grey, (64, 64), interpolation=cv2.INTER_AREA))
