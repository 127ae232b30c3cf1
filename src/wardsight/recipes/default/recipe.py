"""This module loads a saved `default` model, and is its entry in the catalogue."""

from wardsight.actions.recipe import Recipe
from wardsight.recipes.default.model import DefaultModel
from wardsight.recipes.default.settings import DefaultSettings
from wardsight.runtime.weights import BLAZEPOSE, DETR, XCLIP

RECIPE = Recipe("default", DefaultSettings, DefaultModel.load, lambda _: (DETR, BLAZEPOSE, XCLIP))
