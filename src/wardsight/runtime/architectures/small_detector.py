"""The small detector's network is MobileNetV4 (Qin et al., 2024) under a feature pyramid, and answers for each cell.

Its layers are written once, in `forward`, which both OpenVINO and the training script run.
"""

from collections.abc import Collection
from typing import Any, Protocol

import numpy as np
import openvino as ov
from openvino import opset13 as ops

from wardsight.core.arrays import Tensors
from wardsight.runtime.architectures.layers import standardised

CELL = 8
"""The side of a cell in pixels."""
MULTIPLE = 32
"""A picture's width and height must be multiples of this."""
GREY, SPREAD = 114.0, 58.0
"""The network reads each level less `GREY`, divided by `SPREAD`."""

# These are the channels of each cell's answer. The last three are in lengths of the longer side of the cell's box.
SCORE = 0
"""The logit of the overlap that its box has with a person's."""
SIDES = slice(1, 5)
"""The logarithm of the distance in cells from its middle to the box's left, top, right and bottom."""
HIPS = slice(5, 7)
"""Where the hips lie from the box's centre."""
DIRECTION = slice(7, 9)
"""A unit vector from the hips towards the head. It is shorter where the network is in doubt."""
REACH = 9
"""The logarithm of half the side of the region in which to read the pose."""
CHANNELS = 10

_BLOCKS = 6
_PARTS = ("dw_start", "pw_exp", "dw_mid", "pw_proj")


class Layers(Protocol):
    """These are the two operations that the network is made of, on (n, channels, height, width) planes."""

    @property
    def names(self) -> Collection[str]:
        """Return the name of each convolution that has weights."""

    def convolve(self, name: str, planes: Any, stride: int = 1, relu: bool = True) -> Any:
        """Apply a convolution that keeps the size, or divides it by `stride`."""

    def double(self, planes: Any) -> Any:
        """Repeat each cell twice across and down."""


def forward(layers: Layers, pictures: Any) -> Any:
    """Return the (n, `CHANNELS`, rows, columns) answers for standardised pictures."""
    fine = layers.convolve("stem", pictures, stride=2)
    for stage in (0, 1):
        fine = layers.convolve(f"{stage}.1", layers.convolve(f"{stage}.0", fine, stride=2))
    middle = _bottlenecks(layers, "2", fine)
    coarse = _bottlenecks(layers, "3", middle)

    planes = layers.convolve("head.coarse", coarse)
    for level, features in (("middle", middle), ("fine", fine)):
        above = layers.double(layers.convolve(f"head.{level}.above", planes, relu=False))
        planes = above + layers.convolve(f"head.{level}.beside", features, relu=False)
        planes = layers.convolve(f"head.{level}", planes)
    return layers.convolve("head.answer", layers.convolve("head.hidden", planes), relu=False)


def _bottlenecks(layers: Layers, stage: str, planes: Any) -> Any:
    """Apply a stage of universal inverted bottlenecks. The first halves the size, and the rest are residual."""
    for block in range(_BLOCKS):
        given = planes
        for part in _PARTS:
            if (name := f"{stage}.{block}.{part}") in layers.names:
                stride = 2 if block == 0 and part == "dw_mid" else 1
                planes = layers.convolve(name, planes, stride, relu=part in ("pw_exp", "dw_mid"))
        planes = planes + given if block else planes
    return planes


class _OpenVinoLayers:
    """These `Layers` add operations to an OpenVINO graph."""

    def __init__(self, tensors: Tensors) -> None:
        self._tensors = {name: tensor.astype(np.float32) for name, tensor in tensors.items()}
        self.names = {name.removesuffix(".weight") for name in tensors}

    def convolve(self, name: str, planes: ov.Node, stride: int = 1, relu: bool = True) -> ov.Node:
        weight, bias = self._tensors[f"{name}.weight"], self._tensors[f"{name}.bias"]
        geometry = [stride] * 2, [weight.shape[-1] // 2] * 2, [weight.shape[-1] // 2] * 2, [1, 1]
        if weight.shape[1] == 1:  # depthwise
            planes = ops.group_convolution(planes, ops.constant(weight[:, None]), *geometry, name=name)
        else:
            planes = ops.convolution(planes, ops.constant(weight), *geometry, name=name)
        planes = ops.add(planes, ops.constant(bias[None, :, None, None]))
        return ops.relu(planes) if relu else planes

    def double(self, planes: ov.Node) -> ov.Node:
        scales, axes = ops.constant(np.array([2, 2], np.float32)), ops.constant(np.array([2, 3]))
        return ops.interpolate(planes, scales, "nearest", "scales", axes=axes)


def graph(tensors: Tensors) -> ov.Model:
    """Build the network for (1, height, width, 3) bytes."""
    pictures = ops.parameter([1, -1, -1, 3], np.uint8)
    planes = standardised(pictures, [GREY / 255] * 3, [SPREAD / 255] * 3)
    return ov.Model([forward(_OpenVinoLayers(tensors), planes)], [pictures])
