"""An epoch shows each row once, in a new random order."""

import math
from dataclasses import dataclass

import numpy as np

from wardsight.core.arrays import Ints


@dataclass(frozen=True)
class Epochs:
    """This deals out the indices of `rows` rows, in batches that are as even as can be and at most `batch_size`."""

    rows: int
    batch_size: int
    seed: int

    @property
    def steps(self) -> int:
        """One epoch has this many batches."""
        return math.ceil(self.rows / self.batch_size)

    def at(self, step: int) -> Ints:
        """Return the rows of this step, which depend only on the seed and the step."""
        epoch, place = divmod(step, self.steps)
        return np.array_split(np.random.default_rng([self.seed, epoch]).permutation(self.rows), self.steps)[place]
