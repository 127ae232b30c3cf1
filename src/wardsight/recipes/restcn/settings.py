"""These are the settings of the `restcn` recipe."""

from typing import Literal

from pydantic import Field

from wardsight.core.settings import Strict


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
