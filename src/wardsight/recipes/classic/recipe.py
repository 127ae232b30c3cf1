"""The `classic` recipe's settings, and its entry in the catalogue."""

from collections.abc import Sequence

from pydantic import Field

from wardsight.arrays import Tensors, part_of
from wardsight.classifiers.stored import Classifier, Name
from wardsight.datasets.samples import Sample
from wardsight.features.handmade import FEATURES
from wardsight.recipes.classic.model import ClassicModel
from wardsight.recipes.framewise.model import width_of
from wardsight.recipes.recipe import Fitted, Recipe
from wardsight.recipes.selectors import Selecting, Selector
from wardsight.recognition.decisions import Classes
from wardsight.runtime.run import Run


class ClassicSettings(Selecting):
    selector: Selector = "joint-entropy"
    features: int | None = Field(default=356, ge=1)
    """How many the selector keeps."""
    classifier: Name = "cubic-svm"
    moment: int = Field(default=5, ge=0, le=30)
    """Tenths of a second on either side over which features get a mean and a deviation. The paper's is 0."""


def _fit(samples: Sequence[Sample], settings: ClassicSettings, run: Run) -> Fitted:
    from wardsight.recipes.classic.fit import fit

    return fit(samples, settings, run)


def _load(classes: Classes, settings: ClassicSettings, tensors: Tensors) -> ClassicModel:
    sorter = Classifier.stored(part_of(tensors, "sorter"), FEATURES, 2)
    return ClassicModel(
        classes,
        settings.moment,
        sorter,
        Classifier.stored(part_of(tensors, "classifier"), width_of(FEATURES, settings.moment), len(classes)),
    )


RECIPE = Recipe("classic", ClassicSettings, _fit, _load, lambda _: ())
