"""The one training loop, for every network of every recipe."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from time import monotonic
from typing import Any, Literal, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.optim import lr_scheduler

from wardsight.runtime.engine import precision
from wardsight.runtime.run import Run
from wardsight.runtime.threads import POOL, read_ahead
from wardsight.training.checkpoints import Checkpoint

CHECKPOINT_SECONDS = 45.0

B = TypeVar("B")


@dataclass(frozen=True)
class Schedule:
    """shape: `halving` halves the rate every `epoch` steps, and `plateau` when their mean loss stops falling."""

    steps: int
    rate: float
    decay: float = 0.0
    shape: Literal["one-cycle", "cosine", "plateau", "halving"] = "one-cycle"
    epoch: int = 1
    momentum: float = 0.9
    optimiser: Literal["adamw", "sgd"] = "adamw"


class Learner:
    """A network with its optimiser and schedule."""

    def __init__(self, network: nn.Module, schedule: Schedule) -> None:
        self.network, self._epoch = network, schedule.epoch
        self._trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
        self.optimiser = _optimiser(self._trained, schedule)
        self.scheduler = _scheduler(self.optimiser, schedule)
        self.losses: list[float] = []

    def learn(self, loss: torch.Tensor) -> None:
        loss.backward()
        nn.utils.clip_grad_norm_(self._trained, 1.0, foreach=True)
        self.optimiser.step()
        self.optimiser.zero_grad()
        if not isinstance(self.scheduler, lr_scheduler.ReduceLROnPlateau):
            self.scheduler.step()
            return
        self.losses.append(loss.item())
        if len(self.losses) == self._epoch:
            self.scheduler.step(np.mean(self.losses))
            self.losses = []


def train(
    networks: Sequence[nn.Module],
    batch_at: Callable[[int], B],
    loss: Callable[[int, B], torch.Tensor],
    schedule: Schedule,
    stage: str,
    run: Run,
) -> None:
    """Train networks side by side on the same batches, and leave them on the CPU in evaluation mode.

    batch_at: depends on the step alone, so that a resumed run ends as an unbroken one would.
    loss: of the network at that place. Several networks run on threads, and so must draw no random numbers.
    """
    device = torch.device(run.device)
    learners = [Learner(network.to(device).train(), schedule) for network in networks]
    checkpoint = Checkpoint(run.key, stage, learners)

    def step(index: int, batch: B) -> None:
        with mixed_precision(device.type):
            value = loss(index, batch)
        learners[index].learn(value)

    first, saved = checkpoint.restore(), monotonic()
    run.progress(stage, 0, schedule.steps)
    # Small networks gain more from a core each than from sharing them all.
    with torch_threads(1 if len(networks) > 1 else torch.get_num_threads()):
        for done, batch in enumerate(read_ahead(map(batch_at, range(first, schedule.steps)), 2), first + 1):
            if len(networks) > 1:
                list(POOL.map(step, range(len(networks)), [batch] * len(networks)))
            else:
                torch.manual_seed(run.seed * 1_000_003 + done)
                step(0, batch)
            if done == schedule.steps or monotonic() - saved > CHECKPOINT_SECONDS:
                checkpoint.save(done, finished=done == schedule.steps)
                saved = monotonic()
            run.progress(stage, done, schedule.steps)
    for network in networks:
        network.cpu().eval()


def mixed_precision(device: str = "cpu") -> torch.autocast:
    """bf16, where the hardware has it."""
    native = precision() == "bf16" if device == "cpu" else torch.cuda.is_bf16_supported()
    return torch.autocast(device, torch.bfloat16, enabled=native)


def beside(network: nn.Module, values: NDArray[Any]) -> torch.Tensor:
    """As a tensor on the network's device."""
    return torch.from_numpy(np.ascontiguousarray(values)).to(next(network.parameters()).device)


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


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
