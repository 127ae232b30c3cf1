"""This module decides whether a picture shows a room, or only a cover, fog, snow or test bars."""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from wardsight.core.arrays import Floats
from wardsight.sources.miniature import Miniature, quantiles


@dataclass(frozen=True)
class BlanknessSettings:
    """These numbers say when a picture is blank. They were chosen on training clips, in `benchmarks/quality.py`.

    Levels are grey levels of a miniature's cells.

    margin: the share at each side in which detail does not count, since captions are drawn there.
    lit_level: a picture whose brighter parts are below this is judged as if it were amplified to it.
    detail: how much neighbouring cells must differ somewhere. A covered, fogged or dazzled lens has no edges.
    sharpness: how much a cell must somewhere stand out from those beside it. Through fog, only slopes are left.
    noise_in_cells: the share of a picture's noise that is left in the differences of its cells, at their extremes.
    stripe_flatness: in test bars, nine tenths of the cells differ by less than this from the next along the bar.
    snow: in snow, the differences between neighbours spread at least this much, relative to the cells themselves.
    """

    margin: float = 0.16
    lit_level: float = 100
    detail: float = 4.5
    sharpness: float = 7.5
    noise_in_cells: float = 0.8
    stripe_flatness: float = 0.3
    snow: float = 0.7


@dataclass(frozen=True)
class BareBackgroundSettings:
    """These numbers say when a blank picture is a bare floor or wall. They were chosen with `BlanknessSettings`.

    remembered: how many different blank pictures are kept.
    exposure: the log of the most that a camera's exposure changes as something passes.
    side: the depth of the strip at each side of the picture, in cells.
    object_contrast: how much something in view differs from the background, in grey levels.
    clear_contrast: how much a strip may differ from the background and still show it.
    alike_ratio, alike_share: two pictures are alike if this share of their cells are within this log ratio.
    """

    remembered: int = 8
    exposure: float = 0.4
    side: int = 8
    object_contrast: float = 40
    clear_contrast: float = 12
    alike_ratio: float = 0.04
    alike_share: float = 0.6


SETTINGS = BlanknessSettings()
BARE = BareBackgroundSettings()


def is_blank(picture: Miniature, strictness: float = 1) -> bool:
    """Return whether the middle of a picture lacks a room's detail. A `strictness` above 1 asks for more detail."""
    rows, columns = (round(SETTINGS.margin * side) for side in picture.cells.shape)
    middle = picture.cells[rows:-rows, columns:-columns]
    [bright] = quantiles(middle, 0.9)
    scale = strictness * min(bright / SETTINGS.lit_level, 1)
    from_noise = SETTINGS.noise_in_cells * picture.noise

    slopes = [np.diff(middle, axis=axis) for axis in (0, 1)]
    steps = [np.abs(slope) for slope in slopes]
    usual_steps, large_steps = zip(*(quantiles(step, 0.9, 0.97) for step in steps), strict=True)
    large_bends = [quantiles(np.abs(np.diff(slope, axis=axis)), 0.99)[0] for axis, slope in enumerate(slopes)]
    plain = max(large_steps) < np.hypot(SETTINGS.detail * scale, from_noise)
    soft = max(large_bends) < np.hypot(SETTINGS.sharpness * scale, 2 * from_noise)
    stripes = min(usual_steps) < SETTINGS.stripe_flatness * scale
    snow = min(_spread(step) for step in steps) > SETTINGS.snow * _spread(middle)
    return bool(plain or soft or stripes or snow)


def _spread(values: Floats) -> float:
    return float(cv2.meanStdDev(values)[1][0, 0])


class BareBackground:
    """This tells a bare floor from a covered or fogged lens, once something has been seen sharply in front of it."""

    def __init__(self) -> None:
        self._candidates: deque[tuple[Floats, set[int]]] = deque(maxlen=BARE.remembered)
        self._bare: Floats | None = None

    def note_detailed(self, cells: Floats) -> None:
        """Take a miniature's cells that show detail, which may be something in front of an earlier blank picture."""
        for blank, sides in self._candidates:
            sides |= _clear_sides(cells, blank)
            if {0, 2} <= sides or {1, 3} <= sides:  # A slipping cover never shows on the side that it bares.
                self._bare = blank

    def note_blank(self, cells: Floats) -> bool:
        """Take a blank miniature's cells, and return whether they show a background that something has crossed."""
        if self._bare is not None and _mostly_alike(cells, self._bare):
            return True
        if not any(_mostly_alike(cells, blank) for blank, _ in self._candidates):
            self._candidates.append((cells, set()))
        return False


def _clear_sides(cells: Floats, blank: Floats) -> set[int]:
    """If something is in view, return the sides at which the background still shows, in quarter turns from the top."""
    clear = set()
    for side in range(4):
        after, before = np.rot90(cells, side) + 1, np.rot90(blank, side) + 1
        [exposure] = quantiles(after[: BARE.side] / before[: BARE.side], 0.5)
        change = np.abs(after / exposure - before)
        in_view = change.max() > BARE.object_contrast
        if abs(np.log(exposure)) < BARE.exposure and in_view and change[: BARE.side].max() < BARE.clear_contrast:
            clear.add(side)
    return clear


def _mostly_alike(one: Floats, other: Floats) -> bool:
    """Return whether two miniatures match, allowing for a change of exposure."""
    ratios = np.log((one + 1) / (other + 1))
    [exposure] = quantiles(ratios, 0.5)
    alike = np.abs(ratios - exposure) < BARE.alike_ratio
    return bool(abs(exposure) < BARE.exposure and alike.mean() > BARE.alike_share)
