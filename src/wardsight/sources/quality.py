"""Whether a camera's pictures show anything."""

from collections import deque

import numpy as np

from wardsight.core.arrays import Pixels
from wardsight.core.frame import FPS, Fault, Frame
from wardsight.sources.freeze import FreezeDetector, miniature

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


def fault_in(pixels: Pixels) -> Fault | None:
    return _fault(miniature(pixels), pixels.shape)


def cut_short(pixels: Pixels) -> bool:
    """Where a JPEG's data ends early, its decoder fills the rest with one grey, and reports no error."""
    return bool((pixels[-1] == 128).all())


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


class ImageQuality:
    """Follows one camera's pictures, and says what is wrong with the latest."""

    def __init__(self) -> None:
        self.pulse = FreezeDetector()
        self._blanks: deque[tuple[Pixels, set[int]]] = deque(maxlen=8)
        self._bare: Pixels | None = None
        self._judged = -FPS
        self._fault: Fault | None = None

    def update(self, frame: Frame) -> Fault | None:
        """Take the next frame, and return what is wrong with it."""
        self.see(frame.pixels, frame.tick)
        return self.fault

    def see(self, pixels: Pixels, tick: int) -> None:
        small, changed = self.pulse.see(pixels, tick)
        if changed or tick - self._judged >= FPS:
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
        return self._fault or ("frozen" if self.pulse.frozen else None)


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
