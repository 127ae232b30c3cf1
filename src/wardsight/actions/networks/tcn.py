"""The skeleton network: a temporal convolutional network that scores every tick."""

from collections.abc import Iterable

import torch
from torch import nn
from torch.nn import functional

from wardsight.actions.bouts import IGNORED
from wardsight.actions.networks.tcn_settings import TcnSettings


class Block(nn.Module):
    """A three-tap dilated convolution, written as one matrix product, which a CPU trains faster."""

    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.norm, self.mix, self.out = nn.LayerNorm(width), nn.Linear(3 * width, width), nn.Linear(width, width)

    def forward(self, state: torch.Tensor, present: torch.Tensor) -> torch.Tensor:
        # Ticks out of view count as padding, so a window scores its middle just as the whole track would.
        now, reach = self.norm(state) * present, self.dilation
        padded = functional.pad(now, (0, 0, reach, reach))
        taps = [padded[:, : -2 * reach], now, padded[:, 2 * reach :]] if reach else [now] * 3
        return state + self.out(functional.relu(self.mix(torch.cat(taps, -1))))


class TCN(nn.Module):
    """(windows, ticks, features) to (windows, ticks, classes) logits. Feature 0 tells whether a tick is in view."""

    def __init__(self, features: int, classes: int, shape: TcnSettings) -> None:
        super().__init__()
        self.reach = shape.reach
        self.embed = nn.Sequential(
            nn.Linear(features, 2 * shape.width), nn.ReLU(), nn.Linear(2 * shape.width, shape.width)
        )
        self.blocks = nn.ModuleList(Block(shape.width, dilation) for dilation in shape.dilations)
        self.head = nn.Sequential(nn.LayerNorm(shape.width), nn.Linear(shape.width, classes))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        state = self.embed(features)
        present = features[..., :1].to(state.dtype)
        for block in self.blocks:
            state = block(state, present)
        return self.head(state)


class Ensemble(nn.Module):
    """The mean of its members' logits."""

    def __init__(self, members: Iterable[nn.Module]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return torch.stack([member(features) for member in self.members]).mean(0)


def tick_loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Each tick should be right, and so should the mean over a row's action, which is what names a bout."""
    each = functional.cross_entropy(logits.mT, targets, ignore_index=IGNORED, reduction="none", label_smoothing=0.02)
    labels = targets.max(1).values
    inside = ((targets == labels[:, None]) & (targets != IGNORED)).float()
    pooled = (logits * inside[..., None]).sum(1) / inside.sum(1, keepdim=True).clamp(min=1)
    whole = functional.cross_entropy(pooled, labels, ignore_index=IGNORED, reduction="none", label_smoothing=0.02)
    return each.sum() / (targets != IGNORED).sum().clamp(min=1) + whole.sum() / max(len(labels), 1)
