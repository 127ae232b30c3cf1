"""These functions tell cheaply whether a picture has changed enough to be worth a costly network again."""

from dataclasses import dataclass

import cv2
import numpy as np

from wardsight.core import boxes
from wardsight.core.arrays import Floats, Pixels
from wardsight.perception.camera_motion import change_since, corners_in, scaled_levels


@dataclass(frozen=True)
class ChangeSettings:
    """These numbers put a change above a sensor's noise and a ticking clock, and below a head and shoulders.

    cell: the side in pixels of the smallest cell, which averages the noise away.
    max_cells: the most cells across and down.
    cell_change: the share of the mean brightness by which a cell must differ to have changed.
    changed_cells: the share of cells that make a changed picture.
    """

    cell: int = 5
    max_cells: tuple[int, int] = (64, 48)
    cell_change: float = 0.1
    changed_cells: float = 0.004


SETTINGS = ChangeSettings()
_MEAN_LEVEL = 64  # that of a signature in bytes


def signature_of(grey: Pixels) -> Floats:
    """Return a small copy of a grey picture with a mean of 1, so that a change of exposure is no change."""
    cells = np.clip(np.array(grey.shape[::-1]) // SETTINGS.cell, 1, SETTINGS.max_cells)
    small = cv2.resize(grey.astype(np.float32), cells.tolist(), interpolation=cv2.INTER_AREA)
    return np.asarray(small / max(float(small.mean()), 1), np.float32)


def signature_within(grey: Pixels, box: Floats) -> Floats:
    """Return the signature of a box, in shares of a grey picture, or of the whole if the box is empty."""
    part = grey[boxes.crop_slices(box * np.tile(grey.shape[::-1], 2))]
    return signature_of(part if part.size else grey)


def has_changed(before: Floats, after: Floats) -> bool:
    """Return whether two signatures are of different pictures."""
    return before.shape != after.shape or _shows_change(np.abs(before - after))


def has_changed_beyond_shake(before: Floats, after: Floats) -> bool:
    """Return whether two signatures of whole pictures differ by more than the camera's own motion accounts for."""
    if before.shape != after.shape:
        return True
    if not has_changed(before, after):
        return False
    earlier, later = scaled_levels(before, _MEAN_LEVEL), scaled_levels(after, _MEAN_LEVEL)
    beyond_camera = change_since(earlier, later, corners_in(earlier)) / _MEAN_LEVEL
    clipped = np.maximum(earlier, later) == 255  # too bright to be compared in bytes
    return _shows_change(np.where(clipped, np.abs(before - after), beyond_camera))


def _shows_change(differences: Floats) -> bool:
    return bool(np.mean(differences > SETTINGS.cell_change) > SETTINGS.changed_cells)
