"""This module describes the colours of someone's clothes, and the lighting in which they were seen.

Colours tell apart people who cross. They mean nothing across a change of lighting, as when a lamp is switched or a
camera goes to night mode, so an appearance always comes with its lighting.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from wardsight.core import boxes
from wardsight.core.arrays import Floats, Pixels
from wardsight.perception.tracker_settings import LightingSettings

_TORSO_AND_LEGS = np.array([0.25, 0.12, 0.75, 0.85])  # in shares of the box
_BINS = [8, 5, 5]  # of Y, Cr and Cb
_LOWEST_CHROMA, _HIGHEST_CHROMA = 98, 157  # few clothes lie outside these
_GRID = (16, 12)
_BLACK_LEVEL = 16  # added before a logarithm, so that noise in the shadows is no change


@dataclass(frozen=True)
class Lighting:
    """This record sums up how a whole picture is lit and coloured.

    brightness: as `brightness_of` gives it.
    tint: (2,) the median Cr and Cb.
    saturation: the furthest that any cell of a coarse grid lies from that tint.
    """

    brightness: Floats
    tint: Floats
    saturation: float

    @staticmethod
    def of(pixels: Pixels) -> Lighting:
        """Measure the lighting of an RGB picture."""
        step = max(min(pixels.shape[:2]) // 96, 1)
        cells = cv2.resize(pixels[::step, ::step], _GRID, interpolation=cv2.INTER_AREA)
        colours = np.asarray(cv2.cvtColor(cells, cv2.COLOR_RGB2YCrCb), np.uint8)
        chroma = colours[..., 1:].reshape(-1, 2).astype(float)
        tint = np.median(chroma, axis=0)
        return Lighting(brightness_of(colours[..., 0]), tint, float(np.abs(chroma - tint).max()))

    def matches(self, other: Lighting, settings: LightingSettings) -> bool:
        """Tell whether the same clothes would have the same colours in both."""
        paler, richer = sorted((self.saturation, other.saturation))
        if paler < settings.grey_saturation and richer > 2 * settings.grey_saturation:
            return False
        if np.abs(self.tint - other.tint).max() > settings.max_tint_step:
            return False
        return brightness_step(self.brightness, other.brightness) <= settings.max_brightness_step


def brightness_of(grey: Pixels) -> Floats:
    """Return the logarithm of a grey picture's brightness in each cell of a coarse grid, as (cells,)."""
    return np.log(cv2.resize(grey, _GRID, interpolation=cv2.INTER_AREA).ravel().astype(float) + _BLACK_LEVEL)


def brightness_step(before: Floats, after: Floats) -> float:
    """Return how much the brightness of the picture as a whole has changed.

    Someone who comes near changes the spread of the cells, but leaves most of them as they were. A camera that turns
    changes most cells, but hardly their spread. Only the lighting changes both.
    """
    by_place = np.median(np.abs(after - before))
    by_rank = np.median(np.abs(np.sort(after) - np.sort(before)))
    return float(min(by_place, by_rank))


def appearance_of(pixels: Pixels, box: Floats) -> Floats:
    """Return colour histograms of the upper and lower body in a box, as one unit vector."""
    inner = box[[0, 1, 0, 1]] + _TORSO_AND_LEGS * np.tile(boxes.extent(box), 2)
    clothes = pixels[boxes.crop_slices(inner)]
    if not clothes.size:
        return np.zeros(2 * np.prod(_BINS))
    patch = cv2.cvtColor(cv2.resize(clothes, (12, 32)), cv2.COLOR_RGB2YCrCb)
    patch[..., 1:] = np.clip(patch[..., 1:], _LOWEST_CHROMA, _HIGHEST_CHROMA)
    ranges = [0, 256, *[_LOWEST_CHROMA, _HIGHEST_CHROMA + 1] * 2]
    halves = [cv2.calcHist([half], [0, 1, 2], None, _BINS, ranges) for half in np.split(patch, 2)]
    counts = np.concatenate([half.ravel() for half in halves])
    return np.sqrt(counts / counts.sum())
