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
from wardsight.actions.features.bout_summary import summarise_bout
from wardsight.actions.features.skeleton import FEATURES, skeleton_features
from wardsight.actions.model import Linear, Model, while_present
from wardsight.actions.networks.tcn_settings import TcnSettings
from wardsight.actions.networks.trained import TrainedNetwork
from wardsight.core.arrays import Floats, Tensors, part_of, under
from wardsight.core.window import Window
from wardsight.recipes.default.heads import ActionHeads, LazyFeatures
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
        heads: ActionHeads,
        calibration: Linear | None = None,
    ) -> None:
        super().__init__(classes, calibration)
        self.reach, self._skeleton, self.heads = reach, skeleton, heads
        self.lens = appearance.ENCODER if heads.by_appearance else None

    def score(self, window: Window, crops: CropBuffer) -> Floats:
        return tick_scores(window, self._skeleton)

    def judge(self, bout: Bout, window: Window, crops: CropBuffer) -> Floats:
        sum_up, look = partial(summarise_bout, bout, window), _looking(crops, telling_ticks(bout, crops.ticks))
        return self.heads.refined(super().judge(bout, window, crops), bout.pooled, sum_up, look)

    def judge_still(self, window: Window, crops: CropBuffer) -> Floats:
        [scores] = self.score(window, crops)
        return self.heads.refined(softmax(scores), scores, None, _looking(crops, crops.ticks))

    def blind(self, skeleton: TrainedNetwork | None = None) -> "DefaultModel":
        """As it is on saved tracks, and with another skeleton network if one is given."""
        heads = replace(self.heads, by_appearance=None)
        return DefaultModel(self.classes, self.reach, skeleton or self._skeleton, heads, self.calibration)

    def parts(self) -> dict[str, Model]:
        return {"skeleton only": self.blind()} if self.heads.by_appearance else {}

    def networks(self) -> tuple[Network, ...]:
        return (self._skeleton.network,)

    def tensors(self) -> Tensors:
        return under("skeleton", self._skeleton.tensors) | self.heads.tensors()

    @staticmethod
    def load(classes: Classes, shape: TcnSettings, tensors: Tensors) -> "DefaultModel":
        for member, block in product(range(shape.members), range(len(shape.dilations))):  # before any is built
            tensors[f"skeleton.members.{member}.blocks.{block}.out.weight"].reshape(shape.width, shape.width)
        skeleton = ensemble_of(classes, shape, part_of(tensors, "skeleton"))
        return DefaultModel(classes, shape.reach, skeleton, ActionHeads.stored(classes, tensors))


def _looking(crops: CropBuffer, ticks: list[int]) -> LazyFeatures | None:
    return partial(crops.of, [(tick,) for tick in ticks]) if ticks else None


def ensemble_of(classes: Classes, shape: TcnSettings, tensors: Tensors) -> TrainedNetwork:
    def build() -> "nn.Module":
        from wardsight.actions.networks.tcn import TCN, Ensemble

        return Ensemble(TCN(FEATURES, len(classes), shape) for _ in range(shape.members))

    architecture = shape.model_dump_json(include=set(TcnSettings.model_fields))
    return TrainedNetwork("skeleton", architecture, build, (2, -1, FEATURES), tensors)


def tick_scores(window: Window, network: Callable[[Floats], Floats]) -> Floats:
    """(ticks, classes) log probabilities, from the window and its mirror image."""
    return while_present(network(skeleton_features([window, window.mirrored()])).mean(0), window)
