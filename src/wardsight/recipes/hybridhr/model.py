"""A trained `hybridhr` model classifies the features that a tuned backbone gives for each frame's crop."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from wardsight.actions.classifiers import Classifier
from wardsight.actions.crop_buffer import CropEncoder
from wardsight.actions.decisions import Classes
from wardsight.actions.framewise import FramewiseModel, moving_statistics
from wardsight.actions.networks.trained import TrainedNetwork
from wardsight.actions.subjects import Subject, cropper_for, finder_for
from wardsight.core.arrays import Floats, Ints, Pixels, Tensors, add_prefix
from wardsight.core.window import Window
from wardsight.runtime.engine import Network

if TYPE_CHECKING:
    from torch import nn


@dataclass(frozen=True)
class Architecture:
    """The architecture splits a backbone into a frozen trunk and a tuned head.

    side: the side of a crop, in pixels. tuned: how many of the backbone's last stages are in the head.
    views: 2 to read each crop and its mirror image, or 1 for the crop alone.
    """

    backbone: str
    subject: Subject
    side: int
    tuned: int
    views: int = 2

    def split_backbone(self) -> tuple[nn.Module, nn.Module]:
        """Build the untrained backbone, and return its frozen and its tuned layers."""
        from wardsight.actions.networks.backbones import backbone, split

        return split(backbone(self.backbone), self.side, self.tuned)

    def trunk(self, tensors: Tensors) -> TrainedNetwork:
        """Wrap the stored frozen layers."""
        architecture = f"{self.backbone} {self.side} {self.tuned}"
        return TrainedNetwork(
            "trunk", architecture, lambda: self.split_backbone()[0], (-1, self.side, self.side, 3), tensors, exact=False
        )

    def head(self, classes: Classes, shape: Sequence[int], tensors: Tensors) -> TrainedNetwork:
        """Wrap the stored tuned layers. `shape` is that of one crop's activations."""

        def build() -> nn.Module:
            import torch

            from wardsight.actions.networks.streams import PooledHead

            return PooledHead(self.split_backbone()[1], torch.zeros(1, *shape), 0, len(classes))

        return TrainedNetwork("hybridhr", repr(self), build, (-1, *shape), tensors)

    def crop_encoder(self, trunk: TrainedNetwork) -> CropEncoder:
        """Return the encoder that runs the trunk on each crop."""

        def encode(groups: Sequence[Sequence[Pixels]]) -> Floats:
            """Return (crops, views, ...) activations."""
            views = [view for [crop] in groups for view in (crop, crop[:, ::-1])[: self.views]]
            activations = trunk(np.array(views, np.float32))
            return activations.reshape(len(groups), self.views, *activations.shape[1:])

        name = f"{trunk.network.name}-{self.subject}-{self.views}"
        return CropEncoder(name, cropper_for(self.subject, self.side), encode, networks=(trunk.network,))


class HybridModel(FramewiseModel):
    """The model runs the frozen `trunk` and the tuned `head`, and classifies the head's pooled features."""

    def __init__(
        self,
        classes: Classes,
        architecture: Architecture,
        moment: int,
        trunk: TrainedNetwork,
        head: TrainedNetwork,
        classifier: Classifier | None = None,
    ) -> None:
        super().__init__(classes, moment, classifier)
        self.finder = finder_for(architecture.subject)
        self.crop_encoder = architecture.crop_encoder(trunk)
        self._trunk = trunk
        self._head = head

    def rows(self, encodings: Floats, ticks: Ints, window: Window, frames: Ints) -> Floats:
        """The views are the crops and, unless it runs as written, their mirror images."""
        features = self._head(encodings.reshape(-1, *encodings.shape[2:]))[:, len(self.classes) :]
        return moving_statistics(features.reshape(*encodings.shape[:2], -1).swapaxes(0, 1), ticks, self.moment, frames)

    def networks(self) -> tuple[Network, ...]:
        """Return the head. The trunk belongs to the crop encoder."""
        return (self._head.network,)

    def tensors(self) -> Tensors:
        """Return the classifier's and both networks' tensors. A model folder calls the head `end`."""
        networks = add_prefix("trunk", self._trunk.tensors) | add_prefix("end", self._head.tensors)
        return super().tensors() | networks | {"shape": np.array(self._head.shape[1:])}
