"""Masks paint parts of a picture grey, so that nothing in them is analysed."""

from dataclasses import replace

import cv2
import numpy as np

from wardsight.core.arrays import Pixels
from wardsight.core.frame import Frame
from wardsight.sources.corrections import Polygon

MASK_GREY = 128


def masked_share(polygons: list[Polygon]) -> float:
    """Return the share of a picture that masks cover, to within about a hundredth."""
    return float(_filled(polygons, 400, 400).mean()) if polygons else 0.0


def _filled(polygons: list[Polygon], height: int, width: int) -> Pixels:
    """Return a (height, width) picture that is 1 within the polygons, and 0 elsewhere."""
    mask = np.zeros((height, width), np.uint8)
    for polygon in polygons:  # one at a time, or where two overlap would be left open
        cv2.fillPoly(mask, [(np.array(polygon) * (width, height)).round().astype(np.int32)], 1)
    return mask


class Masker:
    """A masker paints one source's polygons over its frames."""

    def __init__(self, polygons: list[Polygon]) -> None:
        self._polygons = polygons
        self._stencils: dict[tuple[int, ...], tuple[Pixels, Pixels]] = {}

    def apply(self, frame: Frame) -> Frame:
        """Return the masked frame. Nothing is converted or painted until its pixels are asked for."""
        return replace(frame, image=_MaskedPicture(frame, self)) if self._polygons else frame

    def paint(self, pixels: Pixels) -> Pixels:
        """Return a masked copy of a grey or RGB picture."""
        if (stencil := self._stencils.get(pixels.shape)) is None:
            if len(self._stencils) > 4:  # a camera may keep changing its size
                self._stencils.clear()
            stencil = self._stencils[pixels.shape] = self._stencil(pixels.shape)
        return np.asarray(cv2.copyTo(*stencil, pixels.copy()))

    def _stencil(self, shape: tuple[int, ...]) -> tuple[Pixels, Pixels]:
        """Return a grey picture of this shape, and the mask through which it is copied."""
        return np.full(shape, MASK_GREY, np.uint8), _filled(self._polygons, *shape[:2])


class _MaskedPicture:
    """This `Deferred` masks another frame's picture when it is first asked for."""

    def __init__(self, frame: Frame, masker: Masker) -> None:
        self._frame, self._masker = frame, masker
        self.shape = frame.shape
        self._pixels: Pixels | None = None
        self._grey: Pixels | None = None

    def pixels(self) -> Pixels:
        if self._pixels is None:
            self._pixels = self._masker.paint(self._frame.pixels)
        return self._pixels

    def grey(self) -> Pixels:
        if self._grey is None:
            self._grey = self._masker.paint(self._frame.grey)
        return self._grey
