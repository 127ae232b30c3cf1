"""This module loads a saved `hybridhr` model, and is its entry in the catalogue."""

from wardsight.actions.classifiers import Classifier
from wardsight.actions.decisions import Classes
from wardsight.actions.framewise import width_of
from wardsight.actions.networks.backbone_settings import check_stored, stored_shape
from wardsight.actions.recipe import Recipe
from wardsight.actions.subjects import pretrained_for
from wardsight.core.arrays import Tensors, part_of
from wardsight.recipes.hybridhr.model import HybridModel
from wardsight.recipes.hybridhr.settings import HybridSettings


def _load(classes: Classes, settings: HybridSettings, tensors: Tensors) -> HybridModel:
    check_stored(tensors, settings.backbone)
    design, shape, end = settings.design, stored_shape(tensors["shape"]), part_of(tensors, "end")
    classifier = Classifier.stored(
        part_of(tensors, "classifier"), width_of(end["classifier.weight"].shape[-1], settings.moment), len(classes)
    )
    networks = design.trunk(part_of(tensors, "trunk")), design.end(classes, shape, end)
    return HybridModel(classes, design, settings.moment, *networks, classifier)


RECIPE = Recipe(
    "hybridhr",
    HybridSettings,
    _load,
    lambda s: pretrained_for(s.subject, s.backbone),
    needs_pixels=True,
)
