"""This module loads a saved `siglip` model, and is its entry in the catalogue."""

from wardsight.actions.recipe import Recipe
from wardsight.recipes.siglip.model import SiglipModel
from wardsight.recipes.siglip.settings import SiglipSettings
from wardsight.runtime.weights import SIGLIP_PICTURES

RECIPE = Recipe("siglip", SiglipSettings, SiglipModel.load, lambda _: (SIGLIP_PICTURES,), pictures=True)
