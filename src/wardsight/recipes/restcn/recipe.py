"""This module loads a saved `restcn` model, and is its entry in the catalogue."""

from wardsight.actions.decisions import Classes
from wardsight.actions.recipe import Recipe
from wardsight.core.arrays import Tensors, strip_prefix
from wardsight.recipes.restcn.model import ResTcnModel, network_of
from wardsight.recipes.restcn.settings import ResTcnSettings
from wardsight.runtime.weights import BLAZEPOSE, DETR


def _load(classes: Classes, settings: ResTcnSettings, tensors: Tensors) -> ResTcnModel:
    return ResTcnModel(classes, network_of(classes, settings.widths, strip_prefix(tensors, "network")))


RECIPE = Recipe("restcn", ResTcnSettings, _load, lambda _: (DETR, BLAZEPOSE))
