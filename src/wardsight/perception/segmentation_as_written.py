"""This module finds what moves just as the classic method's sections 4.1 and 4.2 describe."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import find_objects

from wardsight.core.arrays import Bools, Floats, Pixels
from wardsight.perception.segmentation import SEGMENTER_SETTINGS, Masks, fit_mixture, hsi, shrunk, uniform_mask


@dataclass(frozen=True)
class UnstatedSettings:
    """The paper gives none of these numbers. They were set by hand.

    smoothness, iterations: of Horn and Schunck's method. The first is its gamma, in grey levels.
    reach: pieces of the mask are one region if they meet once grown by this many pixels.
    """

    smoothness: float = 15
    iterations: int = 20
    reach: int = 9


UNSTATED = UnstatedSettings()
LEVELS = 256

_NEIGHBOURS = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]], np.float32) / 4


class SegmenterAsWritten:
    """This class segments the frames of one source, which it must be given in order."""

    def __init__(self) -> None:
        self._before: Floats | None = None

    def masks(self, pixels: Pixels) -> Masks:
        """Segment the next RGB picture."""
        zoom, small = shrunk(pixels)
        equalised = np.dstack([cv2.equalizeHist(plane) for plane in cv2.split(small)]).astype(np.uint8)
        hue, saturation, intensity = hsi(equalised)
        channel = np.where(saturation * intensity > SEGMENTER_SETTINGS.min_chroma, hue, intensity)
        # The paper does not say which picture the flow reads. In the equalised one, a plain wall's noise moves.
        grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY).astype(np.float32)
        before = self._before if self._before is not None and self._before.shape == grey.shape else grey
        self._before = grey
        speed = np.hypot(*horn_schunck(before, grey))
        uniform = uniform_mask(speed)
        em = em_mask(channel, uniform)
        fused = uniform & em  # the product of Eq. 24 and 25 counts the pixels on which the two match
        return Masks(zoom, equalised, channel, speed, uniform, em.astype(np.float32), fused, _regions(fused))


def horn_schunck(before: Floats, after: Floats, settings: UnstatedSettings = UNSTATED) -> tuple[Floats, Floats]:
    """Return the flow across and down between two grey pictures, in pixels, by the mean of four neighbours."""
    slope_down, slope_across = np.gradient((before + after) / 2)
    change = after - before
    divisor = settings.smoothness**2 + slope_across**2 + slope_down**2
    across, down = np.zeros((2, *before.shape), np.float32)
    for _ in range(settings.iterations):
        across, down = (cv2.filter2D(each, -1, _NEIGHBOURS) for each in (across, down))
        excess = (slope_across * across + slope_down * down + change) / divisor
        across, down = across - slope_across * excess, down - slope_down * excess
    return across, down


def em_mask(channel: Floats, moving: Bools) -> Bools:
    """Give each pixel the mixture component of highest density (Eq. 12), and return those of the foreground.

    The paper does not say which components those are. Here they are the ones that are commoner where things move.
    """
    levels = np.minimum(channel * LEVELS, LEVELS - 1).astype(np.uint8)
    count = SEGMENTER_SETTINGS.components
    weights = np.random.default_rng(0).dirichlet(np.ones(count))
    means, variances, _ = fit_mixture(np.bincount(levels.ravel(), minlength=LEVELS) / levels.size, 1, weights)
    components = (np.log(variances) + (np.arange(LEVELS)[:, None] - means) ** 2 / variances).argmin(1)[levels]
    everywhere = np.bincount(components.ravel(), minlength=count) / components.size
    return (np.bincount(components[moving], minlength=count) / max(int(moving.sum()), 1) > everywhere)[components]


def _regions(fused: Bools) -> Bools:
    """Return a filled box around each group of nearby pieces. The mask holds only a body's moving limbs."""
    grown = cv2.dilate(fused.astype(np.uint8), np.ones((2 * UNSTATED.reach + 1,) * 2, np.uint8))
    regions = np.zeros_like(fused)
    for box in find_objects(cv2.connectedComponents(grown)[1] * fused):
        regions[box] = True
    return regions
