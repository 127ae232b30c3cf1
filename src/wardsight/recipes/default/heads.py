"""Two logistic heads refine which action a bout is: one reads a summary of its poses, and one its appearance.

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
from wardsight.recipes.default.settings import GATE

LazyFeatures = Callable[[], Floats]
"""A function like this computes features, and is called only if a head needs them."""


@dataclass(frozen=True)
class FusedHead:
    """A fused head is a linear classifier whose answer is weighed against the answer so far.

    head: maps features to log probabilities.
    fusion: maps the log probabilities so far and the head's, side by side, to new ones.
    """

    head: Linear
    fusion: Linear

    def __call__(self, so_far: Floats, features: Floats) -> Floats:
        return self.fusion(np.concatenate([so_far, self.head(features)], axis=-1))

    def tensors(self, prefix: str) -> Tensors:
        """Return the weights, under names that begin with `prefix`."""
        return self.head.tensors(f"{prefix}head") | self.fusion.tensors(f"{prefix}fusion")

    @staticmethod
    def stored(tensors: Tensors, prefix: str, features: int, classes: int) -> FusedHead | None:
        """Rebuild the head that was stored under `prefix`, or return None if there is none."""
        if f"{prefix}head.weight" not in tensors:
            return None
        head = Linear.stored(tensors, f"{prefix}head", features, classes)
        return FusedHead(head, Linear.stored(tensors, f"{prefix}fusion", 2 * classes, classes))


@dataclass(frozen=True)
class ActionHeads:
    """These are a model's two heads. Either is None if the training data could not teach it.

    visual: the indices of the classes that the heads tell apart.
    """

    visual: list[int]
    by_summary: FusedHead | None = None
    by_appearance: FusedHead | None = None

    def refined(
        self, probabilities: Floats, scores: Floats, summary: LazyFeatures | None, embeddings: LazyFeatures | None
    ) -> Floats:
        """Return the (classes,) probabilities, with the visual classes' total shared out anew.

        scores: the skeleton network's (classes,) log probabilities.
        summary: gives the bout's summary. embeddings: runs the appearance network, giving (crops, dimensions).
        """
        refined = probabilities.copy()
        scores = scores[self.visual]
        total = probabilities[self.visual].sum()
        if self.by_summary and summary:
            scores = self.by_summary(scores, summary())
            refined[self.visual] = total * np.exp(scores)
        unsure = total >= GATE.min_probability and refined[self.visual].max() < GATE.settled_share * total
        if self.by_appearance and embeddings and unsure:
            refined[self.visual] = total * np.exp(self.by_appearance(scores, embeddings().mean(0)))
        return refined

    def tensors(self) -> Tensors:
        """Return both heads' weights. The appearance head's names have no prefix."""
        tensors = self.by_summary.tensors("summary.") if self.by_summary else {}
        return tensors | (self.by_appearance.tensors("") if self.by_appearance else {})

    @staticmethod
    def stored(classes: Classes, tensors: Tensors) -> ActionHeads:
        """Rebuild the heads from `tensors`."""
        visual = visual_classes(classes)
        by_summary = FusedHead.stored(tensors, "summary.", bout_summary.DIMENSIONS, len(visual))
        by_appearance = FusedHead.stored(tensors, "", appearance.DIMENSIONS, len(visual))
        return ActionHeads(visual, by_summary, by_appearance)


def visual_classes(classes: Classes) -> list[int]:
    """Return the indices of the classes that the heads tell apart: all but `other` and the fall."""
    return [index for index in range(1, len(classes)) if index != classes.fall]
