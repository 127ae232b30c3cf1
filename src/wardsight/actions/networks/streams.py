"""These are the trained heads of the pretrained backbones. Each gives its logits and its features, side by side."""

from typing import Self

import torch
from torch import nn
from torch.nn import functional

GRID = 7
PHASES = 3


class Stream(nn.Module):
    """A stream is Flu-Net's head for 2-D or 3-D maps: late layers, two dense layers with dropout, and a classifier.

    The dense layers read the maps from before the late layers and after them, on a grid and not pooled to a point:
    where the movement lies in a person's crop says what it is.
    """

    def __init__(self, layers: nn.Sequential, example: torch.Tensor, units: int, dropout: float, classes: int) -> None:
        super().__init__()
        self.layers, self.classes = layers.eval(), classes
        with torch.no_grad():
            self._sizes = [part.shape[1] for part in self._parts(example)]
        self.first = nn.Linear(sum(self._sizes), units)
        self.second = nn.Sequential(nn.Linear(units, units), nn.ReLU())
        self.classifier = nn.Sequential(nn.Dropout(dropout), nn.Linear(units, classes))

    def forward(self, activations: torch.Tensor) -> torch.Tensor:
        """Map the trunk's activations to (windows, classes + units) logits and features."""
        return self.from_first(self.first(self.pooled(activations)))

    def from_first(self, values: torch.Tensor) -> torch.Tensor:
        """Run the layers after the first dense one, from its output."""
        features = self.second(values)
        return torch.cat([self.classifier(features), features], 1)

    def train(self, mode: bool = True) -> Self:
        """Set the mode. Batch normalisation keeps its statistics, on which the first dense layer's start rests."""
        super().train(mode)
        self.layers.eval()
        return self

    def pooled(self, activations: torch.Tensor) -> torch.Tensor:
        """Return the (windows, inputs) rows that the first dense layer reads."""
        return torch.cat(self._parts(activations), 1)

    def _parts(self, activations: torch.Tensor) -> list[torch.Tensor]:
        """Return the pooled maps, each of unit length however strong the movement is, and then those strengths."""
        if activations.ndim < 5:
            parts = [_coarse_maps(maps) for maps in (self.layers[-1](activations), self.layers(activations))]
        else:
            present = (activations.abs().amax((1, 3, 4)) > 0).float()
            late = self.layers(activations.contiguous(memory_format=torch.channels_last_3d))
            parts = [
                *_over_time(_coarse_maps(activations), present),
                _over_time(_coarse_maps(late), present[:, ::2])[0],
            ]
        lengths = [part.flatten(1).norm(dim=1, keepdim=True) + 1e-2 for part in parts]
        return [*(part.flatten(1) / n for part, n in zip(parts, lengths, strict=True)), torch.cat(lengths, 1).log()]

    @torch.no_grad()
    def initialise_by_pca(self, pooled: torch.Tensor) -> torch.Tensor:
        """Set the first dense layer to the principal components of these rows, and give its output for them.

        From a random start, a layer with tens of thousands of inputs learns the few people in the clips by heart.
        """
        centre = pooled.mean(0, dtype=torch.float32)
        centred = pooled - centre.to(pooled.dtype)
        # Every part gets the same variance, but for the few strengths.
        scales = torch.cat(
            [
                (1 / (torch.linalg.vector_norm(part, dim=1).float().norm() + 1e-6)).expand(part.shape[1])
                for part in centred.split(self._sizes, 1)
            ]
        )
        scales[-self._sizes[-1] :] *= 0.3
        centred *= scales.to(pooled.dtype)
        variances, vectors = torch.linalg.eigh((centred @ centred.T).float())
        count = min(self.first.out_features, len(pooled) - 1)
        lengths = variances[-count:].clamp(min=1e-4 * variances[-1] + 1e-9).sqrt()
        vectors = vectors[:, -count:]
        gain = (len(pooled) / lengths.square().mean()).sqrt()
        components = (vectors / lengths).T.to(pooled.dtype) @ centred
        self.first.weight.zero_()[:count] = components.float() * scales * gain
        self.first.bias.copy_(-self.first.weight @ centre)
        return functional.pad(vectors * lengths * gain, (0, self.first.out_features - count))

    def grad_cam(self, activations: torch.Tensor, label: int) -> torch.Tensor:
        """Return where the first input speaks for a class: (height, width) from 0 to 1 (Selvaraju et al., 2017)."""
        [slopes] = torch.autograd.grad(self(activations.requires_grad_())[0, label], activations)
        shares = slopes * activations.detach()
        heat = (shares if shares.ndim == 5 else self.layers[-1](shares))[0].flatten(0, -3).sum(0).abs()
        return heat / heat.max().clamp(min=1e-12)


