"""A trained `default` model: scores for every tick, and calibrated probabilities for every bout."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product
from typing import TYPE_CHECKING

from scipy.special import softmax

from wardsight.actions.bouts import Bout
from wardsight.actions.crop_buffer import CropBuffer
from wardsight.actions.crops import telling_ticks
from wardsight.actions.decisions import Classes
from wardsight.actions.features import appearance
from wardsight.actions.features.skeleton import FEATURES, skeleton_features
from wardsight.actions.features.summary import summary_of
from wardsight.actions.model import Linear, Model, while_present
from wardsight.actions.networks.shape import Shape
from wardsight.actions.networks.trained import TrainedNetwork
from wardsight.core.arrays import Floats, Tensors, part_of, under
from wardsight.core.window import Window
from wardsight.recipes.default.naming import Deferred, Naming
from wardsight.runtime.engine import Network

if TYPE_CHECKING:
    from torch import nn


class DefaultModel(Model):
    """Without crops, as on saved tracks, it judges by the poses alone."""

    reads_stills = True

    def __init__(
        self,
        classes: Classes,
        reach: int,
        skeleton: TrainedNetwork,
        naming: Naming,
        calibration: Linear | None = None,
    ) -> None:
        super().__init__(classes, calibration)
        self.reach, self._skeleton, self.naming = reach, skeleton, naming
        self.lens = appearance.LENS if naming.by_looks else None

    def score(self, window: Window, looks: CropBuffer) -> Floats:
        return tick_scores(window, self._skeleton)

    def judge(self, bout: Bout, window: Window, looks: CropBuffer) -> Floats:
        sum_up, look = partial(summary_of, bout, window), _looking(looks, telling_ticks(bout, looks.ticks))
        return self.naming.refined(super().judge(bout, window, looks), bout.pooled, sum_up, look)

    def judge_still(self, window: Window, looks: CropBuffer) -> Floats:
        [scores] = self.score(window, looks)
        return self.naming.refined(softmax(scores), scores, None, _looking(looks, looks.ticks))

    def blind(self, skeleton: TrainedNetwork | None = None) -> "DefaultModel":
        """As it is on saved tracks, and with another skeleton network if one is given."""
        naming = replace(self.naming, by_looks=None)
        return DefaultModel(self.classes, self.reach, skeleton or self._skeleton, naming, self.calibration)

    def parts(self) -> dict[str, Model]:
        return {"skeleton only": self.blind()} if self.naming.by_looks else {}

    def networks(self) -> tuple[Network, ...]:
        return (self._skeleton.network,)

    def tensors(self) -> Tensors:
        return under("skeleton", self._skeleton.tensors) | self.naming.tensors()

    @staticmethod
    def load(classes: Classes, shape: Shape, tensors: Tensors) -> "DefaultModel":
        for member, block in product(range(shape.members), range(len(shape.dilations))):  # before any is built
            tensors[f"skeleton.members.{member}.blocks.{block}.out.weight"].reshape(shape.width, shape.width)
        skeleton = ensemble_of(classes, shape, part_of(tensors, "skeleton"))
        return DefaultModel(classes, shape.reach, skeleton, Naming.stored(classes, tensors))


def _looking(looks: CropBuffer, ticks: list[int]) -> Deferred | None:
    return partial(looks.of, [(tick,) for tick in ticks]) if ticks else None


def ensemble_of(classes: Classes, shape: Shape, tensors: Tensors) -> TrainedNetwork:
    def build() -> "nn.Module":
        from wardsight.actions.networks.tcn import TCN, Ensemble

        return Ensemble(TCN(FEATURES, len(classes), shape) for _ in range(shape.members))

    design = shape.model_dump_json(include=set(Shape.model_fields))
    return TrainedNetwork("skeleton", design, build, (2, -1, FEATURES), tensors)


def tick_scores(window: Window, network: Callable[[Floats], Floats]) -> Floats:
    """(ticks, classes) log probabilities, from the window and its mirror image."""
    return while_present(network(skeleton_features([window, window.mirrored()])).mean(0), window)
