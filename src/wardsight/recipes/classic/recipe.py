"""The `classic` recipe's settings, and its entry in the catalogue."""

from collections.abc import Sequence

from pydantic import Field

from wardsight.actions.classifiers import Classifier
from wardsight.actions.decisions import Classes
from wardsight.actions.features.handmade import FEATURES
from wardsight.core.arrays import Tensors, part_of
from wardsight.recipes.classic.model import TRAVEL, ClassicModel
from wardsight.recipes.framewise.model import width_of
from wardsight.recipes.framewise.settings import FramewiseSettings
from wardsight.recipes.recipe import Fitted, Recipe
from wardsight.recipes.selectors import Selector
from wardsight.runtime.run import Run
from wardsight.training.datasets.samples import Sample


class ClassicSettings(FramewiseSettings):
    selector: Selector = "joint-entropy"
    features: int | None = Field(default=356, ge=1)
    """How many the selector keeps."""


def _fit(samples: Sequence[Sample], settings: ClassicSettings, run: Run) -> Fitted:
    from wardsight.recipes.classic.fit import fit

    return fit(samples, settings, run)


def _load(classes: Classes, settings: ClassicSettings, tensors: Tensors) -> ClassicModel:
    sorter = Classifier.stored(part_of(tensors, "sorter"), FEATURES, 2)
    return ClassicModel(
        classes,
        settings.moment,
        sorter,
        Classifier.stored(
            part_of(tensors, "classifier"),
            width_of(FEATURES + TRAVEL * bool(settings.moment), settings.moment),
            len(classes),
        ),
    )


RECIPE = Recipe("classic", ClassicSettings, _fit, _load, lambda _: (), needs_pixels=True)
