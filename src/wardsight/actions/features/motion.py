"""Flu-Net reads frame differences and their weighted sum: by default of a window's groups, and as written of a clip."""

from collections.abc import Collection, Mapping, Sequence

import cv2
import numpy as np

from wardsight.actions.crop_buffer import Ticks
from wardsight.core.arrays import Floats, Pixels

SIDE = 112
CLIP_IMAGE_SIDE = 224
GROUP = 4
_BRIGHTENED = (255 * np.sqrt(np.clip((np.arange(256) - 1.5) / 60, 0, 1))).astype(np.float32)


def group_ticks(group: int, kept: Collection[int]) -> Ticks | None:
    """Return the five ticks behind a group's differences, or None if fewer than two are among those `kept`.

    The last is repeated for any that lack a crop.
    """
    ticks = [tick for tick in range(group * GROUP, (group + 1) * GROUP + 1) if tick in kept]
    return (*ticks, *ticks[-1:] * (GROUP + 1 - len(ticks))) if len(ticks) > 1 else None


def differences(groups: Sequence[Sequence[Pixels]]) -> tuple[Floats, Floats]:
    """Return (groups, 4, side, side, 3) pictures of the differences, and the sum of each group's.

    Faint differences are brightened, so that a pale sleeve before a pale wall counts nearly as much as a dark one.
    """
    crops = np.array(groups, np.int16)
    changes = np.abs(np.diff(crops, axis=1))
    return _BRIGHTENED[changes], changes.sum(1, dtype=np.float32)


def motion_image(sums: Mapping[int, Floats], groups: int) -> Floats:
    """Return a window's (side, side, 3) motion image. Later groups weigh more, so brightness tells time.

    sums: each group's summed differences, by its index among the window's `groups`.
    """
    image = np.zeros((SIDE, SIDE, 3), np.float32)
    for place, values in sums.items():
        image += np.float32(place + 1) * values.reshape(image.shape).astype(np.float32)
    return np.minimum(image * (255 / max(float(np.percentile(image[::3, ::3], 99)), 20 * groups)), 255)


def clip_motion_image(frames: Sequence[Pixels]) -> Floats:
    """Return the paper's Eq. 2: the sum over the frames k, counted from 1, of k times |frame k - frame k-1|.

    It is resized to (`CLIP_IMAGE_SIDE`, `CLIP_IMAGE_SIDE`, 3), and scaled so that its brightest value is 255.
    """
    image = np.zeros((CLIP_IMAGE_SIDE, CLIP_IMAGE_SIDE, 3), np.float32)
    for index in range(1, len(frames)):
        image += (index + 1) * _difference(frames, index, CLIP_IMAGE_SIDE)
    return image * np.float32(255 / max(float(image.max()), 1))


def random_differences(frames: Sequence[Pixels], count: int) -> Floats:
    """Return (count, `SIDE`, `SIDE`, 3) frame differences, drawn at random and kept in their order.

    A short clip gives each of its differences before any is drawn again. The draw depends only on the clip's length.
    """
    indices = np.random.default_rng(len(frames)).permutation(range(1, len(frames)) or [0])
    return np.array([_difference(frames, index, SIDE) for index in np.sort(np.resize(indices, count))])


def _difference(frames: Sequence[Pixels], index: int, side: int) -> Floats:
    """Return the absolute difference of a frame from the one before it, resized to a square."""
    before = cv2.resize(frames[index - 1], frames[index].shape[1::-1])  # a video may change its size midway
    change = cv2.absdiff(frames[index], before).astype(np.float32)
    return np.asarray(cv2.resize(change, (side, side), interpolation=cv2.INTER_AREA))
