"""This module makes fully connected layers compute in int8, from the ranges that their inputs had in calibration.

Only the ranges ship. Each machine quantises the weights itself, and needs neither pictures nor another library.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import openvino as ov
from numpy.typing import NDArray
from openvino import opset13 as ops

from wardsight.core.arrays import Floats, Tensors

WEIGHT_LEVELS = 63
"""Weights keep 7 bits, since the sums of 8 overflow on processors without VNNI. So all CPUs give the same answers."""
SMOOTHING = 0.5
"""This share of the differences between input channels is moved into the weights (SmoothQuant; Xiao et al., 2023)."""
_INPUT_LEVELS = 255


def layers_of(model: ov.Model) -> dict[str, ov.Node]:
    """Return the fully connected layers by name."""
    return {node.get_friendly_name(): node for node in model.get_ordered_ops() if _weights_of(node) is not None}


def input_ranges(model: ov.Model, batches: Iterable[NDArray[Any]]) -> Tensors:
    """Return, for each of `layers_of`, the (2, channels) lowest and highest values that its input took."""
    layers = layers_of(model)
    ends = []
    for layer in layers.values():
        given = layer.input_value(0)
        axes = np.arange(len(given.get_partial_shape()) - 1)
        ends += [ops.reduce_min(given, axes), ops.reduce_max(given, axes)]
    probe = ov.Core().compile_model(ov.Model(ends, model.get_parameters()), "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    seen = list(zip(*(probe(batch).to_tuple() for batch in batches), strict=True))
    return {
        name: np.array([np.min(lows, 0), np.max(highs, 0)], np.float16)
        for name, lows, highs in zip(layers, seen[::2], seen[1::2], strict=True)
    }


def quantised(model: ov.Model, ranges: Tensors) -> ov.Model:
    """Put the layers that `ranges` names into int8, and return the same model."""
    layers = layers_of(model)
    for name, bounds in ranges.items():
        low, high = bounds.astype(np.float32)
        _quantise(layers[name], np.minimum(low, 0), np.maximum(high, 1e-3))
    model.validate_nodes_and_infer_types()
    return model


def _quantise(layer: ov.Node, low: Floats, high: Floats) -> None:
    weights = _weights_of(layer)
    assert weights is not None
    scales = np.maximum(-low, high) ** SMOOTHING / np.maximum(np.abs(weights).max(0), 1e-5) ** (1 - SMOOTHING)
    weights = weights * scales
    steps = np.maximum(np.abs(weights).max(1, keepdims=True), 1e-12) / WEIGHT_LEVELS
    rounded = ops.constant(np.round(weights / steps).astype(np.int8))
    layer.input(1).replace_source_output(ops.multiply(ops.convert(rounded, np.float32), steps).output(0))

    least, most = (low / scales).min(), (high / scales).max()
    step = (most - least) / _INPUT_LEVELS
    least = np.round(least / step) * step  # zero must be one of the levels
    limits = [ops.constant(limit, np.float32) for limit in (least, least + _INPUT_LEVELS * step)]
    scaled = ops.multiply(layer.input_value(0), 1 / scales)
    layer.input(0).replace_source_output(ops.fake_quantize(scaled, *limits, *limits, _INPUT_LEVELS + 1).output(0))


def _weights_of(layer: ov.Node) -> Floats | None:
    """Return the (outputs, inputs) weights of a fully connected layer, or None for any other node."""
    if layer.get_type_name() != "MatMul" or not layer.get_attributes()["transpose_b"]:
        return None
    weights = layer.input_value(1).get_node()
    return weights.get_data() if weights.get_type_name() == "Constant" else None
