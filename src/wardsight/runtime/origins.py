"""An origin says where a network comes from, and gives it for OpenVINO or as a torch module for a GPU.

The first axis of a network's input and of each output is the batch, whose rows do not affect each other.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import openvino as ov

from wardsight.runtime.weights import Weights

if TYPE_CHECKING:
    from torch import nn


@dataclass(frozen=True)
class Torch:
    """This origin is a torch module.

    module: builds it.
    shape, dtype: those of its input. A size of -1 stands for any.
    example: a shape to export it with, in which no such size is 1.
    """

    module: Callable[[], nn.Module]
    shape: Sequence[int]
    example: Sequence[int]
    dtype: str = "uint8"

    def converted(self) -> ov.Model:
        """Export the module for OpenVINO."""
        import torch

        example = torch.zeros(tuple(self.example), dtype=getattr(torch, self.dtype))
        free = {axis: torch.export.Dim.DYNAMIC for axis, size in enumerate(self.shape) if size < 0}
        with torch.no_grad(), torch.autocast("cpu", enabled=False):
            program = torch.export.export(self.module().eval(), (example,), dynamic_shapes=[free])
            return ov.convert_model(program, input=ov.PartialShape([*self.shape]))


@dataclass(frozen=True)
class Tflite:
    """This origin is a TFLite file among some weights.

    outputs: the indices of the only outputs to compute.
    mean, scale: the network is given bytes, from which `mean` is taken before they are divided by `scale`.
    """

    weights: Weights
    file: str
    outputs: Sequence[int]
    mean: float
    scale: float

    def converted(self) -> ov.Model:
        """Read the file for OpenVINO."""
        whole = ov.Core().read_model(self.weights.fetch() / self.file)
        ends = [whole.outputs[index].get_node().input_value(0) for index in self.outputs]
        steps = ov.preprocess.PrePostProcessor(ov.Model(ends, whole.get_parameters()))
        steps.input().tensor().set_element_type(ov.Type.u8)
        steps.input().preprocess().convert_element_type(ov.Type.f32).mean(self.mean).scale(self.scale)
        return steps.build()

    def module(self) -> nn.Module:
        """Return a torch module that computes the same graph."""
        from wardsight.runtime.graph import Graph

        return Graph(self.converted())


@dataclass(frozen=True)
class Built:
    """This origin is a graph that is put together from OpenVINO's operations, so a CPU needs no torch for it.

    converted: builds the graph.
    """

    converted: Callable[[], ov.Model]

    def module(self) -> nn.Module:
        """Return a torch module that computes the same graph."""
        from wardsight.runtime.graph import Graph

        return Graph(self.converted())


Origin = Torch | Tflite | Built
