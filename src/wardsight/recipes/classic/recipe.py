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
    speeds = SPEED_FEATURES if settings.moment and not settings.as_written else 0
    width = statistics_width(FEATURES + speeds, settings.moment)
    classifier = Classifier.stored(strip_prefix(tensors, "classifier"), width, len(classes))
    return settings.model_class(classes, settings.moment, person_classifier, classifier).marked_by(tensors)


RECIPE = Recipe("classic", ClassicSettings, _load, lambda _: (), needs_pixels=True)
