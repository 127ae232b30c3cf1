"""Flu-Net reads frame differences in groups of four, and the weighted motion image of a window."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from wardsight.actions.crop_buffer import Ticks
from wardsight.core.arrays import Floats, Pixels

SIDE = 112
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
