"""The bootstrap's intervals treat people, and not their many clips, as the independent draws."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from wardsight.core.arrays import Bools, Floats, Ints
from wardsight.training.datasets.folds import groups_of
from wardsight.training.datasets.samples import Sample

RESAMPLES = 2000
LEVEL = 0.95

Interval = tuple[float, float]


class Bootstrap:
    """The bootstrap draws people with replacement. Where no subject is given, each video stands for one."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self.groups = groups_of(samples)
        self.count = int(self.groups.max()) + 1
        resamples = RESAMPLES if self.count <= 10_000 else RESAMPLES // 10  # with so many, the intervals are tiny
        draws = np.random.default_rng(0).multinomial(self.count, np.full(self.count, 1 / self.count), resamples)
        self._weights = np.vstack([np.ones(self.count), draws]).astype(np.float32)

    def totals(self, cells: Ints, size: int, rows: Bools | slice = slice(None)) -> Floats:
        """Count the rows in each of `size` cells, as (1 + resamples, size): as observed, and then in each resample."""
        counts = np.bincount((self.groups * size + cells)[rows], minlength=self.count * size)
        return (self._weights @ counts.reshape(self.count, size).astype(np.float32)).astype(float)

    def interval(self, values: Floats, rows: Bools | slice = slice(None)) -> Interval | None:
        """Return the interval of a figure computed from the `totals` of these rows, or None for one person.

        Plain percentiles are too narrow for a few people, so they are widened as Student's t widens the normal.
        """
        people = len(np.unique(self.groups[rows]))
        known = values[1:][np.isfinite(values[1:])]
        if people < 2 or not len(known):
            return None
        tail = stats.norm.cdf(np.sqrt(people / (people - 1)) * stats.t.ppf((1 - LEVEL) / 2, people - 1))
        low, high = np.quantile(known, [tail, 1 - tail])
        return float(low), float(high)


def at_least_binomial(interval: Interval | None, share: float, clips: int) -> Interval:
    """Widen a share's interval to Wilson's at least, since resampling cannot show errors that did not occur."""
    wilson = stats.binomtest(round(share * clips), clips).proportion_ci(LEVEL, "wilson")
    low, high = interval or (share, share)
    return min(low, float(wilson.low)), max(high, float(wilson.high))
