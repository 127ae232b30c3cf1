"""This module holds the layers that the networks are built from, each of which computes what torch's does.

Tokens are (batch, tokens, width), and planes are (batch, channels, height, width). No layer fixes the size of the
batch, so `runtime.graph` can run a graph that was made for one picture on many.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, takewhile
from typing import Any

import numpy as np
import openvino as ov
from numpy.typing import ArrayLike, NDArray
from openvino import opset13 as ops
from safetensors import safe_open

from wardsight.core.arrays import Floats, Tensors
from wardsight.runtime.weights import TENSORS, Weights

Activation = Callable[[ov.Node], ov.Node]

_EPSILON = 1e-5  # torch's default for both kinds of normalisation
_END = np.iinfo(np.int64).max


@dataclass(frozen=True)
class Module:
    """A module is a place in a network's tree of tensors. `module / "fc1"` is the one within it of that name.

    Each Convolution and MatMul that it makes has the full name of its weight as its friendly name.

    names: those of all the network's tensors. read: returns one of them.
    prefix: begins the names of this module's tensors.
    epsilon: that of layer normalisation.
    """

    names: Collection[str]
    read: Callable[[str], NDArray[Any]]
    prefix: str = ""
    epsilon: float = _EPSILON

    @staticmethod
    def of(tensors: Tensors) -> Module:
        """Return the root of tensors that are in memory."""
        return Module(tensors.keys(), tensors.__getitem__)

    @staticmethod
    def pretrained(weights: Weights, epsilon: float = _EPSILON) -> Module:
        """Return the root of pretrained weights, which are fetched if need be. Only the tensors in use are read."""
        file = safe_open(weights.fetch_files()[TENSORS], "numpy")
        return Module(set(file.keys()), file.get_tensor, epsilon=epsilon)

    def __truediv__(self, name: str) -> Module:
        return replace(self, prefix=f"{self.prefix}{name}.")

    def __contains__(self, name: str) -> bool:
        """Tell whether it holds a tensor or a module of this name."""
        return any(f"{each}.".startswith(f"{self.prefix}{name}.") for each in self.names)

    def __getitem__(self, name: str) -> Floats:
        return np.asarray(self.read(self.prefix + name), np.float32)

    def __iter__(self) -> Iterator[Module]:
        """Yield the modules within it that are numbered from 0, as those of a list of layers are."""
        return (self / number for number in takewhile(self.__contains__, map(str, count())))

    def linear(self, values: ov.Node) -> ov.Node:
        """Apply it as a fully connected layer, along the last axis."""
        product = ops.matmul(values, constant(self["weight"]), False, True, name=f"{self.prefix}weight")
        return product + constant(self["bias"].reshape(1, 1, -1))

    def layer_norm(self, tokens: ov.Node) -> ov.Node:
        """Apply it as layer normalisation."""
        standard = ops.mvn(tokens, np.array([-1]), True, self.epsilon, "inside_sqrt")
        return standard * constant(self["weight"].reshape(1, 1, -1)) + constant(self["bias"].reshape(1, 1, -1))

    def convolution(self, planes: ov.Node, stride: int = 1, padding: int = 0, norm: Module | None = None) -> ov.Node:
        """Apply it as a convolution. `norm` is the batch normalisation that follows, which is folded into it."""
        kernels = self["weight"]
        bias = self["bias"] if "bias" in self else np.zeros(len(kernels), np.float32)
        if norm is not None:
            gain = norm["weight"] / np.sqrt(norm["running_var"] + _EPSILON)
            kernels, bias = kernels * gain.reshape(-1, 1, 1, 1), (bias - norm["running_mean"]) * gain + norm["bias"]
        pads = [padding] * 2
        sums = ops.convolution(planes, constant(kernels), [stride] * 2, pads, pads, [1, 1], name=f"{self.prefix}weight")
        return sums + constant(bias.reshape(1, -1, 1, 1)) if bias.any() else sums

    def patches(self, planes: ov.Node) -> ov.Node:
        """Apply it as a vision transformer's first layer, which turns each patch into a token."""
        return as_tokens(self.convolution(planes, stride=self["weight"].shape[-1]))

    def attention(self, queries: ov.Node, keys: ov.Node, values: ov.Node, heads: int) -> ov.Node:
        """Apply it as multi-head attention, with the layers `q_proj`, `k_proj`, `v_proj` and `out_proj`."""
        width = len(self["q_proj.bias"])
        by_head = [
            transposed(reshaped((self / name).linear(tokens), [0, 0, heads, width // heads]), [0, 2, 1, 3])
            for name, tokens in (("q_proj", queries), ("k_proj", keys), ("v_proj", values))
        ]
        attended = ops.scaled_dot_product_attention(*by_head)
        return (self / "out_proj").linear(reshaped(transposed(attended, [0, 2, 1, 3]), [0, 0, width]))

    def feed_forward(self, tokens: ov.Node, activation: Activation) -> ov.Node:
        """Apply its layers `fc1` and `fc2`, with an activation between them."""
        return (self / "fc2").linear(activation((self / "fc1").linear(tokens)))

    def clip_layer(self, tokens: ov.Node, heads: int, activation: Activation, wanted: slice | None = None) -> ov.Node:
        """Apply it as a layer of CLIP's transformer. All tokens are attended to, and only those `wanted` are given."""
        queries = keys = (self / "layer_norm1").layer_norm(tokens)
        if wanted:
            tokens, queries = sliced(tokens, wanted), sliced(keys, wanted)
        tokens = tokens + (self / "self_attn").attention(queries, keys, keys, heads)
        return tokens + (self / "mlp").feed_forward((self / "layer_norm2").layer_norm(tokens), activation)


def constant(values: ArrayLike) -> ov.Node:
    """Return a node that holds these numbers."""
    return ops.constant(np.array(values, np.float32, order="C", copy=None))


def reshaped(values: ov.Node, shape: Sequence[int]) -> ov.Node:
    """Give values another shape, in which 0 keeps an axis as it is and -1 takes what is left."""
    return ops.reshape(values, np.array(shape), special_zero=True)


def transposed(values: ov.Node, order: Sequence[int]) -> ov.Node:
    """Put the axes in this order."""
    return ops.transpose(values, np.array(order))


def sliced(values: ov.Node, part: slice, axis: int = 1) -> ov.Node:
    """Take a part of one axis."""
    bounds = (part.start or 0, _END if part.stop is None else part.stop, 1, axis)
    return ops.slice(values, *(np.array([each]) for each in bounds))


def padded(tokens: ov.Node, before: int, after: int) -> ov.Node:
    """Add tokens of zeros at the ends."""
    return ops.pad(tokens, np.array([0, before, 0]), np.array([0, after, 0]), "constant")


def as_tokens(planes: ov.Node) -> ov.Node:
    """Return a token for each place in the planes, row by row."""
    return transposed(reshaped(planes, [0, 0, -1]), [0, 2, 1])


def standardised(pictures: ov.Node, mean: Sequence[float], deviation: Sequence[float]) -> ov.Node:
    """Turn (batch, height, width, 3) bytes into planes. `mean` and `deviation` are in shares of 255."""
    shares = ops.convert(pictures, np.float32) / constant(255)
    return transposed((shares - constant(mean)) / constant(deviation), [0, 3, 1, 2])
