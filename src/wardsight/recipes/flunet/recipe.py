"""This module loads a saved `flunet` model, and is its entry in the catalogue."""

from wardsight.actions.classifiers import Classifier
from wardsight.actions.decisions import Classes
from wardsight.actions.model import Model
from wardsight.actions.networks.backbone_settings import check_backbone_size
from wardsight.actions.recipe import Recipe
from wardsight.actions.subjects import pretrained_for
from wardsight.core.arrays import Tensors, strip_prefix
from wardsight.recipes.flunet.architecture import UNITS_2D, UNITS_3D
from wardsight.recipes.flunet.as_written import I3D_NAME, ClipFluNetModel
from wardsight.recipes.flunet.model import FluNetModel, Streams
from wardsight.recipes.flunet.settings import FluNetSettings


def _load(classes: Classes, settings: FluNetSettings, tensors: Tensors) -> Model:
    if settings.as_written:
        return _load_as_written(classes, settings, tensors)
    check_backbone_size(tensors, settings.backbone, settings.inflated)
    perceptron = Classifier.stored(strip_prefix(tensors, "perceptron"), UNITS_2D + UNITS_3D, len(classes))
    return FluNetModel(classes, Streams.stored(settings.architecture, classes, tensors), perceptron, settings.fusion)


def _load_as_written(classes: Classes, settings: FluNetSettings, tensors: Tensors) -> Model:
    check_backbone_size(tensors, *{settings.backbone, settings.inflated} - {I3D_NAME})
    architecture, outputs = settings.clip_architecture, tensors["outputs"].item()
    streams = [
        architecture.network(False, outputs, strip_prefix(tensors, "flat")),
        architecture.network(True, outputs, strip_prefix(tensors, "deep")),
    ]
    perceptron = Classifier.stored(strip_prefix(tensors, "perceptron"), UNITS_2D + UNITS_3D, outputs)
    return ClipFluNetModel(classes, outputs, architecture, streams, perceptron, settings.fusion)


RECIPE = Recipe(
    "flunet",
    FluNetSettings,
    _load,
    lambda s: pretrained_for(s.subject, s.backbone, s.inflated),
    needs_pixels=True,
)
