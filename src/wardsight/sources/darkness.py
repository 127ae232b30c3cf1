"""This module decides whether a picture has enough light for people to be found in it."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from wardsight.core.arrays import Floats
from wardsight.sources.miniature import SIDE, Miniature, quantiles


@dataclass(frozen=True)
class DarknessSettings:
    """These numbers say when a picture is dark. Levels are grey levels, from 0 to 255.

    They lie where the detector starts to miss people in dimmed training clips, in `benchmarks/quality.py`.

    least_contrast: the least `contrast` of a usable picture.
    halving_noise: the noise at which contrast is worth half as much.
    dim_level: a picture with a higher median is not short of light, whatever else it lacks.
    black_level: no cell above this counts as black, or as part of a bar.
    black_margin: a cell is black if it is within this of the picture's darkest cells.
    hiding_place: the side of a black square that could hide someone, in cells.
    most_hidden: the largest share of a usable picture that such squares cover.
    bar_flatness, bar_share: this share of a bar's cells are within so many levels of black. The rest may be a caption.
    narrowest: the least share of a picture that lies between its bars, as in upright video on a wide screen.
    """

    least_contrast: float = 20
    halving_noise: float = 4
    dim_level: float = 64
    black_level: float = 32
    black_margin: float = 8
    hiding_place: int = 11
    most_hidden: float = 0.2
    bar_flatness: float = 1.5
    bar_share: float = 0.6
    narrowest: float = 0.28


SETTINGS = DarknessSettings()


def contrast(picture: Miniature) -> float:
    """Return the range of grey levels that holds the middle 80% of a picture, discounted for its noise."""
    low, high = quantiles(picture.cells, 0.1, 0.9)
    return (high - low) / (1 + picture.noise / SETTINGS.halving_noise)


def hidden_share(picture: Miniature, strictness: float = 1) -> float:
    """Return the share of a picture that is black, in patches that are large enough to hide someone."""
    [darkest] = quantiles(picture.cells, 0.02)
    black = picture.cells <= min(darkest + SETTINGS.black_margin * strictness, SETTINGS.black_level * strictness)
    square = np.ones((SETTINGS.hiding_place, SETTINGS.hiding_place), np.uint8)
    patches = cv2.morphologyEx(black.view(np.uint8), cv2.MORPH_OPEN, square, borderValue=(0,))
    return cv2.countNonZero(patches) / patches.size


def is_dark(picture: Miniature, strictness: float = 1) -> bool:
    """Return whether someone could go unseen for lack of light. A `strictness` above 1 asks for more light."""
    [median] = quantiles(picture.cells, 0.5)
    if median < SETTINGS.dim_level * strictness and contrast(picture) < SETTINGS.least_contrast * strictness:
        return True
    return hidden_share(picture, strictness) > SETTINGS.most_hidden / strictness


def without_bars(picture: Miniature) -> Miniature:
    """Return a picture without its letterbox or pillarbox bars, which are no part of the room."""
    if rows := _bar_height(picture.cells):
        return replace(picture, cells=picture.cells[rows:-rows])
    if columns := _bar_height(picture.cells.T):
        return replace(picture, cells=picture.cells[:, columns:-columns])
    return picture


def _bar_height(cells: Floats) -> int:
    """Return how many rows at both top and bottom are bars, which are flat, black, equal and have a straight edge."""
    [black] = quantiles(cells[[0, -1]], 0.5)
    if black > SETTINGS.black_level:
        return 0
    in_bar = (np.abs(cells - black) <= SETTINGS.bar_flatness).mean(1) >= SETTINGS.bar_share
    top, bottom = int(in_bar.argmin()), int(in_bar[::-1].argmin())
    if not min(top, bottom) or abs(top - bottom) > 1 or SIDE - top - bottom < SETTINGS.narrowest * SIDE:
        return 0
    return max(top, bottom) + 1  # The row at a bar's edge is partly black.