def _coarse_maps(maps: torch.Tensor) -> torch.Tensor:
    """Pool maps to at most `GRID` cells a side, and damp their large values."""
    if (side := int(maps.shape[-1])) > GRID:
        maps = functional.avg_pool2d(maps.flatten(1, -3), -(-side // GRID), ceil_mode=True).unflatten(
            1, maps.shape[1:-2]
        )
    return maps.float() * (maps.float().abs() + 1e-2).rsqrt()


def _over_time(maps: torch.Tensor, present: torch.Tensor) -> list[torch.Tensor]:
    """Return each value's spread in time, its offset early, midway and late in the movement, and its peak.

    All leave out the mean, which tells who the person is and what they wear.
    """
    values = maps.transpose(1, 2).flatten(2)
    present = present[..., None]
    shares = present / present.sum(1, keepdim=True).clamp(min=1)
    offsets = (values - (values * shares).sum(1, keepdim=True)) * present
    spread = ((offsets.square() * shares).sum(1) + 1e-6).sqrt()
    energy = offsets.square().mean(2, keepdim=True) ** 2 + 1e-12
    phase = (energy.cumsum(1) - energy / 2) / energy.sum(1, keepdim=True)
    weights = energy * torch.exp(-((phase * PHASES - torch.arange(PHASES, device=maps.device) - 0.5) ** 2))
    return [spread, (offsets[:, :, None] * (weights / weights.sum(1, keepdim=True))[..., None]).sum(1), offsets.amax(1)]


class ClipStream(nn.Module):
    """This is a stream as Flu-Net's paper has it: a whole backbone, two dense layers with dropout, and a classifier.

    backbone: gives `features` pooled values for each clip.
    """

    def __init__(self, backbone: nn.Module, features: int, units: int, dropout: float, classes: int) -> None:
        super().__init__()
        self.backbone = backbone
        self.dense = nn.Sequential(
            nn.Linear(features, units), nn.ReLU(), nn.Dropout(dropout), nn.Linear(units, units), nn.ReLU()
        )
        self.classifier = nn.Sequential(nn.Dropout(dropout), nn.Linear(units, classes))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        """Map the backbone's inputs to (clips, classes + units) logits and features."""
        features = self.dense(self.backbone(inputs))
        return torch.cat([self.classifier(features), features], 1)


class PooledHead(nn.Module):
    """This is HybridHR-Net's head: late layers, average pooling, and a classifier that serves only to tune them."""

    def __init__(self, layers: nn.Module, example: torch.Tensor, dropout: float, classes: int) -> None:
        super().__init__()
        self.layers = layers.eval()
        self.dropout = nn.Dropout(dropout)
        with torch.no_grad():
            self.classifier = nn.Linear(layers(example).shape[1], classes)

    def forward(self, activations: torch.Tensor) -> torch.Tensor:
        """Map the trunk's activations to (crops, classes + channels) logits and features."""
        # Dropping whole channels keeps a few people's looks from standing in for their actions.
        activations = functional.dropout2d(activations, 0.15 * (activations.shape[1] > 3), self.training)
        features = self.layers(activations.contiguous(memory_format=torch.channels_last)).mean((2, 3))
        return torch.cat([self.classifier(self.dropout(features)), features], 1)
