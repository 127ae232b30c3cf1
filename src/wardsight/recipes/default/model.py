"""A trained `default` model: scores for every tick, and calibrated probabilities for every bout."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import softmax

from wardsight.arrays import Floats, Tensors, part_of, under
from wardsight.features import appearance
from wardsight.features.skeleton import FEATURES, skeleton_features
from wardsight.networks.learnt import Learnt
from wardsight.networks.shape import Shape
from wardsight.recognition.decisions import Classes
from wardsight.recognition.model import Linear, Model, while_present
from wardsight.runtime.engine import Network
from wardsight.windows.bouts import Bout
from wardsight.windows.crops import telling_ticks
from wardsight.windows.looks import Looks
from wardsight.windows.window import Window

if TYPE_CHECKING:
    from torch import nn

WORTH_A_LOOK = 0.3
SETTLED = 0.97
"""The appearance network runs when its classes together reach the first probability, and none has this share."""


@dataclass(frozen=True)
class Appearance:
    """Shares out, among the classes told apart by looks, the probability that the skeleton gives them together.

    It has no say in whether anything happened, nor in falls. Those labels tend to come from other rooms than the
    rest, and a network that sees pictures would learn the room.
    """

    visual: list[int]
    head: Linear
    fusion: Linear

    def refined(self, probabilities: Floats, scores: Floats, look: Callable[[], Floats]) -> Floats:
        """scores: the skeleton network's. look: runs the appearance network, giving (crops, dimensions)."""
        shares, refined = probabilities[self.visual], probabilities.copy()
        if shares.sum() >= WORTH_A_LOOK and shares.max() < SETTLED * shares.sum():
            both = np.concatenate([scores[self.visual], self.head(look().mean(0))])
            refined[self.visual] = shares.sum() * np.exp(self.fusion(both))
        return refined


class DefaultModel(Model):
    """Without crops, as on saved tracks, it is the skeleton network with its own calibration."""

    reads_stills = True

    def __init__(
        self,
        classes: Classes,
        reach: int,
        skeleton: Learnt,
        looks: Appearance | None,
        calibration: Linear | None = None,
    ) -> None:
        super().__init__(classes, calibration)
        self.reach, self._skeleton, self._appearance = reach, skeleton, looks
        self.lens = appearance.LENS if looks else None

    def score(self, window: Window, looks: Looks) -> Floats:
        return tick_scores(window, self._skeleton)

    def judge(self, bout: Bout, window: Window, looks: Looks) -> Floats:
        return self._refined(super().judge(bout, window, looks), bout.pooled, looks, telling_ticks(bout, looks.ticks))

    def judge_still(self, window: Window, looks: Looks) -> Floats:
        [scores] = self.score(window, looks)
        return self._refined(softmax(scores), scores, looks, looks.ticks)

    def _refined(self, probabilities: Floats, scores: Floats, looks: Looks, ticks: list[int]) -> Floats:
        if not (self._appearance and ticks):
            return probabilities
        return self._appearance.refined(probabilities, scores, partial(looks.of, [(tick,) for tick in ticks]))

    def parts(self) -> dict[str, Model]:
        alone = DefaultModel(self.classes, self.reach, self._skeleton, None, self.calibration)
        return {"skeleton only": alone} if self._appearance else {}

    def networks(self) -> tuple[Network, ...]:
        return (self._skeleton.network,)

    def tensors(self) -> Tensors:
        tensors = under("skeleton", self._skeleton.tensors)
        if self._appearance:
            tensors |= self._appearance.head.tensors("head") | self._appearance.fusion.tensors("fusion")
        return tensors

    @staticmethod
    def load(classes: Classes, shape: Shape, tensors: Tensors) -> "DefaultModel":
        looks, visual = None, visual_classes(classes)
        if "head.weight" in tensors:
            head = Linear.stored(tensors, "head", appearance.DIMENSIONS, len(visual))
            looks = Appearance(visual, head, Linear.stored(tensors, "fusion", 2 * len(visual), len(visual)))
        return DefaultModel(classes, shape.reach, ensemble_of(classes, shape, part_of(tensors, "skeleton")), looks)


def ensemble_of(classes: Classes, shape: Shape, tensors: Tensors) -> Learnt:
    def build() -> "nn.Module":
        from wardsight.networks.tcn import TCN, Ensemble

        return Ensemble(TCN(FEATURES, len(classes), shape) for _ in range(shape.members))

    design = shape.model_dump_json(include=set(Shape.model_fields))
    return Learnt("skeleton", design, build, (2, -1, FEATURES), tensors)


def tick_scores(window: Window, network: Callable[[Floats], Floats]) -> Floats:
    """(ticks, classes) log probabilities, from the window and its mirror image."""
    return while_present(network(skeleton_features([window, window.mirrored()])).mean(0), window)


def visual_classes(classes: Classes) -> list[int]:
    return [index for index in range(1, len(classes)) if index != classes.fall]
