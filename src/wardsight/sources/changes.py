"""These measures compare two grey pictures, to tell movement and sensor noise from captions and compression."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from wardsight.core.arrays import Ints, Pixels


@dataclass(frozen=True)
class ChangeSettings:
    """These numbers sort changes. They were chosen with `FreezeSettings`.

    visible: grey levels by which a pixel of the quarter-size picture must change. Compression changes it less.
    gross: the same for a key frame, in which compression changes more.
    caption_height: the largest share of the picture's rows that a caption's changes touch.
    stroke_widths: the bounds, in pixels, on the width below which something counts as a stroke.
    stroke_contrast: grey levels by which a caption's strokes stand out from what is beside them.
    stroke_share: the share of a change that lies on strokes if it is a change of text.
    block: the side, in pixels, of the blocks in which key frames are compared.
    texture: the range of grey levels in a block that is worth comparing. Flatter blocks repeat in live video too, and
        starker ones may be text that is drawn over it.
    unclipped: the grey levels within which such a block lies, since clipping removes noise.
    scatter_power: if blocks repeat by chance, the share of areas that do is the ninth power of theirs. In a frozen
        picture it is about the third.
    most_scattered: a share of repeated areas above this is never put down to chance.
    fewest_blocks: with fewer textured blocks than this, a key frame repeats only if all of it does.
    """

    visible: int = 14
    gross: int = 40
    caption_height: float = 0.25
    stroke_widths: tuple[int, int] = (5, 15)
    stroke_contrast: int = 90
    stroke_share: float = 0.5
    block: int = 8
    texture: tuple[int, int] = (12, 150)
    unclipped: tuple[int, int] = (4, 244)
    scatter_power: int = 4
    most_scattered: float = 0.75
    fewest_blocks: int = 50


SETTINGS = ChangeSettings()

Change = Literal["large", "small", "text"]
"""A visible change is too large for a caption, or small, or small and made of thin, stark strokes."""


class Reference:
    """This is a grey picture with which later ones are compared.

    small: the means of its blocks of 4 x 4 pixels, in which little is left of compression's errors.
    """

    def __init__(self, grey: Pixels) -> None:
        self.grey, self.small = grey, _halved(_halved(grey))

    def is_close_to(self, grey: Pixels) -> bool:
        """Return whether no pixel differs enough for a visible change. This is much faster than `change_to`."""
        return cv2.norm(self.grey, grey, cv2.NORM_INF) <= SETTINGS.visible

    def differs_grossly(self, later: Reference) -> bool:
        """Return whether more has changed than a caption and a fresh encoding could explain."""
        rows = (cv2.absdiff(self.small, later.small) > SETTINGS.gross).any(1)
        return bool(rows.mean() > SETTINGS.caption_height)

    def change_to(self, later: Reference) -> Change | None:
        """Return the kind of change from this picture to a later one, or None if none is visible."""
        changed = cv2.absdiff(self.small, later.small) > SETTINGS.visible
        if not changed.any():
            return None
        rows, columns = np.flatnonzero(changed.any(1)), np.flatnonzero(changed.any(0))
        if len(rows) > SETTINGS.caption_height * len(changed):
            return "large"
        # Text that is turned on its side has its height across the picture.
        text_height = 4 * min(len(rows), len(columns))
        stroke_width = int(np.clip(text_height // 3, *SETTINGS.stroke_widths))
        part = _span(rows, stroke_width), _span(columns, stroke_width)
        return "text" if _is_text(self.grey[part], later.grey[part], stroke_width) else "small"


def _halved(grey: Pixels) -> Pixels:
    """Return a picture at half its size, which OpenCV makes much faster than any other."""
    height, width = grey.shape[0] // 2, grey.shape[1] // 2
    if not (height and width):
        return grey
    return np.asarray(cv2.resize(grey[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA))


def _span(changed: Ints, margin: int) -> slice:
    """Return the pixels that the changed rows or columns of a small picture stand for, with a margin."""
    return slice(max(4 * changed[0] - margin, 0), 4 * (changed[-1] + 1) + margin)


def _is_text(before: Pixels, after: Pixels, stroke_width: int) -> bool:
    difference = cv2.absdiff(before, after)
    changed = difference > difference.max() // 2
    kernel = np.ones((stroke_width, stroke_width), np.uint8)
    for light_or_dark in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT):
        strokes = np.maximum(*(cv2.morphologyEx(each, light_or_dark, kernel) for each in (before, after)))
        if np.mean(strokes[changed] > SETTINGS.stroke_contrast) > SETTINGS.stroke_share:
            return True
    return False


def noise_share(before: Pixels, after: Pixels) -> float:
    """Return the share of pixels that differ at all, outside the busiest quarter, where a caption may be."""
    difference = cv2.absdiff(before, after)
    height, width = difference.shape[0] // 4, difference.shape[1] // 4
    if not (height and width and cv2.hasNonZero(difference)):
        return 0
    tiles = difference[: 4 * height, : 4 * width].reshape(4, height, 4, width)
    counts = sorted(cv2.countNonZero(tiles[row, :, column]) for row in range(4) for column in range(4))
    return sum(counts[:12]) / (12 * height * width)


@dataclass(frozen=True)
class Repetition:
    """This says how much of a key frame equals an earlier one exactly. Sensor noise leaves almost nothing equal.

    blocks: the share of its textured blocks that do.
    areas: the share of them that do together with their eight neighbours.
    whole: True if every pixel does.
    """

    blocks: float
    areas: float
    whole: bool

    @property
    def scattered(self) -> bool:
        """This is True if the equal blocks lie as by chance, as faint noise leaves them in codecs older than H.264."""
        return self.areas < min(self.blocks**SETTINGS.scatter_power, SETTINGS.most_scattered)


def repetition(grey: Pixels, earlier: Iterable[Pixels]) -> Repetition:
    """Compare a key frame with earlier ones of the same shape."""
    brightest, darkest = _block_maxima(grey), ~_block_maxima(~grey)
    contrast = brightest - darkest
    textured = (contrast >= SETTINGS.texture[0]) & (contrast <= SETTINGS.texture[1])
    textured &= (darkest >= SETTINGS.unclipped[0]) & (brightest <= SETTINGS.unclipped[1])
    equal = [_block_maxima(np.asarray(cv2.absdiff(grey, each), np.uint8)) == 0 for each in earlier]
    whole = any(each.all() for each in equal)
    if textured.sum() < SETTINGS.fewest_blocks:
        return Repetition(float(whole), float(whole), whole)
    areas = [cv2.erode(each.view(np.uint8), np.ones((3, 3), np.uint8)) for each in equal]
    return Repetition(float(np.any(equal, 0)[textured].mean()), float(np.any(areas, 0)[textured].mean()), whole)


def _block_maxima(grey: Pixels) -> Pixels:
    """Return the greatest value in each block, without the pixels that are left over at the edges."""
    side = min(SETTINGS.block, *grey.shape)
    rows, columns = grey.shape[0] // side, grey.shape[1] // side
    bands = grey[: rows * side, : columns * side].reshape(rows, side, -1).max(1)
    return np.asarray(np.maximum.reduce([bands[:, offset::side] for offset in range(side)]))
