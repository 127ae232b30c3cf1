"""A miniature is the summary of a picture on which its light and its detail are judged."""

from dataclasses import dataclass

import cv2
import numpy as np

from wardsight.core.arrays import Floats, Pixels

SIDE = 64
"""A miniature has this many cells across and down, whatever the picture's shape."""


@dataclass(frozen=True)
class Miniature:
    """This is a picture shrunk until its noise has averaged out.

    cells: (rows, columns) mean grey levels, `SIDE` each way unless black bars have been cut off.
    noise: the standard deviation of the picture's own pixels about their neighbours, in grey levels.
    """

    cells: Floats
    noise: float

    @classmethod
    def of(cls, grey: Pixels) -> Miniature:
        """Summarise a grey picture of any size."""
        cells = cv2.resize(grey, (4 * SIDE, 4 * SIDE), interpolation=cv2.INTER_LINEAR)
        cells = cv2.resize(cells, (2 * SIDE, 2 * SIDE), interpolation=cv2.INTER_AREA)
        means = cv2.resize(cells.astype(np.float32), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
        return cls(np.asarray(means, np.float32), _noise(grey))


def quantiles(values: Floats, *shares: float) -> list[float]:
    """Return the values below which these shares lie. It takes a tenth of the time of `np.quantile`."""
    ordered = np.sort(values, axis=None)
    return [float(ordered[round(share * (len(ordered) - 1))]) for share in shares]


def _noise(grey: Pixels) -> float:
    """Estimate it from diagonal differences, which cancel slopes and straight edges. The median ignores corners."""
    if min(grey.shape) < 3:
        return 0
    top_left, top_right, bottom_left, bottom_right = (
        grey[row : row + len(grey) - 2 : 8, column : column + grey.shape[1] - 2 : 8].astype(np.float32)
        for row in (0, 2)
        for column in (0, 2)
    )
    [median] = quantiles(np.abs(top_left - top_right - bottom_left + bottom_right), 0.5)
    return median / 1.35  # That is the median for a normal distribution of standard deviation 1.
