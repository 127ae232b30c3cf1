"""This module finds what moves by optical flow and two segmentations, as the classic method does by default."""

from dataclasses import dataclass

import cv2
import numpy as np

from wardsight.core.arrays import Bools, Floats, Pixels


@dataclass(frozen=True)
class SegmenterSettings:
    """These numbers say what counts as moving, and what belongs to it. They were set by hand."""

    max_side: int = 240
    """Pictures are segmented at no more than this many pixels on the longer side."""
    min_change: int = 10
    """Grey levels by which a pixel must change for its flow to count: flow fills plain areas with guesses."""
    min_speed: float = 0.3
    """The slowest movement, in pixels a tick."""
    speed_decay: float = 0.8
    """The share of a pixel's speed that is remembered a tick later, so that a limb's pause loses nobody."""
    min_chroma: float = 0.04
    """The product of saturation and intensity from which a pixel has a hue."""
    min_coloured_share: float = 0.05
    """The share of such pixels from which a picture is segmented by hue too."""
    components: int = 4
    levels: int = 64
    """The Gaussian mixture has `components`, and is fitted to a histogram of so many levels."""
    min_belonging: float = 0.65
    """The value of `Masks.em` from which a pixel looks like what moves."""
    min_contrast: int = 28
    """Grey levels by which a body stands out."""
    min_moving_share: float = 0.02
    max_picture_share: float = 0.25
    """A piece is taken whole if `min_moving_share` of it moves, and it fills less than this of the picture."""


SEGMENTER_SETTINGS = SegmenterSettings()

_THIN, _TALL = np.ones((5, 1), np.uint8), np.ones((15, 1), np.uint8)
_STACKED = np.ones((11, 3), np.uint8)
_JOIN = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (3, 5))


@dataclass(frozen=True)
class Masks:
    """This record holds each stage for one frame, at `zoom` of its pixels.

    channel: hue from 0 to 1, or intensity in video without colour.
    speed: pixels a tick.
    uniform: where that is high.
    em: how much each pixel's mixture component belongs to what moves.
    fused: what moves, as both say. By default it is grown over the rest of the same thing.
    regions: that mask with the pieces of one body joined, such as shirt and legs.
    """

    zoom: float
    equalised: Pixels
    channel: Floats
    speed: Floats
    uniform: Bools
    em: Floats
    fused: Bools
    regions: Bools


class Segmenter:
    """This class segments the frames of one source, which it must be given in order."""

    def __init__(self) -> None:
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(1)
        self._equaliser = cv2.createCLAHE(1.5, (1, 1))  # unlimited, it would turn a plain wall's noise into texture
        self._before: tuple[Pixels, Floats] | None = None

    def masks(self, pixels: Pixels) -> Masks:
        """Segment the next RGB picture."""
        zoom, small = shrunk(pixels)
        equalised = np.dstack([self._equaliser.apply(plane) for plane in cv2.split(small)]).astype(np.uint8)
        grey = np.asarray(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), np.uint8)
        speed = self._speed(grey)
        uniform = uniform_mask(speed)
        hue, saturation, intensity = hsi(equalised)
        coloured = saturation * intensity > SEGMENTER_SETTINGS.min_chroma
        em = _belonging(intensity, uniform)
        if coloured.mean() > SEGMENTER_SETTINGS.min_coloured_share:
            em = np.where(coloured, np.maximum(em, _belonging(hue, uniform & coloured, coloured)), em)
        fused = _fused(uniform, em, grey)
        regions = cv2.morphologyEx(fused.astype(np.uint8), cv2.MORPH_CLOSE, _STACKED) > 0
        return Masks(zoom, equalised, np.where(coloured, hue, intensity), speed, uniform, em, fused, regions)

    def _speed(self, grey: Pixels) -> Floats:
        speed = np.zeros(grey.shape, np.float32)
        if self._before and self._before[0].shape == grey.shape:
            before, earlier = self._before
            flow = self._flow.calc(grey, before, None)  # type: ignore[call-overload]
            flow -= np.median(flow[::8, ::8], axis=(0, 1))  # the camera's own movement
            changed = cv2.dilate(cv2.blur(cv2.absdiff(grey, before), (3, 3)), _JOIN) > SEGMENTER_SETTINGS.min_change
            speed = np.maximum(np.hypot(flow[..., 0], flow[..., 1]) * changed, earlier * SEGMENTER_SETTINGS.speed_decay)
        self._before = grey, speed
        return speed


def shrunk(pixels: Pixels) -> tuple[float, Pixels]:
    """Return the zoom at which a picture is segmented, and the picture at that size."""
    zoom = min(1, SEGMENTER_SETTINGS.max_side / max(pixels.shape[:2]))
    size = [max(round(side * zoom), 32) for side in pixels.shape[1::-1]]
    return zoom, np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))


