"""The `restcn` recipe's settings, and its entry in the catalogue."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from wardsight.actions.decisions import Classes
from wardsight.core.arrays import Tensors, part_of
from wardsight.core.settings import Strict
from wardsight.recipes.recipe import Fitted, Recipe
from wardsight.recipes.restcn.model import ResTcnModel, network_of
from wardsight.runtime.run import Run
from wardsight.runtime.weights import BLAZEPOSE, DETR
from wardsight.training.datasets.samples import Sample


class ResTcnSettings(Strict):
    schedule: Literal["quick", "paper"] = "quick"
    """`paper` is 1,000 epochs of plain Adam at a rate of 0.001."""
    steps: int | None = Field(default=None, ge=20)
    """Batches to learn from, in place of the schedule's."""
    filters: int = Field(default=64, ge=1, le=256)
    """Of the first block."""
    growth: int = Field(default=1, ge=1, le=2)
    """Each later block has this many times the filters of the one before."""
    distillation: bool = True
    """The fusion head teaches the blocks' heads."""
    temperature: float = Field(default=3, gt=0)
    """How much that teaching is softened."""

    @property
    def widths(self) -> list[int]:
        return [self.filters * self.growth**block for block in range(4)]


def _fit(samples: Sequence[Sample], settings: ResTcnSettings, run: Run) -> Fitted:
    from wardsight.recipes.restcn.fit import fit

    return fit(samples, settings, run)


def _load(classes: Classes, settings: ResTcnSettings, tensors: Tensors) -> ResTcnModel:
    return ResTcnModel(classes, network_of(classes, settings.widths, part_of(tensors, "network")))


RECIPE = Recipe("restcn", ResTcnSettings, _fit, _load, lambda _: (DETR, BLAZEPOSE))
