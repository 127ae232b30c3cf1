"""The skeleton network is a temporal convolutional network that scores every tick.

This is its form for training. `tcn_graph.py` is the one that watches, so change them together.
"""

from collections.abc import Iterable

import torch
from torch import nn
from torch.nn import functional

from wardsight.actions.bouts import IGNORED
from wardsight.actions.networks.tcn_settings import TcnSettings


class Block(nn.Module):
    """A block is a residual three-tap dilated convolution, written as a matrix product, which a CPU trains faster."""

    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.norm = nn.LayerNorm(width)
        self.mix = nn.Linear(3 * width, width)
        self.out = nn.Linear(width, width)

    def forward(self, state: torch.Tensor, present: torch.Tensor) -> torch.Tensor:
        """Update a (windows, ticks, width) state. `present` is (windows, ticks, 1): 1 in view, and 0 outside."""
        # Ticks out of view count as padding, so a window scores its middle just as the whole track would.
        now = self.norm(state) * present
        reach = self.dilation
        padded = functional.pad(now, (0, 0, reach, reach))
        taps = [padded[:, : -2 * reach], now, padded[:, 2 * reach :]] if reach else [now] * 3
        return state + self.out(functional.relu(self.mix(torch.cat(taps, -1))))


class TCN(nn.Module):
    """The network embeds each tick's features, runs the residual blocks, and classifies each tick."""

    def __init__(self, features: int, classes: int, settings: TcnSettings) -> None:
        super().__init__()
        self.reach = settings.reach
        self.embed = nn.Sequential(
            nn.Linear(features, 2 * settings.width), nn.ReLU(), nn.Linear(2 * settings.width, settings.width)
        )
        self.blocks = nn.ModuleList(Block(settings.width, dilation) for dilation in settings.dilations)
        self.head = nn.Sequential(nn.LayerNorm(settings.width), nn.Linear(settings.width, classes))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        """Map (windows, ticks, features) to (windows, ticks, classes) logits. Feature 0 tells if a tick is in view."""
        state = self.embed(features)
        present = features[..., :1].to(state.dtype)
        for block in self.blocks:
            state = block(state, present)
        return self.head(state)


class Ensemble(nn.Module):
    """An ensemble is several networks that answer together."""

    def __init__(self, members: Iterable[nn.Module]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        """Return the mean of the members' logits."""
        return torch.stack([member(features) for member in self.members]).mean(0)


def tick_loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Return the cross-entropy of each tick, plus that of the mean over a row's action, which is what names a bout.

    logits: (rows, ticks, classes). targets: (rows, ticks).
    """
    each = functional.cross_entropy(logits.mT, targets, ignore_index=IGNORED, reduction="none", label_smoothing=0.02)
    labels = targets.max(1).values
    inside = ((targets == labels[:, None]) & (targets != IGNORED)).float()
    pooled = (logits * inside[..., None]).sum(1) / inside.sum(1, keepdim=True).clamp(min=1)
    whole = functional.cross_entropy(pooled, labels, ignore_index=IGNORED, reduction="none", label_smoothing=0.02)
    return each.sum() / (targets != IGNORED).sum().clamp(min=1) + whole.sum() / max(len(labels), 1)