def hsi(pixels: Pixels) -> tuple[Floats, Floats, Floats]:
    """Return hue, saturation and intensity, each from 0 to 1. Grey has a hue of 0."""
    red, green, blue = (plane.astype(np.float32) / 255 for plane in cv2.split(pixels))
    intensity = (red + green + blue) / 3
    saturation = 1 - (np.minimum(np.minimum(red, green), blue) + 1e-6) / (intensity + 1e-6)
    # This equals the paper's arc cosine, with both differences halved and the turn for blue above green.
    hue = np.arctan2(3**0.5 * (green - blue), 2 * red - green - blue) / np.float32(2 * np.pi)
    return hue + (hue < 0), saturation, intensity


def uniform_threshold(least: float, most: float) -> float:
    """Return the speed one standard deviation below the mean of a uniform distribution between these speeds."""
    mean = (most + least) / 2
    return mean - max((most**2 + least**2 + most * least) / 3 - mean**2, 0) ** 0.5


def uniform_mask(speed: Floats) -> Bools:
    """Return the pixels that move, by the uniform segmentation."""
    return speed > max(uniform_threshold(float(speed.min()), float(speed.max())), SEGMENTER_SETTINGS.min_speed)


def _belonging(values: Floats, moving: Bools, among: Bools | None = None) -> Floats:
    """Return, from 0 to 1, how much commoner each pixel's component is where things move than elsewhere."""
    count = SEGMENTER_SETTINGS.levels
    levels = np.minimum(values * count, count - 1).astype(np.uint8)
    inside = np.bincount(levels[moving], minlength=count)
    outside = np.bincount(levels.ravel() if among is None else levels[among], minlength=count) - inside
    inside, outside = inside / np.maximum(inside.sum(), 1), outside / np.maximum(outside.sum(), 1)
    *_, shares = fit_mixture(inside + outside, 16, np.ones(SEGMENTER_SETTINGS.components))
    return (shares @ (inside @ shares / ((inside + outside) @ shares + 1e-9))).astype(np.float32)[levels]


def fit_mixture(histogram: Floats, variance: float, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Fit a Gaussian mixture to a histogram by EM, from this variance and these weights of its components.

    Return its means, its variances and its (levels, components) responsibilities.
    """
    components = len(weights)
    levels = np.arange(len(histogram))[:, None]
    used = np.flatnonzero(histogram >= 0.01 * histogram.max())
    means = np.linspace(used[0], used[-1], components)
    variances = np.full(components, float(variance))
    for _ in range(8):
        logs = np.log(weights) - (np.log(variances) + (levels - means) ** 2 / variances) / 2
        shares = np.exp(logs - logs.max(1, keepdims=True))
        shares /= shares.sum(1, keepdims=True)
        weights = histogram @ shares + 1e-9
        means = histogram @ (shares * levels) / weights
        variances = histogram @ (shares * (levels - means) ** 2) / weights + 1
    return means, variances, shares


def _fused(uniform: Bools, em: Floats, grey: Pixels) -> Bools:
    """Return the moving pixels, grown over the still parts of the same body.

    A still part touches a moving one, and either looks like it or stands out from what lies on both sides. Whatever
    runs on sideways, like a skirting board, is background.
    """
    wide = np.ones((1, grey.shape[1] // 8 * 2 + 1), np.uint8)
    smooth = np.asarray(cv2.blur(grey, (3, 3)), np.uint8)
    alike = (em > SEGMENTER_SETTINGS.min_belonging).astype(np.uint8)
    narrow = cv2.morphologyEx(alike, cv2.MORPH_TOPHAT, wide) > 0
    sides = cv2.blur(cv2.medianBlur(cv2.resize(smooth, None, None, 1 / 8, 1, cv2.INTER_AREA), 5), (3, 1))
    distinct = cv2.absdiff(smooth, cv2.resize(sides, grey.shape[::-1])) > SEGMENTER_SETTINGS.min_contrast
    distinct &= cv2.morphologyEx(distinct.astype(np.uint8), cv2.MORPH_OPEN, wide[:, ::2]) == 0
    tall_and_moving = cv2.morphologyEx(alike * uniform, cv2.MORPH_OPEN, _TALL) > 0
    pieces = (distinct & _bounded(smooth, wide)) | narrow | tall_and_moving
    parts = cv2.morphologyEx(cv2.morphologyEx(pieces.astype(np.uint8), cv2.MORPH_CLOSE, _JOIN), cv2.MORPH_OPEN, _THIN)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(parts)
    moved, areas = np.bincount(labels[uniform].astype(int), minlength=count), stats[:, cv2.CC_STAT_AREA]
    whole = moved >= SEGMENTER_SETTINGS.min_moving_share * areas
    whole &= areas < SEGMENTER_SETTINGS.max_picture_share * parts.size
    return (parts > 0) & (uniform | whole[np.asarray(labels, int)])


def _bounded(grey: Pixels, wide: Pixels) -> Bools:
    """Return the pixels that are darker or lighter than what lies on both sides."""
    hats = (cv2.morphologyEx(grey, hat, wide) for hat in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT))
    return np.maximum(*hats) > SEGMENTER_SETTINGS.min_contrast
