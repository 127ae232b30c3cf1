"""A composite is a part of a training picture, with people and things pasted over it, as a worse camera shows it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from detector.labelling import Picture
from wardsight.core import boxes
from wardsight.core.arrays import Floats, Pixels
from wardsight.perception.detector import SURE

SIDE = 256
SHARES = {
    "hmdb": 20, "tvhi": 10, "ucf101": 16, "wlasl": 4, "urfunny": 2, "arid": 4,
    "beds": 16, "coffee": 6, "urfall": 8, "biisc": 6, "empty": 4, "clutter": 14,
}  # fmt: skip
"""How often each group's pictures are drawn. Those with many different places and people count most."""
MIN_VISIBLE = 0.3
"""Someone of whom less shows is taught neither as a person nor as background."""
MIN_LENGTH = 22
"""The same goes for someone who spans fewer pixels."""


@dataclass(frozen=True)
class Composite:
    """This is a (`SIDE`, `SIDE`, 3) picture. The rest is as in `Picture`; `taught` is False for doubtful people."""

    pixels: Pixels
    xyxy: Floats
    regions: Floats
    taught: Floats


@dataclass(frozen=True)
class _Figure:
    """This is one person in a composite. shape: their (`SIDE`, `SIDE`) opacity. size: its sum with nothing cut off."""

    box: Floats
    region: Floats
    shape: Pixels
    size: float
    sure: bool


class Compositor:
    """A compositor draws random composites from labelled pictures."""

    def __init__(self, pictures: Sequence[Picture]) -> None:
        self._pictures = pictures
        self._chances = _chances([picture.group for picture in pictures])
        anyone = [(picture, index) for picture in pictures for index in np.flatnonzero(picture.whole)]
        upright = [(picture, index) for picture, index in anyone if boxes.extent(picture.xyxy[index]) @ [-2, 1] > 0]
        self._cutouts = [(cutouts, _chances([each.group for each, _ in cutouts])) for cutouts in (anyone, upright)]

    def draw(self, rng: np.random.Generator) -> Composite:
        """Return a new composite."""
        pixels, figures = _part_of(self._any_picture(rng), rng)
        if rng.random() < 0.55:
            self._paste_crowd(pixels, figures, rng)
        for _ in range(rng.choice([0, 0, 1, 2])):
            self._paste_thing(pixels, figures, rng)
        xyxy = np.array([figure.box for figure in figures]).reshape(-1, 4)
        visible = np.array([cv2.sumElems(figure.shape)[0] / figure.size for figure in figures])
        sure = np.array([figure.sure for figure in figures], bool)
        lengths = boxes.extent(xyxy).max(1)
        taught = sure & (lengths > MIN_LENGTH) & ((visible > MIN_VISIBLE) | ((lengths > 0.7 * SIDE) & (visible > 0.1)))
        regions = np.array([figure.region for figure in figures]).reshape(-1, 4)
        shown = visible > 0.03
        return Composite(_degraded(pixels, rng), xyxy[shown], regions[shown], taught[shown])

    def _any_picture(self, rng: np.random.Generator) -> Picture:
        return self._pictures[np.searchsorted(self._chances, rng.random())]

    def _paste_crowd(self, pixels: Pixels, figures: list[_Figure], rng: np.random.Generator) -> None:
        """Paste people of about one size, from the furthest to the nearest, many of them in front of another."""
        typical, level = np.exp(rng.uniform(np.log(45), np.log(210))), rng.uniform(0.25, 0.75) * SIDE
        standing = rng.random() < 0.6
        (cutouts, chances), place = self._cutouts[standing], np.zeros(2)
        for order, length in enumerate(np.sort(typical * np.exp(rng.normal(0, 0.2, rng.integers(1, 6))))):
            picture, index = cutouts[np.searchsorted(chances, rng.random())]
            box = picture.xyxy[index]
            beside = order and rng.random() < 0.5
            across = place[0] + rng.choice([-1, 1]) * rng.uniform(0.08, 0.4) * length if beside else rng.random() * SIDE
            place = np.array([across, level + 0.4 * (length - typical) + rng.normal(0, 0.1) * length])
            turn = rng.uniform(-180, 180) if not standing and rng.random() < 0.2 else rng.normal(0, 4)
            warp = _warp(boxes.centre(box), place, length / boxes.extent(box).max(), turn, rng)
            figure = _figure(picture, index, warp)
            _paste(pixels, figures, _recoloured(_warped(picture.pixels, warp), rng), figure.shape)
            figures.append(figure)

    def _paste_thing(self, pixels: Pixels, figures: list[_Figure], rng: np.random.Generator) -> None:
        """Paste a patch of scenery, which hides people as furniture does, and shows that an edge is not a person."""
        picture = self._any_picture(rng)
        size = np.array(picture.pixels.shape[1::-1])
        corner = rng.random(2) * 0.7 * size
        part = np.r_[corner, corner + 0.3 * size]
        if boxes.shared_area(part, picture.xyxy).any():
            return
        texture = cv2.resize(picture.pixels[boxes.crop_slices(part)], (SIDE, SIDE))
        angles = np.sort(rng.uniform(0, 2 * np.pi, rng.integers(4, 12)))
        outline = np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(10, 90, 2)
        outline += rng.uniform([0, 0.3], 1) * SIDE
        shape = cv2.fillPoly(np.zeros((SIDE, SIDE), np.uint8), [outline.astype(np.int32)], (255,))
        _paste(pixels, figures, _recoloured(texture, rng), cv2.blur(shape, (2, 2)))


