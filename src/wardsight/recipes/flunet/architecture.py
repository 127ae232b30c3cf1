"""Flu-Net's four networks, frozen and tuned for each stream, and the lens that feeds them."""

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

UNITS_2D, UNITS_3D = 256, 512
SUM_VALUES = SIDE * SIDE * 3
"""A group's encoding begins with so many values of its summed differences. The rest are its activations."""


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

    def split_2d(self, model: "nn.Module | None" = None) -> "tuple[nn.Module, nn.Sequential]":
        from wardsight.actions.networks.backbones import backbone, split

        return split(model or backbone(self.backbone), SIDE, ALL_STAGES if self.tune_all else 1)

    def split_3d(self, model: "nn.Module | None" = None) -> "tuple[nn.Module, nn.Sequential]":
        from wardsight.actions.networks.backbones import backbone
        from wardsight.actions.networks.inflated import EarlyLayers, late_layers

        model, frozen = model or backbone(self.inflated), 1 if self.tune_all else 3
        return EarlyLayers(model, frozen), late_layers(model, frozen)

    def trunk_2d(self, tensors: Tensors) -> TrainedNetwork:
        architecture = f"{self.backbone} {SIDE} {self.tune_all}"
        return TrainedNetwork(
            "trunk", architecture, lambda: self.split_2d()[0], (-1, SIDE, SIDE, 3), tensors, exact=False
        )

    def trunk_3d(self, tensors: Tensors) -> TrainedNetwork:
        architecture, shape = f"{self.inflated} {self.tune_all}", (-1, GROUP, SIDE, SIDE, 3)
        return TrainedNetwork("inflated", architecture, lambda: self.split_3d()[0], shape, tensors, exact=False)

    def head(self, deep: bool, classes: int, shape: Sequence[int], tensors: Tensors) -> TrainedNetwork:
        """shape: of one window's activations."""

        def build() -> "Stream":
            return stream_of((self.split_3d() if deep else self.split_2d())[1], shape, classes)

        return TrainedNetwork("flunet", f"{self} {deep}", build, (1, *shape), tensors, exact=False)

    def crop_encoder(self, trunk_3d: TrainedNetwork) -> CropEncoder:
        def encode(groups: Sequence[Sequence[Pixels]]) -> Floats:
            pictures, sums = differences(groups)
            activations = trunk_3d(np.concatenate([pictures, pictures[:, :, :, ::-1]])).reshape(2, len(groups), -1)
            return np.hstack([sums.reshape(len(groups), -1), *activations])

        name = f"{trunk_3d.network.name}-{self.subject}-differences"
        return CropEncoder(name, cropper_for(self.subject, SIDE), encode, networks=(trunk_3d.network,))


def stream_of(layers: "nn.Sequential", shape: Sequence[int], classes: int) -> "Stream":
    import torch

    from wardsight.actions.networks.streams import Stream

    units, dropout = (UNITS_3D, 0.7) if len(shape) == 4 else (UNITS_2D, 0.6)
    return Stream(layers, torch.zeros(1, *shape), units, dropout, classes)
