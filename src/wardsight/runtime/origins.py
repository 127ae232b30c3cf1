"""Where a network comes from. Each origin gives it for OpenVINO, and as a torch module for a GPU.

The first axis of a network's input and of each output is the batch, whose rows do not affect each other.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import openvino as ov

from wardsight.runtime.weights import Weights

if TYPE_CHECKING:
    from torch import nn


@dataclass(frozen=True)
class Torch:
    """module: builds it. shape: of its input, in which -1 is any size. example: a shape to trace it with."""

    module: "Callable[[], nn.Module]"
    shape: Sequence[int]
    example: Sequence[int]
    dtype: str = "uint8"

    def converted(self) -> ov.Model:
        import torch

        example = torch.zeros(tuple(self.example), dtype=getattr(torch, self.dtype))
        with torch.no_grad(), torch.autocast("cpu", enabled=False), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the tracer warns of every Python branch in a library's model
            return ov.convert_model(self.module().eval(), example_input=example, input=ov.PartialShape([*self.shape]))


def pretrained(wrapper: str, weights: Weights) -> "nn.Module":
    """By the name of its class in `runtime.pretrained`, which is too slow to import before it is needed."""
    from wardsight.runtime import pretrained

    return getattr(pretrained, wrapper)(weights)


@dataclass(frozen=True)
class Tflite:
    """Only these `outputs` are computed. It takes bytes, less `mean` and divided by `scale`."""

    weights: Weights
    file: str
    outputs: Sequence[int]
    mean: float
    scale: float

    def converted(self) -> ov.Model:
        whole = ov.Core().read_model(self.weights.fetch() / self.file)
        ends = [whole.outputs[index].get_node().input_value(0) for index in self.outputs]
        steps = ov.preprocess.PrePostProcessor(ov.Model(ends, whole.get_parameters()))
        steps.input().tensor().set_element_type(ov.Type.u8)
        steps.input().preprocess().convert_element_type(ov.Type.f32).mean(self.mean).scale(self.scale)
        return steps.build()

    def module(self) -> "nn.Module":
        from wardsight.runtime.graph import Graph

        return Graph(self.converted())


Origin = Torch | Tflite
