"""This module loads a saved `flunet` model, and is its entry in the catalogue."""

from wardsight.actions.classifiers import Classifier
from wardsight.actions.decisions import Classes
from wardsight.actions.networks.backbone_settings import check_stored
from wardsight.actions.recipe import Recipe
from wardsight.actions.subjects import pretrained_for
from wardsight.core.arrays import Tensors, part_of
from wardsight.recipes.flunet.design import DEEP_UNITS, FLAT_UNITS
from wardsight.recipes.flunet.model import FluNetModel, Streams
from wardsight.recipes.flunet.settings import FluNetSettings


def _load(classes: Classes, settings: FluNetSettings, tensors: Tensors) -> FluNetModel:
    check_stored(tensors, settings.backbone, settings.inflated)
    perceptron = Classifier.stored(part_of(tensors, "perceptron"), FLAT_UNITS + DEEP_UNITS, len(classes))
    return FluNetModel(classes, Streams.stored(settings.design, classes, tensors), perceptron, settings.fusion)


RECIPE = Recipe(
    "flunet",
    FluNetSettings,
    _load,
    lambda s: pretrained_for(s.subject, s.backbone, s.inflated),
    needs_pixels=True,
)
