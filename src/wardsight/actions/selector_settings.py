"""These settings name a feature selector. Every recipe that selects features has them."""

from typing import Literal

from pydantic import Field

from wardsight.core.settings import Strict

SelectorName = Literal[
    "grey-wolf", "bee-colony", "particle-swarm", "bat", "bees", "cuckoo", "moth-flame", "entropy", "serial",
    "joint-entropy", "none",
]  # fmt: skip


class SelectorSettings(Strict):
    """The settings choose a selector from `wardsight.selection`, and the size of its search."""

    selector: SelectorName
    features: int | None = Field(default=None, ge=1)
    """How many features are kept. If not given, a swarm decides, and the other selectors keep half."""
    population: int = Field(default=20, ge=3, le=500)
    """How many members a swarm has."""
    iterations: int = Field(default=10, ge=1, le=1000)
    """How many times a swarm moves."""
