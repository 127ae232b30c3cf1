"""A trained `restcn` model, which scores each second of a person's skeleton from the six around it."""

from typing import TYPE_CHECKING

from wardsight.arrays import Floats, Tensors, under
from wardsight.features.skeleton import FEATURES, coco_features
from wardsight.networks.learnt import Learnt
from wardsight.recognition.decisions import Classes
from wardsight.recognition.model import Model, while_present
from wardsight.runtime.engine import Network
from wardsight.windows.looks import Looks
from wardsight.windows.window import Window

if TYPE_CHECKING:
    from torch import nn

HEADS = ("block 1", "block 2", "block 3", "block 4", "fusion")


class ResTcnModel(Model):
    """head: the place in `HEADS` of the one that answers."""

    reach = 25

    def __init__(self, classes: Classes, network: Learnt, head: int = -1) -> None:
        super().__init__(classes)
        self._network, self._head = network, head

    def score(self, window: Window, looks: Looks) -> Floats:
        return while_present(self._network(coco_features([window, window.mirrored()]))[self._head].mean(0), window)

    def parts(self) -> dict[str, Model]:
        return {name: ResTcnModel(self.classes, self._network, head) for head, name in enumerate(HEADS)}

    def networks(self) -> tuple[Network, ...]:
        return (self._network.network,)

    def tensors(self) -> Tensors:
        return under("network", self._network.tensors)


def network_of(classes: Classes, widths: list[int], tensors: Tensors, members: int = 2) -> Learnt:
    def build() -> "nn.Module":
        from wardsight.networks.restcn import ResTCN
        from wardsight.networks.tcn import Ensemble

        return Ensemble(ResTCN(FEATURES, len(classes), widths) for _ in range(members))

    return Learnt("restcn", str(widths), build, (2, ResTcnModel.hop + 2 * ResTcnModel.reach, FEATURES), tensors)
