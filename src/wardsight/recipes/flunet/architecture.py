"""Flu-Net has four networks, a frozen trunk and a trained head for each stream, and an encoder that feeds them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from wardsight.actions.crop_buffer import CropEncoder
from wardsight.actions.features.motion import GROUP, SIDE, differences
from wardsight.actions.networks.backbone_settings import ALL_STAGES
from wardsight.actions.networks.trained import TrainedNetwork
from wardsight.actions.subjects import Subject, cropper_for
from wardsight.core.arrays import Floats, Pixels, Tensors

if TYPE_CHECKING:
    from torch import nn

    from wardsight.actions.networks.streams import Stream

UNITS_2D = 256
DROPOUT_2D = 0.6
UNITS_3D = 512
DROPOUT_3D = 0.7
SUM_VALUES = SIDE * SIDE * 3
"""A group's encoding begins with this many values of its summed differences. The rest are its activations."""


@dataclass(frozen=True)
class Architecture:
    """The architecture builds the trunk and the head of each stream. A trunk is frozen, and a head is trained.

    backbone, inflated: the timm names of the 2-D and the 3-D stream's networks.
    frames: the number of frame differences in a window.
    tune_all: True to freeze few layers, so that the paper's schedule can tune the rest.
    """

    backbone: str
    inflated: str
    subject: Subject
    frames: int
    tune_all: bool

    def split_2d(self, model: nn.Module | None = None) -> tuple[nn.Module, nn.Sequential]:
        """Split the 2-D backbone into its frozen and its later layers. Without `model`, it is untrained."""
        from wardsight.actions.networks.backbones import backbone, split

        return split(model or backbone(self.backbone), SIDE, ALL_STAGES if self.tune_all else 1)

    def split_3d(self, model: nn.Module | None = None) -> tuple[nn.Module, nn.Sequential]:
        """Split the ResNet likewise, and inflate its later layers into time."""
        from wardsight.actions.networks.backbones import backbone
        from wardsight.actions.networks.inflated import EarlyLayers, late_layers

        model = model or backbone(self.inflated)
        frozen = 1 if self.tune_all else 3
        return EarlyLayers(model, frozen), late_layers(model, frozen)

    def trunk_2d(self, tensors: Tensors) -> TrainedNetwork:
        """Wrap the stored frozen layers that read a motion image."""
        architecture = f"{self.backbone} {SIDE} {self.tune_all}"
        return TrainedNetwork(
            "trunk", architecture, lambda: self.split_2d()[0], (-1, SIDE, SIDE, 3), tensors, exact=False
        )

    def trunk_3d(self, tensors: Tensors) -> TrainedNetwork:
        """Wrap the stored frozen layers that read a group of frame differences."""
        architecture = f"{self.inflated} {self.tune_all}"
        shape = (-1, GROUP, SIDE, SIDE, 3)
        return TrainedNetwork("inflated", architecture, lambda: self.split_3d()[0], shape, tensors, exact=False)

    def head(self, is_3d: bool, classes: int, shape: Sequence[int], tensors: Tensors) -> TrainedNetwork:
        """Wrap one stream's stored head. `shape` is that of one window's activations."""

        def build() -> Stream:
            return stream_of((self.split_3d() if is_3d else self.split_2d())[1], shape, classes)

        return TrainedNetwork("flunet", f"{self} {is_3d}", build, (1, *shape), tensors, exact=False)

    def crop_encoder(self, trunk_3d: TrainedNetwork) -> CropEncoder:
        """Return the encoder of groups of crops: summed differences, and activations plain and mirrored."""

        def encode(groups: Sequence[Sequence[Pixels]]) -> Floats:
            pictures, sums = differences(groups)
            activations = trunk_3d(np.concatenate([pictures, pictures[:, :, :, ::-1]])).reshape(2, len(groups), -1)
            return np.hstack([sums.reshape(len(groups), -1), *activations])

        name = f"{trunk_3d.network.name}-{self.subject}-differences"
        return CropEncoder(name, cropper_for(self.subject, SIDE), encode, networks=(trunk_3d.network,))


def stream_of(layers: nn.Sequential, shape: Sequence[int], classes: int) -> Stream:
    """Build an untrained head on these layers. `shape` is that of one window's activations, 2-D or 3-D."""
    import torch

    from wardsight.actions.networks.streams import Stream

    units, dropout = (UNITS_3D, DROPOUT_3D) if len(shape) == 4 else (UNITS_2D, DROPOUT_2D)
    return Stream(layers, torch.zeros(1, *shape), units, dropout, classes)
