"""A network can be kept as it was after its best epoch, and not after its last."""

from collections.abc import Callable
from copy import deepcopy

import torch
from torch import nn


class BestEpoch[N: nn.Module](nn.Module):
    """This module holds a network that learns, and a copy of it at its best. Checkpoints so hold both.

    score: measures the network on validation data. Higher is better, and of equal scores the later wins.
    """

    best_score: torch.Tensor

    def __init__(self, network: N, score: Callable[[N], float]) -> None:
        super().__init__()
        self.network = network
        self.best = deepcopy(network).requires_grad_(False)
        self.register_buffer("best_score", torch.tensor(-1, dtype=torch.float64))
        self._score = score

    @torch.no_grad()
    def validate(self) -> None:
        """Score the network as it is now, and copy it if it has not done better before."""
        score = self._score(self.network.eval())
        self.network.train()
        if score >= self.best_score.item():
            self.best_score.fill_(score)
            self.best.load_state_dict(self.network.state_dict())
