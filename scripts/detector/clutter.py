"""Real rooms hold far more things than the training clips do, so these pictures of nobody are heaped with scenery."""

from collections.abc import Sequence

import cv2
import numpy as np

from detector.labelling import Picture
from wardsight.core import boxes
from wardsight.core.arrays import Pixels

WIDTH, HEIGHT = 384, 288
PATCHES = 60
MIN_DETAIL = 5.0
"""A patch is used if its neighbouring pixels differ by this many levels on average."""


def cluttered_pictures(pictures: Sequence[Picture], count: int) -> list[Picture]:
    """Return this many collages of the parts of these pictures in which nobody is."""
    rng = np.random.default_rng(0)
    patches = [patch for picture in pictures for _ in range(6) if (patch := _scenery_in(picture, rng)) is not None]
    nobody = np.zeros((0, 4)), np.zeros(0), np.zeros((0, 4)), np.zeros((0, HEIGHT, WIDTH), np.uint8), np.zeros(0)
    return [Picture(_collage(patches, rng), *nobody, group="clutter") for _ in range(count)]


def _scenery_in(picture: Picture, rng: np.random.Generator) -> Pixels | None:
    size = np.array(picture.pixels.shape[1::-1])
    extent = rng.uniform(0.15, 0.5, 2) * size
    corner = rng.random(2) * (size - extent)
    part = np.r_[corner, corner + extent]
    patch = picture.pixels[boxes.crop_slices(part)]
    if boxes.shared_area(part, picture.xyxy).any() or cv2.absdiff(patch[1:, 1:], patch[:-1, :-1]).mean() < MIN_DETAIL:
        return None
    return patch


def _collage(patches: Sequence[Pixels], rng: np.random.Generator) -> Pixels:
    """Paste patches from the largest to the smallest, as rectangles and ellipses."""
    pixels = cv2.resize(patches[rng.integers(len(patches))], (WIDTH, HEIGHT))
    for length in np.geomspace(220, 16, PATCHES):
        width, height = (length * np.exp(-rng.uniform(0, 1.2, 2))).astype(int) + 2
        patch = np.rot90(patches[rng.integers(len(patches))], rng.choice([0, 0, 1, 2, 3]))
        patch = cv2.resize(patch[..., rng.permutation(3)], (width, height), interpolation=cv2.INTER_AREA)
        across, down = np.meshgrid(np.linspace(-1, 1, width), np.linspace(-1, 1, height))
        shape = np.hypot(across, down) < rng.choice([1, 2])
        left, top = rng.integers([WIDTH - width, HEIGHT - height])
        pixels[top : top + height, left : left + width][shape] = patch[shape]
    return pixels
