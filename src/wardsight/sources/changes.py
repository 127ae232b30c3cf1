"""These measures compare two grey pictures, to tell movement and sensor noise from captions and compression."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from wardsight.core.arrays import Pixels


@dataclass(frozen=True)
class ChangeSettings:
    """These numbers sort changes. They were chosen on the encodings in `benchmarks/quality.py`.

    visible: grey levels by which a pixel of the quarter-size picture must change. Compression changes it less.
    caption_height: the largest share of the picture's rows that a caption's changes touch.
    stroke_contrast: grey levels by which a caption's strokes stand out from what is beside them.
    stroke_share: the share of a change that lies on strokes if it is a change of text.
    noisy_share: the share of pixels that sensor noise changes in a frame, outside the busiest quarter of the picture.
    blocks: a key frame is compared in this many blocks across and down.
    texture: the range of grey levels in a block that is worth comparing. Flatter blocks repeat in live video too, and
        starker ones may be text that is drawn over it.
    fewest_blocks: with fewer textured blocks than this, all blocks are compared.
    """

    visible: int = 14
    caption_height: float = 0.25
    stroke_contrast: int = 90
    stroke_share: float = 0.5
    noisy_share: float = 0.004
    blocks: int = 32
    texture: tuple[int, int] = (6, 150)
    fewest_blocks: int = 50


SETTINGS = ChangeSettings()

Change = Literal["large", "small", "text"]
"""A visible change is too large for a caption, or small, or small and made of thin, stark strokes."""


def quarter_size(grey: Pixels) -> Pixels:
    """Return the means of blocks of 4 x 4 pixels, in which little is left of compression's errors."""
    for _ in range(2):  # OpenCV halves a picture much faster than it shrinks it by any other factor.
        height, width = grey.shape[0] // 2, grey.shape[1] // 2
        if height and width:
            grey = np.asarray(
                cv2.resize(grey[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
            )
    return grey


def visible_change(before: Pixels, after: Pixels, small_before: Pixels, small_after: Pixels) -> Change | None:
    """Return the kind of change between two pictures, given with their `quarter_size`, or None if none is visible."""
    changed = cv2.absdiff(small_before, small_after) > SETTINGS.visible
    if not changed.any():
        return None
    rows, columns = changed.any(1), changed.any(0)
    if rows.mean() > SETTINGS.caption_height:
        return "large"
    top, bottom = np.flatnonzero(rows)[[0, -1]]
    left, right = np.flatnonzero(columns)[[0, -1]]
    part = np.s_[max(4 * top - 8, 0) : 4 * bottom + 12, max(4 * left - 8, 0) : 4 * right + 12]
    stroke_width = int(np.clip(rows.sum(), 5, 15))  # Text's strokes are under a quarter of its height.
    return "text" if _is_text(before[part], after[part], stroke_width) else "small"


def _is_text(before: Pixels, after: Pixels, stroke_width: int) -> bool:
    difference = cv2.absdiff(before, after)
    changed = difference > difference.max() // 2
    kernel = np.ones((stroke_width, stroke_width), np.uint8)
    for light_or_dark in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT):
        strokes = np.maximum(*(cv2.morphologyEx(each, light_or_dark, kernel) for each in (before, after)))
        if np.mean(strokes[changed] > SETTINGS.stroke_contrast) > SETTINGS.stroke_share:
            return True
    return False


def is_noisy(before: Pixels, after: Pixels) -> bool:
    """Return whether the change between two pictures is spread as sensor noise is, and a caption's is not."""
    difference = np.asarray(cv2.absdiff(before, after), np.uint8)
    height, width = difference.shape
    if cv2.countNonZero(difference) <= SETTINGS.noisy_share * 0.75 * difference.size or min(height, width) < 4:
        return False
    tiles = _blocks(difference, 4)
    counts = sorted(cv2.countNonZero(tiles[row, :, column]) for row in range(4) for column in range(4))
    return sum(counts[:12]) > SETTINGS.noisy_share * 0.75 * difference.size


def repeated_share(grey: Pixels, earlier: Iterable[Pixels]) -> float:
    """Return the share of a key frame's textured blocks that equal those of an earlier key frame exactly.

    Sensor noise leaves almost none equal, even if it is too faint to be encoded between key frames.
    """
    count = min(SETTINGS.blocks, *grey.shape)
    contrast = _block_maxima(grey, count) - (255 - _block_maxima(~grey, count))
    textured = (contrast >= SETTINGS.texture[0]) & (contrast <= SETTINGS.texture[1])
    repeated = np.any([_block_maxima(np.asarray(cv2.absdiff(grey, each)), count) == 0 for each in earlier], axis=0)
    return float(repeated[textured].mean() if textured.sum() >= SETTINGS.fewest_blocks else repeated.all())


def _blocks(grey: Pixels, count: int) -> Pixels:
    """Return a view of shape (count, block height, count, block width), without the pixels that are left over."""
    height, width = grey.shape[0] // count, grey.shape[1] // count
    return grey[: count * height, : count * width].reshape(count, height, count, width)


def _block_maxima(grey: Pixels, count: int) -> Pixels:
    return np.asarray(_blocks(grey, count).max(1).max(2))
