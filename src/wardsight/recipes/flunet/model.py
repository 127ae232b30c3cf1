"""A trained `flunet` model names the action in each window of a person's frame differences."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

import cv2
import numpy as np
from scipy.special import log_softmax, logsumexp

from wardsight.actions.classifiers import Classifier
from wardsight.actions.crop_buffer import CropBuffer
from wardsight.actions.decisions import Classes
from wardsight.actions.features.motion import GROUP, SIDE, group_ticks, motion_image
from wardsight.actions.model import Model, while_present
from wardsight.actions.networks.backbone_settings import stored_shape
from wardsight.actions.networks.trained import TrainedNetwork
from wardsight.actions.subjects import finder_for
from wardsight.core.arrays import Floats, Pixels, Tensors, add_prefix, strip_prefix
from wardsight.core.frame import Frame
from wardsight.core.people import People
from wardsight.core.window import Window, sightings
from wardsight.fusion.probabilities import fused
from wardsight.recipes.flunet.architecture import SUM_VALUES, Architecture
from wardsight.runtime.engine import Network

Rule = Literal["2-d", "3-d", "sum", "product", "selection"]
Groups = Sequence[Floats | None]
"""A window is a list of its groups' encodings, with None where the person is out of view."""


def input_2d(groups: Groups, mirrored: bool) -> Floats:
    """Return the window's weighted motion image, (`SIDE`, `SIDE`, 3)."""
    image = motion_image({place: row[:SUM_VALUES] for place, row in enumerate(groups) if row is not None}, len(groups))
    return image[:, ::-1] if mirrored else image


def input_3d(groups: Groups, mirrored: bool, shape: Sequence[int]) -> Floats:
    """Return the window's cached activations in `shape`, which is (channels, groups, height, width)."""
    activations = np.zeros((len(groups), shape[0], *shape[2:]), np.float32)
    for place, row in enumerate(groups):
        if row is not None:
            activations[place] = row[SUM_VALUES:].reshape(2, *activations.shape[1:])[int(mirrored)]
    return activations.swapaxes(0, 1)


def logits_by_rule(output_2d: Floats, output_3d: Floats, classes: int, perceptron: Classifier, rule: Rule) -> Floats:
    """Return the (classes,) logits from the streams' outputs, each of which is its logits and then its features."""
    (logits_2d, features_2d), (logits_3d, features_3d) = np.split(output_2d, [classes]), np.split(output_3d, [classes])
    match rule:
        case "selection":
            return perceptron(np.concatenate([features_2d, features_3d])[None])[0]
        case "sum" | "product":
            return fused([logits_2d, logits_3d], rule)
    return logits_2d if rule == "2-d" else logits_3d


@dataclass(frozen=True)
class Streams:
    """These are the trunk and the head of the 2-D stream and of the 3-D stream."""

    architecture: Architecture
    trunk_2d: TrainedNetwork
    trunk_3d: TrainedNetwork
    head_2d: TrainedNetwork
    head_3d: TrainedNetwork

    def inputs(self, groups: Groups, mirrored: bool = False) -> tuple[Floats, Floats]:
        """Return the inputs of the two heads, each as a batch of one."""
        activations_2d = self.trunk_2d(input_2d(groups, mirrored)[None])
        activations_3d = input_3d(groups, mirrored, self.head_3d.shape[1:])[None]
        return activations_2d, activations_3d

    def tensors(self) -> Tensors:
        """Return the four networks' tensors. A model folder calls the 2-D stream `flat` and the 3-D one `deep`."""
        return {
            **add_prefix("flat_trunk", self.trunk_2d.tensors),
            **add_prefix("deep_trunk", self.trunk_3d.tensors),
            **add_prefix("flat", self.head_2d.tensors),
            **add_prefix("deep", self.head_3d.tensors),
            "flat_shape": np.array(self.head_2d.shape[1:]),
            "deep_shape": np.array(self.head_3d.shape[1:]),
        }

    @staticmethod
    def stored(architecture: Architecture, classes: Classes, tensors: Tensors) -> Streams:
        """Rebuild the networks from `tensors`."""
        return Streams(
            architecture,
            architecture.trunk_2d(strip_prefix(tensors, "flat_trunk")),
            architecture.trunk_3d(strip_prefix(tensors, "deep_trunk")),
            architecture.head(False, len(classes), stored_shape(tensors["flat_shape"]), strip_prefix(tensors, "flat")),
            architecture.head(True, len(classes), stored_shape(tensors["deep_shape"]), strip_prefix(tensors, "deep")),
        )


