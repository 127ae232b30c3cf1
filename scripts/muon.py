"""Muon (Jordan et al., 2024) takes orthogonal steps, and trains a small network in fewer of them than Adam does.

Torch's own takes no convolutions, and computes in bf16, which most CPUs lack.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

MOMENTUM = 0.9
WEIGHT_DECAY = 0.05


class Muon(torch.optim.Optimizer):
    """This optimises convolutions' weights. Its steps are scaled so that `lr` means what it does for Adam."""

    def __init__(self, weights: Iterable[Tensor], lr: float) -> None:
        super().__init__(weights, {"lr": lr})

    @torch.no_grad()
    def step(self) -> None:
        """Take one step."""
        [group] = self.param_groups
        for weight in group["params"]:
            gradient = weight.grad.flatten(1)
            mean = self.state[weight].setdefault("mean", torch.zeros_like(gradient)).lerp_(gradient, 1 - MOMENTUM)
            direction = _orthogonal(gradient.lerp(mean, MOMENTUM)) * 0.2 * max(gradient.shape) ** 0.5
            weight -= group["lr"] * (direction.reshape(weight.shape) + WEIGHT_DECAY * weight)


def _orthogonal(matrix: Tensor) -> Tensor:
    """Return the matrix with its singular values brought near to one, by Newton-Schulz iteration."""
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix
