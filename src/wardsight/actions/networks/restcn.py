"""Res-TCN is a residual temporal convolutional network with a head for each block and a fusion head."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional

from wardsight.actions.bouts import IGNORED
from wardsight.actions.networks.tcn import tick_loss

SUB_BLOCKS = 3
KERNEL = 8
EMBEDDING = 192


class SubBlock(nn.Module):
    """A sub-block adds batch normalisation, a ReLU and a convolution to its input."""

    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        # Two-dimensional layers can keep their channels last, which a CPU trains faster.
        self.stride = stride
        self.norm = nn.BatchNorm2d(inputs)
        self.convolution = nn.Conv2d(inputs, outputs, (1, KERNEL), stride, (0, KERNEL // 2))
        self.skip = nn.Identity() if inputs == outputs else nn.Conv2d(inputs, outputs, 1, bias=False)
        with torch.no_grad():
            self.convolution.weight *= 0.3

    def forward(self, state: torch.Tensor) -> torch.Tensor:
        """Map (windows, inputs, 1, ticks) to (windows, outputs, 1, ticks / stride)."""
        skipped = self.skip(state[..., :: self.stride])
        return skipped + self.convolution(functional.relu(self.norm(state)))[..., : skipped.shape[-1]]


class ResTCN(nn.Module):
    """This is the whole network. `widths` has each block's filters. Every block after the first halves the ticks.

    embedded: True to put a perceptron before the blocks, which the paper does not have.
    """

    def __init__(self, features: int, classes: int, widths: Sequence[int], embedded: bool = True) -> None:
        super().__init__()
        perceptron = [nn.Linear(features, EMBEDDING), nn.ReLU(), nn.Linear(EMBEDDING, widths[0])] if embedded else []
        self.embed = nn.Sequential(*perceptron)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                SubBlock(before, width, 2 if place else 1), *(SubBlock(width, width, 1) for _ in range(SUB_BLOCKS - 1))
            )
            for place, (before, width) in enumerate(pairwise([widths[0] if embedded else features, *widths]))
        )
        self.norms = nn.ModuleList(nn.BatchNorm2d(width) for width in widths)
        # The fusion head is one linear layer over all four blocks, of which each block holds its own share.
        self.heads = nn.ModuleList(nn.Linear(width, 2 * classes) for width in widths)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        """Map (windows, ticks, features) to (5, windows, ticks, classes) logits: the four blocks', then fused."""
        state = self.embed(features)[:, None].permute(0, 3, 1, 2)
        own = []
        shares = []
        for place, (block, norm, head) in enumerate(zip(self.blocks, self.norms, self.heads, strict=True)):
            state = block(state)
            both = head(functional.relu(norm(state))[:, :, 0].transpose(1, 2))
            logits, share = both.repeat_interleave(2**place, 1)[:, : features.shape[1]].chunk(2, -1)
            own.append(logits)
            shares.append(share)
        return torch.stack([*own, torch.stack(shares).sum(0)])


class ClipResTCN(ResTCN):
    """This is the paper's network, which has no perceptron and gives one answer for a whole clip."""

    def __init__(self, features: int, classes: int, widths: Sequence[int]) -> None:
        super().__init__(features, classes, widths, embedded=False)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        """Map (clips, ticks, features) to (5, clips, classes) logits."""
        # The heads are linear, so the mean of their ticks is what they would give after global average pooling.
        return super().forward(features).mean(2)


def fusion_distillation_loss(
    logits: torch.Tensor, truths: torch.Tensor, temperature: float, distillation: bool = True
) -> torch.Tensor:
    """Return the paper's Eq. 2, summed over the blocks, plus the fusion's own cross-entropy, as a mean over clips.

    Both terms of that equation read the softened probabilities of Eq. 1.

    logits: (5, clips, classes). truths: (clips,).
    """
    softened = functional.log_softmax(logits / temperature, -1)
    cross_entropy = functional.nll_loss(softened.flatten(0, 1), truths.repeat(len(logits))) * len(logits)
    return cross_entropy + _divergence(softened) if distillation else cross_entropy


def distilled_loss(logits: torch.Tensor, targets: torch.Tensor, temperature: float | None) -> torch.Tensor:
    """Sum every head's cross-entropy, and the divergence of each block's softened answer from the fusion's.

    temperature: how much the answers are softened, or None for no distillation.
    """
    heads = len(logits)
    loss = tick_loss(logits.flatten(0, 1), targets.repeat(heads, 1)) * heads
    if temperature is None:
        return loss
    return loss + _divergence(functional.log_softmax(logits[:, targets != IGNORED] / temperature, -1))


def _divergence(softened: torch.Tensor) -> torch.Tensor:
    """Sum each block's mean Kullback-Leibler divergence from the fusion, given (5, rows, classes) log probabilities."""
    blocks = softened[:-1]
    fusion = softened[-1:].detach()
    return (fusion.exp() * (fusion - blocks)).sum() / max(softened.shape[1], 1)
