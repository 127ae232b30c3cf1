"""The `default` recipe's settings, and its entry in the catalogue."""

from collections.abc import Sequence

from pydantic import Field

from wardsight.actions.networks.shape import Shape
from wardsight.recipes.default.model import DefaultModel
from wardsight.recipes.recipe import Fitted, Recipe
from wardsight.runtime.run import Run
from wardsight.runtime.weights import BLAZEPOSE, DETR, XCLIP
from wardsight.training.datasets.samples import Sample


class DefaultSettings(Shape):
    steps: int | None = Field(default=None, ge=20)
    """Batches that the skeleton network learns from. By default 5 for each clip, from 600 to 5,000."""


def _fit(samples: Sequence[Sample], settings: DefaultSettings, run: Run) -> Fitted:
    from wardsight.recipes.default.fit import fit

    return fit(samples, settings, settings.steps, run)


RECIPE = Recipe("default", DefaultSettings, _fit, DefaultModel.load, lambda _: (DETR, BLAZEPOSE, XCLIP))
