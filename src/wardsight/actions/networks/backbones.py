"""A backbone is any timm model, cut into early layers that stay frozen and late ones that are tuned."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import safetensors.torch
import timm
import torch
from torch import nn
from torch.nn import functional

from wardsight.core.errors import InputError, WardsightError
from wardsight.runtime.weights import BACKBONES

_CONTAINERS = ("blocks", "stages", "layers")
_HEADS = ("global_pool", "head", "fc", "classifier")


def backbone(name: str, pretrained: bool = False, weights: Path | None = None) -> Any:
    """Build a timm model without its classifier.

    weights: the user's own, as a safetensors file, in place of the pretrained ones.
    """
    if not timm.is_model(name) or ":" in name:
        raise InputError(f"{name}: timm has no model of this name")
    pinned = BACKBONES.get(name)
    try:
        model = timm.create_model(name, pretrained=pretrained and not (pinned or weights), num_classes=0)
    except Exception as error:  # the hub's client lets its HTTP library's own errors through
        raise WardsightError(f"{name}: could not get its pretrained weights ({type(error).__name__})") from error
    if file := weights or (pinned.fetch() / "model.safetensors" if pretrained and pinned else None):
        load_weights(model, file)
    return model.eval()


def parameter_count(name: str) -> int:
    """Count a timm model's parameters, without allocating them."""
    with torch.device("meta"):
        return sum(parameter.numel() for parameter in backbone(name).parameters())


def load_weights(module: nn.Module, file: Path) -> None:
    """Load a safetensors file. Tensors that the module has no place for, such as a classifier's, are ignored."""
    try:
        missing, _ = module.load_state_dict(safetensors.torch.load_file(file), strict=False)
    except OSError, safetensors.SafetensorError:
        raise InputError(f"{file}: is not a readable safetensors file") from None
    except RuntimeError:
        raise InputError(f"{file}: its tensors have other shapes than the network's") from None
    if missing:
        raise InputError(f"{file}: lacks the tensor {missing[0]}")


class Trunk(nn.Module):
    """A trunk normalises pictures, and runs a backbone's frozen layers."""

    def __init__(self, layers: Sequence[nn.Module], settings: dict[str, Any]) -> None:
        super().__init__()
        self.layers = nn.Sequential(*layers)
        self._mean = settings["mean"]
        self._spread = settings["std"]
        self._size = settings["input_size"][1:] if settings.get("fixed_input_size") else None

    def forward(self, pictures: torch.Tensor) -> torch.Tensor:
        """Map (pictures, height, width, 3) values from 0 to 255 to the last frozen layer's activations."""
        planes = ((pictures / 255 - pictures.new_tensor(self._mean)) / pictures.new_tensor(self._spread)).permute(
            0, 3, 1, 2
        )
        return self.layers(functional.interpolate(planes, self._size, mode="bilinear") if self._size else planes)


class WholeBackbone(nn.Module):
    """This module gives what a backbone's own classifier would read, which is `features` values."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.trunk = Trunk([model], model.pretrained_cfg)
        self.features: int = model.head_hidden_size

    def forward(self, pictures: torch.Tensor) -> torch.Tensor:
        """Map pictures, as `Trunk` takes them, to (pictures, features)."""
        return self.trunk(pictures)


class PooledFeatures(nn.Module):
    """This module gives the pooled features of a backbone's last stage and of the one before it."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        if not hasattr(model, "forward_intermediates"):
            raise InputError(f"{model.pretrained_cfg['architecture']}: timm does not give this model's stages")
        self.scaling = Trunk([], model.pretrained_cfg)
        self.model = model

    def forward(self, pictures: torch.Tensor) -> torch.Tensor:
        """Map pictures, as `Trunk` takes them, to (pictures, features)."""
        last, (earlier, _) = self.model.forward_intermediates(self.scaling(pictures), indices=2)
        earlier = functional.layer_norm(earlier.mean((2, 3)), (int(earlier.shape[1]),))
        return torch.cat([self.model.forward_head(last, pre_logits=True), earlier], 1)


class _Unsplit(nn.Module):
    """This runs a whole backbone as one layer."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, planes: torch.Tensor) -> torch.Tensor:
        return self.model.forward_features(planes)


class _AsMaps(nn.Module):
    """This reshapes whatever a backbone gives to (pictures, channels, height, width)."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self._last = getattr(model, "output_fmt", "") == "NHWC"
        self._extra = getattr(model, "num_prefix_tokens", 0)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        if features.ndim == 3:  # tokens
            tokens = features[:, self._extra :].transpose(1, 2)
            side = round(int(tokens.shape[2]) ** 0.5)
            return tokens.unflatten(2, (side, side) if side * side == tokens.shape[2] else (1, -1))
        return features.permute(0, 3, 1, 2) if self._last else features


@torch.no_grad()
def split(model: Any, side: int, tuned: int) -> tuple[Trunk, nn.Sequential]:
    """Split a backbone into its trunk and the rest, which holds the last `tuned` stages and ends in feature maps.

    A model that is no plain chain of its modules, as transformers are not, counts as one stage that is frozen unless
    more than one is to be tuned.
    """
    chain: list[nn.Module] = []
    for name, child in model.named_children():
        if name in _HEADS:
            break
        chain += list(child) if name in _CONTAINERS and isinstance(child, nn.Sequential) else [child]
    planes = Trunk([], model.pretrained_cfg)(torch.linspace(0, 255, side * side * 3).view(1, side, side, 3))
    try:
        chained = torch.equal(nn.Sequential(*chain)(planes), model.forward_features(planes))
    except RuntimeError, TypeError, ValueError, NotImplementedError:
        chained = False
    stages = [place for place, piece in enumerate(chain) if sum(p.ndim > 1 for p in piece.parameters()) > 1]
    if not chained:
        chain, stages = [_Unsplit(model)], [1]
    cut = 0 if tuned > len(stages) else stages[-tuned] if tuned else len(chain)
    return Trunk(chain[:cut], model.pretrained_cfg), nn.Sequential(*chain[cut:], _AsMaps(model))
