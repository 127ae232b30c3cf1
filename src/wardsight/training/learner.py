"""A learner is a network with its optimiser and its learning-rate schedule."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import nn
from torch.optim import lr_scheduler


@dataclass(frozen=True)
class Schedule:
    """A schedule says how long a network trains, and with which optimiser and learning rate.

    steps: the number of batches. rate: the highest learning rate. decay: the weight decay.
    shape: how the rate changes. `halving` halves it after each epoch, and `plateau` when the epochs' loss stalls.
    epoch: the number of steps in an epoch, for those two shapes.
    momentum: SGD's momentum, or AdamW's first beta.
    max_gradient_norm: longer gradients are scaled down to this. Infinity leaves all as they are.
    """

    steps: int
    rate: float
    decay: float = 0.0
    shape: Literal["one-cycle", "cosine", "plateau", "halving"] = "one-cycle"
    epoch: int = 1
    momentum: float = 0.9
    optimiser: Literal["adamw", "sgd"] = "adamw"
    max_gradient_norm: float = 1.0


class Learner:
    """A learner updates one network by a schedule. `losses` holds the current epoch's, for the `plateau` shape."""

    def __init__(self, network: nn.Module, schedule: Schedule) -> None:
        self.network = network
        self._schedule = schedule
        self._trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
        self.optimiser = _optimiser(self._trained, schedule)
        self.scheduler = _scheduler(self.optimiser, schedule)
        self.losses: list[float] = []

    def learn(self, loss: torch.Tensor) -> None:
        """Take one optimiser step against this loss, and advance the schedule."""
        loss.backward()
        nn.utils.clip_grad_norm_(self._trained, self._schedule.max_gradient_norm, foreach=True)
        self.optimiser.step()
        self.optimiser.zero_grad()
        if not isinstance(self.scheduler, lr_scheduler.ReduceLROnPlateau):
            self.scheduler.step()
            return
        self.losses.append(loss.item())
        if len(self.losses) == self._schedule.epoch:
            self.scheduler.step(np.mean(self.losses))
            self.losses = []


def _optimiser(parameters: list[nn.Parameter], schedule: Schedule) -> torch.optim.Optimizer:
    if schedule.optimiser == "sgd":
        return torch.optim.SGD(parameters, schedule.rate, schedule.momentum, weight_decay=schedule.decay)
    return torch.optim.AdamW(
        parameters, schedule.rate, (schedule.momentum, 0.999), weight_decay=schedule.decay, fused=True
    )


def _scheduler(optimiser: torch.optim.Optimizer, schedule: Schedule) -> lr_scheduler.LRScheduler:
    if schedule.shape == "halving":
        return lr_scheduler.StepLR(optimiser, schedule.epoch, 0.5)
    if schedule.shape == "plateau":
        return lr_scheduler.ReduceLROnPlateau(optimiser, factor=0.5, patience=1, threshold=0.01)
    if schedule.shape == "cosine":
        return lr_scheduler.CosineAnnealingLR(optimiser, schedule.steps)
    warm_up = max(0.1, 2 / schedule.steps)  # torch divides by zero if it lasts one step
    return lr_scheduler.OneCycleLR(optimiser, schedule.rate, schedule.steps, pct_start=warm_up)
