"""Second opinions on which action a bout is: from a summary of its poses, and from its looks.

They share out the probability that the skeleton network gives to the actions other than a fall, and have no say in
whether anything happened. Falls and `other` clips tend to come from rooms of their own, which a head would learn.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from wardsight.actions.decisions import Classes
from wardsight.actions.features import appearance, bout_summary
from wardsight.actions.model import Linear
from wardsight.core.arrays import Floats, Tensors

WORTH_A_LOOK = 0.3
SETTLED = 0.7
"""The appearance network runs when these classes together reach the first probability, and none has this share."""

LazyFeatures = Callable[[], Floats]
"""Features, which are worked out only if an opinion needs them."""


@dataclass(frozen=True)
class FusedHead:
    """head: reads features. fusion: weighs its log probabilities against those so far."""

    head: Linear
    fusion: Linear

    def __call__(self, so_far: Floats, features: Floats) -> Floats:
        return self.fusion(np.concatenate([so_far, self.head(features)], axis=-1))

    def tensors(self, prefix: str) -> Tensors:
        return self.head.tensors(f"{prefix}head") | self.fusion.tensors(f"{prefix}fusion")

    @staticmethod
    def stored(tensors: Tensors, prefix: str, features: int, classes: int) -> "FusedHead | None":
        if f"{prefix}head.weight" not in tensors:
            return None
        head = Linear.stored(tensors, f"{prefix}head", features, classes)
        return FusedHead(head, Linear.stored(tensors, f"{prefix}fusion", 2 * classes, classes))


@dataclass(frozen=True)
class ActionHeads:
    """visual: the places of the classes that it tells apart."""

    visual: list[int]
    by_summary: FusedHead | None = None
    by_appearance: FusedHead | None = None

    def refined(
        self, probabilities: Floats, scores: Floats, sum_up: LazyFeatures | None, look: LazyFeatures | None
    ) -> Floats:
        """scores: the skeleton network's. look: runs the appearance network, giving (crops, dimensions)."""
        refined, scores, total = probabilities.copy(), scores[self.visual], probabilities[self.visual].sum()
        if self.by_summary and sum_up:
            scores = self.by_summary(scores, sum_up())
            refined[self.visual] = total * np.exp(scores)
        if self.by_appearance and look and total >= WORTH_A_LOOK and refined[self.visual].max() < SETTLED * total:
            refined[self.visual] = total * np.exp(self.by_appearance(scores, look().mean(0)))
        return refined

    def tensors(self) -> Tensors:
        opinions = {"summary.": self.by_summary, "": self.by_appearance}
        return {name: values for key, own in opinions.items() if own for name, values in own.tensors(key).items()}

    @staticmethod
    def stored(classes: Classes, tensors: Tensors) -> "ActionHeads":
        count = len(visual := visual_classes(classes))
        by_summary = FusedHead.stored(tensors, "summary.", bout_summary.DIMENSIONS, count)
        return ActionHeads(visual, by_summary, FusedHead.stored(tensors, "", appearance.DIMENSIONS, count))


def visual_classes(classes: Classes) -> list[int]:
    return [index for index in range(1, len(classes)) if index != classes.fall]
