"""These are the settings of the `restcn` recipe."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from wardsight.core.settings import Strict


class ResTcnSettings(Strict):
    """These are the settings that a user can give the `restcn` recipe."""

    schedule: Literal["quick", "paper"] = "quick"
    """`paper` is 1,000 epochs of plain Adam at a rate of 0.001."""
    steps: int | None = Field(default=None, ge=20)
    """Batches to learn from, in place of the schedule's."""
    filters: int = Field(default=64, ge=1, le=256)
    """How many filters the first block has."""
    growth: int = Field(default=1, ge=1, le=2)
    """Each later block has this many times the filters of the one before."""
    distillation: bool = True
    """The fusion head teaches the blocks' heads."""
    temperature: float = Field(default=3, gt=0)
    """How much that teaching is softened."""

    @property
    def widths(self) -> list[int]:
        """These are the numbers of filters in the four blocks."""
        return [self.filters * self.growth**block for block in range(4)]


@dataclass(frozen=True)
class FitSettings:
    """These fixed numbers train the `restcn` recipe.

    The `paper_` values are the paper's. The others are those with which docs/methods/restcn.md was measured.
    """

    learning_rate: float = 6e-3
    weight_decay: float = 0.4
    steps_per_clip: int = 4
    min_steps: int = 400
    max_steps: int = 5000
    augmented_share: float = 0.7
    batch_uses: int = 3
    paper_learning_rate: float = 1e-3
    paper_epochs: int = 1000


FIT = FitSettings()
