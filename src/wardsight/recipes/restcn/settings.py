"""These are the settings of the `restcn` recipe."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from pydantic import Field

from wardsight.actions.paper_settings import PaperSettings


class ResTcnSettings(PaperSettings):
    """These are the settings that a user can give the `restcn` recipe."""

    PAPER_VALUES: ClassVar[Mapping[str, Any]] = {
        "schedule": "paper", "filters": 32, "growth": 2, "members": 1, "augmented_share": 0, "synthetic": False,
    }  # fmt: skip
    NOT_AS_WRITTEN = ("schedule", "members", "augmented_share", "synthetic")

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
    members: int = Field(default=2, ge=1, le=16)
    """How many networks are averaged. The second is the one that holds out a fold of the people."""
    augmented_share: float = Field(default=0.7, ge=0, le=1)
    """The share of training skeletons that get another body and another camera."""
    synthetic: bool = True
    """Also learn from invented movement, such as busy hands, and coughs into the elbow."""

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
    batch_uses: int = 3
    paper_learning_rate: float = 1e-3
    paper_epochs: int = 1000
    paper_batch_size: int = 64
    """The paper gives none."""


FIT = FitSettings()
