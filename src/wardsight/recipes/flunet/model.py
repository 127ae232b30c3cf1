"""A trained `flunet` model, which names the action in each window of a person's frame differences."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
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
from wardsight.core.arrays import Floats, Pixels, Tensors, part_of, under
from wardsight.core.frame import Frame
from wardsight.core.people import People
from wardsight.core.window import Window, sightings
from wardsight.fusion.probabilities import fused
from wardsight.recipes.flunet.design import SUMS, Design
from wardsight.runtime.engine import Network

Rule = Literal["2-d", "3-d", "sum", "product", "selection"]
Groups = Sequence[Floats | None]
"""The encodings of a window's groups, with None where the person is out of view."""


def flat_input(groups: Groups, mirrored: bool) -> Floats:
    image = motion_image({place: row[:SUMS] for place, row in enumerate(groups) if row is not None}, len(groups))
    return image[:, ::-1] if mirrored else image


def deep_input(groups: Groups, mirrored: bool, shape: Sequence[int]) -> Floats:
    """shape: (channels, groups, height, width)."""
    activations = np.zeros((len(groups), shape[0], *shape[2:]), np.float32)
    for place, row in enumerate(groups):
        if row is not None:
            activations[place] = row[SUMS:].reshape(2, *activations.shape[1:])[int(mirrored)]
    return activations.swapaxes(0, 1)


@dataclass(frozen=True)
class Streams:
    design: Design
    flat_trunk: TrainedNetwork
    deep_trunk: TrainedNetwork
    flat: TrainedNetwork
    deep: TrainedNetwork

    def inputs(self, groups: Groups, mirrored: bool = False) -> tuple[Floats, Floats]:
        """Of the tuned networks, as batches of one."""
        return self.flat_trunk(flat_input(groups, mirrored)[None]), deep_input(groups, mirrored, self.deep.shape[1:])[
            None
        ]

    def tensors(self) -> Tensors:
        networks = {field.name: getattr(self, field.name) for field in fields(self)[1:]}
        shapes = {f"{name}_shape": np.array(networks[name].shape[1:]) for name in ("flat", "deep")}
        return {
            key: values for name, each in networks.items() for key, values in under(name, each.tensors).items()
        } | shapes

    @staticmethod
    def stored(design: Design, classes: Classes, tensors: Tensors) -> "Streams":
        flat, deep = (
            design.end(name == "deep", len(classes), stored_shape(tensors[f"{name}_shape"]), part_of(tensors, name))
            for name in ("flat", "deep")
        )
        trunks = design.flat_trunk(part_of(tensors, "flat_trunk")), design.deep_trunk(part_of(tensors, "deep_trunk"))
        return Streams(design, *trunks, flat, deep)


class FluNetModel(Model):
    """perceptron: reads the features that were selected from both streams. rule: what gives the answer."""

    needs_pixels = True
    hop = 4 * GROUP

    def __init__(self, classes: Classes, streams: Streams, perceptron: Classifier, rule: Rule) -> None:
        super().__init__(classes)
        self._streams, self.perceptron, self._rule, design = streams, perceptron, rule, streams.design
        self.finder, self.lens = finder_for(design.subject), design.lens(streams.deep_trunk)
        self.reach = (design.frames + GROUP - self.hop) // 2

    def score(self, window: Window, looks: CropBuffer) -> Floats:
        groups = self._groups(window.start, looks)
        if all(group is None for group in groups):
            return while_present(10 * self.classes.nothing, window)
        logs = log_softmax(np.mean([self._logits(groups, mirrored) for mirrored in (False, True)], axis=0))
        # A window that holds only a part of someone's stay may tell that they act, but is a poor judge of how.
        share = np.mean([group is not None for group in groups])
        logs[1:] = logsumexp(logs[1:]) + log_softmax(logs[1:] * share**3)
        return while_present(logs, window)

    def _logits(self, groups: Groups, mirrored: bool) -> Floats:
        count, inputs = len(self.classes), self._streams.inputs(groups, mirrored)
        [flat], [deep] = self._streams.flat(inputs[0]), self._streams.deep(inputs[1])
        match self._rule:
            case "selection":
                return self.perceptron(np.concatenate([flat[count:], deep[count:]])[None])[0]
            case "sum" | "product":
                return fused([flat[:count], deep[:count]], self._rule)
        return (flat if self._rule == "2-d" else deep)[:count]

    def _groups(self, start: int, looks: CropBuffer) -> Groups:
        first, kept = -(-start // GROUP), set(looks.ticks)
        wanted = [group_ticks(first + place, kept) for place in range(self._streams.design.frames // GROUP)]
        rows = iter(looks.of([ticks for ticks in wanted if ticks]))
        return [next(rows) if ticks else None for ticks in wanted]

    def parts(self) -> dict[str, Model]:
        return {rule: FluNetModel(self.classes, self._streams, self.perceptron, rule) for rule in get_args(Rule)}

    def networks(self) -> tuple[Network, ...]:
        return self._streams.flat_trunk.network, self._streams.flat.network, self._streams.deep.network

    def tensors(self) -> Tensors:
        return self._streams.tensors() | under("perceptron", self.perceptron.tensors())

    def pictured(self, steps: Iterable[tuple[Frame, People]], person: int, tick: int, label: int) -> dict[str, Pixels]:
        import torch

        looks, start = CropBuffer(self.lens, person), tick - self._streams.design.frames // 2
        for frame, people in steps:
            if frame.tick > start + self._streams.design.frames + GROUP:
                break
            if frame.tick >= start and (seen := sightings(people).get(person)):
                looks.see(frame, seen)
        groups = self._groups(start, looks)
        image, ends = flat_input(groups, False).astype(np.uint8), {"2-D": self._streams.flat, "3-D": self._streams.deep}
        pictures = {"motion image": image}
        for (name, end), activations in zip(ends.items(), self._streams.inputs(groups), strict=True):
            stream: Any = end.module()
            heat = cv2.resize(stream.attention(torch.tensor(activations), label).numpy(), (SIDE, SIDE))
            colours = cv2.applyColorMap((heat * 255).astype(np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1]
            pictures[f"{name} attention"] = (image * 0.45 + colours * 0.55).astype(np.uint8)
        return pictures
