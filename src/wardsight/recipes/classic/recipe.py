"""This module loads a saved `classic` model, and is its entry in the catalogue."""

from wardsight.actions.classifiers import Classifier
from wardsight.actions.decisions import Classes
from wardsight.actions.features.handcrafted import FEATURES
from wardsight.actions.framewise import statistics_width
from wardsight.actions.recipe import Recipe
from wardsight.core.arrays import Tensors, strip_prefix
from wardsight.recipes.classic.model import SPEED_FEATURES, ClassicModel
from wardsight.recipes.classic.settings import ClassicSettings


def _load(classes: Classes, settings: ClassicSettings, tensors: Tensors) -> ClassicModel:
    person_classifier = Classifier.stored(strip_prefix(tensors, "sorter"), FEATURES, 2)
    return ClassicModel(
        classes,
        settings.moment,
        person_classifier,
        Classifier.stored(
            strip_prefix(tensors, "classifier"),
            statistics_width(FEATURES + SPEED_FEATURES * bool(settings.moment), settings.moment),
            len(classes),
        ),
    )


RECIPE = Recipe("classic", ClassicSettings, _load, lambda _: (), needs_pixels=True)
