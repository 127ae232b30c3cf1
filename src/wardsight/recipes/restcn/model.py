"""A trained `restcn` model scores each second of a person's skeleton from the six seconds around it."""

from typing import TYPE_CHECKING

from wardsight.actions.crop_buffer import CropBuffer
from wardsight.actions.decisions import Classes
from wardsight.actions.features.skeleton import FEATURES, coco_features
from wardsight.actions.model import Model, while_present
from wardsight.actions.networks.trained import TrainedNetwork
from wardsight.core.arrays import Floats, Tensors, add_prefix
from wardsight.core.window import Window
from wardsight.runtime.engine import Network

if TYPE_CHECKING:
    from torch import nn

HEADS = ("block 1", "block 2", "block 3", "block 4", "fusion")


class ResTcnModel(Model):
    """The model runs Res-TCN on COCO's 17 joints. `head` is the index in `HEADS` of the head that answers."""

    reach = 25

    def __init__(self, classes: Classes, network: TrainedNetwork, head: int = -1) -> None:
        super().__init__(classes)
        self._network, self._head = network, head

    def score(self, window: Window, crops: CropBuffer) -> Floats:
        """Score each tick by the chosen head, averaged over the window and its mirror image."""
        return while_present(self._network(coco_features([window, window.mirrored()]))[self._head].mean(0), window)

    def parts(self) -> dict[str, Model]:
        """Return a model for each head."""
        return {name: ResTcnModel(self.classes, self._network, head) for head, name in enumerate(HEADS)}

    def networks(self) -> tuple[Network, ...]:
        """Return the ensemble, which runs as one network."""
        return (self._network.network,)

    def tensors(self) -> Tensors:
        """Return the ensemble's tensors."""
        return add_prefix("network", self._network.tensors)


def network_of(classes: Classes, widths: list[int], tensors: Tensors, members: int) -> TrainedNetwork:
    """Wrap the stored tensors of an ensemble of Res-TCNs, whose blocks have `widths` filters."""

    def build() -> nn.Module:
        from wardsight.actions.networks.restcn import ResTCN
        from wardsight.actions.networks.tcn import Ensemble

        return Ensemble(ResTCN(FEATURES, len(classes), widths) for _ in range(members))

    return TrainedNetwork("restcn", str(widths), build, (2, ResTcnModel.hop + 2 * ResTcnModel.reach, FEATURES), tensors)
