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

FLAT_UNITS, DEEP_UNITS = 256, 512
SUMS = SIDE * SIDE * 3
"""A group's encoding begins with so many values of its summed differences. The rest are its activations."""


@dataclass(frozen=True)
class Design:
    """`flat` is the 2-D stream, and `deep` the 3-D one. thorough: freeze few layers, so that the rest can be tuned."""

    backbone: str
    inflated: str
    subject: Subject
    frames: int
    thorough: bool

    def flat_halves(self, model: "nn.Module | None" = None) -> "tuple[nn.Module, nn.Sequential]":
        from wardsight.actions.networks.backbones import backbone, split

        return split(model or backbone(self.backbone), SIDE, ALL_STAGES if self.thorough else 1)

    def deep_halves(self, model: "nn.Module | None" = None) -> "tuple[nn.Module, nn.Sequential]":
        from wardsight.actions.networks.backbones import backbone
        from wardsight.actions.networks.inflated import EarlyLayers, late_layers

        model, frozen = model or backbone(self.inflated), 1 if self.thorough else 3
        return EarlyLayers(model, frozen), late_layers(model, frozen)

    def flat_trunk(self, tensors: Tensors) -> TrainedNetwork:
        design = f"{self.backbone} {SIDE} {self.thorough}"
        return TrainedNetwork("trunk", design, lambda: self.flat_halves()[0], (-1, SIDE, SIDE, 3), tensors, exact=False)

    def deep_trunk(self, tensors: Tensors) -> TrainedNetwork:
        design, shape = f"{self.inflated} {self.thorough}", (-1, GROUP, SIDE, SIDE, 3)
        return TrainedNetwork("inflated", design, lambda: self.deep_halves()[0], shape, tensors, exact=False)

    def end(self, deep: bool, classes: int, shape: Sequence[int], tensors: Tensors) -> TrainedNetwork:
        """shape: of one window's activations."""

        def build() -> "Stream":
            return stream_of((self.deep_halves() if deep else self.flat_halves())[1], shape, classes)

        return TrainedNetwork("flunet", f"{self} {deep}", build, (1, *shape), tensors, exact=False)

    def lens(self, deep_trunk: TrainedNetwork) -> CropEncoder:
        def encode(groups: Sequence[Sequence[Pixels]]) -> Floats:
            pictures, sums = differences(groups)
            activations = deep_trunk(np.concatenate([pictures, pictures[:, :, :, ::-1]])).reshape(2, len(groups), -1)
            return np.hstack([sums.reshape(len(groups), -1), *activations])

        name = f"{deep_trunk.network.name}-{self.subject}-differences"
        return CropEncoder(name, cropper_for(self.subject, SIDE), encode, networks=(deep_trunk.network,))


def stream_of(layers: "nn.Sequential", shape: Sequence[int], classes: int) -> "Stream":
    import torch

    from wardsight.actions.networks.streams import Stream

    units, dropout = (DEEP_UNITS, 0.7) if len(shape) == 4 else (FLAT_UNITS, 0.6)
    return Stream(layers, torch.zeros(1, *shape), units, dropout, classes)
