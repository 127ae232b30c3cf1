"""The feature selectors that a recipe's settings can name."""

from typing import Any, Literal

from pydantic import Field

from wardsight.core.arrays import Floats, Ints
from wardsight.core.settings import Strict

Selector = Literal[
    "grey-wolf", "bee-colony", "particle-swarm", "bat", "bees", "cuckoo", "moth-flame", "entropy", "serial",
    "joint-entropy", "none",
]  # fmt: skip


class Selecting(Strict):
    selector: Selector
    features: int | None = Field(default=None, ge=1)
    """How many it keeps. If not given, a swarm decides, and the others keep half."""
    population: int = Field(default=20, ge=3, le=500)
    """Of a swarm."""
    iterations: int = Field(default=10, ge=1, le=1000)
    """Of a swarm."""

    def selected(self, rows: Floats, truths: Ints, people: Ints, seed: int) -> Any:
        """The selector, fitted with inner folds that hold people out."""
        from wardsight.selection import swarms
        from wardsight.selection.entropy import EntropySelector, JointEntropyPCA
        from wardsight.selection.search import SwarmSelector
        from wardsight.selection.serial import SerialFusion

        def swarm(name: str, count: int | None) -> SwarmSelector:
            moves = getattr(swarms, name.replace("-", "_"))
            return SwarmSelector(moves, self.population, self.iterations, count=count, random_state=seed)

        count = self.features or max(rows.shape[1] // 2, 1)
        match self.selector:
            case "none":
                return None
            case "entropy":
                return EntropySelector(count).fit(rows)
            case "joint-entropy":
                return JointEntropyPCA(round(count * 500 / 356), count).fit(rows, truths)
            case "serial":
                return SerialFusion([swarm("bee-colony", count), EntropySelector(count)]).fit(rows, truths, people)
        return swarm(self.selector, self.features).fit(rows, truths, people)


SELECTING = tuple(Selecting.model_fields)
