"""Res-TCN as written reads the plain coordinates of 17 joints, and gives one answer for a whole clip."""

from typing import TYPE_CHECKING

import numpy as np

from wardsight.actions.crop_buffer import CropBuffer
from wardsight.actions.decisions import Classes
from wardsight.actions.model import Model
from wardsight.actions.networks.trained import TrainedNetwork
from wardsight.actions.whole_clip import WholeClipModel
from wardsight.core import joints
from wardsight.core.arrays import Floats, Tensors, add_prefix
from wardsight.core.window import Window
from wardsight.recipes.restcn.model import HEADS
from wardsight.runtime.engine import Network
from wardsight.sources.skeletons import coco

if TYPE_CHECKING:
    from torch import nn

COORDINATES = 2 * len(coco.IN_BLAZEPOSE)
TICKS = 64
"""Every clip is resampled to this length. The paper does not say how clips of different lengths share a batch."""


def coordinates_of(clip: Window) -> Floats:
    """Return a clip's (`TICKS`, `COORDINATES`) x and y of COCO's joints, which are zero where a joint is hidden.

    The paper does not say how they are scaled. Here they are in metres, from the middle of the shoulders.
    """
    resampled = clip.at(np.linspace(0, len(clip) - 1, TICKS))
    poses = resampled.poses[:, coco.IN_BLAZEPOSE]
    metre = np.median(clip.metre[clip.posed]) if clip.posed.any() else 1
    offsets = poses[..., :2] - resampled.poses[:, joints.SHOULDERS, :2].mean(1, keepdims=True)
    return (offsets / metre * (poses[..., 3:] > 0)).reshape(TICKS, COORDINATES).astype(np.float32)


class ClipResTcnModel(WholeClipModel):
    """The model runs one Res-TCN on a clip. `head` is the index in `HEADS` of the head that answers."""

    def __init__(self, classes: Classes, outputs: int, network: TrainedNetwork, head: int = -1) -> None:
        super().__init__(classes, outputs)
        self._network, self._head = network, head

    def clip_logits(self, clip: Window, crops: CropBuffer) -> Floats:
        """Return the chosen head's logits."""
        return self._network(coordinates_of(clip)[None])[self._head, 0]

    def parts(self) -> dict[str, Model]:
        """Return a model for each head."""
        return {
            name: ClipResTcnModel(self.classes, self.outputs, self._network, head) for head, name in enumerate(HEADS)
        }

    def networks(self) -> tuple[Network, ...]:
        """Return its one network."""
        return (self._network.network,)

    def tensors(self) -> Tensors:
        """Return the network's tensors, and the number of its outputs."""
        return add_prefix("network", self._network.tensors) | {"outputs": np.array([self.outputs])}


def clip_network_of(outputs: int, widths: list[int], tensors: Tensors) -> TrainedNetwork:
    """Wrap the stored tensors of a Res-TCN for whole clips, whose blocks have `widths` filters."""

    def build() -> nn.Module:
        from wardsight.actions.networks.restcn import ClipResTCN

        return ClipResTCN(COORDINATES, outputs, widths)

    return TrainedNetwork("restcn", f"clips {widths}", build, (1, TICKS, COORDINATES), tensors)
