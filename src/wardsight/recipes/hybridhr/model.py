"""A trained `hybridhr` model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from wardsight.actions.classifiers import Classifier
from wardsight.actions.crop_buffer import CropEncoder
from wardsight.actions.decisions import Classes
from wardsight.actions.framewise import FramewiseModel, summed_up
from wardsight.actions.networks.trained import TrainedNetwork
from wardsight.actions.subjects import Subject, cropper_for, finder_for
from wardsight.core.arrays import Floats, Ints, Pixels, Tensors, under
from wardsight.core.window import Window
from wardsight.runtime.engine import Network

if TYPE_CHECKING:
    from torch import nn


@dataclass(frozen=True)
class Design:
    """side: of a crop. tuned: how many of the backbone's last stages are."""

    backbone: str
    subject: Subject
    side: int
    tuned: int

    def halves(self) -> "tuple[nn.Module, nn.Module]":
        from wardsight.actions.networks.backbones import backbone, split

        return split(backbone(self.backbone), self.side, self.tuned)

    def trunk(self, tensors: Tensors) -> TrainedNetwork:
        design = f"{self.backbone} {self.side} {self.tuned}"
        return TrainedNetwork(
            "trunk", design, lambda: self.halves()[0], (-1, self.side, self.side, 3), tensors, exact=False
        )

    def end(self, classes: Classes, shape: Sequence[int], tensors: Tensors) -> TrainedNetwork:
        """shape: of one crop's activations."""

        def build() -> "nn.Module":
            import torch

            from wardsight.actions.networks.streams import Pooled

            return Pooled(self.halves()[1], torch.zeros(1, *shape), 0, len(classes))

        return TrainedNetwork("hybridhr", repr(self), build, (-1, *shape), tensors)

    def lens(self, trunk: TrainedNetwork) -> CropEncoder:
        def encode(groups: Sequence[Sequence[Pixels]]) -> Floats:
            """(crops, 2, ...) with each crop's mirror image."""
            activations = trunk(np.array([view for [crop] in groups for view in (crop, crop[:, ::-1])], np.float32))
            return activations.reshape(len(groups), 2, *activations.shape[1:])

        name = f"{trunk.network.name}-{self.subject}"
        return CropEncoder(name, cropper_for(self.subject, self.side), encode, networks=(trunk.network,))


class HybridModel(FramewiseModel):
    """trunk: the frozen layers. end: the tuned ones."""

    def __init__(
        self,
        classes: Classes,
        design: Design,
        moment: int,
        trunk: TrainedNetwork,
        end: TrainedNetwork,
        classifier: Classifier | None = None,
    ) -> None:
        super().__init__(classes, moment, classifier)
        self.finder, self.lens, self._trunk, self._end = finder_for(design.subject), design.lens(trunk), trunk, end

    def rows(self, encodings: Floats, ticks: Ints, window: Window, frames: Ints) -> Floats:
        """The views are the crops and their mirror images."""
        features = self._end(encodings.reshape(-1, *encodings.shape[2:]))[:, len(self.classes) :]
        return summed_up(features.reshape(len(encodings), 2, -1).swapaxes(0, 1), ticks, self.moment, frames)

    def networks(self) -> tuple[Network, ...]:
        return (self._end.network,)

    def tensors(self) -> Tensors:
        networks = under("trunk", self._trunk.tensors) | under("end", self._end.tensors)
        return super().tensors() | networks | {"shape": np.array(self._end.shape[1:])}
