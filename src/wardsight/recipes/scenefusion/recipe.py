"""This module loads a saved `scenefusion` model, and is its entry in the catalogue."""

from wardsight.actions.decisions import Classes
from wardsight.actions.model import Model
from wardsight.actions.recipe import Recipe
from wardsight.core.arrays import Tensors
from wardsight.recipes.scenefusion.settings import SceneFusionSettings
from wardsight.runtime.weights import BACKBONES, BLAZEPOSE, DETR, MINILM, Weights


def _load(classes: Classes, settings: SceneFusionSettings, tensors: Tensors) -> Model:
    from wardsight.recipes.scenefusion.model import SceneFusionModel

    return SceneFusionModel.load(classes, settings, tensors)


def _pretrained(settings: SceneFusionSettings) -> list[Weights]:
    return [DETR, BLAZEPOSE, MINILM, *(BACKBONES[n] for n in (settings.swin, settings.convnext) if n in BACKBONES)]


RECIPE = Recipe("scenefusion", SceneFusionSettings, _load, _pretrained, pictures=True)
