"""The report maps pictures in two dimensions, by the features that a model tells them apart with."""

import numpy as np
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE

from wardsight.core.arrays import Floats

MAX_PICTURES = 2000
MIN_PICTURES = 8


def tsne(features: Floats) -> Floats:
    """Return (rows, 2) positions, by t-SNE on 50 principal components, at a perplexity of 30 if the rows allow."""
    reduced = PCA(min(50, *features.shape), random_state=0).fit_transform(features)
    return np.asarray(TSNE(perplexity=min(30, (len(features) - 1) / 3), random_state=0).fit_transform(reduced))
