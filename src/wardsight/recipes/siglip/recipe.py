"""The `siglip` recipe's settings, and its entry in the catalogue."""

from collections.abc import Sequence

from wardsight.core.settings import Strict
from wardsight.recipes.recipe import Fitted, Recipe
from wardsight.recipes.siglip.model import SiglipModel
from wardsight.runtime.run import Run
from wardsight.runtime.weights import SIGLIP
from wardsight.training.datasets.samples import Sample


class SiglipSettings(Strict):
    names: bool = True
    """Start from what the classes' names mean. Without it, only the pictures count."""


def _fit(samples: Sequence[Sample], settings: SiglipSettings, run: Run) -> Fitted:
    from wardsight.recipes.siglip.fit import fit

    return fit(samples, settings.names, run)


RECIPE = Recipe("siglip", SiglipSettings, _fit, SiglipModel.load, lambda _: (SIGLIP,), pictures=True)
