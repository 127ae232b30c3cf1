"""These are the settings of the `siglip` recipe."""

from dataclasses import dataclass

from wardsight.core.settings import Strict


class SiglipSettings(Strict):
    """These are the settings that a user can give the `siglip` recipe."""

    names: bool = True
    """Start from what the classes' names mean. Without it, only the pictures count."""


@dataclass(frozen=True)
class FitSettings:
    """These fixed numbers train the `siglip` recipe.

    They were chosen on the first 20 pictures of each class of the set that docs/pictures.md measures on.
    """

    folds: int = 5
    name_weight: float = 2.4
    """This multiplies the log probabilities that the classes' names give, before fusion."""
    shrinkages: tuple[float, ...] = (1.0, 0.5)
    """There is one discriminant for each, whose covariance is drawn this far towards a sphere."""
    discriminant_scale: float = 0.045
    """A discriminant in so many dimensions is far too sure, so its logits are scaled down by this."""
    half_trust_pictures: int = 8
    """With this many pictures of a class, its mean is half trusted."""
    prior_scatter: float = 0.3
    """This is the usual squared distance of a picture from its class's mean. It counts as one picture."""
    fusion_pull: float = 8
    """This many pictures' worth of evidence holds the fusion to equal weights."""
    accepted_share: float = 0.995
    """If no picture is labelled `other`, at least this share of them must not be taken for it."""


FIT = FitSettings()
