"""This module loads a saved `flunet` model, and is its entry in the catalogue."""

from wardsight.actions.classifiers import Classifier
from wardsight.actions.decisions import Classes
from wardsight.actions.networks.backbone_settings import check_backbone_size
from wardsight.actions.recipe import Recipe
from wardsight.actions.subjects import pretrained_for
from wardsight.core.arrays import Tensors, strip_prefix
from wardsight.recipes.flunet.architecture import UNITS_2D, UNITS_3D
from wardsight.recipes.flunet.model import FluNetModel, Streams
from wardsight.recipes.flunet.settings import FluNetSettings


def _load(classes: Classes, settings: FluNetSettings, tensors: Tensors) -> FluNetModel:
    check_backbone_size(tensors, settings.backbone, settings.inflated)
    perceptron = Classifier.stored(strip_prefix(tensors, "perceptron"), UNITS_2D + UNITS_3D, len(classes))
    return FluNetModel(classes, Streams.stored(settings.architecture, classes, tensors), perceptron, settings.fusion)


RECIPE = Recipe(
    "flunet",
    FluNetSettings,
    _load,
    lambda s: pretrained_for(s.subject, s.backbone, s.inflated),
    needs_pixels=True,
)