def _chances(groups: Sequence[str]) -> Floats:
    """Return the cumulative chance of drawing each of these pictures."""
    counts = Counter(groups)
    weights = np.cumsum([SHARES[group] / max(counts[group], 40) for group in groups])
    return weights / weights[-1]


def _part_of(picture: Picture, rng: np.random.Generator) -> tuple[Pixels, list[_Figure]]:
    size = np.array(picture.pixels.shape[1::-1])
    zoom = np.exp(rng.uniform(np.log(0.62), np.log(1.7))) * SIDE / size.min()
    middle = size / 2 + rng.uniform(-0.5, 0.5, 2) * (np.abs(size - SIDE / zoom) + 0.1 * size)
    turn = rng.uniform(-100, 100) if rng.random() < 0.08 else rng.normal(0, 2)
    warp = _warp(middle, np.full(2, SIDE / 2), zoom, turn, rng)
    pixels = _warped(picture.pixels, warp, rng.integers(256, size=3).tolist())
    return pixels, [_figure(picture, index, warp) for index in range(len(picture.xyxy))]


def _warp(source: Floats, target: Floats, zoom: float, degrees: float, rng: np.random.Generator) -> Floats:
    """Return a (2, 3) matrix that takes `source` to `target`, and also stretches and perhaps mirrors."""
    stretch = np.exp(rng.normal(0, 0.08)) * rng.choice([-1, 1])
    linear = cv2.getRotationMatrix2D((0, 0), degrees, zoom)[:, :2] * [stretch, 1]
    return np.column_stack([linear, target - linear @ source])


def _warped(pixels: Pixels, warp: Floats, border: Sequence[int] = (0, 0, 0)) -> Pixels:
    return cv2.warpAffine(pixels, warp, (SIDE, SIDE), borderValue=border)


def _figure(picture: Picture, index: int, warp: Floats) -> _Figure:
    shape, (hips, up) = picture.masks[index], picture.regions[index].reshape(2, 2)
    outlined = bool(cv2.countNonZero(shape))
    if not outlined:
        shape = np.zeros_like(shape)
        shape[boxes.crop_slices(picture.xyxy[index], 0.5)] = 255
    size = max(cv2.sumElems(shape)[0] * abs(np.linalg.det(warp[:, :2])), 1)
    shape = _warped(shape, warp)
    left, top, width, height = cv2.boundingRect(cv2.compare(shape, 127, cv2.CMP_GT))
    region = np.r_[warp @ [*hips, 1], warp[:, :2] @ up]
    # A box that is turned askew no longer fits its person.
    askew = not outlined and np.abs(warp[0, :2]).min() > 0.25 * np.abs(warp[0, :2]).max()
    sure = picture.scores[index] >= SURE and not askew
    return _Figure(np.array([left, top, left + width, top + height], float), region, shape, size, sure)


def _paste(pixels: Pixels, behind: Sequence[_Figure], layer: Pixels, shape: Pixels) -> None:
    opacity = shape * np.float32(1 / 255)
    cv2.blendLinear(layer, pixels, opacity, 1 - opacity, pixels)
    for figure in behind:
        cv2.subtract(figure.shape, shape, figure.shape)


def _recoloured(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    saturation = rng.uniform(0.3, 1.4)
    mix = (np.eye(3) * saturation + (1 - saturation) / 3) * np.exp(rng.normal(-0.1, 0.3) + rng.normal(0, 0.06, (3, 1)))
    return cv2.transform(pixels, mix[rng.permutation(3)] if rng.random() < 0.15 else mix)


def _degraded(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    pixels = _recoloured(pixels, rng)
    curve = np.linspace(rng.uniform(0, 0.1), 1, 256) ** np.exp(rng.normal(-0.1, 0.3))
    pixels = cv2.LUT(pixels, (255 * curve).astype(np.uint8))
    if rng.random() < 0.25:
        pixels = cv2.GaussianBlur(pixels, (5, 5), rng.uniform(0.4, 1.3))
    if rng.random() < 0.2:
        grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        noise = rng.standard_normal(grey.shape, np.float32) * rng.uniform(0, 9)
        pixels = cv2.cvtColor((grey + noise).clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2RGB)
    if rng.random() < 0.5:
        _, packed = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 95))])
        pixels = cv2.imdecode(packed, cv2.IMREAD_COLOR)
    return pixels
