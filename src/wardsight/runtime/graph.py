"""This module runs an OpenVINO graph in torch, which is how a network that was built for the CPU gets to a GPU."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import openvino as ov
import torch
from torch import Tensor, nn
from torch.nn import functional

Attributes = dict[str, Any]


class Graph(nn.Module):
    """This module runs a graph that was made for one picture on a batch of them."""

    def __init__(self, model: ov.Model) -> None:
        super().__init__()
        self._steps: list[tuple[str, Callable[..., Tensor], Attributes, list[str]]] = []
        self._fixed: dict[str, Any] = {}
        [self._input] = map(_name, model.get_parameters())
        self._outputs = [_name(result) for result in model.get_results()]
        for node in model.get_ordered_ops():
            kind, inputs = node.get_type_name(), [_name(each.get_node()) for each in node.input_values()]
            if kind == "Constant":
                values = np.array(node.get_data())
                self._fixed[_name(node)] = values.tolist() if values.dtype.kind in "iu" else torch.from_numpy(values)
            elif kind != "Parameter":
                attributes = node.get_attributes() | {"shape": _sizes(node)}
                if all(name in self._fixed for name in inputs):
                    self._fixed[_name(node)] = _OPERATIONS[kind](
                        attributes | {"fixed": True}, *map(self._fixed.get, inputs)
                    )
                else:
                    self._steps.append((_name(node), _OPERATIONS[kind], attributes, inputs))
        used = {name for *_, inputs in self._steps for name in inputs}
        self._last_use = {name: step for step, *_, inputs in self._steps for name in inputs}
        for name in [name for name, value in self._fixed.items() if isinstance(value, Tensor) and value.ndim]:
            weights = self._fixed.pop(name)
            if name in used:
                self.register_buffer(name, weights.contiguous())

    def forward(self, pictures: Tensor) -> tuple[Tensor, ...]:
        """Compute each node in order, and free each value after its last use."""
        values = self._fixed | dict(self.named_buffers()) | {self._input: pictures}
        for name, compute, attributes, inputs in self._steps:
            values[name] = compute(attributes, *(values[each] for each in inputs))
            for each in set(inputs):
                if self._last_use[each] == name:
                    del values[each]
        return tuple(values[name] for name in self._outputs)


def _name(node: ov.Node) -> str:
    return f"node{node.get_instance_id()}"


def _sizes(node: ov.Node) -> list[int]:
    """Return the shape of a node's output, with -1 for a size that is not fixed."""
    return [size.get_length() if size.is_static else -1 for size in node.get_output_partial_shape(0)]


def _padded(planes: Tensor, before: Sequence[int], after: Sequence[int], value: float = 0) -> Tensor:
    sides = [side for pair in zip(before[::-1], after[::-1], strict=True) for side in pair]
    return functional.pad(planes, sides, value=float(value)) if any(sides) else planes


def _convolved(node: Attributes, planes: Tensor, kernels: Tensor) -> Tensor:
    groups = len(kernels) if kernels.ndim == 5 else 1
    padded = _padded(planes, node["pads_begin"], node["pads_end"])
    return functional.conv2d(padded, kernels.flatten(0, -4), None, node["strides"], 0, node["dilations"], groups)


def _reshaped(node: Attributes, values: Tensor, _: object) -> Tensor:
    return values.reshape(node["shape"] if node.get("fixed") else [len(values), *node["shape"][1:]])


def _sliced(_: Attributes, values: Tensor, *bounds: list[int]) -> Tensor:
    index = [slice(None)] * values.ndim
    for start, stop, step, axis in zip(*bounds, strict=True):
        index[axis] = slice(start, stop, step)
    return values[tuple(index)]


def _attended(_: Attributes, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    # Learnt queries serve the whole batch.
    return functional.scaled_dot_product_attention(queries.expand(len(keys), -1, -1, -1), keys, values)


def _pooled(node: Attributes, planes: Tensor) -> Tensor:
    padded = _padded(planes, node["pads_begin"], node["pads_end"], -torch.inf)
    return functional.max_pool2d(padded, node["kernel"], node["strides"])


def _enlarged(node: Attributes, planes: Tensor, by: Tensor, *_: object) -> Tensor:
    if node["mode"] == "nearest":
        return functional.interpolate(planes, scale_factor=by.tolist())
    return functional.interpolate(planes, node["shape"][2:], mode="bilinear")


def _depth_to_space(node: Attributes, planes: Tensor) -> Tensor:
    block = node["block_size"]
    return functional.pixel_shuffle(planes.unflatten(1, (block**2, -1)).transpose(1, 2).flatten(1, 2), block)


_GELUS = {"ERF": "none", "TANH": "tanh"}
_OPERATIONS: dict[str, Callable[..., Tensor]] = {
    "Add": lambda _, one, other: one + other,
    "Broadcast": lambda _, values, shape: values.expand(shape),
    "Clamp": lambda node, values: values.clamp(node["min"], node["max"]),
    "Concat": lambda node, *parts: torch.cat(parts, node["axis"]),
    "Convert": lambda _, values: values.float(),
    "Convolution": _convolved,
    "CumSum": lambda _, values, axis: values.cumsum(axis),
    "DepthToSpace": _depth_to_space,
    "Divide": lambda _, one, other: one / other,
    "Gelu": lambda node, values: functional.gelu(values, approximate=_GELUS[node["approximation_mode"]]),
    "GroupConvolution": _convolved,
    "Interpolate": _enlarged,
    "MatMul": lambda node, values, matrix: values @ (matrix.mT if node["transpose_b"] else matrix),
    "MaxPool": _pooled,
    "Multiply": lambda _, one, other: one * other,
    "MVN": lambda node, values, axes: functional.layer_norm(values, values.shape[min(axes) :], eps=node["eps"]),
    "Pad": lambda _, planes, *amounts: _padded(planes, *amounts),
    "Relu": lambda _, values: values.relu(),
    "Reshape": _reshaped,
    "Result": lambda _, values: values,
    "ScaledDotProductAttention": _attended,
    "ShapeOf": lambda _, values: values.shape,
    "Sigmoid": lambda _, values: values.sigmoid(),
    "Sin": lambda _, values: values.sin(),
    "Slice": _sliced,
    "Softmax": lambda node, values: values.softmax(node["axis"]),
    "Subtract": lambda _, one, other: one - other,
    "Swish": lambda _, values, beta: values * (beta * values).sigmoid(),
    "Transpose": lambda _, values, order: values.permute(order),
    "Unsqueeze": _reshaped,
}
