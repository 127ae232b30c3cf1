"""The classic method describes a region by 3,780 HOG, 24 GLCM and 59 LBP features."""

from collections.abc import Sequence

import numpy as np
from skimage.feature import graycomatrix, hog, local_binary_pattern

from wardsight.core.arrays import Floats, Pixels

HEIGHT = 128
WIDTH = 64
HOG = 3780
GLCM = 24
LBP = 59
FEATURES = HOG + GLCM + LBP
GREY_LEVELS = 16

MIRRORED = np.concatenate(
    [np.arange(HOG).reshape(15, 7, 2, 2, 9)[:, ::-1, :, ::-1, ::-1].ravel(), np.arange(HOG, FEATURES)]
)
"""In this order, a crop's features are those of its mirror image. Texture is taken to stay the same."""


def describe_crops(groups: Sequence[Sequence[Pixels]]) -> Floats:
    """Return (crops, `FEATURES`) for groups of one grey (`HEIGHT`, `WIDTH`) crop."""
    return np.array(
        [np.concatenate([_hog(crop), _haralick(crop), _lbp_histogram(crop)]) for [crop] in groups], np.float32
    )


def describe_crops_plainly(groups: Sequence[Sequence[Pixels]]) -> Floats:
    """Return the same with Dalal and Triggs's own HOG, and the plain histogram of every pixel's binary pattern."""
    return np.array(
        [np.concatenate([hog(crop, 9, (8, 8), (2, 2)), _haralick(crop), _lbp_shares(crop)]) for [crop] in groups],
        np.float32,
    )


def _hog(crop: Pixels) -> Floats:
    # At this scale, the constant in the block norm keeps the noise of a plain block from being blown up into edges.
    return hog(crop.astype(np.float32) * 5e-6, 9, (8, 8), (2, 2), "L2")


def _haralick(crop: Pixels) -> Floats:
    """Return the mean, deviation and skewness, over four directions, of eight of Haralick's measures."""
    pairs = graycomatrix(crop // (256 // GREY_LEVELS), [1], np.arange(4) * np.pi / 4, GREY_LEVELS, True, True)[
        :, :, 0
    ].T
    one, other = np.mgrid[:GREY_LEVELS, :GREY_LEVELS] / GREY_LEVELS
    apart = np.abs(one - other)
    centred = one + other - 2 * (pairs * one).sum((1, 2), keepdims=True)
    differences = pairs.reshape(4, -1) @ np.eye(GREY_LEVELS)[np.round(apart * GREY_LEVELS).astype(int).ravel()]
    weights = (
        10 * apart**2,  # contrast
        centred**3,  # cluster shade
        1 / (1 + apart * GREY_LEVELS),  # homogeneity
        centred**2,  # sum variance
        one * other,  # autocorrelation
        pairs,  # energy
        1 / (1 + apart**2),  # inverse difference moment, normalised
    )
    entropy = -(differences * np.log(differences + 1e-12)).sum(1) / np.log(GREY_LEVELS)
    measures = np.array([*((pairs * weight).sum((1, 2)) for weight in weights), entropy])
    offsets = measures - measures.mean(1, keepdims=True)
    deviation = measures.std(1)
    return np.concatenate([measures.mean(1), deviation, 0.1 * (offsets**3).mean(1) / (deviation**3 + 1e-12)])


def _lbp_histogram(crop: Pixels) -> Floats:
    return np.sqrt(_lbp_shares(crop[::2, ::2]))


def _lbp_shares(crop: Pixels) -> Floats:
    patterns = local_binary_pattern(crop, 8, 1, "nri_uniform").astype(int)
    return np.bincount(patterns.ravel(), minlength=LBP) / patterns.size
