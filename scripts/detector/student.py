"""The student is the small detector's network in torch, starting from a MobileNetV4 that learnt from ImageNet."""

import timm
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from wardsight.core.arrays import Tensors
from wardsight.runtime.architectures.small_detector import CHANNELS, GREY, SCORE, SIDES, SPREAD, forward
from wardsight.runtime.weights import TENSORS, timm_weights

MOBILENET = timm_weights(
    name="mobilenetv4_conv_small.e2400_r224_in1k",
    role="where training the small detector starts",
    revision="331fb803779522b685cf942e15f914fb6741c1eb",
    sha256="7a7102ec18f62bbfb555b6fe829bbb5af749516b84174926c29ffdfdfc03aec4",
)
HEAD = {
    "head.coarse": (128, 128, 3),
    "head.middle.above": (128, 96, 1),
    "head.middle.beside": (96, 96, 1),
    "head.middle": (96, 96, 3),
    "head.fine.above": (96, 48, 1),
    "head.fine.beside": (64, 48, 1),
    "head.fine": (48, 64, 3),
    "head.hidden": (64, 64, 1),
    "head.answer": (64, CHANNELS, 1),
}
"""Each convolution of the head has these input channels, output channels and kernel."""
EARLY = ("stem", "0.", "1.")
"""The layers whose names begin so are the costliest to train, and the least in need of it."""


class Student:
    """These are the `Layers` that torch trains. Each batch normalisation stays a fixed scale of its convolution."""

    def __init__(self) -> None:
        self.weights: dict[str, Tensor] = {}
        self.biases: dict[str, Tensor] = {}
        self._scales: dict[str, Tensor] = {}
        self._take_backbone()
        for name, (inputs, outputs, kernel) in HEAD.items():
            weight = nn.init.kaiming_normal_(torch.empty(outputs, inputs, kernel, kernel))
            self._add(name, weight * (0.05 if name == "head.answer" else 0.5), torch.zeros(outputs))
        self.biases["head.answer"].data[SCORE] = -4.0
        self.biases["head.answer"].data[SIDES] = 1.5
        self.names = set(self.weights)

    def __call__(self, pictures: Tensor) -> Tensor:
        """Return the answers for (n, height, width, 3) bytes."""
        return forward(self, ((pictures - GREY) / SPREAD).permute(0, 3, 1, 2))

    def convolve(self, name: str, planes: Tensor, stride: int = 1, relu: bool = True) -> Tensor:
        """Apply a convolution, as `Layers.convolve` does."""
        weight = self.weights[name] * self._scales[name]
        groups = planes.shape[1] // weight.shape[1]
        planes = functional.conv2d(planes, weight, self.biases[name], stride, weight.shape[-1] // 2, groups=groups)
        return planes.relu_() if relu else planes

    def double(self, planes: Tensor) -> Tensor:
        """Repeat each cell, as `Layers.double` does."""
        return functional.interpolate(planes, scale_factor=2)

    def tensors(self) -> Tensors:
        """Return the weights as they ship."""
        folded = {f"{name}.weight": weight * self._scales[name] for name, weight in self.weights.items()}
        folded |= {f"{name}.bias": bias for name, bias in self.biases.items()}
        return {name: tensor.detach().half().contiguous().numpy() for name, tensor in folded.items()}

    def _take_backbone(self) -> None:
        model = timm.create_model("mobilenetv4_conv_small")
        model.load_state_dict(load_file(MOBILENET.fetch() / TENSORS))
        convolutions = [(name, layer) for name, layer in model.named_modules() if isinstance(layer, nn.Conv2d)]
        norms = [layer for layer in model.modules() if isinstance(layer, nn.BatchNorm2d)]
        for (path, convolution), norm in zip(convolutions, norms, strict=True):
            name = path.removeprefix("blocks.").removeprefix("conv_").removesuffix(".conv")
            if name.startswith((*EARLY, "2.", "3.")):
                scale = norm.weight / (norm.running_var + norm.eps).sqrt()
                self._add(name, convolution.weight, norm.bias - norm.running_mean * scale, scale)

    def _add(self, name: str, weight: Tensor, bias: Tensor, scale: Tensor | None = None) -> None:
        self.weights[name] = weight.detach().to(memory_format=torch.channels_last).requires_grad_()
        self.biases[name] = bias.detach().requires_grad_()
        self._scales[name] = torch.ones(1) if scale is None else scale.detach()[:, None, None, None]
