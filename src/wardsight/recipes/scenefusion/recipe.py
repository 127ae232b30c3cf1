"""The `scenefusion` recipe's settings, and its entry in the catalogue."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from wardsight.actions.decisions import Classes
from wardsight.actions.model import Model
from wardsight.core.arrays import Tensors
from wardsight.core.settings import Strict
from wardsight.recipes.backbones import Backbone
from wardsight.recipes.recipe import Fitted, Recipe
from wardsight.runtime.run import Run
from wardsight.runtime.weights import BACKBONES, BLAZEPOSE, CONVNEXT, DETR, MINILM, SWIN, Weights
from wardsight.training.datasets.samples import Sample


class SceneFusionSettings(Strict):
    swin: Backbone = SWIN.name
    """The transformer, by its name in timm."""
    convnext: Backbone = CONVNEXT.name
    """The convolutional network, by its name in timm."""
    schedule: Literal["quick", "paper"] = "quick"
    """`paper` tunes both backbones whole, and trains all three members for 50 epochs of SGD."""
    steps: int | None = Field(default=None, ge=2)
    """Batches for each network that learns, in place of the schedule's."""
    threshold: float | None = Field(default=None, ge=0, le=1)
    """The conflict above which the vote decides. Fitted by default; the paper has 0.6."""
    power: float | None = Field(default=None, ge=0, le=20)
    """A member's weight in the vote is its accuracy to this power. Fitted by default; the paper has 1."""
    belief: Literal["paper", "rogova"] = "paper"
    """Whose denominator the belief degree has."""


def _fit(samples: Sequence[Sample], settings: SceneFusionSettings, run: Run) -> Fitted:
    from wardsight.recipes.scenefusion.fit import fit

    return fit(samples, settings, run)


def _load(classes: Classes, settings: SceneFusionSettings, tensors: Tensors) -> Model:
    from wardsight.recipes.scenefusion.model import SceneFusionModel

    return SceneFusionModel.load(classes, settings, tensors)


def _pretrained(settings: SceneFusionSettings) -> list[Weights]:
    return [DETR, BLAZEPOSE, MINILM, *(BACKBONES[n] for n in (settings.swin, settings.convnext) if n in BACKBONES)]


RECIPE = Recipe(
    "scenefusion", SceneFusionSettings, _fit, _load, _pretrained, ("threshold", "power", "belief"), pictures=True
)