class FluNetModel(Model):
    """The model runs both streams on a window, and fuses them.

    perceptron: classifies the features that were selected from both streams.
    rule: which stream, or which fusion of the two, gives the answer.
    """

    needs_pixels = True
    hop = 4 * GROUP

    def __init__(self, classes: Classes, streams: Streams, perceptron: Classifier, rule: Rule) -> None:
        super().__init__(classes)
        self._streams = streams
        self.perceptron = perceptron
        self._rule = rule
        architecture = streams.architecture
        self.finder = finder_for(architecture.subject)
        self.crop_encoder = architecture.crop_encoder(streams.trunk_3d)
        self.reach = (architecture.frames + GROUP - self.hop) // 2

    def score(self, window: Window, crops: CropBuffer) -> Floats:
        """Give every tick the window's one answer, averaged with its mirror image's."""
        groups = self._groups(window.start, crops)
        if all(group is None for group in groups):
            return while_present(10 * self.classes.nothing, window)
        logs = log_softmax(np.mean([self._logits(groups, mirrored) for mirrored in (False, True)], axis=0))
        # A window that holds only a part of someone's stay may tell that they act, but is a poor judge of how.
        share = np.mean([group is not None for group in groups])
        logs[1:] = logsumexp(logs[1:]) + log_softmax(logs[1:] * share**3)
        return while_present(logs, window)

    def _logits(self, groups: Groups, mirrored: bool) -> Floats:
        activations_2d, activations_3d = self._streams.inputs(groups, mirrored)
        output_2d, output_3d = self._streams.head_2d(activations_2d)[0], self._streams.head_3d(activations_3d)[0]
        return logits_by_rule(output_2d, output_3d, len(self.classes), self.perceptron, self._rule)

    def _groups(self, start: int, crops: CropBuffer) -> Groups:
        first, kept = -(-start // GROUP), set(crops.ticks)
        wanted = [group_ticks(first + place, kept) for place in range(self._streams.architecture.frames // GROUP)]
        rows = iter(crops.of([ticks for ticks in wanted if ticks]))
        return [next(rows) if ticks else None for ticks in wanted]

    def parts(self) -> dict[str, Model]:
        """Return a model for each stream, and for each way of fusing them."""
        return {rule: FluNetModel(self.classes, self._streams, self.perceptron, rule) for rule in get_args(Rule)}

    def networks(self) -> tuple[Network, ...]:
        """Return the 2-D trunk and both heads. The 3-D trunk belongs to the crop encoder."""
        return self._streams.trunk_2d.network, self._streams.head_2d.network, self._streams.head_3d.network

    def tensors(self) -> Tensors:
        """Return the streams' and the perceptron's tensors."""
        return self._streams.tensors() | add_prefix("perceptron", self.perceptron.tensors())

    def pictured(self, steps: Iterable[tuple[Frame, People]], person: int, tick: int, label: int) -> dict[str, Pixels]:
        """Return the motion image around this tick, and each stream's Grad-CAM map over it."""
        import torch

        crops = CropBuffer(self.crop_encoder, person)
        start = tick - self._streams.architecture.frames // 2
        for frame, people in steps:
            if frame.tick > start + self._streams.architecture.frames + GROUP:
                break
            if frame.tick >= start and (seen := sightings(people).get(person)):
                crops.see(frame, seen)
        groups = self._groups(start, crops)
        image = input_2d(groups, False).astype(np.uint8)
        heads = {"2-D": self._streams.head_2d, "3-D": self._streams.head_3d}
        pictures = {"motion image": image}
        for (name, head), activations in zip(heads.items(), self._streams.inputs(groups), strict=True):
            stream: Any = head.module()
            heat = cv2.resize(stream.grad_cam(torch.tensor(activations), label).numpy(), (SIDE, SIDE))
            colours = cv2.applyColorMap((heat * 255).astype(np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1]
            pictures[f"{name} attention"] = (image * 0.45 + colours * 0.55).astype(np.uint8)
        return pictures
