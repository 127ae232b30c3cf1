"""This module loads a saved `hybridhr` model, and is its entry in the catalogue."""

from wardsight.actions.classifiers import Classifier
from wardsight.actions.decisions import Classes
from wardsight.actions.framewise import statistics_width
from wardsight.actions.networks.backbone_settings import check_backbone_size, stored_shape
from wardsight.actions.recipe import Recipe
from wardsight.actions.subjects import pretrained_for
from wardsight.core.arrays import Tensors, strip_prefix
from wardsight.recipes.hybridhr.model import HybridModel
from wardsight.recipes.hybridhr.settings import HybridSettings


def _load(classes: Classes, settings: HybridSettings, tensors: Tensors) -> HybridModel:
    check_backbone_size(tensors, settings.backbone)
    architecture = settings.architecture
    shape = stored_shape(tensors["shape"])
    head = strip_prefix(tensors, "end")
    classifier = Classifier.stored(
        strip_prefix(tensors, "classifier"),
        statistics_width(head["classifier.weight"].shape[-1], settings.moment),
        len(classes),
    )
    networks = architecture.trunk(strip_prefix(tensors, "trunk")), architecture.head(classes, shape, head)
    return HybridModel(classes, architecture, settings.moment, *networks, classifier).marked_by(tensors)


RECIPE = Recipe(
    "hybridhr",
    HybridSettings,
    _load,
    lambda s: pretrained_for(s.subject, s.backbone),
    needs_pixels=True,
)
