"""A ResNet is inflated into time as I3D inflates Inception: each kernel is repeated along a new axis."""

from collections.abc import Callable
from typing import Any

import torch
from torch import nn

from wardsight.actions.networks.backbones import Trunk
from wardsight.core.errors import InputError


class EarlyLayers(nn.Module):
    """These are the inflated ResNet's first `stages` stages.

    These layers are frozen, so they join only the four differences of a group, and each group can be cached alone.
    The stem's kernel spans two differences, and the pooling after the first stage two of its outputs.
    """

    def __init__(self, resnet: Any, stages: int) -> None:
        super().__init__()
        self.stem = Trunk([resnet.conv1, resnet.bn1, resnet.act1, resnet.maxpool, resnet.layer1], resnet.pretrained_cfg)
        self.rest = nn.Sequential(*_stages(resnet)[1:stages])

    def forward(self, groups: torch.Tensor) -> torch.Tensor:
        """Map (groups, 4, height, width, 3) frame differences to (groups, channels, height, width)."""
        # A kernel that is repeated over two ticks gives what the plain one gives for their mean.
        pairs = groups.unflatten(1, (2, 2)).mean(2).flatten(0, 1)
        return self.rest(self.stem(pairs).unflatten(0, (-1, 2)).amax(1))


class InflatedResNet(nn.Module):
    """This is a whole ResNet in which each N x N kernel has become N x N x N. It gives `features` pooled values."""

    def __init__(self, resnet: Any) -> None:
        super().__init__()
        self.scaling = Trunk([], resnet.pretrained_cfg)
        self.layers = nn.Sequential(resnet.conv1, resnet.bn1, resnet.act1, resnet.maxpool, *_stages(resnet))
        _inflate(self.layers, lambda layer: layer.kernel_size[0], halving=True)
        self.features: int = resnet.num_features

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        """Map (clips, frames, height, width, 3) values from 0 to 255 to (clips, features)."""
        planes = self.scaling(clips.flatten(0, 1)).unflatten(0, clips.shape[:2]).transpose(1, 2)
        return self.layers(planes).mean((2, 3, 4))


def late_layers(resnet: Any, frozen: int) -> nn.Sequential:
    """Inflate the stages after the first `frozen`, to read (windows, channels, groups, height, width).

    The first wide convolution of each block spans three groups, and the last stage halves their number.
    """
    stages = _stages(resnet)[frozen:]
    for stage in stages:
        for block in stage:
            _inflate(block, _spans_in(block), halving=stage is stages[-1])
    return nn.Sequential(*stages)


def _spans_in(block: nn.Module) -> Callable[[nn.Conv2d], int]:
    wide = next(layer for layer in block.children() if isinstance(layer, nn.Conv2d) and layer.kernel_size[0] > 1)
    return lambda layer: 3 if layer is wide else 1


def _stages(resnet: Any) -> list[Any]:
    if type(resnet).__name__ != "ResNet" or not all(
        type(b).__name__ in ("BasicBlock", "Bottleneck") for b in resnet.layer1
    ):
        raise InputError(f"{resnet.pretrained_cfg['architecture']}: only a plain ResNet can be inflated")
    return [resnet.layer1, resnet.layer2, resnet.layer3, resnet.layer4]


def _inflate(module: nn.Module, span_of: Callable[[nn.Conv2d], int], halving: bool) -> None:
    """Replace a module's layers by 3-D ones.

    span_of: gives a convolution's length in time. halving: True if its stride also applies to time.
    """
    for name, layer in module.named_children():
        inflated: nn.Module
        if isinstance(layer, nn.Conv2d):
            span = span_of(layer)
            (height, width) = layer.kernel_size
            step = layer.stride[0]
            inflated = nn.Conv3d(
                layer.in_channels, layer.out_channels, (span, height, width), (step if halving else 1, step, step),
                (span // 2, height // 2, width // 2), groups=layer.groups, bias=False,
            )  # fmt: skip
            inflated.load_state_dict({"weight": layer.weight[:, :, None].repeat(1, 1, span, 1, 1) / span})
        elif isinstance(layer, nn.BatchNorm2d):
            inflated = nn.BatchNorm3d(layer.num_features)
            inflated.load_state_dict(layer.state_dict())
        elif isinstance(layer, nn.MaxPool2d):
            inflated = nn.MaxPool3d(layer.kernel_size, layer.stride, layer.padding)
        elif isinstance(layer, nn.AvgPool2d):  # on the shortcut of a block with a stride
            inflated = nn.AvgPool3d((2 if halving else 1, 2, 2), ceil_mode=True)
        else:
            _inflate(layer, span_of, halving)
            continue
        setattr(module, name, inflated)
