"""This module builds a trained ensemble of `tcn.py` for OpenVINO, so that watching needs no torch."""

from functools import reduce
from itertools import product

import numpy as np
import openvino as ov
from openvino import opset13 as ops

from wardsight.actions.networks.tcn_settings import TcnSettings
from wardsight.core.arrays import Tensors
from wardsight.runtime.architectures.layers import Module, constant, padded, sliced


def ensemble_graph(tensors: Tensors, shape: tuple[int, int, int], classes: int, settings: TcnSettings) -> ov.Model:
    """Build the graph that maps (windows, ticks, features) of this `shape` to the mean of the members' logits.

    Raises `ValueError` if the tensors are not those of such an ensemble.
    """
    if {name: values.shape for name, values in tensors.items()} != _shapes(shape[-1], classes, settings):
        raise ValueError("the tensors do not fit the settings")
    features = ops.parameter(list(shape), np.float32)
    logits = [_member(member, features, settings) for member in Module.of(tensors) / "members"]
    return ov.Model([reduce(ops.add, logits) / constant(len(logits))], [features])


def _member(member: Module, features: ov.Node, settings: TcnSettings) -> ov.Node:
    state = (member / "embed.2").linear(ops.relu((member / "embed.0").linear(features)))
    present = sliced(features, slice(1), axis=2)
    for block, reach in zip(member / "blocks", settings.dilations, strict=True):
        before = now = after = (block / "norm").layer_norm(state) * present
        if reach:
            around = padded(now, reach, reach)
            before, after = sliced(around, slice(-2 * reach)), sliced(around, slice(2 * reach, None))
        state = state + (block / "out").linear(ops.relu((block / "mix").linear(ops.concat([before, now, after], 2))))
    return (member / "head.1").linear((member / "head.0").layer_norm(state))


def _shapes(features: int, classes: int, settings: TcnSettings) -> dict[str, tuple[int, ...]]:
    """Return the shape of each of an ensemble's tensors, by its name."""
    width = settings.width
    block = {"norm": (width,), "mix": (width, 3 * width), "out": (width, width)}
    layers = {"embed.0": (2 * width, features), "embed.2": (width, 2 * width), "head.1": (classes, width)}
    layers_of_blocks = {f"blocks.{n}.{name}": block[name] for n, name in product(range(len(settings.dilations)), block)}
    weights = {**layers, **layers_of_blocks, "head.0": (width,)}
    return {
        f"members.{member}.{name}.{kind}": size
        for member, (name, shape) in product(range(settings.members), weights.items())
        for kind, size in (("weight", shape), ("bias", shape[:1]))
    }
