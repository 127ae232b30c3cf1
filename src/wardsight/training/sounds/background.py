"""A site's own sounds are learnt against everyday ones, so that a few clips of a bell do not make all talk a bell.

No recordings ship. A mixture of Gaussians stands for the features of talk, coughs and the noise of homes.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from safetensors.numpy import load_file
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

from wardsight.core.arrays import Floats
from wardsight.perception.sound.detector import WEIGHTS_FILE

BACKGROUND_FILE = WEIGHTS_FILE.with_name("sound_background.safetensors")


@dataclass(frozen=True)
class Background:
    """This mixture's components are equally likely, and share one covariance.

    centres: (components, width). axes: (rank, width), the main axes of the covariance, each as long as its deviation.
    """

    centres: Floats
    axes: Floats

    @classmethod
    def fit(cls, features: Floats, components: int = 256, rank: int = 160) -> Self:
        """Fit it to (frames, width) features of the shipped encoder, in half precision."""
        spread = features.std(axis=0) + 1e-3
        clusters = KMeans(components, random_state=0).fit(features / spread)
        within = PCA(rank, random_state=0).fit(features / spread - clusters.cluster_centers_[clusters.labels_])
        axes = within.components_ * np.sqrt(within.explained_variance_)[:, None]
        return cls(*(np.ascontiguousarray(each * spread, np.float16) for each in (clusters.cluster_centers_, axes)))

    @classmethod
    def shipped(cls) -> Self:
        """Return the one that goes with the shipped encoder."""
        return cls(**load_file(BACKGROUND_FILE))

    def frames(self, count: int, rng: np.random.Generator) -> Floats:
        """Return the (count, width) features of random frames."""
        offsets = rng.standard_normal((count, len(self.axes)), np.float32) @ self.axes.astype(np.float32)
        return self.centres[rng.integers(len(self.centres), size=count)] + offsets
