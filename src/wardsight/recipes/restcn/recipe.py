"""This module loads a saved `restcn` model, and is its entry in the catalogue."""

from wardsight.actions.decisions import Classes
from wardsight.actions.model import Model
from wardsight.actions.recipe import Recipe
from wardsight.core.arrays import Tensors, strip_prefix
from wardsight.recipes.restcn.as_written import ClipResTcnModel, clip_network_of
from wardsight.recipes.restcn.model import ResTcnModel, network_of
from wardsight.recipes.restcn.settings import ResTcnSettings
from wardsight.runtime.weights import BLAZEPOSE, DETR


def _load(classes: Classes, settings: ResTcnSettings, tensors: Tensors) -> Model:
    network = strip_prefix(tensors, "network")
    if settings.as_written:
        outputs = tensors["outputs"].item()
        return ClipResTcnModel(classes, outputs, clip_network_of(outputs, settings.widths, network))
    return ResTcnModel(classes, network_of(classes, settings.widths, network, settings.members))


RECIPE = Recipe("restcn", ResTcnSettings, _load, lambda _: (DETR, BLAZEPOSE))
